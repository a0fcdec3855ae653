"""Logs of impressions, as both `run` and `fit` read them."""
