"""Pixels to calibrated answers."""
