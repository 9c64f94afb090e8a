"""The import dialog: a table as it was read, what each column is for, and how to read it otherwise."""

from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from PySide6.QtCore import QModelIndex, Qt, Signal
from PySide6.QtWidgets import (
    QDialog,
    QFormLayout,
    QMenu,
    QProgressBar,
    QSizePolicy,
    QSpacerItem,
    QTableView,
    QWidget,
)

from annviz.data.kinds import ColumnKind, column_kinds, suggest_target
from annviz.data.readers.decoding import CODE_PAGES
from annviz.data.table import Table
from annviz.errors import count
from annviz.experiment.changes import changed
from annviz.experiment.settings import ABOUT, DEFAULTS
from annviz.experiment.setup import prepare
from annviz.experiment.source import read_file
from annviz.progress import Listener
from annviz.training.trainer import Trainer
from annviz.ui.bridge.tasks import Task
from annviz.ui.bridge.workbench import Workbench
from annviz.ui.dialogs.preview import Preview
from annviz.ui.widgets.basic import Choice, button, control, label, set_role
from annviz.ui.widgets.field import Field
from annviz.ui.widgets.layouts import column, frame, row, scrolling
from annviz.ui.widgets.tables import table_view

# The setting that lists the columns of each kind.
KINDS = {"target": "target", "number": "numbers", "category": "categories", "ignored": "ignore"}
CHOICES: dict[str, dict[Any, str]] = {
    "encoding": {None: "Auto", "utf-8": "UTF-8", "utf-16": "UTF-16", **CODE_PAGES},
    "separator": {None: "Auto", ",": "Comma", ";": "Semicolon", "tab": "Tab", "space": "Spaces", "|": "Bar"},
    "decimal": {None: "Auto", ".": "Dot", ",": "Comma"},
    "header": {None: "Auto", True: "Yes", False: "No"},
    "sheet": {None: "Auto"},
    "task": dict(ABOUT["task"].choices),
    "group": {None: "Auto", "none": "None"},
}
USES_OF_COLUMNS = ("task", "group", "missing")  # the settings that need no new reading of the file


class Reading(NamedTuple):
    """A table, the settings that it was read with, and what they make of each column."""

    table: Table
    changes: dict[str, Any]
    kinds: list[ColumnKind]


