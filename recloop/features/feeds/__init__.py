"""Social feeds. A post is an item with an author, and a feed is a rule for candidates."""
