"""What each command takes and does."""

import json
import math
import sys
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from pathlib import Path

from annviz.api import Run
from annviz.cli.arguments import Command, Version, add_settings
from annviz.cli.comparing import compare, compare_options
from annviz.cli.report import report
from annviz.cli.running import DIVERGED, DONE, INTERRUPTED, open_named, train_with_progress
from annviz.errors import InputError
from annviz.files.opening import lesson_in
from annviz.files.saved_run import check_run_name, load_run, save_run, saving_note
from annviz.files.worksheet import DECIMALS, FORMATS
from annviz.files.writing import check_writable, write_file
from annviz.run.summary import summarize
from annviz.run.trainer import Trainer


def speed(text: str) -> float:
    if not (value := math.inf if text == "max" else float(text)) > 0:
        raise ArgumentTypeError("must be a number of updates a second above 0, or max")
    return value


def row_numbers(text: str) -> list[int]:
    try:
        return [int(word) for word in text.split(",")]
    except ValueError as error:
        raise ArgumentTypeError("must be row numbers from 0, such as 0,1") from error


def window_options(parser: ArgumentParser) -> None:
    parser.add_argument("--version", action=Version, nargs=0, help="print the version")
    parser.add_argument("--play", action="store_true", help="start training at once")
    parser.add_argument("--speed", type=speed, metavar="N|max", help="updates a second")
    parser.add_argument("--json", action="store_true", help="print the summary when the window closes")
    add_settings(parser)


def window(options: Namespace) -> int:
    trainer = open_named(options)
    from annviz.ui.application import Interrupted, run_window

    try:
        trainer, interrupted = (
            run_window(trainer, options.play, options.speed, lesson_in(options.file)),
            False,
        )
    except Interrupted as interruption:
        trainer, interrupted = interruption.trainer, True
    if options.json:
        print(json.dumps(summarize(trainer)))
    return _exit_status(trainer, interrupted)


def train_options(parser: ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print the summary as JSON")
    parser.add_argument("--out", type=Path, metavar="RUN.annviz", help="save the run, with its rows")
    add_settings(parser)


def train(options: Namespace) -> int:
    if options.out:
        check_run_name(options.out)
    trainer = open_named(options)
    interrupted = train_with_progress([trainer])
    summary = summarize(trainer)
    print(json.dumps(summary) if options.json else report(summary))
    for finding in summary["findings"]:
        print(finding["message"], finding["evidence"], file=sys.stderr)
    if options.out:
        save_run(trainer, options.out)
        print(saving_note(trainer, options.out), file=sys.stderr)
    return _exit_status(trainer, interrupted)


def trace_options(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--rows", type=row_numbers, metavar="0,1", help="rows of the data (default: the next batch)"
    )
    parser.add_argument("--format", choices=[*FORMATS, "json"], default="text", help="a worksheet, or JSON")
    parser.add_argument("--no-answers", action="store_true", help="leave a worksheet's results blank")
    parser.add_argument(
        "--notation", default="auto", metavar="sample|batch", help="a worksheet's (default: by its size)"
    )
    parser.add_argument(
        "--decimals", type=int, default=DECIMALS, metavar="N", help="a worksheet's, from 5 to 15"
    )
    add_settings(parser)


def trace(options: Namespace) -> int:
    ways = {"answers": not options.no_answers, "notation": options.notation, "decimals": options.decimals}
    result = Run(open_named(options)).trace(options.rows, options.format, **ways)
    sys.stdout.write(json.dumps(result) + "\n" if options.format == "json" else result)
    return DONE


def predict_options(parser: ArgumentParser) -> None:
    parser.add_argument("run", type=Path, metavar="RUN.annviz")
    parser.add_argument(
        "table", type=Path, metavar="TABLE", help="new rows, whose columns are matched by name"
    )
    parser.add_argument(
        "--out", type=Path, metavar="OUT.csv", help="where to write (default: standard output)"
    )


def predict(options: Namespace) -> int:
    from annviz.files import predictions

    if options.out and options.out.suffix.lower() not in (".csv", ".txt", ""):
        raise InputError(f"Predictions are written as CSV, so {options.out.name} should end in .csv.")
    trainer = load_run(options.run)
    for source in (options.table, options.run, trainer.settings.data) if options.out else ():
        check_writable(options.out, spared=source)
    table = predictions.table_for_prediction(trainer, options.table)
    predicted = predictions.predict(trainer, table)
    for note in predicted.notes:
        print(note, file=sys.stderr)
    text = predictions.predictions_csv(table, predicted)
    write_file(options.out, text.encode()) if options.out else sys.stdout.write(text)
    return DONE


def export_options(parser: ArgumentParser) -> None:
    parser.add_argument("run", type=Path, metavar="RUN.annviz")
    parser.add_argument(
        "out",
        type=Path,
        metavar="OUT",
        help="ends in .onnx, .py, .npz, .csv, .toml, .svg, .pdf, .png or .gif",
    )
    parser.add_argument(
        "--view", help="for a picture: network, output, a tab's name such as loss, or all (the default)"
    )
    parser.add_argument("--theme", choices=["light", "dark"], default="light")


def export(options: Namespace) -> int:
    Run(load_run(options.run)).export(options.out, options.view, options.theme)
    return DONE


def _exit_status(trainer: Trainer, interrupted: bool) -> int:
    return INTERRUPTED if interrupted else DIVERGED if trainer.diverged else DONE


COMMANDS = {
    "": Command(
        "Open the window: watch a network learn, stop it, and follow every number.", window_options, window
    ),
    "train": Command("Train without a window, and print the summary.", train_options, train),
    "compare": Command(
        "Train runs that differ in some settings, from the same start.", compare_options, compare
    ),
    "predict": Command("Predict new rows with a saved run.", predict_options, predict),
    "export": Command("Write a saved run's model, history, settings or picture.", export_options, export),
    "trace": Command("Write one update out as a worksheet, or as JSON.", trace_options, trace),
}
