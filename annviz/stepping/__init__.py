"""One update in slow motion: its numbers, its stages, their explanations, and a check of its gradient."""
