"""Reproductions of the two papers that the model joins, each with a verdict on every claim."""
