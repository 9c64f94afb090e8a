"""What went wrong in a run, and what to try."""

from annviz.analysis.findings.finding import Finding
from annviz.analysis.findings.kinds import KINDS, findings

__all__ = ["KINDS", "Finding", "findings"]
