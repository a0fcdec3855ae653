"""What is kept of each step, so that the page can draw it and go back to it."""
