"""Loads users' own code, and sends it with their Python objects to workers."""
