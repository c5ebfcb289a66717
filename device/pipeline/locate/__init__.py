"""Find the palm in a frame, cut a normalised crop, and judge whether it is usable."""
