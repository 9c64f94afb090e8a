"""Saved runs: the .annviz format, and the migration of older ones."""
