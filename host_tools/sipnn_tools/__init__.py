"""The host side of sipnn: convert, build, run and deploy."""
