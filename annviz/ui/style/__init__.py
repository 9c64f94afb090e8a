"""Colours, fonts, and the way that numbers and names are written."""
