import os
import re
from importlib.util import find_spec
from pathlib import Path

from hypothesis import settings

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")

# onnxruntime has no wheel for some machines. There, the files that cannot be imported without it are left out.
collect_ignore = [
    str(path)
    for path in Path(__file__).parent.rglob("test_*.py")
    if not find_spec("onnxruntime") and re.search(rb"(?m)^(import|from) onnxruntime", path.read_bytes())
]


def pytest_terminal_summary(terminalreporter):
    if collect_ignore:
        names = ", ".join(Path(path).name for path in collect_ignore)
        terminalreporter.write_line(f'Left out for want of onnxruntime (pip install ".[test-onnx]"): {names}')
