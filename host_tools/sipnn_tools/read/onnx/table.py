"""Prints the table of ONNX operators in docs/operators.md: python -m sipnn_tools.read.onnx.table"""

from collections import defaultdict

from sipnn_tools.read.onnx.folding import CONSTANT_ONLY
from sipnn_tools.read.onnx.operators import HANDLERS


def operator_table() -> str:
    """A row for each family and note."""
    rows = defaultdict(list)
    for name, handler in sorted(HANDLERS.items()):
        rows[handler.translate.__module__.rpartition(".")[2], handler.note].append(name)
    lines = [(family, names, note) for (family, note), names in sorted(rows.items())]
    lines.append(("constants", sorted(CONSTANT_ONLY), "only where every input is constant"))
    body = [f"| {family} | {', '.join(names)} | {note} |\n" for family, names, note in lines]
    return "| family | operators | notes |\n|---|---|---|\n" + "".join(body)


if __name__ == "__main__":
    print(operator_table(), end="")
