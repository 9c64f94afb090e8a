import json

import numpy as np
import pandas as pd
import pytest

import annviz
from annviz.analysis.summary import summarize
from annviz.cli import main
from annviz.errors import InputError
from annviz.files.predictions import predict, table_for_prediction
from annviz.files.saved.saved_run import load_run, save_run
from annviz.session.session import Session
from tests.helpers import start, state, trained


def rows(count, seed, shift=0.0):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {
            "Mass": rng.normal(500 + 50 * shift, 50, count),
            "colour": rng.choice(["red", "green", "blue"], count),
            "size": rng.normal(shift, 1, count),
        }
    )
    score = (frame["Mass"] - 500) / 50 + frame["size"] + (frame["colour"] == "red")
    return frame.assign(grade=np.array(["C1", "C2", "C10"])[np.digitize(score, [-0.5, 1])])


OLD, NEW = rows(120, 0), rows(80, 1, shift=0.7)


@pytest.fixture(scope="module")
def run():
    return trained(OLD, target="grade", epochs=15)


def answers(trainer, frame=NEW):
    told = predict(trainer, table_for_prediction(trainer, frame))
    return (told.values if told.probabilities is None else told.probabilities).tolist()


def after(trainer, **changes):
    session = Session(trainer.copy())
    session.change(changes, restart=True)
    return session.trainer


def reopened(trainer, tmp_path):
    save_run(trainer, tmp_path / "run.annviz")
    return load_run(tmp_path / "run.annviz")


def test_the_command_scores_the_runs_own_weights(run, tmp_path, capsys):
    other = NEW[NEW["colour"] != "blue"]
    expected = np.mean(predict(run, table_for_prediction(run, other)).values == other["grade"])
    shuffled = other.iloc[:, ::-1].rename(columns={"Mass": " mass"}).assign(more=np.arange(len(other)) / 7)
    shuffled.to_csv(tmp_path / "other.csv", index=False)
    save_run(run, tmp_path / "run.annviz")
    options = ["--data", str(tmp_path / "other.csv"), "--epochs", "0", "--test-share", "0", "--json"]
    assert main(["train", str(tmp_path / "run.annviz"), *options]) == 0
    summary = json.loads(capsys.readouterr().out)
    assert summary["train_accuracy"] == pytest.approx(expected)
    assert expected > 0.8


@pytest.mark.parametrize(
    "data",
    [
        NEW,
        NEW[NEW["grade"] == "C10"],
        NEW.assign(size=1.0),
        (NEW.iloc[:, :3].to_numpy(), NEW["grade"].tolist()),
    ],
    ids=["whole", "one class", "a constant column", "arrays"],
)
def test_the_encoding_is_kept(run, data):
    reused = start(run, data=data)
    assert answers(reused) == answers(run)
    dataset, old = reused.setup.dataset, run.setup.dataset
    assert (dataset.inputs, dataset.outputs) == (old.inputs, old.outputs)
    assert summarize(reused)["train_accuracy"] > 0.5


def test_the_scaling_of_a_target_is_kept():
    run = trained(OLD, target="Mass", epochs=3)
    assert answers(start(run, data=NEW)) == answers(run)
    assert answers(start(run, data=NEW.rename(columns={"Mass": "kg"}), target="kg")) == answers(run)


@pytest.mark.parametrize("is_reopened", [False, True])
@pytest.mark.parametrize("changes", [{}, {"step_size": 0.5}, {"test_share": 0.5}, {"patience": 3}])
def test_what_is_kept_survives_a_restart(run, tmp_path, changes, is_reopened):
    reused = trained(run, data=NEW, epochs=2)
    assert answers(reused) != answers(run)
    restarted = after(reopened(reused, tmp_path) if is_reopened else reused, **changes)
    assert answers(restarted) == answers(run)
    assert len(restarted.setup.dataset.test) == 80 * restarted.settings.test_share


def test_what_is_kept_survives_reading_the_file_again(run, tmp_path):
    NEW.iloc[:, ::-1].to_csv(tmp_path / "new.csv", index=False)
    assert answers(after(start(run, data=tmp_path / "new.csv"), separator=",")) == answers(run)


def test_generated_data_keeps_the_weights_too():
    run = trained("circle", scale="standard", extra_inputs=["x1^2"], epochs=1)
    reused = start(run, data="moons")
    assert answers(reused, [[1, 2]]) == answers(after(reused, noise=0.5), [[1, 2]]) == answers(run, [[1, 2]])
    assert start(run, data="circle").progress == run.progress


