"""`sipnn bench`"""

import dataclasses
import json
from typing import TYPE_CHECKING, Annotated

from typer import Option

from sipnn_tools.board.clock import rough_time
from sipnn_tools.cli import values
from sipnn_tools.cli.terminal import say, showing_progress, table

if TYPE_CHECKING:
    from sipnn_tools.board.bench import Costs, LayerCost


def bench(
    model: values.PairArgument,
    on: values.OnOption = "host",
    kernels: values.KernelsOption = None,
    as_json: values.JsonOption = False,
    input_shape: values.ShapesOption = None,
    board: Annotated[
        str | None,
        Option(metavar="NAME", help="Count on an emulator of this board's CPU, and estimate its time."),
    ] = None,
) -> None:
    """Show what each layer costs: time, or instructions on an emulated board."""
    from sipnn_tools.board.bench import bench as measure

    with showing_progress() as progress:
        shape = values.parse_only_shape(input_shape)
        costs = measure(model, on=on, kernels=kernels, input_shape=shape, board=board, progress=progress)
    if as_json:
        print(json.dumps(dataclasses.asdict(costs), indent=1))
    else:
        _show(costs)


def _show(costs: "Costs") -> None:
    counted = costs.unit == "instructions"

    def figures(part: "Costs | LayerCost") -> list[str]:
        each = f"{part.cost * (1 if counted else 1000) / part.macs:.2f}" if part.macs else ""
        share = f"{part.cost / max(costs.cost, 1):.1%}"
        return [
            f"{part.cost:,}",
            share,
            f"{part.macs:,}" if part.macs else "",
            each,
            f"{part.streamed_bytes:,}",
        ]

    say(f"One run on {costs.on}, with {costs.kernels} kernels and an arena of {costs.arena_bytes} bytes")
    table(
        [
            [
                "type",
                costs.unit,
                "share",
                "MACs",
                "per MAC" if counted else "ns per MAC",
                "bytes streamed",
                "layer",
            ],
            *([layer.type, *figures(layer), layer.name] for layer in costs.layers),
            ["total", *figures(costs), ""],
        ],
        " >>>>>",
    )
    if counted:
        say("These are emulated instructions, not cycles.")
    if costs.estimated_seconds:
        say(
            f"An estimate for {costs.board} at {costs.mhz:g} MHz: "
            f"about {rough_time(costs.estimated_seconds)} a run, if its flash keeps up."
        )
    elif counted:
        say(f"For an estimate of the time, add mhz to the profile of {costs.board}.")
