"""The commands for enrolling, identifying and measuring."""
