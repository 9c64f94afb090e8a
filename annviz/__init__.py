"""Watch a neural network learn, stop it, and follow every number."""
