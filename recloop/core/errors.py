"""The one error that users are meant to see."""


class InputError(ValueError):
    """Something that the user can put right. The message is one line: file or key, place, cause."""
