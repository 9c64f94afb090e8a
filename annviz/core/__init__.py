"""The maths of a fully connected network, in NumPy alone. Start reading at layers.py.

Each sample is a column, so that a layer reads as in a textbook: z = W h + b. Any array may have one more axis in
front, with an entry for each of several networks. The same lines then train a whole stack of them at once,
because `@` and `.mT` work on the last two axes.
"""
