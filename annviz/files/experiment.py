"""Experiment files: settings as TOML."""

import tomllib
from pathlib import Path

from annviz.errors import InputError
from annviz.run.changes import changed
from annviz.run.settings import DEFAULTS, Settings
from annviz.run.source import BUILT_IN


def read_experiment(path: Path) -> Settings:
    try:
        values = tomllib.loads(path.read_text(encoding="utf-8-sig"))
        if not values:
            raise InputError("The file has no settings in it.")
        if isinstance(data := values.get("data"), str) and data and data not in BUILT_IN:
            beside = path.parent / Path(data).expanduser()
            if beside.suffix or beside.exists():  # anything else is a misspelt name, and is told so
                values["data"] = str(beside)
        if isinstance(labels := values.get("labels"), str):
            values["labels"] = str(path.parent / Path(labels).expanduser())
        return changed(DEFAULTS, values)
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}.") from error
    except UnicodeError as error:
        raise InputError(
            f"{path.name} is not UTF-8 text, as TOML must be. Save it again as UTF-8."
        ) from error
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise InputError(f"{path.name} is not valid TOML: {error}.") from error
    except InputError as error:
        raise InputError(f"{path.name}: {error}") from error
