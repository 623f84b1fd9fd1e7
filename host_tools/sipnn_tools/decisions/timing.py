"""Where a run lies: in which recording, and when."""

import math
from collections import Counter
from dataclasses import dataclass

from sipnn_tools.board.run import Results
from sipnn_tools.errors import SipnnError


@dataclass(frozen=True)
class Clock:
    unit: str
    a_run: float

    @staticmethod
    def of(results: Results, rate: float | None) -> "Clock":
        """`rate` is of a sensor's time steps, or else of runs."""
        front = results.front
        if front and front.seconds_a_run:
            if rate is not None:
                raise SipnnError("this model knows the rate of its sound. Leave --rate out.")
            return Clock("seconds", front.seconds_a_run)
        steps = front.shape[0] if front and not front.options.camera else None
        if rate is None:
            return Clock("steps", steps) if steps else Clock("runs", 1)
        if not 0 < rate < math.inf:
            raise SipnnError(f"--rate is how many time steps make a second, so above 0, not {rate:g}.")
        return Clock("seconds", (steps or 1) / rate)

    def text(self, run: int) -> str:
        """When that run's input was complete."""
        return f"{(run + 1) * self.a_run:.{2 if self.unit == 'seconds' else 0}f}"


def recording_names(results: Results) -> list[str]:
    """Those that one file holds are numbered."""
    names = [each.name for each in results.recordings] or [""]
    counts, seen = Counter(names), Counter[str]()
    for place, name in enumerate(names):
        if counts[name] > 1 or not name:
            names[place] = f"{name} {seen[name]}".strip()
            seen[name] += 1
    return names


def run_names(results: Results, clock: Clock) -> list[str]:
    if not results.recordings:
        return results.names or list(map(str, range(len(results.values))))
    unit = {"seconds": "{} s", "steps": "step {}", "runs": "run {}"}[clock.unit]
    return [
        name if len(each.runs) == 1 else f"{name}, {unit.format(clock.text(run))}"
        for name, each in zip(recording_names(results), results.recordings, strict=True)
        for run in range(len(each.runs))
    ]
