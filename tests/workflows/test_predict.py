"""Using a trained model: `predict` and its weights."""

import json
import shutil
from types import SimpleNamespace

import numpy as np
import pytest
import safetensors.torch
import soundfile

import escbench
from escbench.models.weights import read_weights
from escbench.results.layout import RunFiles
from support import cli
from support.authoring import QUICK, TINY, write
from support.datasets import noise, write_clip

MODEL = TINY.replace("width: int = 4", "width: int = 4, notes: str = ''")


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    folder = tmp_path_factory.mktemp("trained")
    plugin, settings = write(folder / "tiny.py", MODEL), QUICK | {"folds": [1, 2], "epochs": 8}
    (run,) = escbench.run(
        "tiny", "demo", recipe="standard[lr=0.05]", plugins=plugin, home=folder / "home", **settings
    )
    return run, plugin, folder / "home"


@pytest.fixture
def trained(original, home):
    run, plugin, first_home = original
    shutil.copytree(first_home / "runs", home / "runs")
    corpus, files = escbench.load_dataset("demo"), RunFiles(home, run.id)
    yield SimpleNamespace(run=run, plugin=plugin, files=files, paths=corpus.paths)
    write(plugin, MODEL)


def predict(*arguments, status=0):
    return json.loads(cli("predict", *arguments, "--json", status=status).stdout)


def assert_reproduces(run, paths, **options):
    for fold in run.folds:
        found = escbench.predict(run, [paths[i] for i in fold.clips], fold=fold.fold, **options)
        assert [each.label for each in found] == [run.dataset.classes[i] for i in fold.predicted]
        assert [each.probability for each in found] == pytest.approx(fold.confidence, abs=1e-4)


def distribution(prediction):
    return np.array([each.probability for each in sorted(prediction.top, key=lambda g: g.label)])


def test_a_fold_reproduces_its_stored_predictions(trained):
    assert len(set(trained.run.folds[0].predicted)) > 1
    assert_reproduces(trained.run, trained.paths)


@pytest.mark.parametrize("fixed", [False, True])
def test_clips_of_any_length_and_rate_are_reproduced(tmp_path, home, fixed):
    lengths = [0.02, 0.7, 1.0, 1.45, 1.2 if fixed else 9.0] * 2
    clips = [
        escbench.Clip(
            str(n),
            write_clip(tmp_path / f"{n}.wav", noise(n, s, 11025), 11025),
            "ab"[n % 2],
            n // 5,
        )
        for n, s in enumerate(lengths)
    ]
    mixed = escbench.dataset("mixed")(lambda: escbench.Dataset(clips, (), 1.0, fixed))
    model = f"tiny[notes={json.dumps(str(tmp_path))}]"
    plugins = [write(tmp_path / "tiny.py", MODEL), mixed]
    (run,) = escbench.run(model, "mixed", plugins=plugins, **QUICK | {"folds": None})
    assert_reproduces(run, [clip.path for clip in clips])

    weights = RunFiles(home, run.id).weights(0)
    assert tmp_path.name.encode() not in weights.read_bytes()
    with pytest.raises(escbench.UserError, match="notes of tiny was a path"):
        escbench.load_model(weights, plugins=plugins)


def test_the_default_is_the_mean_of_the_folds(trained):
    both, *each = (
        distribution(escbench.predict("tiny", trained.paths[0], fold=fold, top=99)[0])
        for fold in (None, 1, 2)
    )
    assert both == pytest.approx(np.mean(each, axis=0))
    assert (len(both), both.sum()) == (6, pytest.approx(1))
    (found,) = predict("tiny", trained.paths[0], "--top", 2)
    assert [guess["probability"] for guess in found["top"]] == sorted(both)[:-3:-1]
    assert (found["path"], found["probability"]) == (str(trained.paths[0]), both.max())


