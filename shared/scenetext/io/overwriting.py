"""Checks that keep a command from writing over what it reads."""

import os
import sys
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from scenetext.core.errors import UsageError
from scenetext.io.filetypes import MEDIA_SUFFIXES, kind_of
from scenetext.io.partial_files import partial_path


def is_among(target: Path, inputs: Iterable[str | Path]) -> bool:
    """Whether it is one of the files, by any name. `-` is whatever standard input reads."""
    for path in inputs if target.is_file() else ():
        with suppress(OSError):
            status = os.fstat(sys.stdin.fileno()) if str(path) == "-" else Path(path).stat()
            if os.path.samestat(status, target.stat()):
                return True
    return False


def check_not_input(output: Path, inputs: Iterable[str | Path]) -> None:
    """Refuse to write text over an input or standard input's file, or over any image or video."""
    inputs = [*inputs, "-"]
    for target in (output, partial_path(output)):
        if is_among(target, inputs):
            raise UsageError(f"{target} is an input; write to another file")
    is_media = output.is_file() and kind_of(output, unknown="records") != "records"
    if is_media or output.suffix.lower() in MEDIA_SUFFIXES:
        raise UsageError(f"{output} names an image or video, which this command does not write")
