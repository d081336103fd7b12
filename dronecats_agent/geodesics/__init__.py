"""Quantized shortest paths as a model's tools in a grid world (arXiv 2610.00613)."""
