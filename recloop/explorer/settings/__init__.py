"""The settings that the page shows, and the edits that it may make."""
