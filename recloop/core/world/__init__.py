"""The state of a run: its populations and their columns, the ties, the history and the step in progress."""
