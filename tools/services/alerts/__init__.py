"""Alerts: when each begins and clears, whom it is for, and getting it there."""
