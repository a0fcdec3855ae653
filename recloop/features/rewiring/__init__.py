"""Ties that change: users drop someone who disagrees, and take a new tie."""
