"""Views read the workbench, and never call each other or the worker."""
