"""From a probe and a gallery to a decision."""
