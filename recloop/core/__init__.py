"""What every step runs on: compiled kernels, parts and their settings, the loading of users' code, and the world."""
