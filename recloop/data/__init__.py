"""Readers of ratings, items, graphs and tables of users."""
