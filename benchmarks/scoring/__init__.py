"""Fits the scorer's calibration, and measures its accuracy and speed."""
