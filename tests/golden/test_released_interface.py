"""A program that follows the manual of release 0.1.0 keeps working.

That release wrote the fixtures: its commands, public names and built-ins, the command lines and
plugins in its manual, and what its `escbench new` made. They are never written again.
"""

import inspect
import json
import pkgutil
import shlex
import shutil

import click
import pytest

import escbench
from escbench.cli import main
from escbench.registry.discovery import Registry
from support import ROOT, cli

RELEASED = ROOT / "tests" / "fixtures" / "released"
INTERFACE = json.loads((RELEASED / "interface.json").read_text())


def find_command(words):
    """The command that the first words name, and the other words."""
    command = main
    while isinstance(command, click.Group):
        name, *words = words
        command = command.get_command(None, name)
    return command, words


def test_every_command_keeps_its_flags():
    for name, flags in INTERFACE["commands"].items():
        command, _ = find_command(name.split())
        now = {flag for each in command.params for flag in (*each.opts, *each.secondary_opts)}
        assert set(flags.split()) <= now, name


def test_every_command_line_of_the_manual_is_accepted(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for clip in ("dog.wav", "rain.wav"):
        (tmp_path / clip).touch()
    for line in (RELEASED / "commands.txt").read_text().splitlines():
        command, arguments = find_command(shlex.split(line)[1:])
        # A command keeps the help flags of its first context, for the tests that follow too.
        assert command.make_context(line, arguments, **main.context_settings).args == []


def test_every_public_name_takes_the_same_arguments():
    """A parameter that is listed with `=` was keyword-only. The others keep their places too."""
    for name, listed in INTERFACE["names"].items():
        value = pkgutil.resolve_name(name)
        if not listed:
            continue
        if name == "escbench.table":  # the manual gives this one by position only
            listed = listed.replace("paths", "entries")
        positional = [each for each in listed.split() if not each.endswith("=")]
        signature = inspect.signature(value)
        assert list(signature.parameters)[: len(positional)] == positional, name
        signature.bind(**dict.fromkeys(listed.replace("=", "").split()))


def test_every_built_in_keeps_its_name_and_its_options():
    now = {each.full_name: each.defaults for each in Registry().components()}
    for name, options in INTERFACE["plugins"].items():
        assert set(options.split()) <= set(now[name]), name


@pytest.mark.parametrize("file", sorted(RELEASED.glob("*.py.txt")), ids=lambda file: file.name)
def test_a_released_plugin_passes_the_contract(file, tmp_path):
    cli("check", "--plugin", shutil.copy(file, tmp_path / file.stem))


def test_the_released_tutorials_model_trains_and_predicts(tmp_path):
    plugin = shutil.copy(RELEASED / "tiny_model.py.txt", tmp_path / "tiny_model.py")
    (run,) = escbench.run("tiny", "demo", epochs=1, folds=1, executor="inline", plugins=plugin)
    clip = escbench.load_dataset("demo").paths[run.folds[0].clips[0]]
    (prediction,) = escbench.predict("tiny", [clip])
    assert prediction.label == run.dataset.classes[run.folds[0].predicted[0]]
