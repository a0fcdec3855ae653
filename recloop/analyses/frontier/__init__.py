"""The search for the remedies that buy the least harm for each loss of benefit."""
