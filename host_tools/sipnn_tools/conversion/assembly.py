"""From an optimised graph to a pair that keeps within its budgets."""

import base64
import json
import zlib
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from sipnn_tools import floats, int8
from sipnn_tools.conversion.budgets import Budgets, FlashTooSmallError
from sipnn_tools.fit.needs import Needs
from sipnn_tools.graph.model import Graph
from sipnn_tools.host_runtime.net import SAMPLE, load_here
from sipnn_tools.pair import Pair
from sipnn_tools.param_lines import to_lines
from sipnn_tools.plan.result import ArenaTooSmallError, Plan
from sipnn_tools.program import Layer, Program
from sipnn_tools.progress import Progress
from sipnn_tools.samples import Samples
from sipnn_tools.sensors.attaching import attached
from sipnn_tools.sensors.front_end import FrontEnd
from sipnn_tools.write.pair import write_pair

Dtype = Literal["int8", "fp16", "fp32"]

_SAMPLE_BYTES, _SAMPLE_BYTES_UNDER_BUDGET = 1024, 256
_METADATA_UNDER_BUDGET = 512


@dataclass
class Assembled:
    program: Program  # without its front end
    lines: list[Layer]
    plan: Plan
    pair: Pair
    needs: Needs
    quantised: int8.Quantised | None = None

    @property
    def layer_errors(self) -> list[int8.LayerError]:
        return self.quantised.layer_errors if self.quantised else []


@dataclass
class Assembler:
    graph: Graph
    dtype: Dtype
    budgets: Budgets
    input_rows: bool
    example: Samples  # whose first is stored for `deploy` to test with
    progress: Progress
    front: FrontEnd | None = None
    sensor_example: bytes = b""  # stored in place of `example`, with a front end

    def float_model(self) -> Assembled:
        assert self.dtype != "int8"
        made = self._assemble(floats.lower(self.graph, self.dtype))
        if self.budgets.bin_excess(made.needs):
            raise self.budgets.flash_error(made.needs)
        return made

    def int8_model(self, calibration: Samples | None, options: int8.Options) -> Assembled:
        """Room for rare results may take float layers. If the budgets cannot bear those, it does without."""
        try:
            return self._int8_model(calibration, options)
        except (ArenaTooSmallError, FlashTooSmallError):
            if not (calibration and options.headroom):
                raise
        made = self._int8_model(calibration, replace(options, headroom=False))
        assert made.quantised
        made.quantised.warnings.append(
            "to fit, it has no room for results beyond those that calibration showed, so they may be clipped."
        )
        return made

    def _int8_model(self, calibration: Samples | None, options: int8.Options) -> Assembled:
        def attempt(budget: int) -> Assembled:
            # NaN is a tree's missing value, and has no bearing on any range.
            samples = [np.nan_to_num(values) for values in calibration.inputs] if calibration else None
            result = int8.quantise(self.graph, samples, replace(options, weight_budget=budget), self.progress)
            return replace(self._assemble(result.program), quantised=result)

        budget = self.budgets.weight_budget(self._extras())
        try:
            # Only quantising reveals the runtime's files, and a port with a scale for each channel.
            while excess := self.budgets.bin_excess((made := attempt(budget)).needs):
                budget = min(budget, sum(len(layer.weights) for layer in made.program.layers)) - excess
        except int8.WeightBudgetError as error:
            made = attempt(error.smallest)
            if self.budgets.bin_excess(made.needs):
                raise self.budgets.flash_error(made.needs) from None
        return made

    @property
    def _sample_bytes(self) -> int:
        return _SAMPLE_BYTES if self.budgets.flash is None else _SAMPLE_BYTES_UNDER_BUDGET

    def _extras(self) -> int:
        """About what the .bin holds beside the layers' weights, erring on the high side."""
        graph = self.graph
        labels = sum(len(label.encode(errors="replace")) + 4 for label in graph.labels)
        metadata = len(zlib.compress(json.dumps(graph.metadata).encode()))
        return labels + metadata + (self._sample_bytes * 4 // 3 + 16) * len(graph.inputs) + 64

    def _assemble(self, lowered: Program) -> Assembled:
        lowered = replace(lowered, labels=self.graph.labels, metadata=self.graph.metadata)
        program = attached(self.front, lowered) if self.front else replace(lowered)
        lines = to_lines(program, self.front.in_rows if self.front else self.input_rows)
        self.progress("Planning memory", 0, 1)
        written: list[tuple[Pair, Needs]] = []

        def needs_with(plan: Plan) -> Needs:
            if not written:
                program.metadata = program.metadata | {SAMPLE: self._sample(write_pair(program, lines, plan))}
            pair = write_pair(program, lines, plan)
            written[:] = [(pair, Needs.of(pair))]
            return written[0][1]

        plan = self.budgets.plan(lines, needs_with)
        return Assembled(lowered, lines, plan, *written[0])

    def _sample(self, pair: Pair) -> str:
        inputs = [self.sensor_example]
        if not self.front:
            with load_here(pair) as net:
                inputs = net.encode(self.example[0])
        return ",".join(base64.b64encode(data[: self._sample_bytes]).decode() for data in inputs)


def can_take_rows(graph: Graph) -> bool:
    return len(graph.inputs) == 1 and graph.inputs[0].layout in ("HWC", "CHW")


def shortest_metadata(metadata: dict[str, str]) -> dict[str, str]:
    """The shortest entries, as far as a flash budget should pay for them."""
    kept, room = set(), _METADATA_UNDER_BUDGET
    for key in sorted(metadata, key=lambda key: len(key + metadata[key])):
        if (room := room - len(key + metadata[key])) >= 0:
            kept.add(key)
    return {key: text for key, text in metadata.items() if key in kept}
