"""From an ONNX model and a photo to boxes, and the heads that `convert` refuses."""

import numpy as np
import onnx
import pytest
from PIL import Image

import sipnn_tools
from sipnn_tools.decisions.deciding import decide
from sipnn_tools.errors import SipnnError
from support.command import refusal, sipnn
from support.detectors import ANCHORS, COLUMNS, HEIGHT, ROWS, WIDTH, candidates, giving, made_up, plain_boxes
from support.onnx_models import Model

GRID, PIXELS = (COLUMNS, ROWS), (WIDTH // 8, HEIGHT // 8)
CAMERA = f"{WIDTH + 40}x{HEIGHT}:grey"  # so the model's input starts 20 pixels in


def output_of(name, extent, first):
    table = made_up(name, np.random.default_rng(1), extent)
    output = table.reshape(ROWS, COLUMNS, -1) if extent == GRID else table
    return table, np.moveaxis(output, -1, 0) if first else output


def converted(folder, output, detector, **options):
    anchors = ANCHORS if detector == "yolo-v2" else None
    options = {"anchors": anchors, "std": 255} | options
    return sipnn_tools.convert(giving(output, folder), folder / "m", detector=detector, **options)


@pytest.mark.parametrize(
    "name, extent, first, said",
    [
        ("fomo", GRID, False, "5x4 cells and 3 classes, of which the first is the background"),
        ("fomo", GRID, True, "5x4 cells and 3 classes"),
        ("yolo-v2", GRID, False, "2 anchors (taken to be in cells) and 3 classes"),
        ("yolo-v2", GRID, True, "5x4 cells"),
        ("yolo-v5", PIXELS, False, "60 boxes in pixels"),
        ("yolo-v5", (1, 1), False, "60 boxes in fractions"),
        ("yolo-v8", PIXELS, True, "with 3 classes"),
        ("yolo-v8", (1, 1), False, "60 boxes in fractions"),
    ],
)
def test_a_head_is_reported_and_its_boxes_are_in_the_frames_pixels(name, extent, first, said, tmp_path):
    table, output = output_of(name, extent, first)
    made = converted(tmp_path, output, name, camera=CAMERA)
    assert any(said in note for note in made.notes)
    results = sipnn_tools.run(tmp_path / "m.param", np.zeros((HEIGHT, WIDTH + 40)))
    (found,) = decide(results, False, threshold=0.3, overlap=0.3, most=20).boxes
    expected = np.array(plain_boxes(*candidates(name, table, extent)))
    assert len(found) == len(expected) > 1
    places = [(box.left - 20, box.top, box.width, box.height, box.index) for box in found]
    assert (np.abs(places - expected[:, [0, 1, 2, 3, 6]]) <= [1.2] * 4 + [0]).all()


def one_box():
    rows = np.tile([20.0, 16, 4, 4, 0, 0], (60, 1))
    rows[7] = 10, 8, 8, 4, 0.1, 0.9
    return rows.T


def test_run_prints_boxes_and_draws_them_where_they_lie_on_the_photo(tmp_path):
    converted(tmp_path, one_box(), "yolo-v8", labels=["cat", "dog"])
    Image.new("RGB", (1000, 640)).save(tmp_path / "a.png")  # the model sees the middle 800, at a twentieth
    command = "run", tmp_path / "m.param", tmp_path / "a.png"
    printed = sipnn(*command, "--draw", tmp_path / "b.png", "--show", tmp_path / "c.png").out.splitlines()
    assert printed[1].split() == ["a.png", "dog", "0.90", "10", "8", "6", "6", "8", "4"]
    drawn = np.asarray(Image.open(tmp_path / "b.png").convert("RGB"))
    rows, columns = np.nonzero((drawn == (255, 255, 0)).all(2))
    assert drawn.shape == (640, 1000, 3)
    assert np.allclose([columns.min(), rows.min(), columns.max(), rows.max()], [220, 120, 380, 200], atol=4)
    assert "(nothing)" in sipnn(*command, "--threshold", 0.95).out
    assert "--pause is for a model that gives scores" in refusal(*command, "--pause", 1)
    assert "threshold is a number from 0 to 1" in refusal(*command, "--threshold", 50)
    assert "overwrite an input. Choose another name with --draw" in refusal(*command, "--draw", command[2])


V2, V5 = output_of("yolo-v2", GRID, True)[1], output_of("yolo-v5", PIXELS, False)[1]


@pytest.mark.parametrize(
    "output, detector, options, cause",
    [
        (V2, "ssd", {}, "is not one of fomo"),
        (V2, "fomo", {}, "takes probabilities"),
        (V2, "yolo-v2", {"anchors": None}, "needs the --anchors"),
        (V2, "yolo-v2", {"anchors": [1, 1] * 3}, "16 channels cannot be 3 anchors"),
        (V2, "yolo-v2", {"anchors": [30, 60] * 2}, "If they are in pixels"),
        (V2, "yolo-v2", {"labels": ["a", "b", "c", "d"]}, "4 labels.*3 classes"),
        (V2, "yolo-v5", {}, "use yolo-v2"),
        (V5, "yolo-v5", {"anchors": [1, 1]}, "--anchors goes with"),
        (V5, "fomo", {}, "does not show a grid"),
        (V5.T, "yolo-v5", {}, "Use --detector yolo-v8"),
        (V5 * 9, "yolo-v5", {}, "scores from 0 to 1"),
        (V5 * ([9] * 4 + [1] * 4), "yolo-v5", {}, "yolo-v5:pixels"),
        (np.hstack([V5[:, :2], V5[:, :2] + V5[:, 2:4], V5[:, 4:]]), "yolo-v5", {}, "corners"),
        (np.hstack([V5[:, :2], V5[:, :2] + V5[:, 2:4], V5[:, 4:]]), "yolo-v5:pixels", {}, "corners"),
        (np.hstack([V5[:, :2] % 1, np.log(V5[:, 2:4] / 8), V5[:, 4:]]), "yolo-v5", {}, "not to be decoded"),
        (V2.reshape(2, 8, ROWS, COLUMNS).transpose(0, 2, 3, 1), "yolo-v2", {}, "rows, columns, 2 anchors"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_head_that_is_not_the_models_is_refused(output, detector, options, cause, tmp_path):
    with pytest.raises(SipnnError, match=cause):
        converted(tmp_path, output, detector, **options)


def test_anchors_may_be_pasted_in_pairs(tmp_path):
    command = "convert", giving(V2, tmp_path), "-o", tmp_path / "m", "--detector", "yolo-v2", "--anchors"
    outcome = sipnn(*command, "[[0.3, 0.5],\n (1.2, 0.9)]")
    assert "2 anchors" in outcome.out + outcome.err
    assert "a width and a height" in refusal(*command, "1x2")


def test_int8_keeps_the_scores_of_a_list_that_also_holds_pixels(tmp_path):
    m, rng = Model(), np.random.default_rng(0)
    image, table = m.input(1, 3, *PIXELS[::-1]), one_box().astype(np.float32)
    flat = m.Reshape(m.Conv(image, m.weights(3, 3, 8, 8) / 999, strides=[8, 8]), [1, 1, 60])
    logits = np.log((table[4:] + 0.001) / (1 - table[4:]))
    m.Concat(m.Add(flat, table[None, :4]), m.Sigmoid(m.Add(flat, logits[None])), axis=1)
    photos = rng.integers(0, 256, (8, 3, *PIXELS[::-1]))
    sipnn_tools.convert(m.save(tmp_path), tmp_path / "m", detector="yolo-v8", std=255, calibration=photos)
    ((box,),) = decide(sipnn_tools.run(tmp_path / "m.param", photos[:1]), False).boxes
    assert np.allclose([box.left, box.top, box.width, box.height], [6, 6, 8, 4], atol=1)
    assert box.index == 1 and box.score == pytest.approx(0.9, abs=0.02)


def test_a_second_grid_is_not_dropped_in_silence(tmp_path):
    m = Model()
    image = m.input(1, 3, 8, 8)
    grids = [m.Conv(image, m.weights(12, 3, size, size), strides=[size] * 2) for size in (2, 4)]
    with pytest.raises(SipnnError, match="has 2 outputs"):
        sipnn_tools.convert(m.save(tmp_path, *grids), detector="yolo-v2", anchors=ANCHORS)


def boxes_of(folder, output, detector):
    converted(folder, output, detector)
    return decide(sipnn_tools.run(folder / "m.param", np.zeros((3, *PIXELS[::-1]))), False).boxes[0]


def test_a_grid_may_have_an_axis_for_its_anchors(tmp_path):
    grid = np.moveaxis(V2, 0, -1)
    wanted = boxes_of(tmp_path, grid, "yolo-v2")
    assert wanted and boxes_of(tmp_path, grid.reshape(ROWS, COLUMNS, 2, -1), "yolo-v2") == wanted


def test_v8_with_as_many_candidates_as_values_has_a_column_for_each(tmp_path):
    """As 80 classes at 64x64 give."""
    (box,) = boxes_of(tmp_path, one_box()[:, 2:8], "yolo-v8")
    assert (box.left, box.top, box.width, box.height, box.index) == (6, 6, 8, 4, 1)


def test_the_angles_of_turned_boxes_are_not_taken_for_a_class(tmp_path):
    model = onnx.load(path := giving(one_box(), tmp_path))
    onnx.helper.set_model_props(model, {"task": "obb"})
    onnx.save(model, path)
    with pytest.raises(SipnnError, match="its task is 'obb'"):
        sipnn_tools.convert(path, detector="yolo-v8")


def test_any_label_is_drawn_as_text_and_inside_the_photo(tmp_path):
    rows = one_box()
    rows[0, 7] = 38
    converted(tmp_path, rows, "yolo-v8", labels=["cat", "$x^$ a long name \u4eba"])
    Image.new("RGB", (800, 640)).save(tmp_path / "a.png")
    outcome = sipnn("run", tmp_path / "m.param", tmp_path / "a.png", "--draw", tmp_path / "b.png")
    assert "font lacks some letters" in outcome.err
    _, columns = np.nonzero(
        (np.asarray(Image.open(tmp_path / "b.png").convert("RGB")) == (255, 255, 0)).all(2)
    )
    assert columns.min() < 650  # the box starts at 680
