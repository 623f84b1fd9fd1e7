"""A conversion whose options are settled: it is assembled, measured, and tried otherwise for advice."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

from sipnn_tools import int8
from sipnn_tools.conversion import flags, remarks
from sipnn_tools.conversion.accuracy import Comparison, affordable_samples, drift
from sipnn_tools.conversion.advice import Remedy, poor_result
from sipnn_tools.conversion.assembly import Assembled, Assembler, Dtype, can_take_rows
from sipnn_tools.conversion.budgets import FlashTooSmallError
from sipnn_tools.conversion.classes import classifies, true_classes
from sipnn_tools.conversion.inputs import Inputs
from sipnn_tools.conversion.result import Accuracy
from sipnn_tools.conversion.trials import Trials
from sipnn_tools.graph.model import Graph
from sipnn_tools.host_runtime.net import HostNet, load_here
from sipnn_tools.plan.result import ArenaTooSmallError
from sipnn_tools.samples import (
    Samples,
)
from sipnn_tools.samples.model import Array
from sipnn_tools.write.unbudgeted import unbudgeted_pair


@dataclass
class Job:
    inputs: Inputs
    assembler: Assembler
    options: int8.Options
    calibrating: Samples | None
    validating: Samples | None
    samples: Samples  # to measure on: either of those, or noise
    graph_as: Callable[[Dtype], Graph]
    int8_flag: str | None

    @cached_property
    def trials(self) -> Trials:
        asked = self.assembler
        rows = can_take_rows(asked.graph) and not asked.front
        return Trials(self._assemble_as, asked.budgets, asked.dtype, asked.input_rows, rows, self.int8_flag)

    @cached_property
    def classes(self) -> tuple[Array | None, str | None]:
        """Each sample's, or else why not."""
        trained_on = self.inputs.source.graph.labels
        return true_classes(self.assembler.graph, trained_on, self.samples, self.validating is not None)

    def assemble(self) -> Assembled:
        """What does not fit raises an error that has a tried remedy."""
        try:
            if self.assembler.dtype == "int8":
                return self.assembler.int8_model(self.calibrating, self.options)
            return self.assembler.float_model()
        except (ArenaTooSmallError, FlashTooSmallError) as shortage:
            remedy = self.trials.remedy(shortage)
            short_of_flash = isinstance(shortage, FlashTooSmallError)
            if not remedy and short_of_flash and flags.has_only_trees(self.assembler.graph):
                remedy = "Trees take the same room in any --dtype: train fewer or shallower ones."
            shortage.args = (f"{shortage} {remedy}".strip(),)
            raise

    def measure(self, made: Assembled, dtype: Dtype) -> Accuracy:
        graph, samples = self.assembler.graph, self.samples
        affordable = affordable_samples(
            self.inputs.source.macs, sum(math.prod(port.shape) for port in graph.outputs)
        )
        count = len(samples) if self.validating else affordable
        # The samples have been through the front end already.
        with load_here(unbudgeted_pair(made.program) if self.inputs.front else made.pair) as net:
            name, comparison = _compare(net, self.inputs, dtype, made.program.rounding, samples, count)
        origin = "validation" if self.validating else "calibration" if self.calibrating else "random"
        return comparison.accuracy(name, origin, classifies(graph), self.classes[0])

    def accuracy_warnings(self, made: Assembled, accuracy: Accuracy) -> list[str | None]:
        source, dtype = self.inputs.source, self.assembler.dtype
        return [
            poor_result(accuracy, made, self.samples, self.calibrating, self._attempt)
            if made.quantised
            else None,
            *(made.quantised.warnings if made.quantised else ()),
            drift(accuracy, dtype) if source.streams and dtype != "int8" else None,
            remarks.few_samples(self.calibrating) if dtype == "int8" and not source.quantised else None,
            self.classes[1],
        ]

    def _assemble_as(self, dtype: Dtype, rows: bool) -> Assembled:
        trial = replace(self.assembler, graph=self.graph_as(dtype), dtype=dtype, input_rows=rows)
        if dtype != "int8":
            return trial.float_model()
        if self.calibrating or self.inputs.source.quantised:
            return trial.int8_model(self.calibrating, self.options)
        # Noise does not show which channels real samples leave dead.
        return trial.int8_model(self.inputs.noise(), replace(self.options, prune=False, headroom=False))

    def _attempt(self, remedy: Remedy) -> Accuracy:
        budgets = self.assembler.budgets
        again = replace(self.assembler, budgets=replace(budgets, flash=remedy.flash or budgets.flash))
        if remedy.dtype == "int8":
            changed = replace(self.options, keep_float=[*self.options.keep_float, *remedy.keep_float])
            return self.measure(again.int8_model(remedy.calibration or self.calibrating, changed), "int8")
        flags.check_for_dtype(self.inputs.source.graph, remedy.dtype, again.input_rows, int8.Options())
        in_float = replace(again, graph=self.graph_as(remedy.dtype), dtype=remedy.dtype)
        return self.measure(in_float.float_model(), remedy.dtype)


def _compare(
    net: HostNet, inputs: Inputs, dtype: Dtype, rounding: float, samples: Samples, count: int
) -> tuple[str, Comparison]:
    """The comparison to report, and the name of its reference."""

    def compared(stream: bool) -> tuple[str, Comparison]:
        name, reference = inputs.reference(dtype != "int8", stream)
        return name, Comparison(net, reference, samples, count, inputs.progress, stream=stream)

    if dtype == "int8":
        return compared(inputs.source.streams)
    name, comparison = compared(stream=False)
    comparison.require_agreement(dtype, name, rounding)
    return compared(stream=True) if inputs.source.streams else (name, comparison)
