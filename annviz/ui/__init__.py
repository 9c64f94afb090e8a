"""The window. This is the only package that uses Qt."""

import os

# pyqtgraph would otherwise take PyQt, if that has been imported, and then abort.
os.environ["PYQTGRAPH_QT_LIB"] = "PySide6"
