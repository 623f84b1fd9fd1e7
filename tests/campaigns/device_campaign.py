"""Damages models' files, and gives them to the runtime on a real interpreter.

    python tests/campaigns/device_campaign.py --cases 100000 --on unix

Each case must end in a ModelError or in runs that stay inside the arena. Damage under a checksum that was
not made right again must not change an answer.
"""

import argparse
import random
import sys
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))

from campaigns import device_damage as damage
from campaigns.device_models import converted_models, stock_models
from sipnn_tools.board.connection import DeviceError, connect
from support.device import library

OUTCOMES = ("refused", "ran", "restored", "fault")
UNREPAIRED, REPAIRED, STOCK = "unrepaired", "repaired", "stock"
HANG_SECONDS = 60

# A family, a way, and its share of the cases.
WAYS = [
    (UNREPAIRED, damage.bytes_of_param, 4),
    (UNREPAIRED, damage.bytes_of_bin, 3),
    (UNREPAIRED, damage.bytes_of_snapshot, 2),
    (UNREPAIRED, damage.edited_param, 1),
    (UNREPAIRED, damage.moved_lines, 1),
    (UNREPAIRED, damage.another_models_file, 1),
    (UNREPAIRED, damage.retrained_bin, 1),
    (REPAIRED, damage.forged_param, 26),
    (REPAIRED, damage.forged_bin, 5),
    (REPAIRED, damage.forged_settings, 1),
    (REPAIRED, damage.forged_records, 13),
    (REPAIRED, damage.at_the_arenas_end, 5),
    (REPAIRED, damage.forged_facts, 6),
    (STOCK, damage.bytes_of_param, 4),
    (STOCK, damage.bytes_of_bin, 1),
    (STOCK, damage.edited_param, 16),
    (STOCK, damage.edited_bin, 2),
    (STOCK, damage.another_models_file, 1),
    (STOCK, damage.forged_records, 6),
    (STOCK, damage.at_the_arenas_end, 1),
    (STOCK, damage.forged_facts, 1),
]


@dataclass
class Case:
    files: dict  # by their suffix, with the .param first
    options: tuple = (False, "load", False)  # the probe's
    way: str = ""
    model: str = ""
    original: dict | None = None  # the files whose answer it must give, if it gives one


def make_case(seed, index):
    rng = random.Random(f"{seed}:{index}")
    ((family, way, _),) = rng.choices(WAYS, [share for _, _, share in WAYS])
    name, original = rng.choice(list((stock_models() if family == STOCK else converted_models()).items()))
    files = {suffix: data for suffix, data in original.items() if suffix != ".snap" or rng.randrange(4) == 0}
    verify = rng.choice(["load"] + ["always"] * (family != STOCK) + ["never"] * (family != UNREPAIRED))
    options = rng.randrange(2) == 0, verify, rng.randrange(4) == 0
    files |= way(rng, original)
    return Case(files, options, f"{family}: {way.__name__}", name, original if family == UNREPAIRED else None)


_library = cache(library)


def attempt_all(cases, on="unix", kind=None, patch=""):
    """Each case's outcome, with its digest or its fault. `patch` is code to run on the interpreter first."""
    files = _library(on, kind) | {"probe.py": Path(__file__).with_name("device_probe.py").read_bytes()}
    for index, case in enumerate(cases):
        files |= {f"{index}{suffix}": data for suffix, data in case.files.items()}
        files |= {f"{index}o{suffix}": data for suffix, data in (case.original or {}).items()}
    results = []
    while len(results) < len(cases):
        # One interpreter meets many models, and keeps the code of all their layers.
        with connect(on, files, 1 << 21 if on == "unix" else 400_000) as device:
            device.exec(f"from probe import attempt\n{patch}")
            for index in range(len(results), len(cases)):
                results.append(_attempt(device, index, cases[index]))
                if results[-1][0] == "fault":
                    break  # its memory may be spoilt
    return results


def _attempt(device, index, case):
    def probe(stem):
        call = f"attempt{(stem + next(iter(case.files)), *case.options)}"
        return (*device.exec(call, HANG_SECONDS).split(), "")[:2]

    try:
        outcome, digest = probe(f"{index}")
        if digest and case.original and digest != probe(f"{index}o")[1]:
            return "fault", "damage changed the answer"
    except DeviceError as error:
        return "fault", str(error)
    return outcome, digest


def campaign(indices, seed, on="unix", kind=None, patch=""):
    """The count of each way and outcome, and each fault by its case."""
    cases = [make_case(seed, index) for index in indices]
    counts, faults = Counter(), {}
    for index, case, (outcome, detail) in zip(
        indices, cases, attempt_all(cases, on, kind, patch), strict=True
    ):
        counts[case.way, outcome] += 1
        if outcome == "fault":
            faults[index] = f"{case.way} of {case.model}, {case.options}: {detail}"
    return counts, faults


def _print_table(counts):
    print("| damage | " + " | ".join(OUTCOMES) + " |\n|---|" + "---:|" * len(OUTCOMES))
    totals = Counter()
    for (_, outcome), count in counts.items():
        totals["all", outcome] += count
    for way in [*sorted({way for way, _ in counts}), "all"]:
        cells = (f"{(counts + totals)[way, outcome]:,}" for outcome in OUTCOMES)
        print(f"| {way.replace('_', ' ')} | {' | '.join(cells)} |")
    print('"restored" ran from a snapshot, and "ran" from the .param.')


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--cases", type=int, default=100_000)
    parser.add_argument("--first", type=int, default=0, help="with --cases 1, repeats one case")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--on", default="unix", help="unix or an emulated board")
    parser.add_argument("--kernels", choices=("viper", "bytecode"), help="instead of compiled ones")
    parser.add_argument("--jobs", type=int, default=2)
    options = parser.parse_args()
    indices, size = range(options.first, options.first + options.cases), 250 if options.on == "unix" else 50
    counts, run = Counter(), partial(campaign, seed=options.seed, on=options.on, kind=options.kernels)
    with ProcessPoolExecutor(options.jobs) as pool:
        for found, faults in pool.map(run, [indices[at : at + size] for at in range(0, len(indices), size)]):
            counts += found
            for index, fault in faults.items():
                print(f"case {index}, {fault}\n", flush=True)
    _print_table(counts)
    return any(outcome == "fault" for _, outcome in counts)


if __name__ == "__main__":
    sys.exit(main())
