"""Tells skin from paper by the relief that the ring's quarters show. Arrays in, verdict out."""
