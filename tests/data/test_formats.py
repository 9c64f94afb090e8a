import gzip
import struct
from contextlib import suppress
from datetime import date

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from openpyxl import Workbook

import annviz
from annviz.data.readers.reading import read_table
from annviz.data.table import Reading
from annviz.errors import InputError
from tests.helpers import start

IMAGES = np.random.default_rng(0).integers(0, 256, (12, 8, 8), dtype=np.uint8)
LABELS = np.arange(12, dtype=np.uint8) % 3


def idx(array, shape=None):
    shape = shape or array.shape
    return struct.pack(f">HBB{len(shape)}I", 0, 8, len(shape), *shape) + array.tobytes()


def workbook(path):
    book = Workbook()
    book.active.title, book.active["A1"] = "Notes", "Measured in May"
    book.create_sheet("Empty")
    for title, shift in (("Δεδομένα", 0), ("Later", 100)):
        sheet = book.create_sheet(title)
        for row in (["Seed trial"], [], [None, "day", "mass", "kind"]):
            sheet.append(row)
        for i in range(12):
            sheet.append(
                [
                    None,
                    date(2024, 5, i + 1),
                    "NA" if i == 3 else 1.234 + shift + i * 7 % 5,
                    ["Oak ", "oak", "Elm"][i % 3],
                ]
            )
        sheet["H40"] = ""
    book.save(path)
    return path


@pytest.mark.parametrize(
    "arrays",
    [
        {"X": IMAGES.reshape(12, -1), "y": LABELS},
        {"images": IMAGES, "labels": LABELS},
        {"x_train": IMAGES[:8], "y_train": LABELS[:8], "x_test": IMAGES[8:], "y_test": LABELS[8:]},
    ],
)
def test_an_npz_gives_the_run_that_its_arrays_give(tmp_path, arrays):
    np.savez_compressed(tmp_path / "data.npz", **arrays)
    from_file, from_memory = (
        annviz.train(data, epochs=2, test_share=0.25) for data in (tmp_path / "data.npz", (IMAGES, LABELS))
    )
    assert np.array_equal(from_file.weights[0], from_memory.weights[0])


def test_idx_images_find_their_labels_and_can_be_predicted_without(tmp_path):
    images, labels = tmp_path / "train-images-idx3-ubyte.gz", tmp_path / "train-labels.idx1-ubyte"
    images.write_bytes(gzip.compress(idx(IMAGES)))
    labels.write_bytes(idx(LABELS))
    problem = start(images).setup.dataset.problem
    assert (problem.image_side, problem.classes, problem.features[9].values.tolist()) == (
        8,
        ("0", "1", "2"),
        IMAGES[:, 1, 1].tolist(),
    )
    with pytest.raises(InputError, match="labels alone"):
        start(labels)
    labels.rename(tmp_path / "answers")
    with pytest.raises(InputError, match="no labels file"):
        start(images)
    run = annviz.train(images, labels=tmp_path / "answers", epochs=3)
    assert run.predict(images).tolist() == run.predict(IMAGES).tolist()


@given(st.sampled_from(["idx", "npz", "xlsx"]), st.floats(0, 1), st.integers(1, 255), st.booleans())
def test_a_damaged_file_gives_a_table_or_a_message(tmp_path_factory, kind, where, flip, is_cut):
    folder = tmp_path_factory.mktemp("damaged")
    (folder / "labels").write_bytes(idx(LABELS))
    np.savez_compressed(folder / "data.npz", X=IMAGES, y=LABELS)
    whole = (
        idx(IMAGES)
        if kind == "idx"
        else (folder / "data.npz" if kind == "npz" else workbook(folder / "book")).read_bytes()
    )
    content, at = bytearray(whole), int(where**3 * (len(whole) - 1))
    content[at] ^= flip
    (folder / "file").write_bytes(content[:at] if is_cut else content)
    with suppress(InputError):
        assert read_table(folder / "file", Reading(labels=str(folder / "labels"))).columns


def test_progress_rises_to_one_and_can_cancel(tmp_path):
    (tmp_path / "rows.csv").write_text("a,y\n" + "1.5,0\n2.5,1\n" * 100_000)
    shares = []
    read_table(tmp_path / "rows.csv", progress=shares.append)
    assert (shares == sorted(shares), shares[-1], len(shares) > 5) == (True, 1, True)

    def cancel(share):
        if share > 0.3:
            raise OSError("cancelled")

    with pytest.raises(OSError, match="cancelled"):
        read_table(tmp_path / "rows.csv", progress=cancel)


def test_categories_that_look_alike_are_pointed_out():
    inputs = [[row / 2, ["Oak", "Oak.", "Elm"][row % 3]] for row in range(12)]
    assert (
        "'Oak', 'Oak.' are separate categories of '1'"
        in annviz.train((inputs, [0, 1] * 6), epochs=0).notes[0]
    )


def test_classes_that_look_alike_are_pointed_out():
    notes = annviz.train((np.arange(12) * 7 % 5 / 2, ["Oak", "Oak.", "A+", "A-"] * 3), epochs=0).notes
    assert notes == ["'Oak', 'Oak.' are separate classes. If they are one, correct the file."]
