"""The pinned runs: as a table, and as a curve or a map of their scores."""
