"""Finding out by experiment what would help a run, and which settings suit its data.

Variants of the run are trained on some of its training rows and scored on the others. The test rows play no part.
"""
