"""Results outlive the edits that change nothing, and never survive one that matters."""

import json
import os
import shutil
import subprocess
import sys

import pytest
import torch

import escbench
from escbench.registry import core
from escbench.registry.source import Sources
from escbench.results.entries import group_entries
from support import ROOT
from support.authoring import QUICK, TINY, write

CONFIGURED = """
import json, pathlib, escbench, torch
from torch import nn

def config():
    return json.loads(pathlib.Path(__file__).with_name("config.json").read_text())

AT_IMPORT = {"dropout": config()["dropout at import"]}

class Bands(escbench.Feature):
    def forward(self, x):
        x = x * (torch.arange(x.shape[1]) < self.longest + 800)  # the test signal is silent there
        return x.unfold(1, 8, 400).abs().add(config()["floor"]).log().mT[:, None]

class Net(nn.Module):
    def __init__(self, classes):
        super().__init__()
        self.pool, width = getattr(torch, config()["pool"]), config()["width"]
        layers = nn.Linear(8, width), nn.Dropout(config()["dropout"]), nn.Linear(width, classes)
        self.head = nn.Sequential(*layers)

    def forward(self, x):
        x = nn.functional.dropout(x, AT_IMPORT["dropout"], self.training)
        return config()["gain"] * self.head(self.pool(x[:, 0], 2))

@escbench.feature("bands")
def bands():
    built = Bands(8000, 400)
    built.longest = config()["longest"]
    return built

@escbench.model("net", features="bands", recipe="plain")
def net(classes):
    return Net(classes)

@escbench.recipe("plain")
def plain():
    def optimizer(network):
        return torch.optim.SGD(network.parameters(), config()["rate"])

    def schedule(share):
        return config()["decay"] ** share

    def loss(logits, targets):
        return nn.functional.cross_entropy(logits, targets, label_smoothing=config()["smoothing"])

    return escbench.Recipe(1, config()["batch"], optimizer, schedule, loss)
"""
CONFIG = {
    "pool": "std", "width": 4, "dropout": 0.1, "dropout at import": 0.1, "gain": 1.0, "floor": 1e-3,
    "rate": 0.1, "decay": 0.5, "batch": 32, "smoothing": 0.1, "longest": 12000, "unused": 0,
}  # fmt: skip


@pytest.fixture
def configured(tmp_path):
    plugin = write(tmp_path / "net.py", CONFIGURED)

    def configure(changes=()):
        write(tmp_path / "config.json", json.dumps(CONFIG | dict(changes)))
        return {"model": "net", "dataset": "demo", "plugins": plugin, **QUICK}

    return configure


@pytest.mark.parametrize("key", [key for key in CONFIG if key != "unused"])
def test_a_changed_setting_in_a_file_gives_a_new_entry(key, configured, tmp_path):
    (before,) = escbench.run(**configured())
    changed = configured({key: "amin" if key == "pool" else CONFIG[key] * 2})
    (after,) = escbench.run(**changed)
    (fresh,) = escbench.run(**changed, home=tmp_path / "home", cache=tmp_path / "cache")
    assert after.entry != before.entry
    assert after.folds[0].checksum == fresh.folds[0].checksum != before.folds[0].checksum
    assert escbench.plan(**changed, seeds=1)[0].entry == after.entry
    if key in ("pool", "width", "gain", "floor"):
        with pytest.raises(escbench.UserError, match=r"other answers|do not fit"):
            escbench.load_model(before.id)
    (again,) = escbench.plan(**configured({"unused": 1}))
    assert (again.id, again.pending) == (before.id, [])


def test_an_unfinished_fold_is_not_resumed_after_such_a_change(configured, home):
    (first,) = escbench.run(**configured())
    (home / "runs" / first.id / "run.json").unlink()
    assert escbench.plan(**configured({"gain": 2.0}))[0].pending == [1]


def test_a_change_while_a_run_waits_fails_it(configured):
    @escbench.hook
    def escbench_fold_ended():
        configured({"gain": 2.0})

    arguments = configured()
    arguments |= {"folds": [1, 2], "plugins": [arguments["plugins"], escbench_fold_ended]}
    with pytest.raises(escbench.RunsFailed, match=r"fold 2: .* not built as they were"):
        escbench.run(**arguments)


