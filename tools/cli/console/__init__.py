"""Commands that run the console, and say who may use it."""
