"""The set operations: one module for each form, and `forms` for what they share."""
