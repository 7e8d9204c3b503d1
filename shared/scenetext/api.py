"""The Python interface: the same stages and records as the commands, as typed objects."""

import os
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any, cast

import numpy as np
from PIL import Image

from scenetext.core.errors import InputError, UsageError
from scenetext.core.picture import Picture
from scenetext.core.records import Record
from scenetext.core.settings import Reading
from scenetext.core.threads import helper_threads
from scenetext.io.sources import new_record
from scenetext.io.stills import still_from
from scenetext.recipes import DEFAULT_RECIPE, steps_of
from scenetext.run.inputs import Task, started_afresh, tasks_from, tasks_from_bytes
from scenetext.run.pipeline import Overrides, recipe_calls, stage_call
from scenetext.run.runner import run_tasks
from scenetext.run.workers import default_jobs

Source = str | os.PathLike[str] | bytes | np.ndarray | Image.Image
"""A path, an encoded image, a PIL image, or a grey, RGB or RGBA array (OpenCV's are BGR)."""
Recipe = str | os.PathLike[str]
"""A built-in recipe's name, or the path of a TOML file."""


class Detector:
    """A recipe with its options. Models load once, on first use, and threads may share it."""

    def __init__(
        self,
        recipe: Recipe = DEFAULT_RECIPE,
        options: Overrides | None = None,
        reading: Reading | None = None,
        *,
        read: bool = False,
    ) -> None:
        """`options` are keyed as for `--set`: {"textmap.min_score": 0.7}. `read` adds `text`."""
        self.recipe = os.fspath(recipe)
        self._calls = recipe_calls(self.recipe, options, read=read)
        self._reading = reading or Reading()

    def detect(self, image: Source, *, jobs: int = 0) -> Record:
        """One image's record. Raises InputError if it cannot be read.

        A large one is spread over `jobs` threads; 0 is one for each core.
        """
        if jobs < 0:
            raise UsageError(f"jobs is {jobs}, but must be 0 or more")
        with helper_threads((jobs or default_jobs()) - 1):
            return self._run(_only_task(image, self.recipe, self._reading))

    __call__ = detect

    def batch(self, sources: Iterable[Source] | Source, *, jobs: int = 0) -> Iterator[Record]:
        """A record for each image, page and frame, in order. Paths may be folders or videos.

        What cannot be read gives a record with `error`. `jobs` 0 is one thread for each core.
        """
        is_one_array = isinstance(sources, np.ndarray) and sources.ndim < 4
        if is_one_array or isinstance(sources, str | os.PathLike | bytes | Image.Image):
            sources = [cast(Source, sources)]
        tasks = (task for source in sources for task in _tasks(source, self.recipe, self._reading))
        return (record for record, _ in run_tasks(self._run, tasks, jobs))

    def _run(self, task: Task) -> Record:
        picture = task.picture()
        for call in self._calls:
            call.run(task.record, picture)
        return task.record


def detect(
    image: Source,
    recipe: Recipe = DEFAULT_RECIPE,
    options: Overrides | None = None,
    reading: Reading | None = None,
    *,
    read: bool = False,
    jobs: int = 0,
) -> Record:
    """Find the text in one image, and with `read` also read it."""
    return Detector(recipe, options, reading, read=read).detect(image, jobs=jobs)


def open_image(
    image: Source, recipe: Recipe = DEFAULT_RECIPE, reading: Reading | None = None
) -> tuple[Record, Picture]:
    """An empty record and its pixels, for running stages one by one."""
    steps_of(os.fspath(recipe))
    task = _only_task(image, os.fspath(recipe), reading or Reading())
    return task.record, task.picture()


def run_stage(stage: str, record: Record, picture: Picture, /, **options: Any) -> Record:
    """Change the record in place, and return it. Unset options come from the record's recipe."""
    stage_call(stage, options).run(record, picture)
    return record


def _only_task(image: Source, recipe: str, reading: Reading) -> Task:
    tasks = list(islice(_tasks(image, recipe, reading), 2))
    if not tasks:
        raise InputError(f"{image!s}: it holds no image")
    if tasks[0].record.error is not None:
        raise InputError(tasks[0].record.error)
    if len(tasks) > 1:
        raise InputError(f"{tasks[0].record.image}: more than one image; use Detector.batch")
    return tasks[0]


def _tasks(source: Source, recipe: str, reading: Reading) -> Iterator[Task]:
    if isinstance(source, str | os.PathLike):
        yield from started_afresh(tasks_from([os.fspath(source)], recipe, reading), recipe)
    elif isinstance(source, bytes):
        yield from tasks_from_bytes(source, recipe, reading)
    elif isinstance(source, np.ndarray | Image.Image):
        task = Task(new_record("<memory>", recipe, reading), reading.root)
        try:
            pixels = still_from(source, task.record.image, ignore_exif=reading.ignore_exif)
        except InputError as error:
            task.record.fail(str(error))
        else:
            task.record.height, task.record.width = pixels.shape[:2]
            task.frame = lambda: pixels
        yield task
    else:
        raise TypeError(f"expected a path, bytes, an array or a PIL image, not {type(source)}")
