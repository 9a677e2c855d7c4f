"""Built-in files."""
