"""What a door keeps between restarts: gallery, revocations, log, clock and flags."""
