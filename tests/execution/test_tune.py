"""The nested search: blind to test clips, and the same however its trials are scheduled."""

import json
import shlex

import numpy as np
import pytest
import soundfile
from hypothesis import given
from hypothesis import strategies as st

import escbench
from escbench import protocols
from escbench.execution.local import InProcess
from escbench.execution.request import Request
from escbench.execution.search import rounds, tuner
from escbench.execution.search.space import Range, Space
from escbench.execution.search.trial import Nested, TrialJob
from escbench.registry.discovery import Registry
from escbench.results.tuning import Trial
from support import cli
from support.plugins import FEATURES, PLUGINS
from support.training import copy_of_demo, same_weights, train, weights

RATES = "standard[lr=1e-4..1e-1,batch=32|64]"
SMALL = {"epochs": 2, "folds": 1, "device": "cpu", "executor": "inline", "threads": 1}
SMALL |= {"plugins": PLUGINS, "precision": "float32"}


def tune(model="small", dataset="demo", **given):
    return escbench.tune(model, dataset, **SMALL | {"recipe": RATES, "trials": 3} | given)[0]


def history(run):
    return [each.model_dump(exclude={"seconds"}) for each in run.folds[0].tuning.trials]


def space_of(recipe, trials=30):
    return Space.of(Request("small", "demo", recipe=recipe, trials=trials), Registry(PLUGINS))


@pytest.fixture(autouse=True)
def no_latency(monkeypatch):
    monkeypatch.setattr(InProcess, "measure", lambda *_: {})


def test_another_test_fold_gives_the_same_choice_and_weights(tmp_path):
    random, classes = np.random.default_rng(0), escbench.load_dataset("demo").record.classes

    def spoil(row):
        if row["fold"] == 1:
            soundfile.write(row["path"], random.uniform(-1, 1, random.integers(100, 90_000)), 16000)
            row["label"] = random.choice(classes)
        return row

    clean = tune(dataset=copy_of_demo(tmp_path / "a"), trials=10)
    spoilt = tune(dataset=copy_of_demo(tmp_path / "b", spoil), trials=10)
    assert clean.id != spoilt.id
    assert history(clean) == history(spoilt)
    assert clean.folds[0].tuning.chosen == spoilt.folds[0].tuning.chosen
    assert same_weights(weights(clean), weights(spoilt))


def test_thirty_trials_on_shuffled_labels_score_chance(tmp_path):
    @escbench.model("lottery", features=FEATURES, recipe=None)
    def lottery(ticket: int = 0):
        from sklearn.ensemble import ExtraTreesClassifier

        return ExtraTreesClassifier(1, max_features=ticket + 1)

    record = escbench.load_dataset("demo").record
    labels = iter(np.random.default_rng(0).permutation(record.labels))
    shuffled = copy_of_demo(tmp_path / "a", lambda row: row | {"label": next(labels)})
    search = {"recipe": None, "epochs": None, "folds": None, "plugins": lottery, "trials": 30}
    run = tune("lottery[ticket=0..29]", shuffled, **search)
    chance = 1 / len(record.classes)
    margin = 3 * (chance * (1 - chance) / len(record.clips)) ** 0.5
    luck = np.mean([max(each.accuracy for each in fold.tuning.trials) for fold in run.folds])
    assert run.accuracy == pytest.approx(chance, abs=margin)
    assert luck > chance + margin  # what a search that reported its own best score would claim
    assert run.ranks
    assert "tuned: 30 trials" in run.caveats


@pytest.mark.parametrize("name", ["official", "validated", "development", "final"])
def test_trials_use_only_the_training_side_and_divide_no_recording(name):
    record, outer = escbench.load_dataset("demo").record, protocols.get(name)
    groups = np.array(record.groups)
    for fold in outer.folds(record):
        whole, inner = outer.split(record, fold, 0), Nested(outer).split(record, fold, 0)
        assert ((inner.train ^ inner.scored) == whole.train).all()
        assert not set(groups[inner.train]) & set(groups[inner.scored])


def test_the_order_of_trials_and_an_interruption_change_nothing(monkeypatch, tmp_path):
    straight = tune(trials=9, home=tmp_path)
    assert {each["state"] for each in history(straight)} == {"complete", "pruned"}
    started, perform, run = [], TrialJob.perform, InProcess.run

    def interrupted(job, *arguments):
        started.append(job.run.ticket.number)
        if len(started) == 7:
            raise KeyboardInterrupt
        perform(job, *arguments)

    monkeypatch.setattr(InProcess, "run", lambda executor, jobs: run(executor, jobs[::-1]))
    monkeypatch.setattr(TrialJob, "perform", interrupted)
    with pytest.raises(KeyboardInterrupt):
        tune(trials=9)
    assert escbench.plan("small", "demo", recipe=RATES, trials=9, **SMALL)[0].trainings == 4
    resumed = tune(trials=9)
    assert started == [4, 3, 2, 1, 8, 7, 6, 6, 5, 9]
    assert history(resumed) == history(straight)
    assert same_weights(weights(resumed), weights(straight, home=tmp_path))


def test_a_tuned_run_is_an_ordinary_one(tmp_path, monkeypatch):
    run = tune()
    plain = train(**SMALL, recipe=run.folds[0].tuning.parts["recipe"])
    assert same_weights(weights(run), weights(plain))
    escbench.export(run.id, out=tmp_path)
    assert [each.folds[0].tuning for each in escbench.verify(tmp_path)] == [run.folds[0].tuning]

    monkeypatch.chdir(PLUGINS.parent)
    monkeypatch.setattr(InProcess, "run", None)  # nothing trains again
    words = [*shlex.split(run.command)[1:], "--executor", "inline"]
    assert [each["id"] for each in json.loads(cli(*words, "--json").stdout)] == [run.id]
    assert run.folds[0].tuning.choice in cli(*words).stdout


