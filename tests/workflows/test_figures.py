import io
import shutil

import librosa
import numpy as np
import pytest
from matplotlib.figure import Figure
from matplotlib.image import imread

import escbench
from escbench.report.figures import scores
from escbench.results.entries import group_entries
from escbench.results.store import Store
from escbench.workflows.figures import pictures_of
from support import cli
from support.runs import make_dataset, make_run
from support.studies import QUICK, write_plugin


def kinds(paths):
    return [path.stem.partition("-")[2] for path in paths]


def drawn(picture):
    figure = Figure()
    picture.draw(figure)
    return figure.axes


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    """A run on a user's own folder, with its store and that folder."""
    root, demo = tmp_path_factory.mktemp("figures"), escbench.load_dataset("demo")
    for path, label in zip(demo.paths[:40], demo.record.labels, strict=False):
        (root / "mine" / demo.record.classes[label]).mkdir(parents=True, exist_ok=True)
        shutil.copy(path, root / "mine" / demo.record.classes[label])
    setup = {"plugins": write_plugin(root), "home": root / "home", **QUICK}
    (run,) = escbench.run("speck", root / "mine", attention="negate", folds=1, **setup)
    return run, root / "home", root / "mine"


def test_without_its_audio_a_run_gets_the_other_figures(trained, tmp_path):
    run, home, folder = trained
    moved = folder.rename(folder.with_name("moved"))
    try:
        result = cli("figures", "speck", "--out", tmp_path, "--home", home, "--format", "svg")
    finally:
        moved.rename(folder)
    assert kinds(sorted(tmp_path.iterdir())) == ["classes", "confusion", "curves"]
    assert str(tmp_path / f"{run.id[:8]}-confusion.svg") in result.stdout.splitlines()
    assert "Say where mine is with --dataset" in result.stderr


def test_its_dataset_gives_the_spectrograms_and_another_is_refused(trained, tmp_path):
    run, home, _ = trained
    with pytest.raises(escbench.UserError, match="demo differs in its clips"):
        escbench.figures(run.id, out=tmp_path, home=home, dataset="demo")
    assert not any(tmp_path.iterdir())
    assert kinds(escbench.figures(run.id, out=tmp_path, home=home))[3:] == ["spectrograms"]


def test_the_second_row_is_what_the_attention_makes_of_the_first(trained):
    run, home, folder = trained
    files = sorted(folder.glob("*/*.wav"))[:2]
    maps = pictures_of(group_entries([run])[0], files, (), home)["spectrograms"]
    assert maps.columns == [file.name for file in files]
    assert maps.rows["input"].shape == (2, 16, 32)
    assert np.array_equal(maps.rows["after attention"], -maps.rows["input"])
    assert "1 of 5 folds only" in maps.note


def test_spectrograms_are_in_seconds_and_hertz(trained):
    run, home, folder = trained
    files = sorted(folder.glob("*/*.wav"))[:1]
    maps = pictures_of(group_entries([run])[0], files, (), home)["spectrograms"]
    centres = librosa.mel_frequencies(16 + 2, fmax=11025)[1:-1]
    for axes in drawn(maps)[:2]:
        assert axes.get_xlim() == pytest.approx((0, 32 * 512 / 22050))
        ticks = {int(each.get_text()): each.get_position()[1] for each in axes.get_yticklabels()}
        assert len(ticks) >= 4
        places = np.interp(list(ticks), centres, range(16))
        assert list(ticks.values()) == pytest.approx(places, abs=0.75)


def test_without_titles_the_caveats_are_printed_and_kept_in_the_file(home, tmp_path):
    Store(home).save(make_run("forest", recipe=None, folds=[1]))
    result = cli("figures", "forest", "--out", tmp_path, "--format", "svg", "--no-titles")
    image = next(tmp_path.glob("*confusion.svg")).read_text("utf-8")
    assert "1 of 5 folds only" in result.stderr
    assert "1 of 5 folds only" in image.partition("</metadata>")[0]
    assert "<!-- predicted -->" in image
    assert "Confusion matrix" not in image.partition("</metadata>")[2]


def test_a_file_that_is_no_audio_is_named(trained, tmp_path):
    (tmp_path / "notes.wav").write_text("no sound")
    arguments = ["speck", tmp_path / "notes.wav", "--out", tmp_path, "--home", trained[1]]
    assert "notes.wav" in cli("figures", *arguments, status=1).stderr


def test_a_classical_run_without_weights_has_no_curves(home, tmp_path, capsys):
    Store(home).save(make_run("forest", recipe=None))
    assert kinds(escbench.figures("forest", out=tmp_path, format="pdf")) == ["confusion", "classes"]
    assert "weights are not here" in capsys.readouterr().err


def test_figures_show_the_stored_predictions():
    # Of each class's 20 clips: all right, half right, and none right.
    dataset = make_dataset(clips=60, classes=3)
    correct = [label == 0 or (label == 1 and at % 2) for at, label in enumerate(dataset.labels)]
    (entry,) = group_entries([make_run(dataset=dataset, correct=np.array(correct, bool))])
    pictures = scores.of_entry(entry)
    cells = {t.get_position(): t.get_text() for t in drawn(pictures["confusion"])[0].texts}
    assert (cells[0, 0], cells[1, 1]) == ("100", "50")
    assert sum(int(text) for (_, row), text in cells.items() if row == 2) == 100
    assert [bar.get_width() for bar in drawn(pictures["classes"])[0].patches] == [100, 50, 0]
    training, test = drawn(pictures["curves"])[1].lines
    assert (len(training.get_xdata()), list(test.get_xdata())) == (10, [2, 4, 6, 8, 10])


def test_fifty_classes_get_room_for_their_names():
    (entry,) = group_entries([make_run(dataset=make_dataset(clips=500, classes=50))])
    picture = scores.of_entry(entry)["confusion"]
    height, width, _ = imread(io.BytesIO(picture.render())).shape
    assert min(height, width) / 50 > 30
    assert min(label.get_size() for label in drawn(picture)[0].get_yticklabels()) >= 8
