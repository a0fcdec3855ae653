"""Boredom: recent clicks on a topic lower the chance of the next."""
