"""A PReD encoder of raw I/Q and of classical measurements."""
