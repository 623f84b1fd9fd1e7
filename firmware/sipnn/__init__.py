"""Neural-network inference on stock MicroPython and CircuitPython."""
