import csv
import io

import numpy as np
import pandas as pd
import pytest

from annviz.errors import InputError
from annviz.files.predictions import predict, predictions_csv, table_for_prediction
from annviz.training.evaluation import output_sums
from annviz_resources import resource
from tests.helpers import trained

FRAME = pd.DataFrame(
    {
        "size": np.linspace(0.5, 6, 12),
        "same": 1.0,
        "doors": ["2", "4", "5more", "4"] * 3,
        "kind": ["=1+1"] * 6 + ["b"] * 6,
    }
)


@pytest.fixture(scope="module")
def cars():
    return trained(FRAME, target="kind", epochs=60, test_share=0)


def ask(trainer, data):
    return predict(trainer, table_for_prediction(trainer, data))


def file(tmp_path, text, name="new.csv"):
    (tmp_path / name).write_text(text)
    return tmp_path / name


@pytest.mark.parametrize("name", ["penguins", "auto-mpg"])
def test_the_training_table_gets_what_training_measured(name):
    trainer = trained(name, epochs=3)
    fit, told = trainer.fits(whole=True)[1], ask(trainer, resource("data", f"{name}.csv"))
    if name == "penguins":
        assert told.values[fit.part.rows].tolist() == [told.names[at] for at in fit.predicted]
        np.testing.assert_allclose(told.probabilities[fit.part.rows], fit.outputs)
    else:
        np.testing.assert_allclose(told.values[fit.part.rows], fit.predicted[:, 0])
        assert told.probabilities is None


@pytest.mark.parametrize(
    "text",
    [
        "id, DOORS ,Size\n7,4,1.5\n",
        "A title\nsize;doors\n1,5;4\n",
        "size,doors,bad\n1.5,4.0,inf\n",
        "1.5,4\n",
        "1.5,1,4\n",
        "1.5,1,4,b\n1.5,1,4,b\n",
    ],
)
def test_columns_are_found_by_name_or_by_an_unambiguous_position(cars, tmp_path, text):
    told = ask(cars, file(tmp_path, text))
    np.testing.assert_allclose(told.probabilities[0], ask(cars, [[1.5, "4"]]).probabilities[0])
    assert not any("did not see" in note for note in told.notes)


@pytest.mark.parametrize(
    "row", [FRAME.iloc[1], FRAME.iloc[[1], ::-1], [1.0, "4"], (1, 4), np.array([1.0, 4]), [[1, 1, 4]]]
)
def test_one_row_in_any_form(cars, row):
    np.testing.assert_allclose(ask(cars, row).probabilities, ask(cars, FRAME).probabilities[[1]])


def test_gaps_take_the_training_fill_and_unseen_categories_set_no_input(cars, tmp_path):
    told = ask(cars, file(tmp_path, "id,size,doors\na,,\nb,,9\n"))
    np.testing.assert_allclose(told.probabilities[0], ask(cars, [3.25, "4"]).probabilities[0])
    np.testing.assert_allclose(
        told.probabilities[1, 1], 1 / (1 + np.exp(-output_sums(cars.learner.network, np.zeros((1, 4)))[0, 0]))
    )
    assert [note.split(",")[0] for note in told.notes] == [
        "'size' is missing in 2 rows",
        "'doors' is missing in 1 row",
        "In 1 row",
    ]


