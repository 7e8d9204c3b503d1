"""The failures that users are told about in one line, without a traceback."""

import os

DEBUG = "SCENETEXT_DEBUG"


class ScenetextError(Exception):
    """Something that the user can put right. The message says what."""


class InputError(ScenetextError):
    """A file or record cannot be used. The message names it and the cause. Exit status 1."""


class UsageError(ScenetextError):
    """The command was put together wrongly, so no input could succeed. Exit status 2."""


class RunError(ScenetextError):
    """The run cannot go on, through no fault of an input. Exit status 1."""


def printable(text: str) -> str:
    """Escape the bytes of a file name that are not UTF-8, which JSON cannot hold."""
    return text.encode(errors="surrogateescape").decode(errors="backslashreplace")


def explain(error: BaseException) -> str:
    """One line for the user, whatever went wrong."""
    if isinstance(error, ScenetextError):
        return str(error)
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}" if error.filename else error.strerror
    if isinstance(error, MemoryError):
        return "out of memory"
    summary = str(error).strip().partition("\n")[0]
    return f"unexpected {type(error).__name__}: {summary} (set {DEBUG}=1 for the traceback)"


def wants_traceback(error: BaseException) -> bool:
    return not isinstance(error, ScenetextError) and bool(os.environ.get(DEBUG))
