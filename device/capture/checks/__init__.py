"""The self-test's checks of the pins, the camera and the ring light. None energises the relay."""
