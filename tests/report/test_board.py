import pytest

from escbench.report.board import contests
from escbench.report.papers import papers
from escbench.results.settings import Code
from support.boards import OFFICIAL, catalogue, final_run, paper, timed
from support.runs import make_dataset, make_part, make_run


def names(rankings):
    return {each.title: [place.competitor.name for place in each.places] for each in rankings}


def test_pretrained_and_partial_entries_are_kept_apart():
    runs = [
        make_run("weak", 0.4),
        make_run("strong", 0.9),
        make_run("borrowed", 0.95, pretraining="AudioSet"),
        make_run("partial", 1.0, folds=[1, 2]),
    ]
    (contest,) = contests(runs, catalogue())
    assert names(contest.rankings) == {
        "From scratch": ["strong", "weak"],
        "Pretrained": ["borrowed"],
        "Not ranked": ["partial"],
    }
    assert [place.rank for each in contest.rankings for place in each.places] == [1, 2, 1, None]


@pytest.mark.parametrize("protocol", ["development", "shuffled-clips", "shuffled-segments"])
def test_some_protocols_are_shown_but_never_ranked(protocol):
    runs = [make_run(name, protocol=protocol) for name in "ab"] + [make_run("c")]
    official, other = contests(runs, catalogue())
    assert names(official.rankings) == {"From scratch": ["c"]}
    assert names(other.rankings) == {"Not ranked": ["a", "b"]}
    assert other.equal_training == []


def test_a_dataset_is_known_by_its_fingerprint():
    edition = OFFICIAL.model_copy(update={"name": "mirror", "title": "Mirror", "audio": "other"})
    namesake = make_dataset("other").model_copy(update={"name": "sounds", "title": "Sounds"})
    runs = [
        make_run(n, dataset=d) for n, d in zip("abc", [OFFICIAL, edition, namesake], strict=True)
    ]
    known, unknown = contests(runs, catalogue())
    assert (known.title, known.known_as, len(known.competitors)) == ("Sounds", "sounds", 2)
    assert unknown.known_as is None
    assert unknown.title.startswith("Sounds (")


def test_editions_are_never_ranked_together_and_are_named():
    copies = [{}, {"edition": "16 kHz copy"}, {"edition": "", "audio": "abcdef01"}]
    runs = [make_run(dataset=OFFICIAL.model_copy(update=each)) for each in copies]
    found = contests(runs, catalogue())
    titles = ["Sounds", "Sounds, 16 kHz copy", "Sounds, unknown edition abcdef"]
    assert [contest.title for contest in found] == titles
    assert [run.caveats for run in runs] == [[], ["16 kHz copy"], ["unknown edition abcdef"]]


def test_unofficial_data_with_other_audio_is_another_dataset():
    mine = make_dataset()
    yours = mine.model_copy(update={"audio": "other"})
    first, second = contests([make_run(dataset=mine), make_run(dataset=yours)], catalogue())
    assert first.title != second.title
    assert first.id != second.id


def test_equal_training_means_the_same_recipe_and_budget():
    runs = [
        make_run("a", 0.9),
        make_run("b", 0.5),
        make_run("longer", epochs=20),
        make_run("own", recipe="own"),
        make_run("borrowed", pretraining="AudioSet"),
        make_run("knn", recipe=None),
        make_run("svm", recipe=None),
    ]
    (contest,) = contests(runs, catalogue())
    assert names(contest.equal_training) == {
        "The standard recipe, 10 epochs, from scratch": ["a", "b"]
    }


def test_two_versions_of_a_model_can_be_told_apart():
    edited = make_part("tiny").model_copy(update={"code": Code(edits="edited")})
    (contest,) = contests([make_run("tiny"), make_run(edited)], catalogue())
    assert len({each.name for each in contest.competitors}) == 2


def test_entries_that_differ_in_precision_or_behaviour_say_so():
    def names_beside_the_usual(**settings):
        other = make_run().settings.model_copy(update=settings)
        runs = [make_run(), make_run().model_copy(update={"settings": other, "entry": "other"})]
        return [each.name for each in contests(runs, catalogue())[0].competitors]

    assert names_beside_the_usual(precision="bf16") == ["tiny (float32)", "tiny (bf16)"]
    assert names_beside_the_usual(behaviour="abc") == [
        "tiny (behaviour as first run)",
        "tiny (behaviour changed by 2026-01-01 00:05)",
    ]


def test_a_leaky_split_never_ranks_and_a_final_run_has_no_entry():
    leaky = OFFICIAL.model_copy(update={"leaks": True})
    runs = [make_run(name, dataset=leaky) for name in ("tiny", "b")] + [final_run()]
    (contest,) = contests(runs, catalogue())
    assert names(contest.rankings) == {"Not ranked": ["b", "tiny"]}
    assert "leaky split" in contest.competitors[0].caveats
    assert beside(runs).measured == {}


def test_latency_is_kept_by_hardware():
    runs = [timed(make_run("a"), cpu=9, gpu=1), timed(make_run("a", seed=1), gpu=2)]
    (contest,) = contests([*runs, timed(make_run("b"), gpu=3)], catalogue())
    assert contest.hardware == ["Test GPU", "Test CPU, 2 threads"]
    times = {name: each.median_ms for name, each in contest.competitors[0].latencies.items()}
    assert times == {"Test GPU": 1, "Test CPU, 2 threads": 9}


def beside(runs, **fields):
    known = catalogue(paper(**fields))
    return papers(contests(runs, known), known).rows[0]


def test_the_figure_beside_a_paper_is_the_closest_run_and_not_the_best():
    ladder = [
        ({}, []),
        ({"epochs": 5, "recipe_epochs": 10}, ["shortened: 5 of 10 epochs"]),
        ({"epochs": 2, "recipe_epochs": 10}, ["shortened: 2 of 10 epochs"]),
        ({"protocol": "validated"}, ["validated protocol"]),
        ({"recipe": "other", "own_recipe": False}, ["other recipe"]),
        ({"features": "mfcc", "title": "tiny on mfcc"}, ["as tiny on mfcc"]),
        ({"folds": [1], "epochs": 9}, ["1 of 5 folds only"]),
    ]
    runs = [
        [make_run("tiny", 0.3 + step / 10, seed, dataset=OFFICIAL, **changes) for seed in (0, 1)]
        for step, (changes, _) in enumerate(ladder)
    ]
    for step, (_, said) in enumerate(ladder):
        row = beside([run for entry in runs[step:] for run in entry])
        assert row.measured["sounds"].entry.id == runs[step][0].entry
        assert row.departures("sounds") == said


def test_a_model_without_its_papers_pretraining_says_so():
    row = beside([make_run(dataset=OFFICIAL)], pretraining="videos")
    assert "not pretrained" in row.departures("sounds")


def test_leaky_runs_and_namesake_datasets_never_stand_beside_a_paper():
    namesake = make_dataset("sounds", clips=100)
    runs = [make_run(dataset=OFFICIAL, protocol="shuffled-clips"), make_run(dataset=namesake)]
    assert beside(runs).measured == {}
