"""annviz from Python."""
