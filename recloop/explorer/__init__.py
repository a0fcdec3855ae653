"""The browser explorer: a small server that steps the model, and the page that draws it."""