def test_a_long_recording_is_heard_to_its_end(trained, tmp_path):
    model, parts = escbench.load_model("tiny"), [trained.paths[0], trained.paths[-1]]
    (first, rate), (last, _) = map(soundfile.read, parts)
    long = write_clip(tmp_path / "long.wav", np.concatenate([first, 0 * first, last]), rate)
    found, alone = (
        model.predict(long, top=6, timeline=True),
        [model.predict(p, top=6) for p in parts],
    )
    assert [(each.start, each.end) for each in found.timeline] == [(0, 2), (4, 6)]
    assert distribution(found) == pytest.approx(np.mean([*map(distribution, alone)], 0))
    assert (found.heard, found.seconds) == (4, 6)

    longer = write_clip(tmp_path / "longer.wav", np.concatenate([first, last[: rate // 2]]), rate)
    text = cli("predict", "tiny", longer, "--timeline").stdout
    assert "heard 2.0 s of 2.5 s" in text
    assert "0:00.5 to  0:02.5" in text


def test_a_bad_file_costs_no_other_its_label(trained, tmp_path):
    write_clip(tmp_path / "deep" / "silent.FLAC", np.zeros(80_000), format="FLAC")
    for name in ("bad.wav", "._fork.wav", "notes.txt"):
        write(tmp_path / name, "text")
    result = cli("predict", "tiny", tmp_path, "absent.wav", "--json", status=1)
    assert [each["path"] for each in json.loads(result.stdout)] == [
        str(tmp_path / "deep/silent.FLAC")
    ]
    assert [line.split(" is ")[1][:7] for line in result.stderr.splitlines()] == [
        "unreada",
        "missing",
    ]


def test_a_weights_file_holds_no_path_and_runs_no_file(trained, tmp_path):
    weights, clip = trained.files.weights(1), trained.paths[0]
    assert trained.plugin.parent.name.encode() not in weights.read_bytes()
    expected = predict("tiny", clip, "--fold", 1)
    assert predict(weights, clip, "--plugin", trained.plugin) == expected

    # The folder says where the plugin is, but a file may have come from anywhere.
    write(trained.plugin, MODEL + f"open({str(tmp_path / 'ran')!r}, 'w').close()")
    assert "--plugin" in cli("predict", weights, clip, status=1).stderr
    assert not (tmp_path / "ran").exists()


def test_a_weights_file_cannot_point_an_option_at_a_path(trained, tmp_path):
    weights, crafted = trained.files.weights(1), tmp_path / "crafted.safetensors"
    card = read_weights(weights)[0].model_copy(
        update={"model": "tiny[notes=/some/file]", "format": 1}
    )
    metadata = {"escbench": card.model_dump_json()}
    safetensors.torch.save_file(safetensors.torch.load_file(weights), crafted, metadata)
    with pytest.raises(escbench.UserError, match="was a path"):
        escbench.load_model(crafted, plugins=trained.plugin)


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("nn.ReLU()", "nn.LeakyReLU()", "other answers"),
        ('bands=16]"', 'bands=16]", segments=escbench.Segments(frames=8)', "other answers"),
        ("width, 3", "width, 5", "do not fit"),
    ],
)
def test_an_edit_that_changes_predictions_is_refused(trained, old, new, words):
    write(trained.plugin, MODEL.replace(old, new))
    assert words in cli("predict", "tiny", trained.paths[0], status=1).stderr


def test_a_flipped_bit_anywhere_in_the_weights_is_named_as_damage(trained):
    file = trained.files.weights(2)
    whole = file.read_bytes()
    for place in range(0, len(whole), 37):
        file.write_bytes(whole[:place] + bytes([whole[place] ^ 4]) + whole[place + 1 :])
        with pytest.raises(escbench.UserError, match="damaged"):
            read_weights(file)
    assert "is damaged" in cli("predict", "tiny", trained.paths[0], status=1).stderr


def test_a_harmless_edit_or_a_move_changes_nothing(trained, tmp_path):
    expected = predict("tiny", trained.paths[0])
    write(trained.plugin, MODEL.replace("int = 4", "int = 9").replace("bands=16", "bands=9"))
    result = cli("predict", "tiny", trained.paths[0], "--json")
    assert json.loads(result.stdout) == expected
    assert "edited since training" in result.stderr
    trained.plugin.unlink()
    assert "is gone" in cli("predict", "tiny", trained.paths[0], status=1).stderr
    moved = write(tmp_path / "moved.py", MODEL)
    assert predict("tiny", trained.paths[0], "--plugin", moved) == expected


def test_mistakes_are_named(trained, tmp_path):
    def error(run, *flags):
        return cli("predict", run, trained.paths[0], *flags, status=1).stderr

    assert "Choose one of: 1, 2" in error("tiny", "--fold", 3)
    assert "Leave out --fold" in error(trained.files.weights(1), "--fold", 1)
    assert "holds no model" in error(write(tmp_path / "text.safetensors", "text"))
    trained.files.weights(2).unlink()
    assert "not here" in error("tiny")
