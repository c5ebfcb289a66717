"""Measuring accuracy: data sets, protocols and metrics."""