def test_folds_that_chose_other_front_ends_predict_together(monkeypatch):
    winners, conclude = iter([0, 1]), rounds.conclude
    monkeypatch.setattr(
        rounds, "conclude", lambda space, trials: conclude(space, [trials[next(winners)]])
    )
    features = FEATURES.replace("bands=16", "bands=16|20")
    run = tune(features=features, recipe=None, folds=[1, 2], epochs=1)
    assert {fold.tuning.chosen["features.bands"] for fold in run.folds} == {16, 20}
    clip = escbench.load_dataset("demo").paths[0]

    def probabilities(fold):
        (answer,) = escbench.predict(run, clip, fold=fold, top=len(run.dataset.classes))
        return [each.probability for each in sorted(answer.top, key=lambda each: each.label)]

    mean = np.mean([probabilities(1), probabilities(2)], axis=0)
    assert probabilities(None) == pytest.approx(mean, abs=1e-5)


def test_features_of_trials_do_not_fill_the_disk(monkeypatch, tmp_path):
    monkeypatch.setattr(tuner, "_FEATURES_KEPT", 1)
    features = FEATURES.replace("bands=16", "bands=10..30")
    tune(features=features, recipe=None, epochs=1, cache=tmp_path)
    assert len(list(tmp_path.rglob("*.f32"))) <= 2  # one kept, and the winner's


def test_a_failed_trial_only_loses():
    run = tune("small[quirk=nan|raises|greedy|none]", recipe="paper[batch=64]", trials=30)
    tuning = run.folds[0].tuning
    errors = {each.options["model.quirk"]: each.error for each in tuning.trials}
    assert tuning.chosen == {"model.quirk": "none"}
    assert "tuned: 4 trials" in run.caveats
    assert "not finite" in errors["nan"]
    assert "own fault" in errors["raises"]
    assert "Out of memory" in errors["greedy"]
    with pytest.raises(escbench.RunsFailed, match="Every trial failed"):
        tune("small[quirk=nan]")


def test_options_that_cannot_be_built_lose():
    run = tune(recipe="standard[batch=0|64]", epochs=1)
    assert run.folds[0].tuning.chosen == {"recipe.batch": 64}


def test_a_final_model_searches_once():
    run = tune(protocol="final", folds=None, epochs=1)
    assert (len(run.folds), len(history(run)), run.accuracy) == (1, 3, None)


def test_a_dry_run_counts_the_trainings(home):
    words = "--model", "small", "--dataset", "demo", "--recipe", RATES, "--plugin", PLUGINS
    assert "155 trainings" in cli("tune", *words, "--trials", 30, "--dry-run").stdout
    assert not (home / "runs").exists()


def test_the_id_follows_the_space_and_not_its_spelling():
    def id_of(recipe, trials=5):
        return escbench.plan("small", "demo", recipe=recipe, trials=trials, **SMALL)[0].id

    assert id_of(RATES) == id_of("paper[batch=32 | 64,lr=0.0001..0.1]")
    others = id_of(RATES, 6), id_of(RATES.replace("1e-4", "1e-3")), id_of(RATES.replace("64", "8"))
    assert len({id_of(RATES), *others}) == 4


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"recipe": "standard"}, "No option is left open"),
        ({"recipe": "standard[lr=1..0.1]"}, "lower end first"),
        ({"recipe": "standard[batch=1.5..4]"}, "batch=1.5. is not valid"),
        ({"recipe": "standard[batch=8||16]"}, "empty choice"),
        ({"recipe": "standard[rl=1|2]"}, "no option 'rl'"),
        ({"model": "small[quirk=1..2]"}, "is no number"),
        ({"model": "mfcc-knn"}, "not trained by a recipe"),
        ({"protocol": "shuffled-clips"}, "leaks on purpose"),
        ({"trials": 0}, "from 1 to"),
    ],
)
def test_a_mistake_gets_its_cause(given, message):
    with pytest.raises(escbench.UserError, match=message):
        tune(**given)


def test_run_points_to_tune():
    with pytest.raises(escbench.UserError, match="escbench tune"):
        train(recipe=RATES)


def test_later_rounds_gather_near_the_best_and_repeat_nothing():
    space, trials = space_of("standard[lr=1e-6..1]"), []
    while drawn := rounds.next_round(space, trials, seed=0):
        for options in drawn:
            score = 1 - abs(np.log10(options["recipe.lr"]) + 2) / 10
            trials.append(Trial(number=1, options=options, state="complete", accuracy=score))
    misses = [10 * (1 - each.accuracy) for each in trials]
    assert len({each.options["recipe.lr"] for each in trials}) == 30
    assert np.median(misses[10:]) < 0.75  # draws at random would miss by 1.5 decades


@given(st.floats(-1e6, 1e6), st.floats(1e-6, 1e6), st.floats(0, 1))
def test_a_rounded_value_stays_in_its_range_and_near_the_draw(low, width, share):
    span = Range(low, low + width)
    rounded = span.rounded(drawn := low + share * width)
    assert span.low <= rounded <= span.high
    assert abs(rounded - drawn) <= 0.02 * width
