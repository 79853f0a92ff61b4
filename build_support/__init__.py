"""Drives the host compiler and nvcc through ninja, for setup.py. It is not installed."""
