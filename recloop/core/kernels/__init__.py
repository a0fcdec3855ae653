"""Compiled code and what it stands on: threads, keyed draws, vector lanes and sparse rows."""
