"""The set operations: one module for each form, and one for the functions of NumPy."""
