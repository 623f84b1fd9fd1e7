"""A deploy joins the parts that a model needs into a few files, its packs, and lists them in packs.json."""

import json
import sys

from ..errors import ModelError
from ..parts import BUILT, PACKAGE, import_part, pack_of, packs

LISTING = "packs.json"


def find_packs(param: str) -> None:
    if BUILT and not packs:
        try:
            with open("%s/%s" % (sys.modules[PACKAGE].__path__, LISTING), "rb") as file:
                packs.extend(json.loads(file.read()))
        except OSError:
            pass  # each part then has a file of its own
        except ValueError:
            raise ModelError("sipnn/packs.json is damaged; deploy the model again") from None
    prefer_packs(param, [])
    # Machine code needs one piece of the heap, and what comes after it can fill the holes that are there.
    pack = pack_of("kernels.schedule")
    if pack and param.endswith(pack[1]):
        import_part("kernels.schedule")


def located(param: str) -> str:
    """Where the runtime is in ROMFS, so is a model that the working folder lacks."""
    if str(sys.modules[PACKAGE].__path__).startswith("/rom/") and not param.startswith("/"):
        try:
            open(param, "rb").close()
        except OSError:
            return "/rom/" + param
    return param


def prefer_packs(param: str, kernels: list[str]) -> None:
    """First those with most of these kernels, then the model's own, then the smallest."""
    name = param[param.rfind("/") + 1 :]
    packs.sort(
        key=lambda pack: (
            sum([" kernels.%s " % kernel not in pack[2] for kernel in kernels]),
            name != pack[1] and name != pack[1] + ".new",
            len(pack[2]),
        )
    )
