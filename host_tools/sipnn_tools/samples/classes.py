"""Class names, and which class each labelled sample is of."""

import io
import re
import unicodedata
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from sipnn_tools.errors import SipnnError
from sipnn_tools.samples.model import Array, Samples

# What people call the array or the column that holds each sample's class.
ANSWER_NAMES = frozenset({"y", "label", "labels", "class", "classes", "target", "targets", "category"})
_LABELS_SHOWN = 5
_WHOLE_NUMBER = re.compile(r"(\d{1,9})(?:[.,]0*)?", re.ASCII)


def read_labels(path: Path) -> list[str]:
    try:
        return labels_in(path.read_bytes(), str(path))
    except OSError as error:
        raise SipnnError(f"{path}: {error.strerror}.") from None


def labels_in(content: bytes, name: str) -> list[str]:
    """One name a line. Blank lines do not count."""
    try:
        text = io.TextIOWrapper(io.BytesIO(content), "utf-8-sig").read()
    except UnicodeDecodeError:
        text = "\0"
    if "\0" in text:
        raise SipnnError(f"{name} is not UTF-8 text. Save it as UTF-8, with one label a line.")
    labels = [line.strip() for line in text.split("\n") if line.strip()]
    if not labels:
        raise SipnnError(f"{name} holds no labels. Write one a line, in the order of the model's classes.")
    return labels


def class_numbers(
    samples: Samples, labels: Sequence[str], count: int, trained_on: Sequence[str] = ()
) -> Array:
    """Each sample's class, from a label's text, a number below `count`, or a one-hot row.

    `trained_on` are the classes that the model's file names, which `labels` may have replaced.
    """
    answers = samples.answers
    if answers is None:
        raise SipnnError(
            "the samples do not say which class each is of. Give an .npz with x and y, a CSV with a column "
            "named label, or a folder with a subfolder for each class."
        )
    if answers.shape == (len(samples), count) and answers.dtype.kind in "biuf":
        return answers.argmax(1)
    if answers.size != len(samples):
        raise SipnnError(
            f"there are {len(samples)} samples, but their classes have the shape {answers.shape}."
        )
    texts = (answers.astype(int) if answers.dtype == bool else answers).astype(str).ravel().tolist()
    # macOS spells a folder's accents in another way than an editor does.
    texts, labels, trained_on = (
        [unicodedata.normalize("NFC", x) for x in each] for each in (texts, labels, trained_on)
    )
    if len(labels) == 1 and count == 2 and labels[0] in texts:  # the one score of a wake word
        return np.array([int(text == labels[0]) for text in texts])
    plain = {text: _plain(text) for text in set(texts)}
    numbers = {str(index): index for index in range(count)}
    own, named = ({label: index for index, label in enumerate(names)} for names in (trained_on, labels))
    # Without labels, names take their sorted order, as in PyTorch's, Keras's and scikit-learn's loaders.
    unnamed = not labels and len(plain) == count and not any(map(_is_number, plain))
    ordered = {text: index for index, text in enumerate(sorted(plain))} if unnamed else {}
    for known in (own, named, numbers, ordered):
        found = {text: known.get(text, known.get(number)) for text, number in plain.items()}
        if None not in found.values():
            return np.array([found[text] for text in texts])
    strange = next((text for text in texts if text not in named and plain[text] not in numbers), texts[0])
    remedy = "Give the model's class names with --labels, or number the classes from 0."
    if labels:
        some = ", ".join(map(repr, labels[:_LABELS_SHOWN])) + ", ..." * (len(labels) > _LABELS_SHOWN)
        remedy = f"Its labels are {some}. If those are wrong, convert with the right --labels."
    raise SipnnError(
        f"the class {strange!r} is neither one of the model's labels nor a number from 0 to {count - 1}. "
        f"{remedy}"
    )


def class_names(labels: Sequence[str]) -> list[str]:
    """For the numbers of `best_classes`. A lone label names what a high score means."""
    return [f"not {labels[0]}", *labels] if len(labels) == 1 else list(labels)


def best_classes(scores: Array) -> Array:
    """For a row a sample. A lone value is a class's number, or the second of two classes' chance or logit."""
    if scores.shape[1] > 1:
        return scores.argmax(1)
    lone = scores[:, 0]
    if lone.min() >= 0 and lone.max() < 2**24 and np.allclose(lone, np.rint(lone), rtol=0, atol=1e-3):
        return np.rint(lone).astype(int)
    return (lone > (0.5 if lone.min() >= 0 and lone.max() <= 1.01 else 0)).astype(int)


def _plain(text: str) -> str:
    """A whole number or a truth value as bare digits."""
    if match := _WHOLE_NUMBER.fullmatch(text):
        return str(int(match[1]))
    return {"false": "0", "true": "1"}.get(text.lower(), text)


def _is_number(text: str) -> bool:
    return text.lstrip("-").replace(".", "", 1).isdigit()
