"""A stage command or `detect` from end to end: inputs, stages and record files."""

import os
import sys
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from functools import partial
from pathlib import Path

from scenetext.core.settings import Reading
from scenetext.io.jsonl import Snapshot, snapshot
from scenetext.io.output import require_good_record
from scenetext.io.paths import followed, partial_path
from scenetext.io.record_files import open_records
from scenetext.recipes import DEFAULT_RECIPE
from scenetext.run.inputs import Task, started_afresh, tasks_from
from scenetext.run.pipeline import Call
from scenetext.run.resuming import job_key, skip_written, task_key
from scenetext.run.runner import run_tasks, with_progress
from scenetext.run.workers import default_jobs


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
    models = [call.given["model"] for call in calls if "model" in call.given]
    key_of = partial(task_key, job_key(calls, arrays, timing, bool(keep)))
    recipe = calls[0].recipe or calls[0].stage.starts or DEFAULT_RECIPE
    tasks = tasks_from(paths, recipe, reading)
    if afresh:
        tasks = started_afresh(tasks, recipe)
    work: Callable[[Task], list[Snapshot]] = partial(_work, calls, bool(keep), arrays, timing)
    with ExitStack() as stack:
        if scheduler is not None:
            from scenetext.run.cluster import on_cluster

            work, slots = stack.enter_context(on_cluster(work, scheduler))
            jobs = max(jobs, slots)
        elif (jobs := jobs or default_jobs()) > 1 and sys.platform == "linux" and _are_many(paths):
            from scenetext.run.forks import in_forks

            work = stack.enter_context(in_forks(work, jobs))
        # Entered last to first, so that the main output is the last to look complete.
        opened = (open_records(file, reading.root, [*paths, *models]) for file in reversed(files))
        outputs = [stack.enter_context(stream) for stream in opened][::-1]
        has_good_record = resume and skip_written(tasks, outputs, key_of)
        notes: deque[tuple[str, bool]] = deque()
        results = run_tasks(work, _noted(tasks, key_of, notes), jobs)
        if not has_good_record:
            named = [file for file in reversed(files) if file and file.name]
            unfinished = [] if resume else [partial_path(followed(file)) for file in named]
            results = require_good_record(results, *named, *unfinished)
        # No bar among records on the screen, nor from every stage of a pipe at once.
        if output is not None or Path("/dev/stdout").is_file():
            results = with_progress(results)
        for record, snapshots in results:
            snapshots = snapshots or [snapshot(record, arrays=False)] * len(outputs)
            key, more = notes.popleft()
            for stream, state in zip(outputs, snapshots, strict=True):
                stream.write(state, more=more, key=key)


def _noted(
    tasks: Iterator[Task], key_of: Callable[[Task], str], notes: deque[tuple[str, bool]]
) -> Iterator[Task]:
    """Note each task's key before work changes it, and whether another is known to follow."""
    task = next(tasks, None)
    while task is not None:
        following = next(tasks, None) if task.more is None else None
        notes.append((key_of(task), task.more or following is not None))
        yield task
        task = following or next(tasks, None)


def _are_many(paths: Sequence[str]) -> bool:
    return len(paths) > 1 or any(map(os.path.isdir, paths))


def _work(
    calls: Sequence[Call], keep: bool, arrays: bool, timing: bool, task: Task
) -> list[Snapshot]:
    picture, snapshots = task.picture(), []
    for call in calls:
        call.run(task.record, picture, timing=timing, was_read=task.origin is not None)
        if keep:
            snapshots.append(snapshot(task.record))
    return [*snapshots, snapshot(task.record, arrays=arrays)]
