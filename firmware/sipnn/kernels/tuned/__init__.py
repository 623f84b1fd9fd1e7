"""Faster variants of the hot kernels, with the same results bit for bit. Only the compiler reads these."""
