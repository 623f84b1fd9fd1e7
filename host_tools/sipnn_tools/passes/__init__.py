"""Rewrites that keep a graph's meaning and make it cheaper. Each returns a new graph."""

from sipnn_tools.graph.model import Graph
from sipnn_tools.passes.fold import fold
from sipnn_tools.passes.forests import join_trees
from sipnn_tools.passes.fourier_bases import with_fourier_transforms
from sipnn_tools.passes.ports import with_layouts
from sipnn_tools.passes.ranges import drop_idle_clips, spread_quantisation
from sipnn_tools.passes.recognise import recognise, with_shares_as_softmax
from sipnn_tools.passes.relayout import Relayout
from sipnn_tools.passes.spectra import with_whole_spectra
from sipnn_tools.passes.states import split_states, with_cheapest_orders, with_last_steps

__all__ = ["channels_last", "for_int8", "optimise"]


def optimise(graph: Graph) -> Graph:
    """Fuses what can be fused, leaves only the moves that are needed, and names the ports' layouts."""
    graph = with_layouts(with_whole_spectra(with_fourier_transforms(join_trees(graph))))
    # Folding brings transposes together, and cancelling those brings more layers together.
    for _ in range(2):
        graph = fold(Relayout(recognise(drop_idle_clips(graph))).finish())
    return spread_quantisation(Relayout(graph).finish())


def channels_last(graph: Graph) -> Graph:
    """An optimised graph for int8, with every spatial operator and every image port channels last."""
    if graph.quantisation:  # one step over is rounding there, and such a clip would hide a SiLU
        graph = recognise(Relayout(drop_idle_clips(graph, steps=1.001)).finish())
    graph = fold(Relayout(with_layouts(graph), channels_last=True).finish())
    return spread_quantisation(Relayout(graph).finish(), to_inputs=True)


def for_int8(graph: Graph) -> Graph:
    """Channels last, with each state in the parts and the order that its layers take."""
    graph = graph if graph.quantisation else with_shares_as_softmax(graph)
    return with_cheapest_orders(with_last_steps(split_states(graph)), channels_last)
