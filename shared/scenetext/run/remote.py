"""Work on a task in another process, such that a failure reads as it would have here."""

import traceback
from collections.abc import Callable
from typing import TypeVar

from scenetext.core.records import Record
from scenetext.run.inputs import Task
from scenetext.run.workers import as_job

Result = TypeVar("Result")


class Failure:
    def __init__(self, record: Record, error: Exception) -> None:
        self.record, self.error = record, error


def attempt(work: Callable[[Task], Result], task: Task) -> Result | Failure:
    """The far side. It sends the record back with any error."""
    try:
        with as_job():
            return work(task)
    except Exception as error:
        task.record.arrays.clear()
        error.add_note(traceback.format_exc())  # Pickling drops the traceback itself.
        return Failure(task.record, error)


def result_of(outcome: Result | Failure, task: Task) -> Result:
    if isinstance(outcome, Failure):
        task.record = outcome.record
        raise outcome.error
    return outcome
