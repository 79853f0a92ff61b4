"""Other libraries' kernels, timed beside ours. None is needed, and none of their source is here."""
