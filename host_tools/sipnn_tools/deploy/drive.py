"""A CircuitPython board's drive: what the board can load, going by its boot_out.txt, and copying to it."""

import re
from pathlib import Path

from sipnn_tools.deploy.changes import Changes, find_changes, package_on, tidy_up
from sipnn_tools.deploy.executable_ram import NOT_ON_AN_S2
from sipnn_tools.deploy.filesystem import carry_out
from sipnn_tools.deploy.runtime import runtime_with
from sipnn_tools.deploy.storage import WORK, DriveStorage
from sipnn_tools.errors import SipnnError
from sipnn_tools.host_runtime.model_files import ModelFiles
from sipnn_tools.packaging.variant import Kind, Variant
from sipnn_tools.progress import Progress, quiet

WHY_BYTECODE = (
    "stock CircuitPython loads native code from 10.3.1 on an RP2040 or RP2350, and from 11 on an nRF52, "
    "SAMx5x, STM32F4 or ESP32. If your firmware does load it, add --kernels compiled"
)

# The banner of CircuitPython's py/makeversionhdr.py, which ends with the board's name and its chip's.
_BANNER = re.compile(r"CircuitPython (\d+)\.(\d+)\.(\d+)(-(?:alpha|beta|rc))?\S* on \S+; .* with (.+)")
_FIRST_MPY_6 = (9, 0, 0)
# Each family's CPU, and the first version built with CIRCUITPY_LOAD_NATIVE. The first that matches counts.
_FAMILIES = {
    r"rp2040": ("cortex-m0", (10, 3, 1)),
    r"rp235": ("cortex-m4f", (10, 3, 1)),
    r"nrf52|sam[de]5|stm32f4": ("cortex-m4f", (11, 0, 0)),
    r"esp32-?[chp]\d": ("rv32imc", (11, 0, 0)),
    r"esp32": ("xtensawin", (11, 0, 0)),
    r"samd21": ("cortex-m0", None),
    r"stm32(f7|h7|l4)|imxrt": ("cortex-m4f", None),
}
_OPTED_OUT = re.compile(r"^Board ID:(pewpew_m4|kicksat-sprite)\s*$", re.MULTILINE)
_ESP32_S2 = re.compile(r"esp32-?s2", re.IGNORECASE)


def read_drive(folder: Path, kernels: Kind | None = None) -> tuple[str, Variant]:
    """The board in words, and what it loads. Asking for native `kernels` overrides the rule of versions."""
    path = folder / "boot_out.txt"
    try:
        text = path.read_text(encoding="utf-8", errors="replace")
    except OSError as error:
        raise SipnnError(
            f"cannot read {path}: {error.strerror}. Give the drive of a board that is plugged in"
        ) from None
    if not (banner := _BANNER.search(text)):
        raise SipnnError(f"{path} names no version of CircuitPython. Reset the board, which writes it anew")
    version, chip = tuple(map(int, banner.groups()[:3])), banner[5].strip()
    words = f"CircuitPython {'.'.join(map(str, version))}{banner[4] or ''} on {chip}"
    cpu, first = next(
        (row for name, row in _FAMILIES.items() if re.match(name, chip.lower())), ("other", None)
    )
    source = version < _FIRST_MPY_6

    if kernels in (None, "bytecode"):
        if not first or version < first or _OPTED_OUT.search(text):
            cpu = "other"
    elif source:
        raise SipnnError(f"{words} is too old for {kernels} kernels. Upgrade it, or leave out --kernels")
    elif cpu == "other":
        raise SipnnError(f"sipnn has no {kernels} kernels for the chip {chip}. Leave out --kernels")
    if cpu == "xtensawin" and _ESP32_S2.match(chip):
        if kernels == "compiled":
            raise SipnnError(NOT_ON_AN_S2)
        kernels = kernels or "viper"
    return words, Variant(cpu, circuitpython=True, source=source).with_kernels(kernels)


def copy_to_drive(
    storage: DriveStorage,
    model: ModelFiles,
    variant: Variant,
    in_place: bool = False,
    progress: Progress = quiet,
) -> Changes:
    tidy_up(storage, model)
    progress("Compiling kernels", 0, 1)
    runtime = runtime_with(model, variant, [package_on(storage)], storage.params())
    changes, _ = carry_out(storage, find_changes(storage, model, runtime), in_place, progress)
    storage.remove(WORK)
    return changes
