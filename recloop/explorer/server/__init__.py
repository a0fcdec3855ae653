"""The web server, and the messages between it and the page."""
