"""The one error that users are meant to see."""


class InputError(ValueError):
    """Something that the user can put right, such as a bad setting or file.

    The message is one line: file or key, place, cause. The command line prints it without a traceback.
    Raise it from a part of your own to refuse its input in the same way.
    """
