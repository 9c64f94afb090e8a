"""Gradient descent, for one run or a stack of them, with its history, its checkpoints and its ways to end."""
