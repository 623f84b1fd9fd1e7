"""The int8 back end: a float graph becomes a program of sipnn's own integer layers."""
