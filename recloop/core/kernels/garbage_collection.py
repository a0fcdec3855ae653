"""Python's garbage collector, set for a process that is recloop's own."""

import atexit
import gc


def collect_garbage_seldom() -> None:
    """Imports make many objects that all stay alive, and by default a third of start-up goes on searching them.

    Call this only from the command line or a worker: a user's own program keeps its settings.
    """
    _, *older_generations = gc.get_threshold()
    gc.set_threshold(50_000, *older_generations)
    atexit.register(gc.freeze)  # nor are they searched once more at the exit
