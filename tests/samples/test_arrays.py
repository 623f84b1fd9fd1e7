import numpy as np
import pytest

from sipnn_tools import SipnnError
from sipnn_tools.samples import Pixels, Samples, Slot, class_numbers, load_samples, read_labels

IMAGE = Slot("image", (1, 3, 4, 5), channels_first=True)
X = np.arange(2 * 60, dtype=np.float32).reshape(2, 3, 4, 5)


def saved(folder, array):
    np.save(folder / "données d'été.npy", array)
    return folder / "données d'été.npy"


@pytest.mark.parametrize(
    "array",
    [
        X,
        X.astype(np.float64),
        X.astype(np.uint8),
        X.astype(">f4"),
        np.asfortranarray(X),
        X[:, None],
        X.reshape(2, -1),
    ],
)
def test_any_spelling_of_an_array_gives_the_same_samples(tmp_path, array):
    (values,) = load_samples(saved(tmp_path, array), [IMAGE]).inputs
    assert values.dtype == np.float32 and np.array_equal(values, X[:, None])


@pytest.mark.parametrize("array", [X[0], X[:1], X[0].ravel()])
def test_one_sample_needs_no_axis(tmp_path, array):
    assert np.array_equal(load_samples(saved(tmp_path, array), [IMAGE]).inputs[0], X[:1, None])


def test_a_model_with_a_fixed_batch_is_suspected():
    with pytest.raises(SipnnError, match="If 8 is the batch"):
        load_samples(np.zeros((30, 4)), [Slot("x", (8, 4))])


def test_a_vector_is_many_samples_of_one_value():
    assert len(load_samples(np.arange(7), [Slot("x", (1, 1))])) == 7


@pytest.mark.parametrize(
    ("array", "message"),
    [
        (X.transpose(0, 2, 3, 1), r"shape is \[2, 4, 5, 3\].*\[N, 3, 4, 5\].*NHWC"),
        (X.transpose(0, 1, 3, 2), "another order"),
        (X[..., :4], r"\[2, 3, 4, 4\]"),
        (X[:0], "no samples"),
        (np.where(X == 70, np.nan, X), "sample 2 of 2 holds NaN"),
        (X.astype(np.float64) * 1e300, "too large"),
        (X.astype(complex), "not real numbers"),
        (np.array([{}], object), "pickled"),
    ],
)
def test_bad_arrays_are_named(tmp_path, array, message):
    with pytest.raises(SipnnError, match=f"été.npy: .*{message}"):
        load_samples(saved(tmp_path, array), [IMAGE])


@pytest.mark.parametrize("suffix", ["npy", "npz"])
def test_a_file_cut_anywhere_is_refused(tmp_path, suffix):
    path = tmp_path / f"x.{suffix}"
    (np.save if suffix == "npy" else np.savez_compressed)(path, X)
    whole = path.read_bytes()
    for size in range(0, len(whole), 13):
        path.write_bytes(whole[:size])
        with pytest.raises(SipnnError, match="damaged"):
            load_samples(path, [IMAGE])


def test_an_npz_is_dequantised_and_gives_its_classes(tmp_path):
    np.savez(tmp_path / "test.npz", x=X.astype(np.uint8), y=[1, 0], scale=0.5, zero_point=100)
    samples = load_samples(tmp_path / "test.npz", [IMAGE])
    assert np.array_equal(samples.inputs[0][:, 0], (X - 100) / 2)
    assert class_numbers(samples, [], 2).tolist() == [1, 0]


def test_several_inputs_come_by_name_or_in_turn(tmp_path):
    slots = [IMAGE, Slot("y", (1, 2))]
    extra = np.eye(2)
    np.savez(tmp_path / "both.npz", y=extra, image=X)
    for data in (tmp_path / "both.npz", [X, extra]):
        samples = load_samples(data, slots)
        assert samples.answers is None and np.array_equal(samples[1][1], [[0, 1]])
    with pytest.raises(SipnnError, match="'image', 'y', but the samples come in 1 file"):
        load_samples(X, slots)
    with pytest.raises(SipnnError, match="2 for 'image', 1 for 'y'"):
        load_samples([X, extra[:1]], slots)
    with pytest.raises(SipnnError, match="no array named 'other'"):
        load_samples(tmp_path / "both.npz", [IMAGE, Slot("other", (1, 2))])


@pytest.mark.parametrize("scaled", [X / 255, X - 60])
def test_scaled_samples_do_not_pass_for_pixels(scaled):
    with pytest.raises(SipnnError, match="raw pixels from 0 to 255"):
        load_samples(scaled, [IMAGE], takes_pixels=True)


def test_a_mean_for_the_wrong_scale_is_refused_with_the_right_one():
    with pytest.raises(SipnnError, match=r"--mean 127\.5 --std 51"):
        Pixels.given([0.5], [0.2])


@pytest.mark.parametrize(
    ("answers", "labels", "numbers"),
    [
        ([2, 0, 1], [], [2, 0, 1]),
        ([2.0, 0.0, 1.0], ["a", "b", "c"], [2, 0, 1]),
        (np.eye(3)[[1, 2, 0]], [], [1, 2, 0]),
        (["dog", "ant", "cat"], [], [2, 0, 1]),
        (["dog", "ant", "cat"], ["dog", "cat", "ant"], [0, 2, 1]),
        ([1, 2, 2], ["1", "2", "3"], [0, 1, 1]),
        (["True", "FALSE", "true"], [], [1, 0, 1]),
    ],
)
def test_classes_are_found_by_name_or_number(answers, labels, numbers):
    samples = Samples([np.zeros((3, 1))], np.array(answers))
    assert class_numbers(samples, labels, 3).tolist() == numbers


@pytest.mark.parametrize("answers", [[1, 2, 3], ["dog", "cat", "cat"], [0.5, 1.5, 2.5]])
def test_unknown_classes_are_not_guessed(answers):
    with pytest.raises(SipnnError, match="neither one of the model's labels"):
        class_numbers(Samples([np.zeros((3, 1))], np.array(answers)), [], 3)


def test_labels_as_windows_saves_them(tmp_path):
    path = tmp_path / "labels.txt"
    path.write_bytes('\ufeffcafé au lait \r\n"quoted", too\r\n\r\n'.encode())
    assert read_labels(path) == ["café au lait", '"quoted", too']
    path.write_bytes("café\n".encode("utf-16"))
    with pytest.raises(SipnnError, match="UTF-8"):
        read_labels(path)
