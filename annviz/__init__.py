"""Watch a neural network learn, stop it, and follow every number."""

from annviz.api import Run, compare, load, show, train
from annviz.errors import InputError

__all__ = ["InputError", "Run", "compare", "load", "show", "train"]
