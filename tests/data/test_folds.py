from collections import Counter, defaultdict
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from escbench import Clip, UserError
from escbench.data import folds

LABELS = st.sampled_from("abcd")
KEYS = st.just("") | st.integers(0, 40).map(str)
ROWS = st.lists(st.tuples(LABELS, KEYS, KEYS), min_size=2, max_size=60)


def generate(rows):
    """Rows of id, label, group and audio digest, to each id's fold."""
    clips = [Clip(str(id), Path(), label, group=group) for id, label, group, _ in rows]
    groups = folds.recordings(clips, folds.alike([row[3] for row in rows]))
    numbers = folds.generate(clips, groups)
    return {row[0]: fold for row, fold in zip(rows, numbers, strict=True)}


@given(ROWS, st.randoms())
def test_related_clips_stay_together_in_any_order(drawn, random):
    rows = [(id, *row) for id, row in enumerate([*drawn, ("a", "", "")])]
    fold = generate(rows)
    for column in (2, 3):
        seen = defaultdict(set)
        for row in filter(lambda row: row[column], rows):
            seen[row[column]].add(fold[row[0]])
        assert all(len(each) == 1 for each in seen.values())
    used = sorted(set(fold.values()))
    assert used == list(range(1, len(used) + 1))
    assert 2 <= len(used) <= 5
    random.shuffle(rows)
    assert generate(rows) == fold


@given(st.lists(LABELS, min_size=5, max_size=80))
def test_lone_clips_are_stratified(labels):
    fold = generate([(id, label, "", "") for id, label in enumerate(labels)])
    cells = Counter((label, fold[id]) for id, label in enumerate(labels))
    for label in set(labels):
        counts = [cells[label, number] for number in range(1, 6)]
        assert max(counts) - min(counts) <= 1


@given(st.lists(st.tuples(LABELS, st.integers(1, 9)), min_size=5, max_size=30))
def test_a_class_reaches_as_many_folds_as_its_groups_allow(groups):
    rows = [
        (f"{group}-{take}", label, str(group), "")
        for group, (label, size) in enumerate(groups)
        for take in range(size)
    ]
    fold = generate(rows)
    for label, count in Counter(label for label, _ in groups).items():
        assert len({fold[row[0]] for row in rows if row[1] == label}) == min(count, 5)


def test_one_group_cannot_be_split():
    with pytest.raises(UserError, match="share one group"):
        generate([(0, "a", "g", ""), (1, "b", "g", "")])
