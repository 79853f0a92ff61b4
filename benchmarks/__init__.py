"""Benchmarks of torch_selectops. Run `python -m benchmarks --help` from the project's root."""
