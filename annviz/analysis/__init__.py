"""What a run means: its summary, its faults, how it compares with others, and the loss around it."""
