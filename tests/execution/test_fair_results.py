"""What makes a result fair: no sight of the test fold, no stale score, and one answer a seed."""

import numpy as np
import pytest
import soundfile
import torch

import escbench
from escbench.data import audio
from escbench.models.weights import TrainedModel
from escbench.registry.discovery import Registry
from escbench.results.fold import Epoch
from escbench.results.layout import RunFiles
from support.plugins import PLUGINS
from support.training import copy_of_demo, interrupt_after, outcome, same_weights, train, weights


@pytest.mark.parametrize(
    ("protocol", "recipe"),
    [("official", "standard"), ("validated", "every-depth"), ("development", "standard")],
)
def test_another_test_fold_gives_the_same_weights(protocol, recipe, tmp_path):
    random, classes = np.random.default_rng(0), escbench.load_dataset("demo").record.classes

    def spoil(row):
        if row["fold"] == 1:
            soundfile.write(row["path"], random.uniform(-1, 1, random.integers(100, 90_000)), 16000)
            row["label"] = random.choice(classes)
        return row

    clean, spoilt = (
        train(dataset=manifest, protocol=protocol, recipe=recipe)
        for manifest in (copy_of_demo(tmp_path / "a"), copy_of_demo(tmp_path / "b", spoil))
    )
    first, second = weights(clean), weights(spoilt)
    assert clean.id != spoilt.id
    assert same_weights(first, second)
    assert (outcome(clean.folds[0]) == outcome(spoilt.folds[0])) == (protocol == "development")


def reachable(value, seen):
    """Every value that public attributes and items lead to."""
    if id(value) in seen or (callable(value) and not isinstance(value, torch.nn.Module)):
        return
    seen[id(value)] = value
    yield value
    if isinstance(value, dict | list | tuple):
        inside = value.values() if isinstance(value, dict) else value
    elif type(value).__module__.startswith("escbench") and not isinstance(value, torch.nn.Module):
        inside = [getattr(value, name) for name in dir(value) if not name.startswith("_")]
    else:
        inside = []
    for each in inside:
        yield from reachable(each, seen)


def test_nothing_public_that_fit_is_given_leads_to_a_test_clip(monkeypatch, tmp_path):
    def loud(row):
        if row["fold"] == 1:
            soundfile.write(row["path"], np.full(16000, 1e4), 8000, "FLOAT")
        return row

    found, fit = [], escbench.Network.fit

    def spy(network, *given):
        fit(network, *given)
        found.extend(reachable(given, {}))

    monkeypatch.setattr(escbench.Network, "fit", spy)
    train(dataset=copy_of_demo(tmp_path / "a", loud), protocol="validated", epochs=1)
    stores = [
        torch.empty(0, dtype=each.dtype).set_(each.untyped_storage())
        for each in found
        if isinstance(each, torch.Tensor) and each.is_floating_point()
    ]
    assert max(map(len, stores)) > 72 * 60 * 16  # the training clips' frames are among them
    assert max(each.max() for each in stores) < 60  # dB; the test clips reach 100
    assert not [each for each in found if isinstance(each, Epoch)]


def test_curves_do_not_feed_back(tmp_path, monkeypatch):
    watched = train()
    monkeypatch.setattr("escbench.execution.monitor.Monitor.epoch_ended", lambda *_: None)
    assert watched.folds[0].curve[-1].test_accuracy == pytest.approx(watched.accuracy, abs=1e-4)
    assert same_weights(weights(watched), weights(train(home=tmp_path), home=tmp_path))


def test_shuffled_labels_give_chance(tmp_path):
    record = escbench.load_dataset("demo").record
    labels = iter(np.random.default_rng(0).permutation(record.labels))
    shuffled = copy_of_demo(tmp_path / "a", lambda row: row | {"label": next(labels)})
    budget = {"epochs": 15, "folds": None, "recipe": "standard[lr=0.01]"}
    chance = 1 / len(record.classes)
    margin = 3 * (chance * (1 - chance) / len(record.clips)) ** 0.5
    assert train(dataset=shuffled, **budget).accuracy == pytest.approx(chance, abs=margin)
    assert train(**budget).accuracy > chance + 2 * margin


def test_all_that_decides_a_result_changes_its_id():
    changes = [
        {},
        {"model": "small[quirk=item]"},
        {"features": "logmel[bands=20]"},
        {"attention": "coordinate"},
        {"recipe": "standard[lr=0.5]"},
        {"epochs": 2},
        {"protocol": "validated"},
        {"seeds": 1},
        {"precision": "bf16"},
    ]
    base = {"model": "small", "dataset": "demo", "precision": "float32", "plugins": PLUGINS}
    ids = [escbench.plan(**base | change)[0].id for change in changes]
    assert len(set(ids)) == len(changes)
    for same in ({"folds": 2}, {"recipe": "paper[lr=1e-3]"}, {"epochs": 60}, {"attention": "none"}):
        assert escbench.plan(**base | same)[0].id == ids[0]


