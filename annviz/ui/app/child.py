"""The process that annviz.files.pictures starts: `python -m annviz.ui.app.child RUN PICTURE VIEW THEME`."""

import os
import sys
from contextlib import suppress
from pathlib import Path
from threading import Thread

from annviz.errors import InputError
from annviz.files.saved.saved_run import load_run
from annviz.ui.app.application import export_picture


def main(run: Path, picture: Path, view: str, theme: str) -> int:
    try:
        trainer = load_run(run)
        if run.parent == picture.parent:  # a copy made for this process: its rows must not outlast a kill
            run.unlink()
        Thread(target=_end_with_parent, args=[picture.parent], daemon=True).start()
        export_picture(trainer, picture, view or None, theme, progress=_report)
    except InputError as error:
        print(f"annviz: {error}", flush=True)
        return 2
    return 0


def _report(share: float) -> None:
    print(f"progress {share:.3f}", flush=True)


def _end_with_parent(folder: Path) -> None:
    """Waits for the parent's end of the pipe to close, and then leaves at once."""
    if sys.platform == "win32":  # where a pending read of the pipe would block the loading of libraries
        return
    os.read(sys.stdin.fileno(), 1)
    with suppress(OSError):
        (folder / "log").unlink()
        folder.rmdir()
    os._exit(1)


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]), Path(sys.argv[2]), sys.argv[3], sys.argv[4]))
