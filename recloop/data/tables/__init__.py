"""Reads a table in any format, and works out its header, separator and numbers."""
