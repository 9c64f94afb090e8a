"""What a window has open: a run, its pins, undo and any lesson. Nothing here knows about Qt."""
