"""Getting the runtime and a model onto a board."""
