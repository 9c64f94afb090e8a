"""The application: the main window, its commands, its documents and its life."""