@pytest.mark.parametrize("changes", [{"hidden": [3]}, {"seed": 1}, {"init": "he"}, {"ignore": ["size"]}])
def test_a_new_network_starts_afresh(run, changes):
    fresh = start(NEW, target="grade", **changes)
    at_once = start(run, data=NEW, **changes)
    assert state(at_once) == state(fresh)
    assert any("the run's weights are not used" in note for note in at_once.setup.notes)
    later = after(start(run, data=NEW), **changes)
    assert later.settings.weights is None
    assert later.setup.dataset.inputs == fresh.setup.dataset.inputs


def test_a_setting_that_the_run_has_already_keeps_its_weights(run):
    same = {"hidden": run.setup.design.hidden, "seed": 0, "task": "classification", "ignore": ["more"]}
    assert answers(start(run, data=NEW.assign(more=1), **same)) == answers(run)


def test_rows_that_were_trained_on_are_never_test_rows(run, tmp_path):
    pd.concat([OLD, NEW]).to_csv(tmp_path / "both.csv", index=False)
    learnt = set(run.setup.dataset.train.rows)
    reused = start(run, data=tmp_path / "both.csv")
    assert any("90 of the 200" in note for note in reused.setup.notes)
    assert len(reused.setup.dataset.test) == 50
    assert len(after(reused, test_share=0.9).setup.dataset.test) == 110
    for each in (reused, after(reused, test_share=0.5), after(reopened(reused, tmp_path), test_share=0.5)):
        assert learnt.isdisjoint(each.setup.dataset.test.rows)
    assert start(run, data=OLD).setup.dataset.test.rows.tolist() == run.setup.dataset.test.rows.tolist()


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (NEW.drop(columns="size"), "no column 'size', which the run's network needs"),
        (NEW.drop(columns="grade"), "no column 'grade', which the run predicts"),
        (NEW.replace("C2", "D"), "has 'D', but the run's classes are 'C1', 'C2', 'C10'"),
        (NEW.assign(size="large"), "'size' held numbers in training"),
        ("nowhere.csv", "There is no file"),
    ],
)
def test_a_table_that_does_not_fit_is_refused(run, data, message):
    with pytest.raises(InputError, match=message):
        start(run, data=data)


def test_codes_for_missing_are_those_of_the_run(run):
    gaps = NEW.assign(size=np.where(NEW.index % 8, NEW["size"], -999))
    reused = start(run, data=gaps)
    assert answers(reused, gaps) == answers(run, gaps)
    assert reused.setup.dataset.problem.features[2].values.min() == -999
    assert any("takes it as a value" in note for note in reused.setup.notes)
    assert not any("is read as missing" in note for note in reused.setup.notes)
    assert start(run, data=gaps, missing=[-999]).setup.dataset.inputs.features[2].missing == (-999,)
    coded = start(start(gaps, target="grade"), data=OLD.assign(size=[-999, *OLD["size"][1:]]))
    assert coded.setup.dataset.inputs.features[2].missing == (-999,)
    assert np.isnan(coded.setup.dataset.problem.features[2].values[0])


def test_one_hot_targets_are_found_again():
    old, new = (pd.get_dummies(frame, columns=["grade"]) for frame in (OLD, NEW))
    run = trained(old, target=["grade_C2", "grade_C1", "grade_C10"], epochs=15)
    reused = start(run, data=new)
    assert answers(reused) == answers(run)
    assert summarize(reused)["train_accuracy"] > 0.8


def test_a_group_that_was_trained_on_is_not_tested():
    both = pd.concat([OLD, NEW]).assign(site=[*np.arange(120) // 4, *np.arange(80) // 2])
    run = start(both[:120], target="grade", group="site")
    dataset = start(run, data=both).setup.dataset
    sites = both["site"].to_numpy()
    assert len(dataset.test)
    assert set(sites[dataset.test.rows]).isdisjoint(sites[run.setup.dataset.train.rows])


def test_an_experiment_file_that_would_fit_another_scaling_is_refused(run, tmp_path):
    NEW.to_csv(tmp_path / "new.csv", index=False)
    reused = annviz.Run(start(run, data=tmp_path / "new.csv", epochs=0))
    with pytest.raises(InputError, match="own scaling"):
        reused.export(tmp_path / "run.toml")
