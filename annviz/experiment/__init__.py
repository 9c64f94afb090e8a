"""An experiment's settings, and the setup that follows from them: its data, its network and its start."""
