"""Going on with an interrupted run, once it is known to have been the same job."""

import hashlib
from collections.abc import Callable, Iterator, Sequence
from itertools import islice

from scenetext.core.errors import UsageError
from scenetext.core.stage import model_path
from scenetext.io.record_files import RecordFile, RecordStream
from scenetext.io.sources import fingerprint, has_changed
from scenetext.recipes import RECIPES
from scenetext.run.inputs import Task
from scenetext.run.pipeline import Call
from scenetext.run.runner import log


def job_key(calls: Sequence[Call], *flags: bool) -> str:
    """A digest of everything but the inputs that decides the records."""
    models = [call.given["model"] for call in calls if "model" in call.given]
    return _digest(
        [(call.stage.options(), sorted(call.given.items()), call.recipe) for call in calls],
        [fingerprint(model_path(model), model) for model in models],
        RECIPES,
        flags,
    )


def task_key(job: str, task: Task) -> str:
    return _digest(job, task.checksum or (task.record.label, task.record.source))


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
