"""Built-in jammers."""
