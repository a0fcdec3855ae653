"""What else a world can have: one folder for each feature. Importing a module makes its kinds known."""

from recloop.features.feeds import bridging_ranker, catalogue, metrics, newest_ranker
