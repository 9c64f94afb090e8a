import shutil
import subprocess

import pytest

import annviz
from annviz.cli import main
from annviz.files.opening import WORKED_EXAMPLE

FORMATS = ["text", "markdown", "latex"]
PUBLISHED = ["0.377500000", "0.298371109", "0.358916480", "0.149780716"]
AWKWARD = "a_b & 50% {x} #1 $ é~^ 中 [b].csv"


def assert_compiles(latex, folder):
    (folder / "sheet.tex").write_text(latex, encoding="utf-8")
    command = ["pdflatex", "-halt-on-error", "-interaction=nonstopmode", "sheet.tex"]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, errors="replace")
    assert done.returncode == 0, done.stdout[-1500:]


@pytest.mark.parametrize("notation", ["sample", "batch"])
@pytest.mark.parametrize("form", FORMATS)
def test_a_worksheet_has_the_published_numbers_and_a_blank_one_none(form, notation):
    run = annviz.train(WORKED_EXAMPLE, epochs=0)
    full, blank = (
        run.trace(format=form, notation=notation, decimals=9, answers=flag) for flag in (True, False)
    )
    assert [number for number in PUBLISHED if number not in full] == []
    assert [number for number in (*PUBLISHED, "0.5932", "0.1384") if number[:6] in blank] == []
    assert "0.450000000" in blank


def test_the_command_writes_text_by_default(capsys):
    assert main(["trace", str(WORKED_EXAMPLE)]) == 0
    assert "W₁₁⁽¹⁾ ← W₁₁⁽¹⁾ − η g = 0.4 − 0.5·0.082167 = 0.358916" in capsys.readouterr().out


def test_a_large_update_turns_to_matrices_and_is_refused_row_by_row():
    run = annviz.train("digits", hidden=[100], epochs=0)
    assert "rows 33 to 64 of 100, columns 61 to 64 of 64" in run.trace(format="text")
    with pytest.raises(annviz.InputError, match="limit of 20,000"):
        run.trace(format="text", notation="sample")


@pytest.mark.parametrize("rows", [[], 0, ["a"], [0.5]])
def test_bad_rows_get_a_message(rows):
    with pytest.raises(annviz.InputError, match="row numbers"):
        annviz.train(epochs=0).trace(rows)


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs LaTeX")
@pytest.mark.parametrize("ways", [{}, {"answers": False}, {"notation": "batch"}])
def test_the_latex_compiles_whatever_the_data_is_called(tmp_path, ways):
    table = tmp_path / AWKWARD
    table.write_text("a,b,y\n" + "".join(f"{i * 7 % 11}e-9,{i % 5}.5,k{i % 3}\n" for i in range(30)))
    settings = {
        "hidden": [20],
        "activation": "elu",
        "loss": "squared",
        "optimizer": "adam",
        "schedule": "cosine",
    }
    run = annviz.train(table, epochs=1, l1=1e-7, l2=0.1, **settings)
    assert_compiles(run.trace([0, 1], "latex", **ways), tmp_path)
    assert "\\_b \\& 50\\%" in (tmp_path / "sheet.tex").read_text(encoding="utf-8")


EVERY_SETTING = {
    "hidden": [2, 2],
    "activation": ["gelu", "silu"],
    "class_weights": "balanced",
    "dropout": 0.5,
    "optimizer": "nesterov",
    "momentum": 0.5,
    "reduction": "sum",
    "use_bias": False,
    "schedule": "exponential",
    "decay": 0.125,
}


@pytest.mark.parametrize("notation", ["sample", "batch"])
def test_a_blank_worksheet_gives_every_number_that_it_takes(notation):
    sheet = annviz.train("iris", epochs=2, **EVERY_SETTING).trace(
        [0, 60], "text", notation=notation, answers=False
    )
    for given in (
        "w =\n",
        "D₁ =\n",
        "D₂ =\n",
        "β = 0.5",
        "decay = 0.125",
        "epoch = 2.0",
        "are summed",
        "no biases",
    ):
        assert given in sheet
    assert "spread = __" not in sheet
    assert "Y = __" not in sheet
    assert "its bias" not in sheet


def test_a_weighted_loss_does_not_read_as_a_subtraction():
    run = annviz.train("iris", epochs=0, class_weights="balanced")
    assert "Q = w (−∑ₖ" in run.trace([0], "text", notation="sample")
    assert "w ⊙ (−Y/A" in run.trace([0], "text", notation="batch")


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs LaTeX")
@pytest.mark.parametrize("notation", ["sample", "batch"])
@pytest.mark.parametrize("ending", [{}, {"output": "relu", "loss": "mean-squared"}])
def test_the_latex_compiles_under_every_setting(tmp_path, notation, ending):
    run = annviz.train("iris", epochs=1, **EVERY_SETTING, **ending)
    assert_compiles(run.trace([0, 60], "latex", notation=notation), tmp_path)


@pytest.mark.parametrize("notation", ["sample", "batch"])
def test_the_markdown_has_the_very_maths_that_latex_compiles(notation):
    run = annviz.train("iris", epochs=1, **EVERY_SETTING)
    markdown, latex = (run.trace([0, 60], form, notation=notation) for form in ("markdown", "latex"))
    formulas = markdown.split("$$")[1::2]
    assert len(formulas) > 30
    assert [formula for formula in formulas if formula.strip() not in latex] == []
