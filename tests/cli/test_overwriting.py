"""No command overwrites what cannot be made again, unless it is forced to."""

import numpy as np
import pandas as pd
import pytest
from PIL import Image

import annviz
from annviz.files.exports import EXPORTS, PICTURES
from annviz.files.saved.saved_run import load_run, load_with_pins, save_run
from annviz.session.pins import Pin
from annviz_resources import resource
from tests.helpers import trained


@pytest.fixture(autouse=True)
def saved(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    annviz.train("plane", epochs=4, optimizer="plain").save("run.annviz")
    return tmp_path / "run.annviz"


def assert_refused(run, path, *words):
    before = path.read_bytes()
    status, out, err = run(*words)
    assert (status, out, "--force" in err, path.read_bytes()) == (2, "", True, before)


@pytest.mark.parametrize("suffix", [*EXPORTS, *PICTURES])
def test_an_export_spares_the_users_file(run, saved, tmp_path, suffix):
    path = tmp_path / f"mine{suffix}"
    if suffix == ".npz":
        np.savez(path, W0=np.ones((3, 2)), b0=np.ones(3))
    elif suffix in (".png", ".gif", ".pdf"):
        Image.new("RGB", (4, 4)).save(path)
    else:
        path.write_text("epochs = 3\n")
    assert_refused(run, path, "export", saved, path)
    if suffix in (".svg", ".pdf", ".png"):
        assert_refused(run, path, "compare", "--vary", "seed=1,2", "--epochs", 10**9, "--plot", path)
    if suffix in EXPORTS:
        assert run("export", saved, path, "--force")[0] == 0
        annviz.train("iris", epochs=1).export(path)  # now it is annviz's own


@pytest.mark.parametrize("suffix", [".py", ".toml", ".csv"])
def test_an_export_that_was_edited_is_the_users(run, saved, tmp_path, suffix):
    annviz.load(saved).export(path := tmp_path / f"net{suffix}")
    text = path.read_text(encoding="utf-8")
    for edited in (f"# mine\n{text}", f"{text}# mine\n", text.replace("\n", " # mine\n", 1)):
        path.write_text(edited, encoding="utf-8")
        assert_refused(run, path, "export", saved, path)
    path.write_text(text, encoding="utf-8", newline="\r\n")  # as Git checks it out on Windows
    assert run("export", saved, path)[0] == 0


def test_weights_from_version_0_1_are_known(saved, tmp_path):
    np.savez(tmp_path / "old.npz", W0=np.ones((3, 2), order="F"), b0=np.ones(3))
    annviz.load(saved).export(tmp_path / "old.npz")


@pytest.mark.parametrize("data", ["iris", "auto-mpg"])
def test_predictions_replace_only_predictions(run, tmp_path, data):
    annviz.train(data, epochs=1).save("net.annviz")
    table, out = resource("data", f"{data}.csv"), tmp_path / "out.csv"
    words = ("predict", "net.annviz", table, "--out", out)
    assert [run(*words)[0], run(*words)[0]] == [0, 0]
    assert_refused(run, out, "export", "net.annviz", out)
    for mine in (
        pd.read_csv(out).assign(checked="yes"),
        pd.read_csv(table).assign(prediction=2.5),
        pd.DataFrame({"id": [1], "prediction": [1 / 3]}),
    ):
        mine.to_csv(out, index=False)
        assert_refused(run, out, *words)
    assert run(*words, "--force")[0] == 0


@pytest.mark.parametrize(
    "words",
    [
        "run.annviz --seed 1 --epochs 1000000000",
        "run.annviz --hidden 3",
        "run.annviz --loss squared --activation sigmoid",
        "plane --optimizer plain --epochs 3",
        "plane --optimizer plain --epochs 9 --lr 0.001",
        "iris",
    ],
)
def test_another_run_is_refused_before_training(run, saved, words):
    assert_refused(run, saved, "train", *words.split(), "--out", saved)


@pytest.mark.parametrize(
    "words",
    [
        "run.annviz",
        "run.annviz --epochs 6 --lr 0.001",
        "plane --optimizer plain --epochs 4",
        "plane --optimizer plain --epochs 6",
        "iris --epochs 1 --force",
    ],
)
def test_a_continuation_or_a_repeat_replaces_a_run(run, saved, words):
    for _ in range(2):
        assert run("train", *words.split(), "--out", saved)[0] == 0


def test_a_continuation_that_diverges_is_saved_beside_the_good_run(run, saved):
    before = saved.read_bytes()
    status, _, err = run("train", saved, "--epochs", 9, "--lr", 1e9, "--out", saved)
    assert (status, saved.read_bytes(), "Saved run-2.annviz" in err) == (1, before, True)
    assert annviz.load("run-2.annviz").summary["status"] == "diverged"


def test_a_continuation_keeps_the_runs_that_were_pinned(run, saved):
    save_run(load_run(saved), saved, [Pin(0, [trained("iris", epochs=1)], name="rival")])
    assert run("train", saved, "--epochs", 5, "--out", saved)[0] == 0
    annviz.train(saved, epochs=6).save(saved)
    assert [pin.name for pin in load_with_pins(saved)[1]] == ["rival"]


def test_python_saves_by_the_same_rule(saved, tmp_path):
    annviz.train(annviz.load(saved), epochs=5).save(saved)
    (tmp_path / "notes.annviz").write_text("not a run")
    for path in (saved, tmp_path / "notes.annviz"):
        earlier = annviz.train("plane", epochs=4, optimizer="plain")
        with pytest.raises(annviz.InputError, match="force=True"):
            earlier.save(path)
        earlier.save(path, force=True)
        assert annviz.load(path).summary["epochs"] == 4
