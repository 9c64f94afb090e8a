import gzip
import io
import struct
import zipfile

import numpy as np
import pytest

from annviz.data.readers.reading import read_table
from annviz.data.selection import select
from annviz.data.table import Reading
from annviz.errors import InputError

X = np.array([[1.5, 2], [3, 4], [5, 6], [7, 8]])
Y = np.array([0, 1, 1, 0])
PICTURES = np.arange(256, dtype=np.uint8).reshape(4, 8, 8)


def values(table):
    return np.column_stack([column.values for column in table.columns]).tolist()


def npz(tmp_path, **arrays):
    with (path := tmp_path / "arrays.bin").open("wb") as file:
        np.savez_compressed(file, **arrays)
    return path


@pytest.mark.parametrize(
    "arrays",
    [
        {"X": X, "y": Y},
        {"x": np.asfortranarray(X), "y": Y.astype(">i4")},
        {"data": X, "target": Y, "names": np.array([None])},
        {"images": X, "labels": Y[:, None]},
        {"x_test": X[3:], "y_test": Y[3:], "x_train": X[:3], "y_train": Y[:3]},
        {"train_images": X[:1], "train_labels": Y[:1], "val_images": X[1:], "val_labels": Y[1:]},
        {"anything": np.column_stack([X, Y])},
    ],
)
def test_usual_names_of_arrays(tmp_path, arrays):
    table = read_table(npz(tmp_path, **arrays))
    assert values(table) == np.column_stack([X, Y]).tolist()
    assert table.target == (("y",) if len(arrays) > 1 else ())


def test_a_plain_array(tmp_path):
    np.save(tmp_path / "rows.npy", X)
    assert values(read_table(tmp_path / "rows.npy")) == X.tolist()


@pytest.mark.parametrize(
    ("arrays", "message"),
    [
        ({"a": X, "b": Y}, r"'a' \(4, 2\), 'b' \(4,\).*as X"),
        ({"X": X, "y": Y[:3]}, "Each row needs one target"),
        ({"X": X, "y": Y.astype(object)}, "'y' in arrays.bin holds Python objects"),
        ({"X": X[:0], "y": Y[:0]}, "is empty"),
        ({"x_train": X, "y_train": Y, "x_test": PICTURES, "y_test": Y}, "differ in shape"),
    ],
)
def test_unfit_arrays(tmp_path, arrays, message):
    with pytest.raises(InputError, match=message):
        read_table(npz(tmp_path, **arrays))


@pytest.mark.parametrize(("shape", "message"), [((10**6, 10**6), "limit"), ((5, 5), "cut short")])
def test_a_declared_shape_is_not_trusted(tmp_path, shape, message):
    header = io.BytesIO()
    np.lib.format.write_array_header_1_0(header, {"descr": "<f8", "fortran_order": False, "shape": shape})
    with zipfile.ZipFile(tmp_path / "a.npz", "w") as archive:
        archive.writestr("rows.npy", header.getvalue())
    with pytest.raises(InputError, match=message):
        read_table(tmp_path / "a.npz")


def idx(path, array, shape=None):
    shape = shape or array.shape
    content = struct.pack(f">2xBB{len(shape)}I", 8, len(shape), *shape) + array.astype(np.uint8).tobytes()
    path.write_bytes(gzip.compress(content) if path.suffix == ".gz" else content)
    return path


@pytest.mark.parametrize(
    ("images", "labels"),
    [
        ("train-images-idx3-ubyte.gz", "train-labels-idx1-ubyte.gz"),
        ("t10k-images.idx3-ubyte", "t10k-labels-idx1-ubyte.gz"),
        ("images.gz", "labels"),
    ],
)
def test_idx_labels_are_found_beside_the_images(tmp_path, images, labels):
    idx(tmp_path / labels, Y)
    table = read_table(idx(tmp_path / images, PICTURES))
    assert values(table) == np.column_stack([PICTURES.reshape(4, 64), Y]).tolist()
    problem = select(table)
    assert (problem.targets[0].name, problem.classes, problem.image_side) == ("label", ("0", "1"), 8)
    assert problem.features[0].values.dtype == np.uint8
    with pytest.raises(InputError, match=f"labels alone. Open the images file, {images}, instead"):
        read_table(tmp_path / labels)


def test_idx_labels_may_be_named(tmp_path):
    images = idx(tmp_path / "a", PICTURES)
    assert read_table(images, Reading(labels=str(idx(tmp_path / "b", Y)))).columns[-1].values.tolist() == [*Y]
    for labels, message in [
        (None, "Set labels"),
        (str(tmp_path / "absent"), "labels file .*absent cannot be read"),
        (str(idx(tmp_path / "c", Y[:3])), "4 images, but c holds 3 labels"),
        (str(images), "a holds 4 images. Set labels"),
    ]:
        with pytest.raises(InputError, match=message):
            read_table(images, Reading(labels=labels))


@pytest.mark.parametrize(
    ("shape", "message"), [((4, 9, 9), "cut short"), ((4, 7, 7), "too long"), ((10**9, 28, 28), "limit")]
)
def test_damaged_idx(tmp_path, shape, message):
    idx(tmp_path / "labels", Y)
    with pytest.raises(InputError, match=message):
        read_table(idx(tmp_path / "images", PICTURES, shape))
