"""The camera, the ring light and one presentation of a hand; real and simulated."""
