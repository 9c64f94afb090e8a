"""The command line. Results go to standard output, and all else to standard error."""

import io
import signal
import sys
from collections.abc import Sequence
from typing import NoReturn

from annviz.cli.arguments import parse
from annviz.cli.commands import COMMANDS
from annviz.cli.output import ReaderGone, say
from annviz.cli.running import BAD_INPUT, PIPE_CLOSED, SIGNALLED
from annviz.errors import InputError
from annviz.signals import Stopped, on_stop


def main(arguments: Sequence[str] | None = None) -> int:
    """Runs a command, and returns its exit status."""
    words = list(sys.argv[1:] if arguments is None else arguments)
    name = words.pop(0) if words and words[0] in COMMANDS else ""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")  # a redirect on Windows could not take a δ
    try:
        with on_stop(_stop):
            return COMMANDS[name].run(parse(name, COMMANDS, words))
    except InputError as error:
        say(f"annviz: {error}")
        return BAD_INPUT
    except ReaderGone:
        return PIPE_CLOSED
    except KeyboardInterrupt as stop:
        return SIGNALLED + (stop.number if isinstance(stop, Stopped) else signal.SIGINT)


def _stop(number: int) -> NoReturn:
    """Ends the command by an exception, so that drafts and child processes are cleared away."""
    raise Stopped(number)
