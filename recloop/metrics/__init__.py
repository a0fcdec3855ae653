"""What is measured at each step. Importing a module makes its metrics known, in this order."""

# isort: off
from recloop.metrics import engagement, opinion, ties, exposure
