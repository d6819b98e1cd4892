import os
import signal
import sys

import pytest

from defrule.facts.datasets import load_dataset
from defrule.rules.evaluation import cross_validate
from defrule.rules.evaluation.workers import by_forking
from defrule.rules.id3 import ID3

pytestmark = [
    pytest.mark.skipif(sys.platform != "linux", reason="only Linux forks"),
    pytest.mark.filterwarnings("ignore:.*multi-threaded:DeprecationWarning"),
]


def assert_gone(processes):
    for process in set(processes) - {os.getpid()}:
        with pytest.raises(ProcessLookupError):
            os.kill(process, 0)


def test_results_come_in_order_from_every_process():
    numbers, processes = zip(*by_forking(lambda n: (n, os.getpid()), range(2, 9), 3), strict=True)
    assert (numbers, len(set(processes))) == (tuple(range(2, 9)), 3)
    assert_gone(processes)


def test_a_killed_workers_share_is_still_done():
    parent = os.getpid()

    def work(number):
        if number == 3 and os.getpid() != parent:
            os.kill(os.getpid(), signal.SIGKILL)
        return [number] * 50_000

    assert [result[-1] for result in by_forking(work, range(6), 2)] == list(range(6))


def test_a_workers_error_is_raised_and_ends_the_others():
    processes = []
    with pytest.raises(ZeroDivisionError):
        for process, _ in by_forking(lambda n: (os.getpid(), 1 / (n - 4)), range(99), 3):
            processes.append(process)
    assert len(processes) == 4
    assert_gone(processes)


def test_what_is_printed_appears_once(capfd):
    print("before", end=" ")
    list(by_forking(lambda n: print(n, end=" ") or n, range(4), 2))
    assert sorted(capfd.readouterr().out.split()) == ["0", "1", "2", "3", "before"]


def test_forking_changes_no_prediction():
    table = load_dataset("iris")
    assert cross_validate(ID3(), table, 5, jobs=2, may_fork=True) == cross_validate(ID3(), table, 5, jobs=1)