def test_a_rare_word_among_known_categories_is_no_fault(cars):
    assert not any("seems" in n for n in ask(cars, [[1, "2"]] * 9 + [[1, "5MORE"]]).notes)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("size,colour\n1,red\n", "no column 'doors'"),
        ("size,doors\n1,2\ninf,2\n", "infinite value in line 3"),
        ("size,doors,n\nbig,2,1\n", "'big' in line 2"),
        ("size,doors\n1.5,2\n2.5,2\n3.5,2\n4x,2\n", "'4x' in line 5"),
        ("1,2,7,4,5\n", "5 columns without names, but the network needs 2"),
    ],
)
def test_a_table_that_does_not_fit_is_refused(cars, tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        ask(cars, file(tmp_path, text))


@pytest.mark.parametrize("pair", [(-1, 1), (0.5, 2.0), (False, True), ("no", "yes"), ("007", "008")])
@pytest.mark.parametrize("output", ["sigmoid", "tanh"])
def test_labels_come_back_as_they_were(pair, output):
    x, y = np.array([-2.0, -1, 1, 2]), np.repeat(pair, 2)
    told = ask(trained((x, y), task="classification", output=output, test_share=0), x)
    assert (told.values.tolist(), told.values.dtype.kind) == (y.tolist(), y.dtype.kind)
    np.testing.assert_allclose(told.probabilities.sum(axis=1), 1)


def test_several_targets_and_extra_inputs():
    x = np.random.default_rng(0).normal(size=(20, 2))
    trainer = trained((x, 100 * x), extra_inputs=["x1*x2"], epochs=2, test_share=0)
    np.testing.assert_allclose(ask(trainer, x).values, trainer.fits()[0].predicted)


def test_the_runs_skip_rows_drop_no_rows_of_another_file(tmp_path):
    rows = "".join(f"{n}.5,{n % 3}.25,{n * n}.5\n" for n in range(8))
    trainer = trained(file(tmp_path, f"9,9,9\n{rows}", "old.csv"), target=2, skip_rows=1, epochs=1)
    assert (
        len(ask(trainer, file(tmp_path, rows)).values) == len(ask(trainer, tmp_path / "old.csv").values) == 8
    )


def test_the_csv_keeps_the_table_and_runs_no_formula(cars, tmp_path):
    text = "id,size,doors,prediction,=cmd\n007,-1.5,2,-3,@a\n012,6,,4,-x\n"
    table = table_for_prediction(cars, file(tmp_path, text))
    header, *rows = csv.reader(io.StringIO(predictions_csv(table, predict(cars, table))))
    assert header[3:] == ["prediction", "'=cmd", "prediction (2)", "probability =1+1", "probability b"]
    assert [row[:6] for row in rows] == [
        ["007", "-1.5", "2", "-3", "'@a", "'=1+1"],
        ["012", "6", "", "4", "'-x", "b"],
    ]
    assert float(rows[0][6]) + float(rows[0][7]) == pytest.approx(1)


def test_a_files_cells_come_through_as_they_were_written(cars, tmp_path):
    rows = ["1234567890123456789,aB,NA,1.50,2", "007,Ab,$3,2,2"]
    table = table_for_prediction(cars, file(tmp_path, "\n".join(["id,code,note,size,doors", *rows, ""])))
    lines = predictions_csv(table, predict(cars, table)).splitlines()[1:]
    assert [",".join(line.split(",")[:5]) for line in lines] == rows


@pytest.mark.parametrize("rows", [["1.5,4", ",", "2,2"], [",", "1.5,4", " , ", '"",""'], ["1.5,4", ","]])
def test_blank_rows_keep_the_predictions_in_step(cars, tmp_path, rows):
    told = ask(cars, file(tmp_path, "\n".join(["size,doors", *rows, "", ""])))
    assert len(told.values) == len(rows)
    np.testing.assert_allclose(
        told.probabilities[rows.index("1.5,4")], ask(cars, [1.5, "4"]).probabilities[0]
    )


def test_an_empty_line_in_a_lone_column_is_a_row(tmp_path):
    trainer = trained(FRAME[["size", "kind"]], target="kind", epochs=1)
    assert len(ask(trainer, file(tmp_path, "size\n1.5\n\n2.5\n\n")).values) == 3


def test_a_short_file_is_read_in_the_code_page_that_gives_the_runs_words(tmp_path):
    trainer = trained(pd.DataFrame({"x": FRAME["size"], "w": ["č", "ř"] * 6, "y": [0, 1] * 6}), epochs=1)
    (tmp_path / "new.csv").write_bytes("x,w\n1,č\n".encode("cp1257"))
    np.testing.assert_allclose(
        ask(trainer, tmp_path / "new.csv").probabilities, ask(trainer, [1, "č"]).probabilities
    )
