"""Where rows come from, and how they become the numbers that a network sees."""