def test_runs_of_two_homes_that_behaved_differently_are_never_pooled(configured, tmp_path):
    runs = [
        escbench.run(**configured({"gain": gain}), seeds=seed, home=tmp_path / str(seed))[0]
        for seed, gain in enumerate([1.0, 2.0, 1.0])
    ]
    first, second = sorted(group_entries(runs), key=lambda entry: entry.seeds)
    assert (first.seeds, second.seeds, first.id != second.id) == ([0, 2], [1], True)


def test_an_upgraded_library_gives_a_new_entry_and_new_features(tmp_path, monkeypatch):
    library = write(tmp_path / "site-packages" / "dsp.py", "level = lambda x: x.abs()")
    monkeypatch.syspath_prepend(library.parent)
    monkeypatch.delitem(sys.modules, "dsp", raising=False)
    plugin = """
    import dsp, escbench

    class Levels(escbench.Feature):
        def forward(self, x):
            return dsp.level(x.unfold(1, 8, 400)).mT[:, None]

    @escbench.feature("levels")
    def levels():
        return Levels(8000, 400)
    """
    arguments = {"features": "levels", "plugins": write(tmp_path / "p.py", plugin), **QUICK}
    (before,) = escbench.run("mfcc-svm", "demo", **arguments)
    monkeypatch.setattr(sys.modules["dsp"], "level", torch.square)
    (after,) = escbench.run("mfcc-svm", "demo", **arguments)
    assert after.entry != before.entry
    assert after.folds[0].confidence != before.folds[0].confidence
    with pytest.raises(escbench.UserError, match="library has changed"):
        escbench.load_model(before.id)


@pytest.mark.parametrize("installed", [True, False])
def test_a_library_outside_site_packages_is_not_the_plugins_code(installed, tmp_path, monkeypatch):
    library = write(tmp_path / "target" / "filters" / "__init__.py", "GAIN = 1")
    listed = "filters" if installed else "filters_extra"
    write(tmp_path / "target" / "filters-1.0.dist-info" / "RECORD", f"{listed}/__init__.py,,")
    monkeypatch.syspath_prepend(tmp_path / "target")
    source = Sources(()).of_file(write(tmp_path / "p.py", "import filters"))
    assert (library in {unit.file for unit in source.units}) != installed


UNUSUAL = """
import escbench, torch
from torch import nn

class Net(nn.Module):
    def __init__(self, classes):
        super().__init__()
        self.head, self.auxiliary = nn.Linear(64, classes), nn.LazyLinear(classes)
        self.filter = nn.Parameter(torch.randn(64, dtype=torch.cfloat))

    def forward(self, x):
        x = (x.mean((1, 3)) * self.filter).real
        return (self.head(x), self.auxiliary(x)) if self.training else self.head(x)

class Wrapper(escbench.Classifier):
    def __init__(self, classes):
        self.centres = torch.empty(classes, 64)

    fit = predict = state = load = None

@escbench.model("lazy-and-complex")
def network(classes):
    return Net(classes)

@escbench.model("wrapper", recipe="head-only")
def wrapper(classes):
    return Wrapper(classes)

@escbench.recipe("head-only")
def head_only():
    return escbench.Recipe(1, 8, lambda module: torch.optim.SGD(module.head.parameters(), 0.1))
"""


@pytest.mark.parametrize("model", ["lazy-and-complex", "wrapper"])
def test_an_unusual_plugin_gets_the_same_id_and_response_every_time(model, tmp_path):
    plugin = write(tmp_path / "unusual.py", UNUSUAL)
    first, second = (escbench.plan(model, "demo", plugins=plugin)[0] for _ in range(2))
    assert (first.id, first.response) == (second.id, second.response)


def test_what_a_library_reads_on_import_is_no_part_of_a_plugin(tmp_path, monkeypatch):
    write(tmp_path / "fonts.json", "[1]")
    library = write(tmp_path / "site-packages" / "fonts.py", "open('fonts.json').close()")
    monkeypatch.syspath_prepend(library.parent)
    monkeypatch.chdir(tmp_path)
    monkeypatch.delitem(sys.modules, "fonts", raising=False)
    plugins = [write(tmp_path / name / "p.py", "import fonts\nN = 1" + TINY) for name in "ab"]
    first, second = (escbench.plan("tiny", "demo", plugins=each)[0].id for each in plugins)
    assert first == second


