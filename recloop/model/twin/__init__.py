"""The twin: the same users under a random recommender, kept in step with the model."""
