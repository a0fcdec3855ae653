"""A scenario as a whole: its tables, how it is read, and how one setting overrides another."""
