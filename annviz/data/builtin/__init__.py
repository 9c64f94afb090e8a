"""The data sets that come with annviz."""
