import pytest

import escbench
from escbench.registry.discovery import Registry
from escbench.report.board import contests
from escbench.results.run import Credit
from escbench.results.store import Store
from escbench.results.titles import attribution
from support import cli
from support.boards import catalogue
from support.runs import make_dataset, make_run
from support.studies import QUICK, write_plugin

CREDITS = {
    "model": Credit(title="Rival-Net", citation="Roe, A rival network, 2020"),
    "attention": Credit(title="My Gate"),
}


def variant(attention, **changes):
    title = f"rival + {attention}"
    return make_run("rival", attention=attention, title=title, credits=CREDITS, **changes)


@pytest.fixture
def stored(home):
    runs = {
        "plain": make_run("rival", attention="own", credits=CREDITS),
        "gate": variant("gate"),
        "wide": variant("gate[hidden=1.5,kernel=7]"),
        "wider": variant("gate[hidden=15,kernel=7]"),
        "none": variant("none"),
        "short": make_run("old-cnn", epochs=2, recipe_epochs=10),
        "long": make_run("old-cnn"),
        "other": make_run("old-cnn", recipe="other[lr=0.1,batch=4]"),
        "elsewhere": make_run("old-cnn", dataset=make_dataset("birds")),
    }
    return {key: Store(home).save(run) for key, run in runs.items()}


@pytest.mark.parametrize(
    ("text", "key"),
    [
        ("rival", "plain"),
        ("Rival-Net", "plain"),
        ("rival + gate", "gate"),
        ("rival+gate", "gate"),
        ("Rival-Net + My Gate", "gate"),
        ("rival + gate[hidden=1.5,kernel=7]", "wide"),
        ("Rival-Net + My Gate (hidden=15,kernel=7)", "wider"),
        ("Rival-Net without attention", "none"),
        ("Old CNN (2 of 10 epochs)", "short"),
        ("old-cnn on toy, official, 10-epoch standard", "long"),
        ("old-cnn on toy, other[lr=0.1,batch=4], seed 0", "other"),
        ("old-cnn on birds", "elsewhere"),
    ],
)
def test_a_printed_name_selects_its_run(stored, text, key):
    assert escbench.find_run(text).id == stored[key].id
    assert escbench.find_entry(text).id == stored[key].entry


@pytest.mark.parametrize("text", ["rival on birds", "rival (3 epochs)", "gate", "(" * 10**5])
def test_a_name_with_a_false_detail_selects_nothing(stored, text):
    with pytest.raises(escbench.UserError, match="No stored run"):
        escbench.find_entry(text)


def test_the_names_on_the_board_select_their_entries(stored):
    for contest in contests(stored.values(), catalogue()):
        for each in contest.competitors:
            found = escbench.find_entry(f"{each.full_name} on {contest.title}")
            assert found.id == each.entry.id


def test_built_in_titles_select_runs_that_were_stored_without_them(home):
    store = Store(home)
    for each in Registry().components():
        if each.kind in ("model", "attention", "feature") and (title := each.traits["title"]):
            run = store.save(make_run(each.name))
            assert store.find(title).id == run.id


def test_a_variant_is_not_credited_to_the_networks_authors():
    assert attribution(make_run("rival", credits=CREDITS)) == "Roe, A rival network, 2020"
    assert attribution(variant("gate")) == "Rival-Net only: Roe, A rival network, 2020"


def test_a_new_title_renames_a_run_without_training_it(tmp_path, monkeypatch):
    plugin = write_plugin(tmp_path)
    arguments = {"attention": "negate", "folds": 1, "plugins": plugin, **QUICK}
    (before,) = escbench.run("speck", "demo", **arguments)
    plugin.write_text(plugin.read_text().replace('("negate")', '("negate", title="Minus")'))
    monkeypatch.setattr(escbench.Network, "fit", lambda *_: pytest.fail("trained again"))
    assert "speck + Minus" in escbench.table("speck + negate", plugins=plugin)
    (after,) = escbench.run("speck", "demo", **arguments)
    assert after.id == before.id
    assert before.id in cli("show", "speck + Minus").stdout
