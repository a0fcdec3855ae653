"""People who join and leave during a run."""
