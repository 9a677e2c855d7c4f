"""PReD's training presets and stages."""
