"""The Mesa model, the scenario that configures it, and the worlds that it runs in."""
