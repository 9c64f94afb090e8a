"""The user's own test set, and scoring a run on other labelled rows."""

import json
import struct

import numpy as np
import pandas as pd
import pytest

import annviz
from annviz.cli import main
from annviz.errors import InputError
from annviz.experiment.setup import prepare
from annviz.files.scoring import fit_of_table, labelled_table
from annviz.session.session import Session
from tests.helpers import start, trained


def plants(rows, seed):
    rng = np.random.default_rng(seed)
    size = rng.normal(size=rows)
    kind = np.where(size > 0, "oak", "elm")
    return pd.DataFrame({"label": kind, "size": size, "soil": rng.choice(["clay", "sand"], rows)})


TRAIN, TEST = plants(60, 0), plants(20, 1)


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    TRAIN.to_csv("train.csv", index=False)
    TEST[["soil", "size", "label"]].rename(columns=str.upper).to_csv("test.csv", index=False, sep=";")
    return tmp_path


def test_a_test_set_is_the_same_from_a_file_a_frame_or_arrays(folder):
    alone = annviz.train(TRAIN, test_share=0, epochs=3)
    expected = alone.evaluate(TEST)
    assert expected["accuracy"] == (alone.predict(TEST) == TEST["label"]).mean()
    arrays = (TEST[["size", "soil"]].to_numpy(), list(TEST["label"]))
    assert alone.evaluate(*arrays) == expected
    for test_data in ("test.csv", TEST, arrays):
        run = annviz.train("train.csv", test_data=test_data, epochs=3)
        assert (run.summary["rows"]["train"], run.test_rows, run.notes) == (60, list(range(20)), [])
        assert run.summary["test_loss"] == pytest.approx(expected["loss"])
        assert run.summary["metrics"] == expected["metrics"]


def test_nothing_is_fitted_on_the_test_set():
    odd = TEST.assign(size=[-999] * 5 + [1e6] * 14 + [None], soil="peat")
    with_test, without = start(TRAIN, test_data=odd).setup, start(TRAIN, test_share=0).setup
    assert with_test.dataset.inputs == without.dataset.inputs
    assert "'peat'" in with_test.notes[0]
    with pytest.raises(InputError, match=r"'ash'.*never saw"):
        start(TRAIN, test_data=TEST.assign(label="ash"))
    with pytest.raises(InputError, match="no column 'label'"):
        start(TRAIN, test_data=TEST.drop(columns="label"))


def test_training_rows_do_not_flatter():
    run = annviz.train(TRAIN, test_data=pd.concat([TRAIN[:5], TEST]), epochs=1)
    assert run.test_rows == list(range(5, 25))
    assert "shares 5 rows" in run.notes[0]
    with pytest.raises(InputError, match="Every row"):
        start(TRAIN, test_data=TRAIN)
    with pytest.warns(UserWarning, match="trained on 60 of these 60"):
        run.evaluate(TRAIN)
    few = np.random.default_rng(0).integers(0, 3, (300, 3))  # these repeat by nature
    assert (
        len(start((few[:200], few[:200, 0]), test_data=(few[200:], few[200:, 0])).setup.dataset.test) == 100
    )


def test_rows_that_the_starting_weights_have_learnt_are_no_test_rows():
    first = annviz.train(TRAIN, epochs=1)
    tuned = annviz.train(first, data=TEST, test_data=TRAIN, epochs=1)
    assert tuned.test_rows == first.test_rows
    assert annviz.train(tuned, patience=2).test_rows == first.test_rows


def test_a_test_set_is_kept_through_changes_saving_and_export(folder):
    run = annviz.train("train.csv", test_data="test.csv", epochs=2)
    (folder / "out").mkdir()
    run.export("out/run.toml")
    assert 'test_data = "../test.csv"' in (folder / "out/run.toml").read_text()
    assert annviz.train("out/run.toml").summary["test_loss"] == run.summary["test_loss"]
    run.save("run.annviz")
    (folder / "test.csv").unlink()
    assert annviz.train("run.annviz", seed=1, patience=1).test_rows == run.test_rows
    assert annviz.train(run, ignore="soil").test_rows == run.test_rows
    assert annviz.train("run.annviz", test_share=0.5).summary["rows"] == {
        "train": 30,
        "test": 30,
        "dropped": 0,
    }
    setup = run._trainer.setup
    given = prepare(setup.settings, problem=setup.dataset.problem, split=(np.arange(40), np.arange(40, 60)))
    assert given.dataset.test.rows.tolist() == list(range(40, 60))


def test_an_official_test_part_is_used_unless_a_split_is_asked_for(folder):
    rng, arrays = np.random.default_rng(0), {}
    for part, prefix, rows in (("train", "train", 40), ("test", "t10k", 12)):
        x, y = rng.integers(0, 255, (rows, 4, 4), np.uint8), (np.arange(rows) % 2).astype(np.uint8)
        arrays |= {f"x_{part}": x, f"y_{part}": y}
        for name, values in (("images-idx3", x), ("labels-idx1", y)):
            header = struct.pack(f">2xBB{values.ndim}I", 8, values.ndim, *values.shape)
            (folder / f"{prefix}-{name}-ubyte").write_bytes(header + values.tobytes())
    np.savez("both.npz", **arrays)
    for name, quarter in (("train-images-idx3-ubyte", 10), ("both.npz", 13)):
        session = Session(start(name))
        dataset = session.trainer.setup.dataset
        assert (len(dataset.train), len(dataset.test)) == (40, 12)
        assert any("official" in note for note in session.trainer.setup.notes)
        session.change({"test_share": 0.25})
        assert len(session.trainer.setup.dataset.test) == quarter


def test_evaluate_prints_what_python_gives(folder, capsys):
    run = annviz.train("train.csv", epochs=2)
    run.save("run.annviz")
    assert main(["evaluate", "run.annviz", "test.csv", "--json", "--threshold", "0.9"]) == 0
    assert json.loads(capsys.readouterr().out) == annviz.train(run, threshold=0.9).evaluate("test.csv")
    assert main(["evaluate", "run.annviz", "test.csv"]) == 0
    assert "a constant answer" in capsys.readouterr().out


def test_rows_of_a_scored_table_can_be_found_and_followed():
    trainer = trained(TRAIN, epochs=1)
    fit, notes = fit_of_table(trainer, labelled_table(trainer, TEST.assign(label=[None, *TEST["label"][1:]])))
    assert (fit.part.rows.tolist(), notes) == (
        list(range(1, 20)),
        ["Dropped 1 row with no value for 'label'."],
    )
    session = Session(trainer)
    session.follow(fit.setup.dataset.find([3]))
    np.testing.assert_array_equal(session.walk.row.part.x, fit.part.x[[2]])
