import gc

import pytest
from PySide6.QtCore import QCoreApplication, QEvent, QSettings, QThread, QTimer
from PySide6.QtWidgets import QApplication, QDialog, QMainWindow
from shiboken6 import isValid

from annviz.ui.app import preferences
from annviz.ui.app.window import Window
from tests.helpers import trained
from tests.ui.user import User


@pytest.fixture(autouse=True)
def no_leaks(qapp, tmp_path, monkeypatch):
    """Fails a test that leaves a thread or a timer running, or a window alive."""
    qapp.setStyle("Fusion")
    QSettings.setPath(QSettings.Format.IniFormat, QSettings.Scope.UserScope, str(tmp_path / "preferences"))
    monkeypatch.setattr(preferences, "data_folder", lambda: tmp_path / "data")
    # They would start processes after each run that ends badly. test_trials.py turns them on as a user does.
    preferences.preferences().setValue("automatic trials", False)
    made = []
    for kind in (QThread, QTimer):

        def remember(self, *given, _make=kind.__init__, **named):
            _make(self, *given, **named)
            made.append(self)

        monkeypatch.setattr(kind, "__init__", remember)
    gc.disable()  # as in the application, and for good: pytest lets go of a window only after this fixture
    yield
    qapp.processEvents()
    QCoreApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
    alive = [each for each in made if isValid(each)]
    leaks = [each for each in alive if (each.isRunning() if isinstance(each, QThread) else each.isActive())]
    leaks += [each for each in QApplication.topLevelWidgets() if isinstance(each, QMainWindow | QDialog)]
    made.clear()
    gc.collect(1)
    assert not leaks


@pytest.fixture
def open_window(qtbot, no_leaks):
    """Gives a User in front of a window. The run is trained for `updates` updates first."""
    users = []

    def opener(source=None, updates=0, speed=float("inf"), size=(1440, 900), **settings):
        window = Window(trained(source, updates, **settings), speed)
        window.resize(*size)
        users.append(User(window, qtbot))
        with qtbot.waitActive(window):
            window.show()
            window.activateWindow()
        users[-1].settle()
        return users[-1]

    yield opener
    for user in users:
        user.window.close()
        user.window.deleteLater()
    assert not [failure for user in users for failure in user.failures]
