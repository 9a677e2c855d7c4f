"""Models that need no torch: guessers, an endpoint, and saved predictions."""
