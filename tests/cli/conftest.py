import pytest

from annviz.cli import main


@pytest.fixture
def run(capsys):
    """Runs a command in this process, and gives its status, output and errors."""

    def command(*words):
        status = main([str(word) for word in words])
        return status, *capsys.readouterr()

    return command
