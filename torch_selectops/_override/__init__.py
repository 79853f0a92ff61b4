"""`override`: the context manager, and the calls of torch that it takes."""
