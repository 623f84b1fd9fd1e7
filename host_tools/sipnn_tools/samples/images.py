"""Samples as image files: turned upright, cropped at the centre to the input's proportions, and resized."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import TypeVar

import numpy as np
from PIL import Image, ImageOps

from sipnn_tools.errors import SipnnError
from sipnn_tools.progress import Progress
from sipnn_tools.samples.folders import classes_of, evenly_spread, files_in
from sipnn_tools.samples.model import Array, Samples, Slot
from sipnn_tools.wording import listed

T = TypeVar("T")

_USUAL = (".bmp", ".gif", ".jpeg", ".jpg", ".pbm", ".pgm", ".png", ".ppm", ".tif", ".tiff", ".webp")
_SUFFIXES = (*_USUAL, ".avif", ".dng", ".heic", ".heif", ".jfif")  # Pillow cannot read all of these
_MODES = {1: "L", 3: "RGB", 4: "RGBA"}
_FULL_WHITE = 65535
_DARK = 65  # of 255; 14 bits of 16 stay below it


def is_image(path: Path) -> bool:
    return path.suffix.lower() in _SUFFIXES


def read_images(path: Path, slot: Slot, progress: Progress, most: int | None) -> Samples:
    height, width, channels, channels_first = slot.picture()

    def fitted(image: Image.Image) -> Array:
        size = width, height
        pixels = np.asarray(ImageOps.fit(image.convert(_MODES[channels]), size, Image.Resampling.BILINEAR))
        return (pixels.transpose(2, 0, 1) if channels_first else pixels).reshape(slot.shape)

    pictures, found = read_pictures(path, fitted, channels == 4, progress, most)
    return replace(found, inputs=[np.array(pictures, np.float32)])


def read_pictures(
    path: Path, make: Callable[[Image.Image], T], with_alpha: bool, progress: Progress, most: int | None
) -> tuple[list[T], Samples]:
    """What is made of one image, or of all in and below a folder, sorted by path; and samples that lack it.

    A subfolder's name is its images' class.
    """
    folder = path if path.is_dir() else path.parent
    names = files_in(path, _SUFFIXES) if path.is_dir() else [Path(path.name)]
    if not names:
        raise SipnnError(f"the folder holds no images ({', '.join(_USUAL)}).")
    names, notes = _readable(names)
    found, names = len(names), evenly_spread(names, most)
    made = []
    white = _white_level(folder, names)
    remarked = defaultdict(list)
    for index, name in enumerate(names):
        with _opened(folder, name) as image:
            upright, remarks = _upright(image, with_alpha, white)
            made.append(make(upright))
        for remark in remarks:
            remarked[remark].append(name.as_posix())
        progress("Reading images", index + 1, len(names))
    answers = np.array(classes) if (classes := classes_of(names)) else None
    notes += [f"in {listed(which, 3)}, " * path.is_dir() + f"{remark}." for remark, which in remarked.items()]
    return made, Samples([], answers, [name.as_posix() for name in names], True, found - len(names), notes)


def _readable(names: list[Path]) -> tuple[list[Path], list[str]]:
    """With a note on the others."""
    known = Image.registered_extensions()
    others = [name for name in names if name.suffix.lower() not in known]
    if not others:
        return names, []
    kinds = " and ".join(sorted({name.suffix[1:].upper() for name in others}))
    problem = f"{kinds} files cannot be read. Export them as JPEG or PNG."
    if len(others) == len(names):
        raise SipnnError(problem)
    note = f"it leaves out {listed([name.as_posix() for name in others], 3)}, as {problem}"
    return [name for name in names if name.suffix.lower() in known], [note]


@contextmanager
def _opened(folder: Path, name: Path) -> Iterator[Image.Image]:
    try:
        with Image.open(folder / name) as image:
            yield image
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError) as error:
        raise SipnnError(f"cannot read the image {name}: {error}. Remove it, or save it again.") from None


def _white_level(folder: Path, names: list[Path]) -> int:
    """Of the grey 16-bit images, in which cameras store 10 or 12 bits unscaled. One level serves them all."""
    peak = 0
    for name in names:
        with _opened(folder, name) as image:
            if image.mode.startswith("I"):
                levels = np.asarray(image)
                if levels.min() < 0 or levels.max() > _FULL_WHITE:
                    raise ValueError("its pixels are not between 0 and 65535")
                peak = max(peak, int(levels.max()))
    return next((white for white in (255, 1023, 4095) if 0 < peak <= white), _FULL_WHITE)


def _upright(opened: Image.Image, with_alpha: bool, white: int) -> tuple[Image.Image, list[str]]:
    """In 8 bits, with what was decided on the way."""
    deep = opened.mode.startswith("I") or any(";16" in str(tile.args) for tile in getattr(opened, "tile", ()))
    several = getattr(opened, "n_frames", 1) > 1 and opened.format != "MPO"  # a phone's JPEG, with its extras
    remarks = ["only the first of several frames is read"] * several
    image = ImageOps.exif_transpose(opened)
    if image.mode == "F":
        raise ValueError("its pixels are floats, on a scale that it does not state")
    if image.mode.startswith("I"):  # which Pillow would clip instead of scaling
        levels, clear = np.asarray(image), image.info.get("transparency")
        image = Image.fromarray(np.rint(levels * (255 / white)).astype(np.uint8))
        if clear is not None:
            image.putalpha(Image.fromarray(levels != clear))
        if white < _FULL_WHITE:
            remarks.append(
                f"the 16-bit pixels use only {white.bit_length()} bits, so {white} is taken for white. "
                "For another scale, save 8-bit images"
            )
    if deep and 0 < np.asarray(image.convert("RGB")).max() < _DARK:
        remarks.append(
            "the 16-bit pixels are very dark. If they hold 10 to 14 bits unscaled, save 8-bit images instead"
        )
    if image.has_transparency_data:
        image = image.convert("RGBA")
        if not with_alpha and np.asarray(image.getchannel("A")).min() < 255:
            colour = _background(image)
            image = Image.alpha_composite(Image.new("RGBA", image.size, colour), image)
            remarks.append(
                f"what is transparent is made {colour}, against which the rest shows. If the model was "
                "trained on another background, save the image with that"
            )
    return image, remarks


def _background(image: Image.Image) -> str:
    grey, alpha = np.asarray(image.convert("LA"), np.float32).reshape(-1, 2).T
    return "white" if grey @ alpha < _DARK * alpha.sum() else "black"
