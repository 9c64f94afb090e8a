"""The maths of a fully connected network, in NumPy alone.

Inside a pass each sample is a column, so that a layer reads as in a textbook: z = W h + b.
"""
