"""Reads a file of ratings or clicks."""
