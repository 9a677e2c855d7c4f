"""A simulated packet link, on which a mitigation is carried out and its goodput counted."""
