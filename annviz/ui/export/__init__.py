"""The views as pictures for a paper or a slide, and the training as a film."""
