"""Classical measurements, written once for focus, the encoders and the commands."""
