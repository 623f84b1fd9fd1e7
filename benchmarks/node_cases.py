"""ONNX's own float32 node tests for each claimed operator, through `convert` and the runtime in fp32.

python benchmarks/node_cases.py [OPERATOR ...]
"""

import sys
import tempfile
from collections import Counter
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from support.float_pairs import CRASHED, MATCHED, OUTCOMES, WRONG, node_case_outcome
from support.node_cases import node_cases


def row(name: str, counts: Counter[str]) -> str:
    return f"| {name} | {counts.total()} | " + " | ".join(str(counts[each]) for each in OUTCOMES) + " |"


def main() -> int:
    total: Counter[str] = Counter()
    misses = []
    print("| operator | cases |", " | ".join(OUTCOMES), "|\n|---|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        for operator in sys.argv[1:] or sorted(node_cases()):
            counts: Counter[str] = Counter()
            for case in node_cases()[operator]:
                outcome, message = node_case_outcome(case, Path(folder))
                counts[outcome] += 1
                if outcome != MATCHED:
                    reason = message.splitlines()[1] if "\n" in message else message
                    misses.append(f"{case.name} is {outcome}: {reason.strip()}")
            print(row(operator, counts), flush=True)
            total += counts
    print(row("all", total), "", *misses, sep="\n")
    print(f"\n{total[MATCHED] / total.total():.1%} match.")
    return 1 if total[WRONG] or total[CRASHED] else 0


if __name__ == "__main__":
    sys.exit(main())
