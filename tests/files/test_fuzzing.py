"""Whatever is in a file, annviz gives a result or a message."""

import signal
import subprocess
import sys
from contextlib import suppress

import pytest
import tomli_w
from hypothesis import given, settings
from hypothesis import strategies as st

import annviz
from annviz.analysis.summary import summarize
from annviz.experiment.settings import ABOUT
from annviz.files.experiments.reading import shipped_lessons
from annviz.files.opening import WORKED_EXAMPLE, open_document, open_run

NUMBERS = st.sampled_from([0, 1, 2, 3, -1, 0.5, 1e-9, 1e29, 10**18, float("inf"), float("nan")])
WORDS = st.sampled_from(
    [
        "",
        "auto",
        "none",
        "iris",
        "wave",
        "drawn",
        "relu",
        "softmax",
        "cross-entropy",
        "regression",
        "x1",
        "y",
        "x1^2",
        "float32",
        "\0",
    ]
)
VALUES = st.recursive(
    NUMBERS | WORDS | st.booleans(), lambda inner: st.lists(inner, max_size=3), max_leaves=6
)


def use(path):
    with suppress(annviz.InputError):
        trainer = open_run(path, {})
        open_document(path, {})
        trainer.advance(2)
        assert summarize(trainer)["updates"] <= 2


@settings(max_examples=10 * settings.default.max_examples)
@given(st.dictionaries(st.sampled_from(list(ABOUT)), VALUES, min_size=1, max_size=3))
def test_any_experiment(tmp_path_factory, values):
    path = tmp_path_factory.getbasetemp() / "any.toml"
    path.write_text(tomli_w.dumps(values), encoding="utf-8")
    use(path)


@pytest.fixture(scope="module")
def originals(tmp_path_factory):
    model = tmp_path_factory.mktemp("originals") / "model.onnx"
    annviz.train("iris", hidden=[2], epochs=0).export(model)
    return [model, model, WORKED_EXAMPLE, *shipped_lessons()[2:5]]


@settings(max_examples=5 * settings.default.max_examples)
@given(st.integers(0, 5), st.randoms(use_true_random=False), st.binary(max_size=3))
def test_a_spoilt_experiment_lesson_or_model(tmp_path_factory, originals, which, random, junk):
    content, path = (
        bytearray(originals[which].read_bytes()),
        tmp_path_factory.getbasetemp() / f"spoilt{originals[which].suffix}",
    )
    at = random.randrange(len(content))
    content[at : at + random.randrange(3)] = junk
    path.write_bytes(content)
    use(path)


@pytest.mark.skipif(not hasattr(signal, "SIGKILL"), reason="needs a signal that cannot be caught")
def test_being_killed_in_mid_save_leaves_the_old_file_whole(tmp_path):
    annviz.train(epochs=1).save(path := tmp_path / "run.annviz")
    code = """if True:
        import os, signal, sys, annviz, numpy
        run, save, calls = annviz.train(epochs=2), numpy.save, []
        def die_later(*given, **named):
            calls.append(save(*given, **named))
            if len(calls) == 5:
                os.kill(os.getpid(), signal.SIGKILL)
        numpy.save = die_later
        run.save(sys.argv[1])"""
    assert subprocess.run([sys.executable, "-c", code, path]).returncode == -signal.SIGKILL
    assert annviz.load(path).summary["epochs"] == 1
