"""Each page's `sh` and `python` blocks are run, and must print what the `text` block after them shows."""

import re
import shutil

import pytest

from support.boards import ROOT, as_files, digits_pair
from support.walkthrough import Reader, missing_line, steps

PAGES = {path.name: path for path in [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]}
TEXTS = {name: path.read_text(encoding="utf-8") for name, path in PAGES.items()}
# Each of its sections needs another framework, so each is followed alone.
TEXTS |= {f"exporting.md {part.split()[0]}": part for part in TEXTS.pop("exporting.md").split("\n## ")}
# The rest of it needs no outside model.
TEXTS["README.md start"], TEXTS["README.md"] = TEXTS["README.md"].split("\n## ", 1)
STEPS = {name: found for name, text in TEXTS.items() if (found := steps(text))}
# Files that a reader brings along, and where they are among the reference models.
BROUGHT = {
    "hey_jarvis.json": "wake_word/hey_jarvis.*",
    "person_detect.tflite": "tflite/person_detect.tflite",
    "fomo_face_detection.tflite": "tflite/fomo_face_detection.tflite",
    "yolo_lc_192.tflite": "tflite/yolo_lc_192.tflite",
    "person.bmp": "tflite/person.bmp",
    "_john_0.wav": "speech/*_john_0.wav",
    "micro_speech.tflite": "tflite/micro_speech.tflite",
    "ic_fp32.param": "ncnn_stock/ic_fp32.*",
}


@pytest.mark.slow
@pytest.mark.parametrize("page", STEPS)
def test_a_reader_gets_what_the_page_shows(page, tmp_path, monkeypatch, request):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    for name, data in as_files(digits_pair(), "digits").items():
        (tmp_path / name).write_bytes(data)
    monkeypatch.chdir(tmp_path)
    with Reader() as reader:
        for step in STEPS[page]:
            for pattern in (pattern for name, pattern in BROUGHT.items() if name in step.code):
                for path in request.getfixturevalue("shared").glob(pattern):
                    shutil.copyfile(path, path.name)
            for printed in reader.follow(step):
                assert not missing_line(step.shown or "", printed), f"{step.code}printed:\n{printed}"
                assert step.shown or not printed.strip(), f"{step.code}should show some of:\n{printed}"


def test_shown_lines_must_be_printed_whole_and_in_order():
    printed = "first  1\nsecond 22\nthird 3\n"
    assert not missing_line("first 1\n...\nthird ...\n", printed)
    assert missing_line("second 2\n", printed) == "second 2"
    assert missing_line("third 3\nfirst 1\n", printed) == "first 1"


@pytest.mark.parametrize("page", PAGES)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(
        r"\]\((?!https:)([^)#]*)#?([^)]*)\)", PAGES[page].read_text(encoding="utf-8")
    ):
        path = PAGES[page].parent / target if target else PAGES[page]
        assert path.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text(encoding="utf-8"), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings]
