"""The past and present of one user, or one post, that the page is following."""
