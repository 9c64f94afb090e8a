"""The command line. Results go to standard output, and all else to standard error."""

import io
import sys
from collections.abc import Sequence

from annviz.cli.arguments import parse
from annviz.cli.commands import COMMANDS
from annviz.cli.running import BAD_INPUT, INTERRUPTED
from annviz.errors import InputError


def main(arguments: Sequence[str] | None = None) -> int:
    words = list(sys.argv[1:] if arguments is None else arguments)
    name = words.pop(0) if words and words[0] in COMMANDS else ""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")  # a redirect on Windows could not take a δ
    try:
        return COMMANDS[name].run(parse(name, COMMANDS, words))
    except InputError as error:
        print(f"annviz: {error}", file=sys.stderr)
        return BAD_INPUT
    except KeyboardInterrupt:
        return INTERRUPTED
