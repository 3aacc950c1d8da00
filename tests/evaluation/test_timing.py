"""Timing in turns, on a simulated clock."""

from types import SimpleNamespace

import pytest

from escbench.evaluation import timing


class Machine:
    """Two cores. `load` is the cores that others use, and `share` what we get of our own."""

    def __init__(self):
        self.wall = self.own = self.others = self.load = 0.0
        self.share, self.log = 1.0, []

    def call(self, name, milliseconds):
        def work():
            self.log.append(name)
            own = milliseconds / 1000 * (1 + self.load)  # cores share their caches
            self.own += own
            self.wall += own / self.share
            self.others += self.load * own / self.share

        return work


@pytest.fixture
def machine(monkeypatch):
    m = Machine()
    clocks = {"perf_counter": lambda: m.wall, "monotonic": lambda: m.wall}
    monkeypatch.setattr(timing, "time", SimpleNamespace(**clocks, process_time=lambda: m.own))
    worked = lambda: SimpleNamespace(user=m.own + m.others)  # noqa: E731
    monkeypatch.setattr(timing, "psutil", SimpleNamespace(cpu_times=worked, cpu_count=lambda: 2))
    return m


def test_calls_take_turns_and_a_quiet_machine_adds_no_round(machine):
    a, b = timing.time_in_turns([machine.call("a", 60), machine.call("b", 200)], 3, patience=9)
    assert "".join(machine.log) == "ab" + "aaabb" * 3
    assert (a.median_ms, a.spread_ms, a.busy, b.median_ms) == (60, (60, 60), False, 200)


@pytest.mark.parametrize(("trouble", "expected"), [({"load": 1.0}, 10), ({"share": 0.5}, 5)])
def test_a_busy_machine_is_marked_and_waited_for_only_so_long(machine, trouble, expected):
    vars(machine).update(trouble)
    (found,) = timing.time_in_turns([machine.call("a", 5)], 4, patience=2)
    assert (found.median_ms, found.busy) == (expected, True)
    assert 2 < machine.wall < 3


def test_turns_that_other_work_disturbed_are_left_out(machine):
    work = machine.call("a", 5)

    def disturbed_at_first():
        machine.load = 1.0 if machine.wall < 1 else 0.0
        work()

    (found,) = timing.time_in_turns([disturbed_at_first], 4, patience=5)
    assert (found.median_ms, found.busy) == (5, False)
    assert machine.wall < 2


def test_a_slowdown_that_shows_as_no_load_is_outlasted(machine):
    quick, slow = machine.call("a", 5), machine.call("a", 7)

    def slow_at_first():
        (slow if machine.wall < 8 else quick)()

    (found,) = timing.time_in_turns([slow_at_first], 3, seconds=10)
    assert (found.median_ms, found.p95_ms, found.spread_ms, found.busy) == (5, 7, (5, 7), False)
    assert 10 <= machine.wall < 10.3
