"""The kinds of catalogue: where a world's items, and the users' hidden ratings of them, come from."""

from recloop.catalogues import base, ratings_file
