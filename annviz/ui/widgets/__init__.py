"""Widgets that know nothing of the run."""
