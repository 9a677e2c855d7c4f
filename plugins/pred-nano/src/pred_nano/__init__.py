"""PReD's trained default model and its recipe."""