def test_rewording_trains_nothing(tmp_path):
    cited = TINY.replace('"tiny",', '"tiny", citation=PAPER, choices="Ours.",')
    plugin = write(tmp_path / "tiny.py", TINY)
    (run,) = escbench.run("tiny", "demo", plugins=plugin, **QUICK)
    write(plugin, "PAPER = 'Doe, 2024'  # a comment\n" + cited.replace("One conv", "A conv"))
    (again,) = escbench.run("tiny", "demo", plugins=plugin, **QUICK)
    assert (again.id, again.folds, again.about.citation) == (run.id, run.folds, "Doe, 2024")


def test_a_file_named_like_an_option_changes_nothing(tmp_path, monkeypatch):
    before = escbench.plan("sffm", "demo")[0].id
    monkeypatch.chdir(tmp_path)
    for name in ("hann", "none"):
        (tmp_path / name).touch()
    assert escbench.plan("sffm", "demo")[0].id == before


@pytest.mark.parametrize(("declared", "pretraining"), [("", "undeclared data"), ("none", "")])
def test_weights_that_no_seed_changes_are_not_from_scratch(declared, pretraining):
    saved = torch.nn.Linear(64, 6).state_dict()

    @escbench.model("loaded", pretraining=declared)
    def loaded(classes):
        head = torch.nn.Linear(64, classes)
        head.load_state_dict(saved)
        return torch.nn.Sequential(torch.nn.AdaptiveMaxPool2d((64, 1)), torch.nn.Flatten(), head)

    assert escbench.plan("loaded", "demo", plugins=loaded)[0].about.pretraining == pretraining


EDITING = """
import importlib, json, pathlib, sys
import escbench
from escbench.registry import core
from escbench.execution import planned

def entry():
    planned.core_provenance = importlib.reload(core).core_provenance
    return escbench.plan("sffm", "demo")[0].entry

def edited(file, old, new):
    text = file.read_text(encoding="utf-8")
    assert old in text, file
    file.write_text(text.replace(old, new), encoding="utf-8")
    try:
        return entry() != released
    except escbench.UserError as error:
        return "edited after Python imported it" in str(error)
    finally:
        file.write_text(text, encoding="utf-8")

released, here = entry(), pathlib.Path.cwd()
assert core.PACKAGE.parent == here
print(json.dumps([released, [edited(here / name, *edit) for name, *edit in json.load(sys.stdin)]]))
"""


def test_an_edit_to_a_copy_of_escbench_is_noticed_where_it_can_decide_a_result(tmp_path):
    shutil.copytree(ROOT / "escbench", tmp_path / "escbench")
    shutil.copytree(ROOT / "plugins" / "escbench_zoo", tmp_path / "escbench_zoo")
    deciding = [
        "digest.py", "registry/choice.py", "data/audio.py", "data/views.py", "models/pipeline.py",
        "protocols/official.py", "training/step.py", "accelerate/turns.py", "evaluation/scoring.py",
        "execution/planned.py", "../escbench_zoo/layers.py", "../escbench_zoo/features/logmel.py",
    ]  # fmt: skip
    others = ["report/wording.py", "protocols/final.py", "../escbench_zoo/models/tfcnn.py"]
    edits = [[f"escbench/{name}", "\nfrom ", "\nEDIT = 1\nfrom "] for name in deciding + others]
    edits += [
        ["escbench/training/step.py", "\nclass ", "\n# A comment.\nclass "],
        ["escbench_zoo/models/sffm.py", '"""Selective', '"""Choosy'],
        ["escbench_zoo/citations.py", "Zhao, ", "Zhao and "],
    ]
    printed = subprocess.check_output(
        [sys.executable, "-B", "-c", EDITING],
        input=json.dumps(edits).encode(),
        cwd=tmp_path,
        env=os.environ | {"PYTHONPATH": str(tmp_path)},
    )
    entry, noticed = json.loads(printed)
    assert entry == escbench.plan("sffm", "demo")[0].entry
    assert noticed == [True] * len(deciding) + [False] * (len(others) + 3)


def test_every_module_that_runs_a_job_counts_as_core():
    folders = ("data", "models", "training", "accelerate", "evaluation", "execution", "protocols")
    files = {file for name in folders for file in (core.PACKAGE / name).rglob("*.py")}
    assert files <= {unit.file for unit in core.core_units()}
