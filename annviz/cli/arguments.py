"""Options, made from the table of settings."""

import argparse
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import NoReturn

from annviz.errors import InputError, nearest
from annviz.run.settings import ABOUT, DEFAULTS
from annviz.run.source import BUILT_IN


@dataclass(frozen=True)
class Command:
    help: str
    add_options: Callable[[argparse.ArgumentParser], None]
    run: Callable[[argparse.Namespace], int]


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message}. See {self.prog} --help.")


class Version(argparse.Action):
    """Unlike argparse's own, it looks the version up only when asked, which is slow."""

    def __call__(self, parser: argparse.ArgumentParser, *_given: object, **_named: object) -> None:
        from importlib.metadata import version

        print(f"annviz {version('annviz')}")
        parser.exit()


def parse(name: str, commands: Mapping[str, Command], words: list[str]) -> argparse.Namespace:
    """The namespace's `settings` holds just the settings that were given."""
    others = "\n".join(f"  annviz {other:9}{command.help}" for other, command in commands.items() if other)
    parser = Parser(
        prog=f"annviz {name}".strip(),
        usage=None if name in ("predict", "export") else "%(prog)s [FILE] [options]",
        description=commands[name].help + ("" if name else f"\n\nother commands:\n{others}"),
        formatter_class=argparse.RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )
    parser._negative_number_matcher = re.compile(r"-\.?\d")  # -1e-3 is a value to refuse, and no option
    commands[name].add_options(parser)
    options, unknown = parser.parse_known_args(words)
    if unknown:
        word = unknown[0].partition("=")[0]
        if word.startswith("-"):
            raise InputError(f"There is no option {word}. {nearest(word, parser._option_string_actions)}")
        if not name:
            raise InputError(f"There is no command '{words[0]}'. {nearest(words[0], filter(None, commands))}")
        parser.error(f"'{word}' is one argument too many; lists take commas, as in --hidden 8,4")
    options.settings = {key: value for key, value in vars(options).items() if key in ABOUT}
    return options


def add_settings(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "file", nargs="?", metavar="FILE", help="a table, a built-in set, or a .toml, .annviz or .onnx file"
    )
    group = parser.add_argument_group("settings, which override the file")
    for key, about in ABOUT.items():
        flags = [f"--{key.replace('_', '-')}", *["--lr"] * (key == "step_size")]
        values = ", ".join(BUILT_IN if key == "data" else about.choices)
        default = getattr(DEFAULTS, key)
        shown = "auto" if default is None else (",".join(default) or "none") if about.many else default
        text = " ".join(
            filter(
                None, [about.help, values and f"[{values}]", "" if about.nested else f"(default: {shown})"]
            )
        )
        metavar = "JSON" if about.nested else "A,B" if about.many else "X"
        group.add_argument(*flags, dest=key, default=argparse.SUPPRESS, metavar=metavar, help=text)
