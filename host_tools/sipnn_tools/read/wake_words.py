"""A microWakeWord manifest: JSON that names a .tflite file, and says how to listen with it."""

import json
import math
import os
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path, PureWindowsPath
from typing import Any
from urllib.parse import unquote

from sipnn_tools.errors import SipnnError
from sipnn_tools.read.result import ModelFile, ReadModel, ReadOptions, WakeWord

_PRESETS = {10: "micro-wake-word", 20: "micro-speech"}  # by the milliseconds from frame to frame
_WINDOW_KEYS = {1: "sliding_window_average_size", 2: "sliding_window_size"}  # by version
_FIRST_VERSIONS_STEP = 20
_BANDS = 40


class Manifest:
    def __init__(self, path: Path, open_network: Callable[[Path], ModelFile]) -> None:
        self.path = path
        whole = self._parse()
        version = self._number(whole, "version", "1 or 2", lambda value: value in _WINDOW_KEYS)
        micro = whole["micro"]
        if version == 1:
            micro = {"feature_step_size": _FIRST_VERSIONS_STEP} | micro
        self._step = int(self._number(micro, "feature_step_size", "10 or 20", lambda ms: ms in _PRESETS))
        self._cutoff = self._number(micro, "probability_cutoff", "from 0 to below 1", lambda p: 0 <= p < 1)
        window, wanted = _WINDOW_KEYS[int(version)], "a whole number from 1 to 255"
        self._window = int(self._number(micro, window, wanted, lambda runs: runs in range(1, 256)))
        self._word = self._text(whole, "wake_word")
        self.network = open_network(self._network_path(self._text(whole, "model")))

    def audio(self, given: str | os.PathLike[str] | None) -> str:
        """The preset that it implies."""
        preset = _PRESETS[self._step]
        if given is not None and os.fspath(given).lower() != preset:
            raise SipnnError(
                f"{self.path} has a frame every {self._step} ms, which is --audio {preset}, not {given}. "
                "Leave --audio out."
            )
        return preset

    def read(self, options: ReadOptions) -> ReadModel:
        model = self.network.read(options)
        graph = model.graph
        scores = math.prod(graph.outputs[0].shape)
        return replace(
            model,
            graph=replace(graph, labels=[self._word]) if scores == 1 else graph,
            files=[self.path, *model.files],
            wake_word=WakeWord(
                self._cutoff, self._window, max(math.prod(graph.inputs[0].shape) // _BANDS, 1)
            ),
        )

    def _parse(self) -> dict[str, Any]:
        try:
            whole = json.loads(self.path.read_bytes())
        except OSError as error:
            raise SipnnError(f"{self.path}: cannot be read: {error.strerror}") from None
        except (ValueError, RecursionError) as error:
            raise SipnnError(
                f"{self.path} is not JSON: {error}. Mend it, or download the raw file again."
            ) from None
        if not isinstance(whole, dict) or not isinstance(whole.get("micro"), dict):
            raise SipnnError(
                f'{self.path} has no "micro" section, so it is not a microWakeWord manifest, the only '
                "JSON that sipnn converts. Give an .onnx or .tflite file."
            )
        return whole

    def _number(
        self, section: dict[str, Any], key: str, wanted: str, suits: Callable[[float], bool]
    ) -> float:
        try:
            value = float(str(section.get(key)))  # ESPHome takes numbers in quotes too
        except ValueError:
            value = math.nan
        if not suits(value):
            raise self._refusal(section, key, wanted)
        return value

    def _text(self, section: dict[str, Any], key: str) -> str:
        value = section.get(key)
        if not isinstance(value, str) or not (text := " ".join(value.split())) or "\0" in text:
            raise self._refusal(section, key, "some text")
        return text.encode(errors="replace").decode()

    def _refusal(self, section: dict[str, Any], key: str, wanted: str) -> SipnnError:
        found = json.dumps(section[key])[:40] if key in section else "missing"
        return SipnnError(f'{self.path}: "{key}" is {found}, but must be {wanted}.')

    def _network_path(self, model: str) -> Path:
        """Nothing is downloaded: an address stands for the file of that name beside the manifest."""
        if model.startswith(("http://", "https://")):
            model = unquote(model.partition("?")[0].rpartition("/")[2])
        path = self.path.parent / PureWindowsPath(model).as_posix()
        if not os.path.isfile(path):
            raise SipnnError(f"{self.path} names the model {path}, which is missing. Download it to there.")
        return path
