"""`palmgate-door bench`: how fast this computer is as a door."""


class BenchError(Exception):
    """The benchmark cannot be run. The message is for the user."""
