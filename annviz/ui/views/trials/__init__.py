"""The Trials tab: what would help a run, and the search for its best settings."""
