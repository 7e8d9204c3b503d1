"""A stage command or `detect` from end to end: inputs, stages and record files."""

import sys
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple

from scenetext.core.errors import RunError
from scenetext.core.settings import Reading
from scenetext.io.filetypes import kind_of
from scenetext.io.jsonl import Snapshot, snapshot
from scenetext.io.output import require_good_record
from scenetext.io.paths import followed, partial_path
from scenetext.io.record_files import open_records
from scenetext.io.sources import recorded_path
from scenetext.recipes import DEFAULT_RECIPE, is_file_name
from scenetext.run.inputs import Task, started_afresh, tasks_from
from scenetext.run.pipeline import Call
from scenetext.run.resuming import skip_written, task_keys
from scenetext.run.runner import run_tasks, with_progress
from scenetext.run.workers import Workers, WorkersLost, default_jobs


class _Note(NamedTuple):
    """What is kept here of a task while a worker has it."""

    label: str
    key: str
    more: bool
    """Whether another task is known to follow."""


def run_batch(
    calls: Sequence[Call],
    paths: Sequence[str],
    reading: Reading,
    *,
    output: Path | None = None,
    keep: Path | None = None,
    arrays: bool = True,
    afresh: bool = False,
    resume: bool = False,
    timing: bool = False,
    jobs: int = 1,
    scheduler: str | None = None,
) -> None:
    """Write each input's record to `output`, and as it stood after each stage into `keep`.

    `afresh` is for a whole recipe, which replaces what an earlier run found.
    """
    names = [f"{number}-{call.stage.name}.jsonl" for number, call in enumerate(calls, 1)]
    files = [*(keep / name for name in names if keep), output]
    key_of = task_keys(calls, arrays, timing, bool(keep))
    recipe = calls[0].recipe or calls[0].stage.starts or DEFAULT_RECIPE
    protected = [*paths, *(call.given["model"] for call in calls if "model" in call.given)]
    if is_file_name(recipe):
        protected.append(recipe)
        recipe = recorded_path(recipe, reading.root)
    tasks = tasks_from(paths, recipe, reading)
    if afresh:
        tasks = started_afresh(tasks, recipe)
    work: Callable[[Task], list[Snapshot]] = partial(_work, calls, bool(keep), arrays, timing)
    jobs, forks = jobs or default_jobs(), False
    # A pipe is not waited for until the output is known to be writable.
    if jobs > 1 and sys.platform == "linux" and paths and kind_of(paths[0]) != "records":
        forks, tasks = _has_more_stills_than(jobs, tasks)
    with ExitStack() as stack:
        workers: int | Workers = jobs
        if scheduler is not None:
            from scenetext.run.cluster import cluster_workers, on_worker

            workers, work = (
                stack.enter_context(cluster_workers(scheduler)),
                partial(on_worker, work),
            )
        elif forks:
            from scenetext.run.processes import forked_workers

            workers = stack.enter_context(forked_workers(jobs))
        # Entered last to first, so that the main output is the last to look complete.
        opened = (open_records(file, reading.root, protected) for file in reversed(files))
        outputs = [stack.enter_context(stream) for stream in opened][::-1]
        has_good_record = resume and skip_written(tasks, outputs, key_of)
        notes = deque[_Note]()
        tasks = _noted(tasks, key_of, notes)
        sent = map(Task.portable, tasks) if isinstance(workers, Workers) else tasks
        results = run_tasks(work, sent, workers)
        if not has_good_record:
            named = [file for file in reversed(files) if file and file.name]
            unfinished = [] if resume else [partial_path(followed(file)) for file in named]
            results = require_good_record(results, *named, *unfinished)
        # No bar among records on the screen, nor from every stage of a pipe at once.
        if output is not None or Path("/dev/stdout").is_file():
            results = with_progress(results)
        try:
            for record, snapshots in results:
                note = notes.popleft()
                snapshots = snapshots or [snapshot(record, arrays=False)] * len(outputs)
                for stream, state in zip(outputs, snapshots, strict=True):
                    stream.write(state, more=note.more, key=note.key)
        except WorkersLost as error:
            place = f"stopped at {notes[0].label}: " if notes else ""
            raise RunError(f"{place}{error}; go on with --resume") from error


def _noted(
    tasks: Iterator[Task], key_of: Callable[[Task], str], notes: deque[_Note]
) -> Iterator[Task]:
    task = next(tasks, None)
    while task is not None:
        following = next(tasks, None) if task.more is None else None
        notes.append(_Note(task.record.label, key_of(task), task.more or following is not None))
        yield task
        task = following or next(tasks, None)


def _has_more_stills_than(count: int, tasks: Iterator[Task]) -> tuple[bool, Iterator[Task]]:
    """Whether they start with more stills than that, and the same tasks again.

    Records and frames cost too much to send to another process, and a few stills are better left
    to threads, which can share the tiles of one.
    """
    first = []
    for task in islice(tasks, count + 1):
        first.append(task)
        if task.origin is not None or task.frame is not None:
            return False, chain(iter(first), tasks)
    return len(first) > count, chain(iter(first), tasks)


def _work(
    calls: Sequence[Call], keep: bool, arrays: bool, timing: bool, task: Task
) -> list[Snapshot]:
    picture, snapshots = task.picture(), []
    for call in calls:
        call.run(task.record, picture, timing=timing, was_read=task.origin is not None)
        if keep:
            snapshots.append(snapshot(task.record))
    snapshots.append(snapshot(task.record, arrays=arrays))
    task.record.clear()  # Or its items would come back from another process twice.
    return snapshots
