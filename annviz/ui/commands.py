"""Every command, once. The menus, the keys and the list of keys are made from this table."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtGui import QAction, QActionGroup, QKeySequence
from PySide6.QtWidgets import QLineEdit, QMenu

from annviz.run.session import Session
from annviz.run.stages import Grain
from annviz.ui import dialogs
from annviz.ui.theme import THEMES

if TYPE_CHECKING:
    from annviz.ui.window import Window


@dataclass(frozen=True)
class Command:
    menu: str
    text: str
    tip: str
    do: Callable[["Window"], object]
    keys: tuple[str, ...] = ()
    starts_group: bool = False


def ask(job: Callable[[Session], object]) -> Callable[["Window"], None]:
    return lambda window: window.bench.ask(job)


def step(direction: int, grain: Grain | None = None) -> Callable[["Window"], None]:
    return lambda window: window.bench.step(direction, grain)


def wear(theme: str) -> Callable[["Window"], None]:
    return lambda window: window.choose_theme(theme)


# fmt: off
COMMANDS = {
    "open": Command("&File", "&Open…", "Opens a table of your own, or an experiment file.",
                    dialogs.open_file, ("Ctrl+O",)),
    "quit": Command("&File", "&Quit", "Closes the window.", lambda window: window.close(), ("Ctrl+Q",), True),

    "undo": Command("&Edit", "&Undo", "Takes back a change, and brings back the run that it replaced.",
                    ask(Session.undo), ("Ctrl+Z",)),
    "redo": Command("&Edit", "&Redo", "Makes that change again.", ask(Session.redo), ("Ctrl+Shift+Z", "Ctrl+Y")),
    "add-layer": Command("&Edit", "&Add a layer", "Adds a hidden layer.", ask(Session.add_layer), (), True),
    "remove-layer": Command("&Edit", "Remove a &layer", "Removes the last hidden layer.", ask(Session.remove_layer)),

    "play": Command("&Run", "&Train or pause", "Trains the network, or pauses it.", ask(Session.toggle), ("Space",)),
    "restart": Command("&Run", "&Restart", "Starts again from the same weights.", ask(Session.restart), ("Ctrl+R",)),
    "seed": Command("&Run", "&New seed", "Starts again with new random data, weights and batches.",
                    ask(Session.new_seed), ("Ctrl+Shift+R",)),
    "step": Command("&Run", "&Step", "Goes one step on through the next update.", step(+1), ("Right",), True),
    "back": Command("&Run", "&Back", "Goes one step back.", step(-1), ("Left",)),
    "step-pass": Command("&Run", "Step a &pass", "Goes to the end of this pass.", step(+1, Grain.PASS), ("P",)),
    "step-update": Command("&Run", "Step an &update", "Makes one update.", step(+1, Grain.UPDATE), ("U",)),
    "step-epoch": Command("&Run", "Step an &epoch", "Trains to the end of this epoch.", step(+1, Grain.EPOCH), ("E",)),
    "stop-stepping": Command("&Run", "&Leave stepping", "Shows the neurons' pictures again.",
                             ask(Session.stop_stepping), ("Esc",)),

    "zoom-in": Command("&View", "Zoom &in", "Enlarges the graph.",
                       lambda window: window.graph.canvas.zoom_by(1.5), ("Ctrl++", "Ctrl+=")),
    "zoom-out": Command("&View", "Zoom &out", "Shrinks the graph.",
                        lambda window: window.graph.canvas.zoom_by(1 / 1.5), ("Ctrl+-",)),
    "fit": Command("&View", "&Fit the network", "Shows the whole graph.",
                   lambda window: window.graph.canvas.fit(), ("Ctrl+0",)),
    **{f"theme-{name}": Command("&View", f"&{name} theme", "Changes the colours.", wear(name), (), name == "System")
       for name in THEMES},

    "keys": Command("&Help", "&Keys", "Lists the keys.", dialogs.show_keys, ("F1",)),
    "about": Command("&Help", "&About annviz", "Shows the version and the credits.", dialogs.show_about),
}
# fmt: on


def install_commands(window: "Window") -> dict[str, QAction]:
    actions: dict[str, QAction] = {}
    menus: dict[str, QMenu] = {}
    themes = QActionGroup(window)
    for name, command in COMMANDS.items():
        if command.menu not in menus:
            menus[command.menu] = window.menuBar().addMenu(command.menu)
        if command.starts_group:
            menus[command.menu].addSeparator()
        action = actions[name] = QAction(command.text, window, toolTip=command.tip)
        action.setShortcuts([QKeySequence(key) for key in command.keys])
        action.triggered.connect(partial(_run, command, window))
        menus[command.menu].addAction(action)
        if name.startswith("theme-"):
            themes.addAction(action).setCheckable(True)
    return actions


def _run(command: Command, window: "Window", _checked: bool = False) -> None:
    if isinstance(field := window.focusWidget(), QLineEdit):
        field.clearFocus()  # a number that was typed but not entered counts before the command does
    command.do(window)
