"""Trained networks in other tools' terms: ONNX, both ways, and a NumPy script."""
