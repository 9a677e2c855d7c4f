"""Score any model on PReD's tasks."""
