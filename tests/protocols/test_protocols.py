import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import escbench
from escbench import protocols
from support.authoring import write
from support.runs import make_dataset


def fixed(*sides):
    """Sixty recordings of two clips, dealt to these sides in turn."""
    dataset = make_dataset(clips=120, classes=3, folds=1)
    return dataset.model_copy(update={"sides": [sides[at // 6 % len(sides)] for at in range(120)]})


DATASETS = [
    make_dataset(folds=5),
    make_dataset(folds=2),
    fixed("train", "train", "test"),
    fixed("train", "validation", "test"),
]


@pytest.mark.parametrize("protocol", protocols.every(), ids=lambda each: each.name)
@given(st.sampled_from(DATASETS), st.integers(0, 9))
def test_sides_are_disjoint_and_only_shuffling_divides_a_recording(protocol, dataset, seed):
    recordings = np.array(dataset.groups)
    for fold in protocol.folds(dataset):
        split = protocol.split(dataset, fold, seed)
        assert np.sum(split, axis=0).max() == 1
        assert (split.train.any(), split.scored.any()) == (True, protocol.scores)
        sides = [set(recordings[side]) for side in split]
        assert (len(set.union(*sides)) < sum(map(len, sides))) == protocol.shuffles


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("official", [{"train", "validation"}, set(), {"test"}]),
        ("validated", [{"train"}, {"validation"}, {"test"}]),
        ("development", [{"train"}, set(), {"validation"}]),
        ("final", [{"train", "validation", "test"}, set(), set()]),
    ],
)
def test_a_fixed_split_is_used_as_it_is(name, expected):
    dataset, protocol = DATASETS[3], protocols.get(name)
    (fold,) = protocol.folds(dataset)
    assert [set(np.array(dataset.sides)[s]) for s in protocol.split(dataset, fold, 0)] == expected


@pytest.mark.parametrize("dataset", DATASETS[1:3])
def test_validation_clips_are_carved_where_there_are_none(dataset):
    split = protocols.get("validated").split(dataset, 1, 0)
    assert split.validation.sum() == pytest.approx((~split.scored).sum() / 5, abs=2)
    assert set(np.array(dataset.labels)[split.validation]) == set(dataset.labels)
    assert (protocols.get("development").split(dataset, 1, 7).scored == split.validation).all()


def test_a_new_protocol_is_one_file(tmp_path, monkeypatch, request):
    source = """
    import numpy as np
    from escbench.protocols import Protocol, Split

    class OneFold(Protocol):
        summary, caveat = "Trains on one fold and scores the others.", "little training"

        def split(self, dataset, fold, seed):
            own = np.array(dataset.folds) == fold
            return Split(train=own, validation=own & False, scored=~own)
    """
    write(tmp_path / "one_fold.py", source)
    monkeypatch.setattr(protocols, "__path__", [*protocols.__path__, str(tmp_path)])
    for cached in (protocols.names, protocols.get):
        cached.cache_clear()
        request.addfinalizer(cached.cache_clear)
    request.addfinalizer(lambda: sys.modules.pop("escbench.protocols.one_fold"))

    (run,) = escbench.run("mfcc-knn", "demo", protocol="one-fold", executor="inline")
    assert ([len(fold.clips) for fold in run.folds], run.caveats[-1]) == (
        [96] * 5,
        "little training",
    )
    escbench.leaderboard(escbench.export(out=tmp_path / "out"), out=tmp_path / "site")
    (page,) = (tmp_path / "site" / "datasets").glob("*.html")
    assert "Trains on one fold and scores the others." in page.read_text(encoding="utf-8")
