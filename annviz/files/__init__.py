"""The files that annviz reads and writes, other than tables."""