def test_an_edited_feature_is_computed_again(tmp_path):
    plugin = tmp_path / "feature.py"
    source = (
        "import escbench\n"
        "class Level(escbench.Feature):\n"
        "    def forward(self, x): return x[:, None, None, ::400].repeat(1, 1, 2, 1) * 0 + {}\n"
        "@escbench.feature('level')\n"
        "def level(): return Level(8000, 400)\n"
    )
    for value in (1, 2):
        plugin.write_text(source.format(value))
        run = train(features="level", plugins=[PLUGINS, plugin], epochs=1)
        assert weights(run)["main_mean"].item() == value


def test_finished_folds_are_reused(home):
    first = train()
    stamp = RunFiles(home, first.id).fold_result(1).stat().st_mtime_ns
    both = train(folds=[1, 2])
    assert RunFiles(home, first.id).fold_result(1).stat().st_mtime_ns == stamp
    assert (both.id, both.folds[0], both.complete) == (first.id, first.folds[0], False)
    assert [fold.fold for fold in train(folds=2).folds] == [2]
    assert len(escbench.runs()) == 1


def test_a_fold_is_the_same_alone_and_among_others(tmp_path):
    model, defaults = "small[quirk=python-random]", {"executor": "local", "threads": None}
    together = train(model, folds=None, **defaults)
    alone = train(model, folds=4, home=tmp_path, threads=None)
    assert together.complete
    assert outcome(alone.folds[0]) == outcome(together.folds[3])
    assert same_weights(weights(alone, 4, tmp_path), weights(together, 4))


def test_seeds_differ_and_the_callers_random_state_is_left_alone():
    torch.manual_seed(7)
    before = torch.get_rng_state()
    assert not same_weights(weights(train(seeds=0)), weights(train(seeds=1)))
    assert torch.equal(torch.get_rng_state(), before)


@pytest.mark.parametrize(
    ("quirk", "protocol", "recipe"),
    [
        ("counter", "official", "standard"),
        ("python-random", "validated", "every-depth"),
        ("none", "official", "sffm"),
    ],
)
def test_a_resumed_fold_is_the_same(quirk, protocol, recipe, tmp_path, monkeypatch):
    settings = {
        "model": f"small[quirk={quirk}]",
        "protocol": protocol,
        "recipe": recipe,
        "epochs": 4,
    }
    whole = train(home=tmp_path, **settings)
    for steps in (1, 5, 4):
        with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
            interrupt_after(patch, steps)
            train(**settings)
    resumed = train(**settings)
    assert outcome(resumed.folds[0]) == outcome(whole.folds[0])
    assert same_weights(weights(resumed), weights(whole, home=tmp_path))


def test_batch_mates_do_not_change_a_prediction(home):
    run = train("sffm", epochs=2)
    model = TrainedModel.load(RunFiles(home, run.id).weights(1), Registry(), torch.device("cpu"))
    paths, fold = escbench.load_dataset("demo").paths, run.folds[0]
    for clip, label, confidence in zip(fold.clips, fold.predicted, fold.confidence, strict=True):
        spans = model.pipeline.spans(lambda rate, clip=clip: audio.load_audio(paths[clip], rate))
        alone = model.classifier.label(spans).clips[0]
        assert (alone.argmax(), alone.max()) == (label, pytest.approx(confidence, abs=1e-4))
        stored = fold.probabilities[fold.clips.index(clip)]
        assert stored == pytest.approx(alone.numpy(), rel=1e-3)


def test_the_validation_fold_picks_the_epoch(monkeypatch, tmp_path):
    scores = iter([0.1, 0.9, 0.2, 0.3])
    monkeypatch.setattr(escbench.Network, "score", lambda *_: next(scores))
    fold = train(protocol="validated", epochs=4, recipe="standard[lr=0.03]").folds[0]
    assert fold.accuracy == pytest.approx(fold.curve[1].test_accuracy, abs=1e-4)
    assert len({point.test_accuracy for point in fold.curve}) > 1
    assert [point.validation_accuracy for point in fold.curve] == [0.1, 0.9, 0.2, 0.3]
    assert fold.chosen_epoch == 2


def test_every_test_clip_is_scored_however_short_or_quiet(tmp_path):
    odd = iter([np.zeros(16000), np.array([0.5]), np.full(300, 1e-7), np.sin(np.arange(500_000))])

    def replace(row):
        if row["fold"] == 1 and (samples := next(odd, None)) is not None:
            soundfile.write(row["path"], samples, 16000, "FLOAT")
        return row

    run = train(dataset=copy_of_demo(tmp_path / "a", replace), epochs=1)
    assert run.folds[0].clips == [at for at, fold in enumerate(run.dataset.folds) if fold == 1]
