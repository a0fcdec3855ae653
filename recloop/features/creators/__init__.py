"""Creators, who publish items and may move toward what draws clicks."""
