"""The front table, and the sentences above it."""

import pytest

from escbench.report.board import contests
from escbench.report.entry_page import explained_caveats
from escbench.report.front import Model, front_table
from escbench.report.verdicts import verdict
from escbench.results.entries import group_entries
from escbench.results.mistakes import surest_mistakes
from escbench.studies.ablations import ablations
from support.boards import OFFICIAL, catalogue, paper
from support.runs import make_dataset, make_run

LARGE = make_dataset(clips=1000)


def front(runs, known=None):
    known = known or catalogue()
    return front_table(contests(runs, known), known)


def said(runs):
    found = verdict(front(runs).columns[0])
    return {"headline": found.headline, **dict(found.sentences)}


def own(model, accuracy):
    return make_run(model, accuracy, dataset=LARGE, recipe=model)


def standard(model, accuracy):
    return make_run(model, accuracy, dataset=LARGE, own_recipe=False)


def variant(accuracy):
    return make_run("a", accuracy, dataset=LARGE, recipe="a", attention="se", title="a + se")


def test_a_row_is_never_chosen_by_its_score_but_a_higher_one_is_named():
    runs = [own("a", 0.6), standard("a", 0.8), variant(0.95), own("b", 0.4)]
    (columns,) = front(runs).columns
    assert [cell.competitor.entry.id for cell in columns.measured.values()] == [
        runs[0].entry,
        runs[3].entry,
    ]
    assert "the highest is a + se (a recipe, 10 epochs)" in said(runs)["From scratch."]


def test_a_variant_without_its_model_has_a_row():
    assert front([variant(0.9), own("b", 0.4)]).groups == {
        "From scratch": [Model("a + se", False), Model("b", False)]
    }


@pytest.mark.parametrize(
    ("a_own", "a_standard", "answer"),
    [
        (0.9, 0.6, "The recipe."),
        (0.8, 0.8, "The network."),
        (0.97, 0.8, "Both."),
        (0.6, 0.6, "These results cannot tell."),
    ],
)
def test_the_lead_is_put_down_to_the_network_or_the_recipe(a_own, a_standard, answer):
    runs = [own("a", a_own), standard("a", a_standard), own("b", 0.4), standard("b", 0.62)]
    found = said(runs)
    assert found["headline"] == f"a leads with {runs[0].accuracy:.1%}"
    assert "it is still first of 2" in found["From scratch."]
    assert found["Network or recipe?"].startswith(answer)


def test_without_a_shared_recipe_the_cause_is_not_known():
    assert said([own("a", 0.9), own("b", 0.5)])["Network or recipe?"].startswith("Not known")
    assert "same recipe" in said([standard("a", 0.9), standard("b", 0.5)])["Network or recipe?"]


def test_a_lead_within_noise_is_not_called_a_lead_of_the_network():
    found = said([standard("a", 0.7), standard("b", 0.7)])
    assert "could be as low as 2nd" in found["From scratch."]


def test_datasets_stand_side_by_side_with_the_papers_figure():
    copy = OFFICIAL.model_copy(update={"edition": "16 kHz copy"})
    runs = [make_run(dataset=each) for each in (OFFICIAL, copy, LARGE)]
    rows = paper(split="other", percent={"sounds": 99}), paper(split="official")
    table = front(runs, catalogue(*rows))
    assert [each.contest.title for each in table.columns] == [
        "Sounds",
        "Sounds, 16 kHz copy",
        "TOY",
    ]
    assert [list(each.reported.values()) for each in table.columns] == [[rows[1]], [rows[1]], []]


def test_an_ablation_compares_each_change_with_the_published_model():
    runs = [variant(0.9), standard("a", 0.6), own("a", 0.6)]
    document = ablations(contests(runs, catalogue())[0], catalogue())
    assert [[row[0] for row in each.rows] for each in document.listings] == [
        ["a", "a + se"],
        ["a recipe, 10 epochs", "standard recipe, 10 epochs"],
    ]
    assert document.answer.startswith("Of 2 changes, 1 moved the score beyond noise")
    assert ablations(contests(runs[1:2], catalogue())[0], catalogue()) is None


def test_every_caveat_has_its_sentence():
    marks = {"recordings_known": False, "leaks": True, "edition": "16 kHz copy"}
    dataset = make_dataset(clips=60, fold_origin="generated").model_copy(update=marks)
    runs = [
        make_run(dataset=dataset, folds=[1], recipe_epochs=99, protocol="development"),
        make_run(dataset=dataset, recipe=None, reconstruction=True, pretraining="Sounds"),
    ]
    found = [explained_caveats(each.competitors[0]) for each in contests(runs, catalogue())]
    assert {"frozen", "pretrained on Sounds", "reconstruction"} <= set(found[0])
    assert all(sentence for caveats in found for sentence in caveats.values())


def test_the_surest_mistake_is_the_one_that_every_seed_makes():
    wrong = [[7, 20], [7], [7, 30]]
    runs = [
        make_run(
            seed=seed, dataset=make_dataset(classes=2), correct=[c not in clips for c in range(200)]
        )
        for seed, clips in enumerate(wrong)
    ]
    first, *rest = surest_mistakes(group_entries(runs)[0])
    confidences = [f.confidence[f.clips.index(7)] for r in runs for f in r.folds if 7 in f.clips]
    assert (first.clip, first.seeds, {each.clip for each in rest}) == (7, 3, {20, 30})
    assert surest_mistakes(group_entries([make_run(accuracy=1)])[0]) == []
    assert first.probability == pytest.approx(sum(confidences) / 3)
