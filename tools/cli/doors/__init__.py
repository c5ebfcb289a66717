"""The commands for setting doors up and running them."""
