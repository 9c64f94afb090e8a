"""An experiment and its training. Nothing here knows about a window."""
