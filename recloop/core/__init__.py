"""What every layer builds on: errors, keyed draws, compiled kernels, shared state and parts."""
