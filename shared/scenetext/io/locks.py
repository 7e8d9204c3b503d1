"""One writer at a time. A lock ends with its process, however that ends."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from scenetext.core.errors import UsageError


@contextmanager
def sole_writer(path: Path) -> Iterator[None]:
    """The lock is a hidden file of its own, since Windows cannot rename a file that is open."""
    lock = path.with_name(f".{path.name}.lock")
    try:
        descriptor = _take(lock)
    except (BlockingIOError, FileExistsError) as error:
        raise UsageError(f"{path}: another run is writing it") from error
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from error
    try:
        yield
    finally:
        if sys.platform != "win32":
            lock.unlink(missing_ok=True)
        os.close(descriptor)


def _take(lock: Path) -> int:
    if sys.platform == "win32":  # The system deletes the file when it is closed.
        return os.open(lock, os.O_CREAT | os.O_EXCL | os.O_RDWR | os.O_TEMPORARY)
    import fcntl

    while True:
        descriptor = os.open(lock, os.O_CREAT | os.O_RDWR | os.O_NOFOLLOW, 0o666)
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            os.close(descriptor)
            raise
        except OSError:  # Some network file systems have no locks.
            return descriptor
        with suppress(FileNotFoundError):  # Its last holder may have removed it meanwhile.
            if os.path.samestat(os.fstat(descriptor), lock.stat()):
                return descriptor
        os.close(descriptor)
