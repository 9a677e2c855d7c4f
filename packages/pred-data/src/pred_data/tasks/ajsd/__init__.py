"""Anti-jamming strategy decisions: advice that is scored by carrying it out on a simulated link."""
