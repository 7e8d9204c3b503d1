import itertools
import threading

import pytest

from scenetext.core.threads import helper_threads, spread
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


def meet_in_pairs(items):
    """It ends only if two threads work on the items at once."""
    both = threading.Barrier(2, timeout=30)
    return spread(lambda item: (both.wait(), -item)[1], items)


def test_one_item_is_spread_over_the_idle_threads():
    assert list(ordered_map(meet_in_pairs, [(1, 2)], jobs=2)) == [[-1, -2]]
    with helper_threads(1):
        assert meet_in_pairs((1, 2)) == [-1, -2]


def test_spreading_needs_no_idle_thread_and_starts_none():
    def threads_used(_):
        return set(spread(lambda _: threading.get_ident(), range(20)))

    assert len(set().union(*ordered_map(threads_used, range(20), jobs=2))) <= 2
    assert threads_used(0) == {threading.get_ident()}


def test_a_failure_on_a_helper_thread_is_raised():
    with helper_threads(1), pytest.raises(TypeError):
        meet_in_pairs((1, "2"))
