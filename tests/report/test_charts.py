from hypothesis import given
from hypothesis import strategies as st

from escbench.report.board import contests
from escbench.report.charts import Axis, scatters
from support.boards import catalogue, timed
from support.runs import make_run


@given(st.lists(st.floats(0, 1), min_size=1), st.sampled_from([5, 6, 9]))
def test_an_accuracy_axis_holds_its_values_and_stays_within_100_percent(values, steps):
    axis = Axis.linear(values, least_span=0.1, steps=steps)
    assert all(0 <= axis.across(value) <= 100 for value in values)
    assert axis.low >= 0 and round(axis.high, 9) <= 1


@given(st.lists(st.floats(1e-3, 1e13), min_size=1))
def test_a_cost_axis_holds_its_values_and_has_a_readable_scale(values):
    axis = Axis.logarithmic(values)
    assert all(0 <= axis.across(value) <= 100 for value in [*values, *axis.ticks])
    assert 2 <= len(axis.ticks) <= 7


def test_fronts_are_separate_and_latencies_do_not_mix():
    runs = [
        timed(make_run("small", 0.5, parameters=10), cpu=1),
        timed(make_run("wasteful", 0.3, parameters=100), cpu=2, gpu=1),
        timed(make_run("large", 0.8, parameters=1000), cpu=3),
        timed(make_run("borrowed", 0.99, parameters=50, pretraining="AudioSet"), cpu=4),
        timed(make_run("free", 0.2, parameters=0), cpu=5),
    ]
    (contest,) = contests(runs, catalogue())
    sizes, _, cpu, gpu = scatters(contest.competitors, contest.hardware)
    assert [p.competitor.name for p in sizes.points if p.front] == ["small", "borrowed", "large"]
    assert sizes.left_out == 1
    assert (len(cpu.points), [p.competitor.name for p in gpu.points]) == (5, ["wasteful"])
