"""Fitting the weights that ship in device/models."""
