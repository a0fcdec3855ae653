"""The commands that are built on studies, each in the folder of its name."""
