"""Tables of settings as classes, the parts that a scenario chooses by kind, and their errors."""
