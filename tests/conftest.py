import os

import pytest
from hypothesis import settings

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.fixture
def short_recipes(monkeypatch):
    """Makes every network seem slow to trials and tuning, so that they choose their fewest epochs."""
    for module in ("variants", "candidates"):
        monkeypatch.setattr(f"annviz.analysis.trials.{module}.seconds_per_update", lambda *_: 1.0)
