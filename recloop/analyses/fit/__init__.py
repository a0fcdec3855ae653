"""`recloop fit`: the model's weights, estimated from a log of clicks or a panel of opinions."""
