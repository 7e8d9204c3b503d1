import itertools
import threading
from contextlib import suppress

import pytest
from media import sign

from scenetext.core.settings import Reading
from scenetext.io import stills
from scenetext.run.inputs import tasks_from
from scenetext.run.runner import run_tasks
from scenetext.run.workers import ordered_map


def test_order_is_kept_when_later_items_finish_first():
    second_done = threading.Event()

    def work(item):
        assert second_done.wait(30) if item == 0 else second_done.set() is None
        return item

    assert list(ordered_map(work, range(50), jobs=2)) == list(range(50))


def test_a_slow_consumer_holds_the_input_back():
    too_far = threading.Event()
    items = (too_far.set() if item > 12 else item for item in itertools.count())
    results = ordered_map(str, items, jobs=2)
    assert next(results) == "0"
    assert not too_far.wait(0.3)
    results.close()


def test_a_slow_producer_holds_no_result_back():
    received = threading.Event()

    def items():
        yield 1
        assert received.wait(30)
        yield 2

    for _ in ordered_map(str, items(), jobs=2):
        received.set()


def test_a_failing_producer_is_heard_after_its_good_items():
    results = ordered_map(str, (1 // item for item in (1, 0)), jobs=2)
    assert next(results) == "1"
    with pytest.raises(ZeroDivisionError):
        next(results)


@pytest.mark.parametrize(("huge", "together"), [(1000, False), (10**8, True)])
def test_only_huge_images_are_worked_on_one_at_a_time(huge, together, tmp_path, monkeypatch):
    monkeypatch.setattr(stills, "HUGE", huge)
    sign().save(tmp_path / "a.png")
    both = threading.Barrier(2)

    def meets_the_other(task):
        task.picture()
        with suppress(threading.BrokenBarrierError):
            both.wait(30 if together else 0.3)
        return not both.broken

    tasks = tasks_from([tmp_path / "a.png"] * 2, "fast", Reading())
    assert [met for _, met in run_tasks(meets_the_other, tasks, 2)] == [together] * 2
