"""A small PReD plugin to copy: a view, a task and an encoder."""
