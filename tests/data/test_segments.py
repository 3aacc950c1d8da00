import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from escbench import Segments, UserError
from escbench.data.views import crop_together
from support.views import view_of

LENGTHS = st.lists(st.integers(1, 300), min_size=1, max_size=6)


@given(LENGTHS, st.integers(1, 70), st.sampled_from([0, 0.5, 0.9]), st.sampled_from([None, 3]))
def test_segments_hear_every_frame_of_their_own_clip_and_no_other(lengths, length, overlap, count):
    view = view_of(lengths)
    spans = Segments(overlap=overlap, count=count).cut(view, length)
    crops = view.crop(spans[:, 0], spans[:, 1], length)
    for row, total in enumerate(lengths):
        heard = set(crops[spans[:, 0] == row].flatten().tolist()) - {-1}
        assert heard == {1000 * row + frame for frame in range(total)}


@pytest.mark.parametrize(
    ("rule", "frames", "audible", "length", "starts"),
    [
        (Segments(), 108, None, 44, [0, 22, 44, 66]),
        (Segments(tail=False), 216, None, 41, list(range(0, 161, 20))),
        (Segments(tail=False), 5, None, 41, [0]),
        (Segments(), 108, (50, 60), 44, [22, 44]),
        (Segments(floor=50), 108, None, 44, [44, 66]),
        (Segments(floor=500), 108, (30, 40), 44, [30]),
        (Segments(count=3), 100, (20, 60), 40, [0, 20, 40]),
    ],
)
def test_where_segments_start(rule, frames, audible, length, starts):
    assert rule.cut(view_of([frames], audible), length)[:, 1].tolist() == starts


def test_views_of_different_rates_are_cropped_at_the_same_time():
    views = {"main": view_of([10], hop=4), "fine": view_of([40], hop=1)}
    crops = crop_together(views, torch.tensor([0]), torch.tensor([8]), 3)
    assert crops["main"].flatten().tolist() == [8, 9, -1]
    assert crops["fine"].flatten().tolist() == [*range(32, 40), -1, -1, -1, -1]


def test_votes():
    probabilities = torch.tensor([[0.6, 0.4], [0.6, 0.4], [0.0, 1.0], [0.6, 0.4], [0.1, 0.9]])
    clips = torch.tensor([3, 3, 3, 7, 7])
    distinct, mean = Segments().combine(probabilities, clips)
    _, majority = Segments(vote="majority").combine(probabilities, clips)
    assert distinct.tolist() == [3, 7]
    assert mean.flatten().tolist() == pytest.approx([0.4, 0.6, 0.35, 0.65])
    assert majority.argmax(1).tolist() == [0, 1]  # the tie goes to the more probable class


def test_a_misspelt_vote_is_refused():
    with pytest.raises(UserError, match="not 'majorty'"):
        Segments(vote="majorty")
