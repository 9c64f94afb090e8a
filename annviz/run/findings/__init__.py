"""What went wrong in a run, and what to try."""

from annviz.run.findings.finding import Finding
from annviz.run.findings.kinds import KINDS, findings

__all__ = ["KINDS", "Finding", "findings"]
