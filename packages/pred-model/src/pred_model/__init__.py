"""PReD's encoders, projector and decoder."""
