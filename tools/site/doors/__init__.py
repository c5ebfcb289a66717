"""The doors that a site is paired with, and the keys that they obey."""
