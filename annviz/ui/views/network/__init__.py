"""The graph of layers and neurons."""
