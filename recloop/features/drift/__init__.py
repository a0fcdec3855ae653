"""Tastes that drift with what users see."""
