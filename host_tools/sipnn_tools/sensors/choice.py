"""From `convert`'s options to a front end."""

import json
import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from sipnn_tools.errors import SipnnError
from sipnn_tools.samples import Slot
from sipnn_tools.sensors import camera, motion, sound
from sipnn_tools.sensors.attaching import SENSOR
from sipnn_tools.sensors.front_end import FrontEnd, SensorOptions


def sensor_options(
    audio: str | os.PathLike[str] | None = None,
    raw: str | None = None,
    features: str | Sequence[str] = (),
    window: int | None = None,
    stride: int | None = None,
    camera: str | None = None,
    mean: ArrayLike | None = None,
    std: ArrayLike | None = None,
    channels_first: bool | None = None,
) -> SensorOptions | None:
    """As users give them. None if they ask for no front end."""
    names = features.split(",") if isinstance(features, str) else features
    features = tuple(name.strip().lower() for name in names if name.strip())
    flags: dict[str, object] = {"--audio": audio, "--raw": raw, "--features": features or None}
    flags |= {"--window": window, "--stride": stride, "--camera": camera}
    given = [flag for flag, value in flags.items() if value is not None]
    if channels_first is not None and (raw is None or features or audio is not None):
        raise SipnnError(
            "--channels-first and --channels-last are for --raw, and not for --features or --audio."
        )
    if not given:
        return None
    for sensor, others in (("--camera", given), ("--audio", ["--features", "--window"])):
        if sensor in given and (clashing := [flag for flag in others if flag in given and flag != sensor]):
            raise SipnnError(f"{clashing[0]} does not go with {sensor}. Leave one of them out.")
    for flag, steps in (("--window", window), ("--stride", stride)):
        if steps is not None and (not isinstance(steps, int | np.integer) or steps < 1):
            raise SipnnError(f"{flag} is a whole number of time steps, from 1 up, not {steps}.")
    means, stds = (
        tuple(map(float, np.ravel(idle if values is None else values)))
        for values, idle in ((mean, 0), (std, 1))
    )
    if not (means and stds and np.isfinite([*means, *stds]).all() and min(stds) > 0):
        raise SipnnError("--mean and --std must be finite, and --std above 0.")
    return SensorOptions(
        None if audio is None else _preset_or_text(os.fspath(audio)),
        raw and raw.strip().lower(),
        features,
        window and int(window),
        stride and int(stride),
        camera,
        means,
        stds,
        channels_first=channels_first,
    )


def front_end(options: SensorOptions, slot: Slot) -> FrontEnd:
    if options.camera is not None:
        return camera.front_end(options, slot)
    return (motion if options.audio is None else sound).front_end(options, slot)


def stored_front_end(metadata: Mapping[str, str]) -> FrontEnd | None:
    """That of a converted model, if it has one."""
    if SENSOR not in metadata:
        return None
    stored = json.loads(metadata[SENSOR])
    return front_end(SensorOptions(**_with_tuples(stored["options"])), Slot(**_with_tuples(stored["slot"])))


def _with_tuples(fields: Mapping[str, Any]) -> dict[str, Any]:
    return {name: tuple(value) if isinstance(value, list) else value for name, value in fields.items()}


def _preset_or_text(audio: str) -> str:
    if audio.lower() in sound.PRESETS:
        return audio.lower()
    try:
        return Path(audio).read_text("utf-8-sig")
    except UnicodeDecodeError:
        raise SipnnError(f"{audio} is not UTF-8 text. --audio takes a TOML file, saved as UTF-8.") from None
    except OSError as error:
        raise SipnnError(
            f"--audio {audio}: {error.strerror}. Give a TOML file, or one of {', '.join(sound.PRESETS)}."
        ) from None
