"""The data sets, fonts and icons that ship with annviz."""

from pathlib import Path


def resource(*parts: str) -> Path:
    """The path of a shipped file. Qt wants real paths, and wheels are always unpacked."""
    return Path(__file__).parent.joinpath(*parts)
