"""The one loop behind every command that takes images or records: workers, order and errors."""

import logging
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import TypeVar

from scenetext.core.errors import InputError, RunError, UsageError, explain, wants_traceback
from scenetext.core.picture import Picture
from scenetext.core.records import Record
from scenetext.core.settings import Reading
from scenetext.io.filetypes import kind_of
from scenetext.recipes import DEFAULT_RECIPE
from scenetext.run.inputs import Task, tasks_from
from scenetext.run.pipeline import Call, Overrides, recipe_calls
from scenetext.run.workers import Workers, ordered_map

Result = TypeVar("Result")

log = logging.getLogger("scenetext")


def each_picture(
    function: Callable[[Record, Picture], Result],
    paths: Iterable[str | Path] | None,
    reading: Reading | None = None,
    *,
    recipe: str | None = None,
    default_recipe: str = DEFAULT_RECIPE,
    overrides: Overrides | None = None,
    implied: Overrides | None = None,
    jobs: int = 0,
    read: bool = False,
) -> Iterator[tuple[Record, Result | None]]:
    """Apply `function` to records and their pixels on `jobs` threads, and yield in input order.

    Images and videos go through the recipe first. Whatever fails, `function` included, yields an
    error record and None, and is logged as an error, which makes a command exit with 1.
    `recipe` and `overrides` are the user's; `default_recipe` and `implied` the command's own.
    """
    paths, reading = list(paths or ()), reading or Reading()
    check_detection_applies(recipe, overrides, paths, reading)
    recipe = recipe or default_recipe
    calls = recipe_calls(recipe, {**(implied or {}), **(overrides or {})}, read=read)
    work = partial(_detect_then, function, calls)
    return with_progress(run_tasks(work, tasks_from(paths, recipe, reading), jobs))


def check_detection_applies(
    recipe: str | None, overrides: Overrides | None, paths: Iterable[str | Path], reading: Reading
) -> None:
    flag = "--recipe" if recipe else "--set" if overrides else None
    if flag and not reading.image_stdin and all(map(_holds_records, paths)):
        raise UsageError(f"{flag} has no effect on records: give it to the command that makes them")


def _holds_records(path: str | Path) -> bool:
    return not Path(path).is_dir() and kind_of(path) == "records"


def _detect_then(
    function: Callable[[Record, Picture], Result], calls: Sequence[Call], task: Task
) -> Result:
    return function(task.record, detected(task, calls))


def detected(task: Task, calls: Sequence[Call]) -> Picture:
    """The task's pixels. A new record goes through `calls`; one that was read stays as it is."""
    picture = task.picture()
    if task.origin is None:
        for call in calls:
            call.run(task.record, picture)
    return picture


def run_tasks(
    work: Callable[[Task], Result], tasks: Iterable[Task], jobs: int | Workers
) -> Iterator[tuple[Record, Result | None]]:
    inherited = 0
    for record, result, is_news in ordered_map(partial(_attempt, work), tasks, jobs):
        if record.error is not None and is_news:
            log.error("%s", record.error)
        inherited += record.error is not None and not is_news
        yield record, result
    if inherited:
        log.error("%d of the records came with an error", inherited)


def _attempt(work: Callable[[Task], Result], task: Task) -> tuple[Record, Result | None, bool]:
    """The record, the result, and whether an error in it has yet to be reported."""
    record = task.record
    if record.error is not None:
        return record, None, task.origin is None
    try:
        return record, work(task), True
    except (UsageError, RunError, OSError, ImportError):  # No fault of this input's.
        raise
    except Exception as error:
        if wants_traceback(error):
            raise
        message = explain(error)
        if not isinstance(error, InputError):
            message = f"{record.label}: {message}"
        if task.origin is not None and not message.startswith(task.origin):
            message = f"{task.origin}: {message}"
        record.fail(message)
        return record, None, True


def with_progress(results: Iterator[Result]) -> Iterator[Result]:
    """Count results on standard error, if that is a terminal."""
    if not sys.stderr.isatty():
        yield from results
        return
    from tqdm import tqdm

    yield from tqdm(results, unit=" images", leave=False, delay=1)
