"""What the planner hands to the writer."""

from dataclasses import dataclass


@dataclass
class Plan:
    arena_size: int
    lines: list[list[int]]  # each line's id 29, as `sipnn.builder.Builder` reads it; empty if it needs none
