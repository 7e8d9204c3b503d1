"""The failures that users are told about in one line, without a traceback."""


class ScenetextError(Exception):
    """Something that the user can put right. The message says what."""


class InputError(ScenetextError):
    """A file or record cannot be used. The message names it and the cause. Exit status 1."""


class UsageError(ScenetextError):
    """The command was put together wrongly, so no input could succeed. Exit status 2."""
