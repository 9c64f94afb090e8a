"""Starting Qt. Left to itself it aborts with one misleading text, whatever is missing."""

import ctypes
import os
import sys
from pathlib import Path
from typing import TYPE_CHECKING

from annviz.errors import InputError

if TYPE_CHECKING:
    from PySide6.QtWidgets import QApplication

WITHOUT = "`annviz train` needs no window."
OTHER_BINDING = (
    "The window needs PySide6, and this Python has loaded {}. Save the run, and open it with `annviz`."
)
PACKAGES = (
    "libegl1 libgl1 libglib2.0-0 libdbus-1-3 libfontconfig1 libxkbcommon0 libxkbcommon-x11-0 libxcb-cursor0 "
    "libxcb-icccm4 libxcb-keysyms1 libxcb-shape0 libxcb-xkb1"
)


def start_qt(needs_display: bool = True) -> "QApplication":
    """Returns the application, which is started if need be, or raises an InputError that says what is missing."""
    if (binding := getattr(sys.modules.get("pyqtgraph.Qt"), "QT_LIB", "PySide6")) != "PySide6":
        raise InputError(OTHER_BINDING.format(f"pyqtgraph with {binding}"))
    is_unseen = not needs_display and sys.platform == "linux"  # DISPLAY may name a screen that is gone
    is_x11 = sys.platform == "linux" and not (
        is_unseen or os.environ.get("QT_QPA_PLATFORM") or os.environ.get("WAYLAND_DISPLAY")
    )
    try:
        from PySide6.QtCore import QLibraryInfo, QLoggingCategory, QtMsgType, qInstallMessageHandler
        from PySide6.QtWidgets import QApplication

        if isinstance(running := QApplication.instance(), QApplication):
            return running
        if is_x11 and not os.environ.get("DISPLAY"):
            raise InputError(f"There is no display to open a window on: DISPLAY is not set. {WITHOUT}")
        if is_x11:
            plugins = QLibraryInfo.path(QLibraryInfo.LibraryPath.PluginsPath)
            ctypes.CDLL(str(Path(plugins, "platforms", "libqxcb.so")))  # its error names a missing library
    except (ImportError, OSError) as error:
        # PyQt's libraries have the names of PySide's, and have taken their place.
        if "PyQt6.QtCore" in sys.modules:
            raise InputError(OTHER_BINDING.format("another version of Qt, through PyQt6")) from error
        raise InputError(
            f"Qt lacks a system library: {error}. On Debian or Ubuntu: apt install {PACKAGES}"
        ) from error

    said: list[str] = []

    def listen(kind: QtMsgType, _context: object, message: str) -> None:
        said.append(message)
        if kind == QtMsgType.QtFatalMsg:  # the first thing that Qt said is the true cause
            print(
                f"annviz: The window cannot open: {said[0].strip()}. {WITHOUT}", file=sys.stderr, flush=True
            )
            os._exit(2)

    previous = qInstallMessageHandler(listen)
    application = QApplication(["annviz", "-platform", "offscreen"] if is_unseen else ["annviz"])
    qInstallMessageHandler(previous)
    if is_unseen:  # which would otherwise report each thing that a window without a screen cannot do
        QLoggingCategory.setFilterRules("default.warning=false")
    application.setStyle("Fusion")
    return application
