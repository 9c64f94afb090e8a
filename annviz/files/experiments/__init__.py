"""Experiments and lessons as TOML files."""
