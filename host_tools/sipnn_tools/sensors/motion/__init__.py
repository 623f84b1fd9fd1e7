"""Accelerometers and other sensors that give a few integers at each time step."""

from sipnn_tools.sensors.motion.front import front_end

__all__ = ["front_end"]