class ImportDialog(QDialog):
    imported = Signal(object)  # a Trainer

    def __init__(self, bench: Workbench, parent: QWidget, path: Path, name: str | None = None) -> None:
        """Starts to read the file. `name` stands for a path that will not last, as a paste's does not."""
        super().__init__(parent)
        self._bench, self._path = bench, path
        self.setWindowTitle(f"Import {name or path.name}")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.changes: dict[str, Any] = {"data": name or str(path.resolve())}
        self.trainer: Trainer | None = None
        self._task: Task | None = None

        self.preview = Preview(bench.theme, self)
        self.table = table_view(self.preview, "Preview", "Click a column to say what it is for.")
        self.table.setSelectionBehavior(QTableView.SelectionBehavior.SelectItems)
        self.table.horizontalHeader().setDefaultSectionSize(112)
        self.table.horizontalHeader().setTextElideMode(Qt.TextElideMode.ElideMiddle)
        self.table.clicked.connect(self._offer_kinds)
        self.table.activated.connect(self._offer_kinds)
        self.menu = QMenu(self)
        self.choices = {
            key: control(Choice(CHOICES[key]), ABOUT[key].label, ABOUT[key].help) for key in CHOICES
        }
        for key, choice in self.choices.items():
            choice.chosen.connect(partial(self._set, key))
        self.skip = control(Field(), ABOUT["skip_rows"].label, ABOUT["skip_rows"].help)
        self.skip.setPlaceholderText("auto")
        self.skip.entered.connect(lambda text: self._set("skip_rows", text.strip() or None))
        self.missing = control(Field(takes_spaces=True), ABOUT["missing"].label, ABOUT["missing"].help)
        self.missing.setPlaceholderText("auto")
        self.missing.entered.connect(lambda text: self._set("missing", text.strip() or None))
        self.target = control(Choice({}), "Target", "The column that the network is to predict.")
        self.target.chosen.connect(lambda which: self._set_kind(which, "target"))
        self._form = form = QFormLayout()
        choices = self.choices
        uses = (self.target, choices["task"], choices["group"], self.missing)
        reading = (choices[key] for key in ("sheet", "encoding", "separator", "decimal", "header"))
        for field in (*uses, *reading, self.skip):
            field.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
            form.addRow(label(field.accessibleName(), "muted"), field)
            if field is self.missing:
                form.addItem(QSpacerItem(0, 10))
        form.setRowVisible(choices["sheet"], False)
        side = frame(column(form, None))
        side.setFixedWidth(226)

        self.message = label(wrap=True)
        notes = scrolling(column(self.message, None))
        notes.setFixedHeight(86)
        self.progress = QProgressBar(textVisible=False)
        self.start = button("Import", "Starts a new run on this table.", self._import, "primary")
        cancel = button("Cancel", "Stops reading, and closes this window.", self.close)
        cancel.setAutoDefault(False)
        self.start.setDefault(True)
        self._hint = hint = label(
            "Click a column to make it the target, a number, a category, or ignored.", "muted"
        )
        body = row(column(hint, self.table), side, spacing=20)
        self.setLayout(column(body, notes, row(self.progress, None, cancel, self.start), margins=(18,)))
        self.resize(980, 560)
        self._update(None)

    def done(self, result: int) -> None:
        if self._task:
            self._task.cancel()
        super().done(result)

    def _set(self, key: str, value: Any) -> None:
        self.changes[key] = value
        if key == "group" and value is not None:
            self._withdraw(value)
        if key in USES_OF_COLUMNS:
            self._update(self.preview.table)
            return
        for outdated in KINDS.values():  # the columns may now be other ones
            self.changes.pop(outdated, None)
        if self.changes.get("group") != "none":
            self.changes.pop("group", None)
        self._update(None)

    def _withdraw(self, name: str) -> None:
        """Takes back whatever kind the user gave a column."""
        for key in KINDS.values():
            self.changes[key] = [other for other in self.changes.get(key, ()) if other != name]

    def _offer_kinds(self, index: QModelIndex) -> None:
        self.menu.clear()
        which = index.column()
        for kind in KINDS:
            self.menu.addAction(kind.capitalize(), partial(self._set_kind, which, kind))
        if self.preview.kinds[which].kind == "number":
            self.menu.addAction("One more target", partial(self._set_kind, which, "target", True))
        self.menu.popup(self.table.viewport().mapToGlobal(self.table.visualRect(index).bottomLeft()))

    def _set_kind(self, which: int, kind: str, is_added: bool = False) -> None:
        if table := self.preview.table:
            name = table.columns[which].name
            self._withdraw(name)
            if self.preview.kinds[which].kind == "group":
                self.changes["group"] = "none"
            others = [] if kind == "target" and not is_added else self.changes[KINDS[kind]]
            self.changes[KINDS[kind]] = [*others, name]
            self._update(table)

    def _update(self, table: Table | None) -> None:
        """Reads the file unless its table is given, and then tries it out, all in the background."""
        changes, path = dict(self.changes), self._path

        def look(progress: Listener) -> Reading:
            settings = changed(DEFAULTS, changes)
            read = table or read_file(path, settings)
            changes.setdefault("target", [suggest_target(read)])
            settings = changed(DEFAULTS, changes)
            keys = (settings.target, settings.ignore, settings.numbers, settings.categories)
            return Reading(read, changes, column_kinds(read, *keys, settings.missing, settings.group))

        self._begin("Reading…")
        self._task = self._bench.tasks.start(look, self._try, partial(self._refuse, is_unread=table is None))
        self._task.progressed.connect(self._show_progress)

    def _try(self, reading: Reading) -> None:
        table, self.changes, kinds = reading
        is_new = table is not self.preview.table
        self.preview.show_table(table, kinds)
        self._hint.show()
        self.target.offer({i: each.name for i, each in enumerate(table.columns)})
        if targets := [i for i, (kind, _) in enumerate(kinds) if kind == "target"]:
            self.target.show_value(targets[0])
            if is_new:
                self.table.scrollTo(self.preview.index(0, targets[0]))
        for key, names in (("sheet", table.sheets), ("group", [each.name for each in table.columns])):
            self.choices[key].offer(CHOICES[key] | {name: name for name in names})
            self.choices[key].show_value(self.changes.get(key))
        self._form.setRowVisible(self.choices["sheet"], bool(table.sheets))
        for key in ("encoding", "separator"):
            self._form.setRowVisible(self.choices[key], not table.sheets)
        if not self.changes["target"]:
            self._refuse("Click the column that the network should predict, and make it the target.")
            return
        settings = changed(DEFAULTS, self.changes)
        self._begin("Preparing…")
        self._task = self._bench.tasks.start(
            lambda _: Trainer(prepare(settings, table)), self._accept, self._refuse
        )

    def _begin(self, message: str) -> None:
        if self._task:
            self._task.cancel()
        self._say(message, "muted", None)
        self.progress.setValue(0)
        self.progress.show()

    def _show_progress(self, share: float) -> None:
        self.progress.setValue(round(100 * share))

    def _accept(self, trainer: Trainer) -> None:
        problem = trainer.setup.dataset.problem
        targets = " and ".join(f"'{target.name}'" for target in problem.targets)
        aim = (
            f"Tells apart {len(problem.classes):,} classes of {targets}"
            if problem.classes
            else f"Estimates {targets}"
        )
        size = f"from {count(len(problem.features), 'column')}, on {count(len(problem.rows), 'row')}."
        self._say("\n".join([f"{aim} {size}", *trainer.setup.notes]), "", trainer)

    def _refuse(self, message: str, is_unread: bool = False) -> None:
        if is_unread:
            self.preview.show_table(None, [])
            self.target.offer({})
            self._hint.hide()
        self._say(message.replace("skip_rows", ABOUT["skip_rows"].label), "error", None)

    def _say(self, message: str, role: str, trainer: Trainer | None) -> None:
        self.trainer = trainer
        self.message.setText(message)
        set_role(self.message, role)
        self.start.setEnabled(trainer is not None)
        self.progress.hide()

    def _import(self) -> None:
        self.imported.emit(self.trainer)
        self.accept()
