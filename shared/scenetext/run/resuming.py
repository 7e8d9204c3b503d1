"""Going on with an interrupted run, once it is known to have been the same job."""

import hashlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import lru_cache
from itertools import islice
from pathlib import Path
from typing import Any

from scenetext.core.errors import InputError, UsageError
from scenetext.core.records import Record
from scenetext.core.stage import model_path
from scenetext.io.record_files import RecordFile, RecordStream
from scenetext.io.sources import fingerprint, has_changed
from scenetext.recipes import steps_of
from scenetext.run.inputs import Task
from scenetext.run.pipeline import Call
from scenetext.run.runner import log


def task_keys(calls: Sequence[Call], *flags: bool) -> Callable[[Task], str]:
    """A function that digests everything that decides a task's record, but for its pixels."""

    @lru_cache(maxsize=8)
    def job(recipe: str) -> str:
        record, parts = Record(recipe=recipe, image=""), list[object]()
        for call in calls:
            with suppress(InputError):  # Its records have no such recipe, and will say so.
                options = call.options(record)
                parts += [call.stage.name, call.steps or steps_of(recipe, call.root), options]
                parts += [fingerprint(file, str(file)) for file in _files_behind(call, options)]
        return _digest(parts, flags)

    def key(task: Task) -> str:
        return _digest(
            job(task.record.recipe), task.checksum or (task.record.label, task.record.source)
        )

    return key


def _files_behind(call: Call, options: Any) -> list[Path]:
    if call.stage.is_own:
        source = call.stage.function.rpartition(":")[0]
        return [Path(source)] if source.endswith(".py") else []
    return [model_path(options.model)] if hasattr(options, "model") else []


def skip_written(
    tasks: Iterator[Task],
    outputs: Sequence[RecordStream | RecordFile],
    key_of: Callable[[Task], str],
) -> bool:
    """Draw the tasks that were finished. Returns whether any of them gave a good record."""
    files = [stream for stream in outputs if isinstance(stream, RecordFile)]
    if len(files) < len(outputs):
        raise UsageError("--resume needs -o FILE")
    count, has_good_record = min(sum(1 for _ in file.written()) for file in files), False
    for number, (done, key) in enumerate(islice(files[-1].written(), count), 1):
        task = next(tasks, None)
        is_same = task is not None and key == key_of(task)
        if task and is_same and task.origin is None and "fingerprint" in done.source:
            is_same = done.error is not None or not has_changed(done, task.root)
        if not is_same:
            raise UsageError(
                f"cannot resume: record {number} ({done.label}) came from other inputs or options;"
                " leave out --resume to start again"
            )
        if done.error is not None:
            log.error("%s", done.error)
        has_good_record |= done.error is None
    for file in files:
        file.keep(count)
    return has_good_record


def _digest(*values: object) -> str:
    return hashlib.blake2b(ascii(values).encode(), digest_size=8).hexdigest()
