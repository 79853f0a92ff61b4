"""NumPy's set functions, on tensors."""
