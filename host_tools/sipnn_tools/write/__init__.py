"""A planned program as the bytes of its `.param` and `.bin`."""
