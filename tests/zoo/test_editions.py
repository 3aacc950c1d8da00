import csv
import io

import numpy as np
import pytest
import soundfile
import soxr

import escbench
from escbench import ORIGINAL, load_dataset
from escbench_zoo.datasets import _esc_editions as editions
from support import esc_measurements
from support.datasets import noise, write_clip

RATE = editions.RATE


def original(number):
    """Noise whose colour and loudness change from clip to clip and from second to second."""
    gains = np.random.default_rng(number).uniform(0.1, 1, 5).repeat(RATE)
    return gains * np.convolve(noise(number, 5, RATE), np.ones(number + 1) / (number + 1), "same")


def as_mp3(wave):
    soundfile.write(file := io.BytesIO(), wave, RATE, format="MP3", compression_level=0)
    file.seek(0)
    return soundfile.read(file)


def at_16_khz(wave):
    return soxr.resample(wave, RATE, 16000), 16000


@pytest.fixture
def open_copy(tmp_path, monkeypatch):
    """Opens a copy of four clips, of whose original a table has been written."""

    def open_copy(name, make, **options):
        paths = [
            write_clip(tmp_path / name / f"{n}.wav", *make(original(n), n), **options)
            for n in range(4)
        ]

        @escbench.dataset("four")
        def four():
            clips = [escbench.Clip(p.stem, p, "xy"[n // 2], n % 2) for n, p in enumerate(paths)]
            return escbench.Dataset(
                clips, (), 5, True, edition=lambda corpus: editions.edition(corpus, tmp_path)
            )

        return load_dataset("four", plugins=[four])

    for module in (editions, esc_measurements):
        monkeypatch.setattr(module, "TABLE", tmp_path / "table.csv")
    editions.TABLE.touch()
    esc_measurements.write(
        open_copy("low", lambda wave, _: at_16_khz(wave)),
        open_copy("float", lambda wave, _: (wave, RATE), subtype="FLOAT"),
    )
    return open_copy


@pytest.mark.parametrize(
    "make",
    [
        lambda wave, _: at_16_khz(wave),
        lambda wave, _: (soxr.resample(*at_16_khz(wave), RATE), RATE),
        lambda wave, _: (wave + noise("hiss", 5, RATE) / 100, RATE),
        lambda wave, _: as_mp3(wave),
        lambda wave, number: (original(9) if number == 3 else wave, RATE),
    ],
    ids=["16 kHz", "upsampled", "noisy", "mp3", "one clip replaced"],
)
def test_an_altered_copy_is_an_edition_of_its_own(open_copy, make):
    record = open_copy("altered", make).record
    assert (record.edition, record.heard) == ("", record.audio)


def test_the_same_sound_in_16_bits_is_the_original_and_is_measured_once(open_copy, monkeypatch):
    assert open_copy("pcm", lambda wave, _: (wave, RATE)).record.edition == ORIGINAL
    monkeypatch.delattr(editions, "is_original")
    assert open_copy("pcm", lambda wave, _: (wave, RATE)).record.edition == ORIGINAL


def test_levels_alone_tell_a_replaced_clip():
    row = [*(10 * editions.levels(original(1))).round(), ""]
    assert [editions.fits(original(number), row) for number in (1, 2)] == [True, False]


def test_both_releases_of_esc_fit_the_table(real_data):
    with editions.TABLE.open() as file:
        table = {clip: row for clip, *row in csv.reader(file)}
    assert (len(table), sum(bool(row[-1]) for row in table.values())) == (2000, 400)
    files = sorted((real_data / "originals" / "esc50").iterdir())
    rows = [table[file.name.rpartition("-")[0]] for file in files]
    assert list(map(editions.fits, (soundfile.read(f)[0] for f in files), rows)) == [True] * 3
    corpus = load_dataset(real_data / "ESC-10")
    assert corpus.record.edition == ORIGINAL
    for clip in range(0, 400, 20):
        assert editions.fits(corpus.waveform(clip, RATE), table[corpus.record.clips[clip]])
