"""Finding a time in a message, and reading days, clocks, durations and repeats."""
