from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st

import escbench
from escbench import protocols
from escbench.execution.partition import partition
from support.views import view_of

CLIPS = 12
PIPELINE = SimpleNamespace(segments=escbench.Segments(), shapes={"main": escbench.Shape(1, 1, 10)})
DATASET = SimpleNamespace(
    name="made-up",
    clips=list(range(CLIPS)),
    classes=["even", "odd"],
    labels=[clip % 2 for clip in range(CLIPS)],
    groups=[str(clip) for clip in range(CLIPS)],
    folds=[1 + clip % 4 for clip in range(CLIPS)],
    fold_numbers=[1, 2, 3, 4],
    sides=[],
)


def lengths(copies):
    return st.lists(st.integers(1, 60), min_size=CLIPS * copies, max_size=CLIPS * copies)


def origins(examples, spans):
    """Each span's row in the whole view, read from the frames themselves, and its start."""
    first = examples.views["main"].crop(spans[:, 0], spans[:, 0] * 0, 1).flatten() // 1000
    return set(zip(first.long().tolist(), spans[:, 1].tolist(), strict=True))


def clips(examples, copies):
    spans = (examples.segments, examples.regions) if examples else ()
    return {row // copies for each in spans for row, _ in origins(examples, each)}


@pytest.mark.parametrize(
    "protocol", [p.name for p in protocols.every() if p.scores and not p.divides_clips]
)
@given(lengths(3), st.integers(0, 9))
def test_no_copy_of_a_held_out_clip_is_trained_on(protocol, sizes, seed):
    scored = []
    for fold in DATASET.fold_numbers:
        parts = partition(
            {"main": view_of(sizes)}, PIPELINE, DATASET, protocols.get(protocol), fold, seed
        )
        sides = [clips(side, 3) for side in parts[:3]]
        assert len(set().union(*sides)) == sum(map(len, sides))
        assert sorted(sides[2]) == parts.scored_clips.tolist()
        assert parts.scored.original.all()
        assert parts.scored.labels.tolist() == [DATASET.labels[at] for at in parts.scored_clips]
        assert len(parts.train.labels) == 3 * len(sides[0])
        scored += sides[2]
    assert sorted(scored) == DATASET.clips


@pytest.mark.parametrize(
    ("protocol", "folds"),
    [
        ("official", [{2, 3, 4}, set(), {1}]),
        ("validated", [{2, 3}, {4}, {1}]),
        ("development", [{2, 3}, set(), {4}]),
    ],
)
def test_which_folds_train_validate_and_are_scored(protocol, folds):
    parts = partition(
        {"main": view_of([20] * CLIPS)}, PIPELINE, DATASET, protocols.get(protocol), 1, 0
    )
    assert [{DATASET.folds[clip] for clip in clips(side, 1)} for side in parts[:3]] == folds


@given(lengths(1), st.integers(0, 9))
def test_shuffled_segments_scores_each_segment_once_and_never_trains_on_it(sizes, seed):
    view, scored = view_of(sizes), []
    for fold in DATASET.fold_numbers:
        train, _, test, *_ = partition(
            {"main": view}, PIPELINE, DATASET, protocols.get("shuffled-segments"), fold, seed
        )
        held_out = origins(test, test.segments)
        assert not held_out & (origins(train, train.segments) | origins(train, train.regions))
        scored += held_out
    assert len(set(scored)) == len(scored) == len(PIPELINE.segments.cut(view, 10))
