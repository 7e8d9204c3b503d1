"""A stage command or `detect` from end to end: inputs, stages, record files, and resuming."""

import os
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from functools import partial
from itertools import islice
from pathlib import Path

from scenetext.core.errors import UsageError
from scenetext.core.records import Record
from scenetext.core.settings import Reading
from scenetext.io.jsonl import Snapshot, snapshot
from scenetext.io.overwriting import check_not_input
from scenetext.io.record_files import RecordFile, RecordStream, open_records
from scenetext.io.sources import has_changed
from scenetext.recipes import DEFAULT_RECIPE
from scenetext.run.inputs import Task, started_afresh, tasks_from
from scenetext.run.pipeline import Call
from scenetext.run.runner import log, run_tasks, with_progress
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
    for file in filter(None, files):
        check_not_input(file, [*paths, *models])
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
        opened = (open_records(file, reading.root, resume=resume) for file in reversed(files))
        outputs = [stack.enter_context(stream) for stream in opened][::-1]
        if resume:
            _skip_written(tasks, outputs, partial(_is_same_job, calls, arrays, timing))
        results = run_tasks(work, tasks, jobs)
        # No bar among records on the screen, nor from every stage of a pipe at once.
        if output is not None or Path("/dev/stdout").is_file():
            results = with_progress(results)
        for record, snapshots in results:
            snapshots = snapshots or [snapshot(record, arrays=False)] * len(outputs)
            for stream, state in zip(outputs, snapshots, strict=True):
                stream.write(state)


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


def _skip_written(
    tasks: Iterator[Task], outputs: Sequence[RecordStream], is_same: Callable[[Record, Task], bool]
) -> None:
    """Draw the tasks that an interrupted run finished, making sure that it was the same job."""
    files = [stream for stream in outputs if isinstance(stream, RecordFile)]
    if len(files) < len(outputs):
        raise UsageError("--resume needs -o FILE")
    count = min(sum(1 for _ in file.written()) for file in files)
    for number, done in enumerate(islice(files[-1].written(), count), 1):
        task = next(tasks, None)
        if task is None or not is_same(done, task):
            raise UsageError(
                f"cannot resume: record {number} ({done.label}) came from other inputs or options;"
                " leave out --resume to start again"
            )
        if done.error is not None:
            log.error("%s", done.error)
    for file in files:
        file.rewind(count)


def _is_same_job(
    calls: Sequence[Call], arrays: bool, timing: bool, done: Record, task: Task
) -> bool:
    planned = task.record
    if done.label != planned.label:
        return False
    if done.error is not None:
        return True
    if task.origin is None:
        if "fingerprint" in done.source and has_changed(done, task.root):
            return False
        if (done.arrays or done.components) and bool(done.arrays) != arrays:
            return False
    entries = [*planned.stages, *(call.entry(planned) for call in calls)]
    ran, due = ([(e["name"], e.get("options")) for e in es] for es in (done.stages, entries))
    if ran != due or ("seconds" in done.stages[-1]) != timing:
        return False
    decoding = ("region", "ignore_exif")
    return all(done.source.get(key) == planned.source.get(key) for key in decoding)
