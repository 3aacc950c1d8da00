import pytest

import escbench
from support import cli
from support.latex import compiled
from support.studies import QUICK, QUICK_FLAGS, write_plugin


@pytest.fixture(scope="module")
def plugin(tmp_path_factory):
    return write_plugin(tmp_path_factory.mktemp("plugin"))


def test_one_budget_reaches_every_row_and_a_second_report_trains_nothing(
    plugin, tmp_path, monkeypatch
):
    found = escbench.run_study(
        "masks", "demo", recipe="sffm[lr=0.01]", folds=2, seeds=[0, 1], plugins=plugin, **QUICK
    )
    plain, masked = found.entries.values()
    assert plain.settings.recipe.label == masked.settings.recipe.options["base"] == "sffm[lr=0.01]"
    for entry in plain, masked:
        assert (entry.settings.epochs, entry.fold_numbers, entry.seeds) == (1, [2], [0, 1])
    assert plain.curve != masked.curve

    monkeypatch.setattr(escbench.Network, "fit", lambda *_: pytest.fail("trained again"))
    flags = ["--recipe", "sffm[lr=0.01]", "--folds", 2, "--seeds", "0,1", *QUICK_FLAGS]
    out = tmp_path / "mine.html"
    result = cli("study", "masks", "--dataset", "demo", "--plugin", plugin, "--out", out, *flags)
    assert out.read_bytes() == found.report.read_bytes()
    assert f"{masked.accuracy:.1%}" in result.stdout
    assert "1 of 5 folds only" in result.stdout
    assert str(out) in result.stderr

    arguments = ["masks", "--dataset", "demo", "--plugin", plugin, *flags]
    latex = cli("study", *arguments, "--format", "latex").stdout
    assert latex == found.table("latex")
    assert rf"\textbf{{{100 * max(plain.accuracy, masked.accuracy):.1f}\%}}" in latex
    assert "1 of 5 folds only" in latex
    assert "0 folds to train" in cli("study", *arguments, "--dry-run").stdout
    compiled(latex, tmp_path)


def test_a_dry_run_plans_three_seeds_and_trains_nothing(plugin, home):
    result = cli("study", "masks", "--dataset", "demo", "--plugin", plugin, "--dry-run")
    assert "6 runs, 30 folds to train" in result.stdout
    plan = escbench.plan_study("masks", "demo", plugins=plugin)
    assert [run.seed for run in plan] == [0, 1, 2] * 2
    assert not list(home.glob("runs/*")) + list(home.glob("reports/*"))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["mask"], "Did you mean masks?"),
        (["nothing"], "must return an escbench.Study"),
        (["recipes", "--recipe", "standard"], "The row other sets its own recipe"),
        (["masks", "--recipe", "band-masks"], "The base recipe can be"),
        (["masks", "--seeds", ","], "at least one seed"),
    ],
)
def test_mistakes_come_out_before_training(plugin, arguments, message):
    result = cli("study", *arguments, "--dataset", "demo", "--plugin", plugin, status=1)
    assert message in result.stderr
    assert escbench.summaries() == []
