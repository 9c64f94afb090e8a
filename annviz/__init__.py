"""Watch a neural network learn, stop it, and follow every number."""

from annviz.api import Run, load, show, train
from annviz.errors import InputError

__all__ = ["InputError", "Run", "load", "show", "train"]
