"""A result folder on disk: who may write to it, its files and its stored runs."""
