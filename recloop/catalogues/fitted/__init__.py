"""Hidden ratings that are fitted to a file: two signals, a calibration that joins them, and noise for each pair."""
