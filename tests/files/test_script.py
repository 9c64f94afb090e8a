import io
import runpy
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from annviz.files.models.script import numpy_script
from annviz.files.predictions import predict, table_for_prediction
from annviz.training.trainer import Trainer
from tests.helpers import start

TEXT = "a, b, Größe, kind, y\n" + "".join(
    f"{n / 7}, {n % 5 / 3}, {n * n}, {['red', 'dark  blue'][n % 2]}, {'pq'[n % 3 % 2]}\n" for n in range(24)
)
FRAME = pd.read_csv(io.StringIO(TEXT))


def with_missing_codes(trainer, **codes):
    setup, inputs = trainer.setup, trainer.setup.dataset.inputs
    features = [
        replace(each, missing=codes[each.name]) if each.name in codes else each for each in inputs.features
    ]
    dataset = replace(setup.dataset, inputs=replace(inputs, features=tuple(features)))
    return Trainer(replace(setup, dataset=dataset))


def script_of(trainer, tmp_path):
    (tmp_path / "net.py").write_text(numpy_script(trainer), encoding="utf-8")
    return runpy.run_path(tmp_path / "net.py")


def assert_agrees(trainer, rows, tmp_path):
    expected = predict(trainer, table_for_prediction(trainer, rows)).probabilities
    np.testing.assert_allclose(script_of(trainer, tmp_path)["probabilities"](rows), expected, atol=1e-9)


FRAMES = {
    "as pandas reads it": FRAME,
    "in another order and case": FRAME.iloc[:, ::-1].rename(columns=str.upper),
    "with another Unicode form": FRAME.rename(columns={" Größe": "Gro\u0308ße"}),
    "without names": FRAME.set_axis(range(5), axis=1),
    "as an array of all columns": FRAME.to_numpy(),
    "with words for missing": pd.read_csv(io.StringIO(TEXT + "1, NA, ?, ?, p\n")),
    "with nullable types": FRAME.convert_dtypes().mask(FRAME == 0),
}


@pytest.mark.parametrize("name", FRAMES)
def test_the_script_finds_columns_as_predict_does(tmp_path, name):
    assert_agrees(start(FRAME), FRAMES[name], tmp_path)


def test_names_that_repeat_or_differ_only_in_case(tmp_path):
    frame = FRAME.set_axis(["a", "A", "a", "", "y"], axis=1)
    assert_agrees(start(frame), frame, tmp_path)


def test_a_category_that_is_a_number_is_found_by_its_value(tmp_path):
    frame = FRAME.assign(zone=["01", "02", "10"] * 8)
    assert_agrees(start(frame, categories=["zone"]), frame.assign(zone=[1.0, 2.0, 10.0] * 8), tmp_path)


def test_a_missing_column_is_named(tmp_path):
    with pytest.raises(ValueError, match="no column 'b'"):
        script_of(start(FRAME), tmp_path)["predict"](FRAME.drop(columns=" b"))


def test_codes_for_missing(tmp_path):
    trainer = with_missing_codes(start(FRAME), a=(-999.0, -1.0))
    assert_agrees(trainer, FRAME.assign(a=[-999, -1, 0.5] * 8), tmp_path)


def test_the_users_own_words_for_missing(tmp_path):
    frame = FRAME.assign(a=["not known", 0.5, 1.5, 2.25] * 6, zone=["north", "south", "refused"] * 8)
    trainer = start(frame, missing=["not known", "refused", -9])
    rows = frame.assign(a=["Not  Known", "refused", -9] * 8, zone=["REFUSED", "-9.0", -9, "south"] * 6)
    assert_agrees(trainer, rows, tmp_path)
