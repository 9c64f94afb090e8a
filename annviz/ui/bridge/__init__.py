"""The bridge between the window's thread and the worker's, which alone touches the run."""
