"""The card above the settings that leads through a lesson."""

from functools import partial

from PySide6.QtCore import Signal

from annviz.session.session import Session
from annviz.training.history import AXES
from annviz.ui.bridge.view import View
from annviz.ui.bridge.workbench import Workbench
from annviz.ui.widgets.basic import button, label, round_button, set_role
from annviz.ui.widgets.layouts import column, row


class LessonCard(View):
    wants_view = Signal(str)

    def __init__(self, bench: Workbench) -> None:
        super().__init__(bench)
        self.setObjectName("lesson")
        self.title = label(role="strong", wrap=True)
        self.status = label(role="muted")
        self.text = label(wrap=True)
        self.back = button("Previous", "Goes back a step of the lesson.", partial(self._turn, -1))
        self.show_me = button("Show me", "Does this step for you.", lambda: bench.ask(Session.show_me))
        self.next = button("Next", "Goes on to the lesson's next step.", partial(self._turn, +1))
        close = round_button("close", "Close the lesson", lambda: bench.ask(Session.close_lesson))
        heading = row(self.title, close)
        heading.setStretch(0, 1)
        buttons = row(self.back, self.show_me, self.next, spacing=5)
        self.setLayout(
            column(heading, self.status, self.text, 2, buttons, spacing=5, margins=(14, 12, 12, 12))
        )
        self._step: object = None
        self.hide()
        bench.changed.connect(lambda: self.setVisible(self.snapshot.course is not None))

    def refresh(self) -> None:
        if not (course := self.snapshot.course):
            return
        step, count = course.step, len(course.lesson.steps)
        is_done = course.is_reached and step.goal is not None
        self.title.setText(course.lesson.title)
        status = f"Step {course.index + 1} of {count}"
        self.status.setText(f"{status}  ✓ done" if is_done else status)
        set_role(self.status, "good" if is_done else "muted")
        self.text.setText(" ".join(step.text.split()))
        self.back.setEnabled(course.index > 0)
        self.show_me.setEnabled(step.show_me is not None and not (self.snapshot.running or is_done))
        self.next.setText("Finish" if course.index == count - 1 else "Next")
        set_role(self.next, "primary" if course.is_reached else "")
        if step is not self._step:
            self._step = step
            if course.index == 0:  # whatever the last lesson left
                self.wants_view.emit("Loss")
            if step.view:
                self.wants_view.emit(step.view)
            if step.axis or course.index == 0:
                self.bench.show_as(axis=AXES.index(step.axis or "epochs"))

    def _turn(self, by: int) -> None:
        if by > 0 and self.next.text() == "Finish":
            self.bench.ask(Session.close_lesson)
        else:
            self.bench.ask(partial(Session.turn_page, by=by))
