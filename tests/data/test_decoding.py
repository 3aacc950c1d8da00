"""Files as recorders, phones and browsers leave them: read whole, or named."""

import io
import struct
import subprocess
import sys

import av
import numpy as np
import psutil
import pytest
import soundfile

from escbench.data import audio
from escbench.data.audio import BadAudio

RATE, SECONDS = 48000, 2
TIME = np.arange(SECONDS * RATE - 100) / RATE
# Noise before a tone makes a bit rate vary, so that no length can be guessed from the start.
WAVE = np.where(
    TIME < 0.2, np.random.default_rng(0).uniform(-0.3, 0.3, len(TIME)), 0.3 * np.sin(2764 * TIME)
).astype(np.float32)


class Pipe(io.BytesIO):
    def seekable(self):
        return False


def by_pyav(container, codec, rate=RATE, live=False, **options):
    buffer = Pipe() if live else io.BytesIO()
    with av.open(buffer, "w", container, options=options) as file:
        stream = file.add_stream(codec, rate, layout="mono")
        frame = av.AudioFrame.from_ndarray(WAVE[None], "flt", "mono")
        frame.rate, frame.pts = RATE, 0
        file.mux([*stream.encode(frame), *stream.encode(None)])
    return buffer.getvalue()


def by_soundfile(container, subtype=None, rate=RATE, **options):
    buffer = io.BytesIO()
    soundfile.write(buffer, WAVE[:: RATE // rate], rate, subtype, format=container, **options)
    return buffer.getvalue()


def untagged_mp3():
    mp3 = by_soundfile("MP3", bitrate_mode="VARIABLE", compression_level=0.3)
    kilobits = [0, 32, 40, 48, 56, 64, 80, 96, 112, 128, 160, 192, 224, 256, 320][mp3[2] >> 4]
    return mp3[144_000 * kilobits // RATE :]


def flac_declaring(samples):
    flac = by_soundfile("FLAC")
    return flac[:22] + samples.to_bytes(4) + flac[26:]


def patched(content, name, offset, layout, size):
    content = bytearray(content)
    struct.pack_into(layout, content, content.index(name) + offset, size)
    return content


@pytest.fixture
def load(tmp_path):
    def load(content, name="clip.wav"):
        (tmp_path / name).write_bytes(content)
        return audio.load_audio(tmp_path / name, RATE)

    return load


def assert_whole(wave, copies=1):
    assert len(wave) / RATE == pytest.approx(copies * SECONDS, abs=0.06 * copies)
    last_second = np.abs(np.fft.rfft(wave[-RATE:])) * 2 / RATE
    assert last_second.argmax() == 440
    assert last_second.max() == pytest.approx(0.3, abs=0.04)


WITH_A_LENGTH = {
    "m4a": lambda: by_pyav("ipod", "aac"),
    "alac": lambda: by_pyav("ipod", "alac"),
    "safari": lambda: by_pyav("mp4", "aac", live=True, movflags="frag_keyframe+empty_moov"),
    "webm": lambda: by_pyav("webm", "libopus"),
    "chrome": lambda: by_pyav("webm", "libopus", live=True),
    "mp3": lambda: by_pyav("mp3", "libmp3lame"),
    "mp3 in wav": lambda: by_pyav("wav", "libmp3lame"),
    "flac in ogg": lambda: by_pyav("ogg", "flac"),
    "opus": lambda: by_soundfile("OGG", "OPUS"),
    **{name: lambda n=name: by_soundfile(n) for name in ["OGG", "FLAC", "WAV", "AIFF", "AU"]},
}
OTHERS = {
    "aac": lambda: by_pyav("adts", "aac"),
    "wavpack": lambda: by_pyav("wv", "wavpack"),
    "untagged mp3": untagged_mp3,
    "streamed flac": lambda: by_pyav("flac", "flac", live=True),
    "streamed caf": lambda: by_pyav("caf", "pcm_s16be", live=True),
}


@pytest.mark.parametrize("kind", WITH_A_LENGTH | OTHERS)
def test_a_file_is_read_whole_whatever_its_name(load, kind):
    assert_whole(load((WITH_A_LENGTH | OTHERS)[kind]()))


@pytest.mark.parametrize("kind", [*WITH_A_LENGTH, "aac", "untagged mp3"])
def test_joined_files_are_read_whole(load, kind):
    assert_whole(load(2 * (WITH_A_LENGTH | OTHERS)[kind]()), copies=2)


@pytest.mark.parametrize("container", ["MP3", "OGG", "FLAC"])
def test_joined_files_may_differ_in_rate(load, container):
    assert_whole(load(by_soundfile(container) + by_soundfile(container, rate=16000)), copies=2)


@pytest.mark.parametrize("kind", WITH_A_LENGTH)
@pytest.mark.parametrize("copies", [1, 2])
def test_a_cut_off_file_is_named(load, kind, copies):
    content = WITH_A_LENGTH[kind]()
    with pytest.raises(BadAudio, match=r"clip.wav is (truncated|damaged)"):
        load((copies * content)[: -len(content) // 3])


@pytest.mark.parametrize("kind", ["m4a", "webm", "OGG", "FLAC", "streamed flac"])
def test_a_hole_in_a_file_is_named(load, kind):
    content = bytearray((WITH_A_LENGTH | OTHERS)[kind]())
    content[len(content) // 2 : len(content) * 3 // 4] = bytes(len(content) // 4)
    with pytest.raises(BadAudio, match=r"clip.wav is (truncated|damaged)"):
        load(content)


@pytest.mark.parametrize("size", [0, 32000])
@pytest.mark.parametrize(
    ("container", "subtype", "field"),
    [
        ("WAV", "PCM_16", (b"data", 4, "<I")),
        ("WAV", "PCM_U8", (b"data", 4, "<I")),
        ("WAV", "IMA_ADPCM", (b"data", 4, "<I")),
        ("WAVEX", "PCM_24", (b"data", 4, "<I")),
        ("RF64", "FLOAT", (b"ds64", 16, "<Q")),
        ("W64", "PCM_16", (b"data", 16, "<Q")),
        ("AIFF", "PCM_16", (b"SSND", 4, ">I")),
        ("CAF", "PCM_16", (b"data", 4, ">Q")),
        ("AU", "PCM_16", (b".snd", 8, ">I")),
    ],
)
def test_an_unfinished_header_loses_nothing(load, container, subtype, field, size):
    content = by_soundfile(container, subtype)
    unfinished = patched(content, *field, size)
    if container.startswith("WAV"):
        unfinished = patched(unfinished, b"RIFF", 4, "<I", 36 + size)
    np.testing.assert_array_equal(load(unfinished), load(content))


@pytest.mark.parametrize(
    "tail",
    [b"LIST" + struct.pack("<I", 9000) + b"x" * 9000, b"ID3\3" + b"\1" * 9000, bytes(9000), b"\n"],
    ids=["chunk", "tag", "padding", "stray byte"],
)
def test_what_follows_the_samples_is_not_heard(load, tail):
    np.testing.assert_array_equal(load(by_soundfile("WAV", "FLOAT") + tail), WAVE)


def test_a_wav_of_the_right_size_is_whole_though_its_samples_are_overstated(load):
    overstated = patched(by_soundfile("WAV", "FLOAT"), b"data", 4, "<I", 10**7)
    np.testing.assert_array_equal(load(overstated), WAVE)


@pytest.mark.parametrize("declared", [0, len(WAVE) // 2, 2 * len(WAVE)])
def test_a_flac_is_read_whole_whatever_length_it_declares(load, declared):
    np.testing.assert_array_equal(load(flac_declaring(declared)), load(by_soundfile("FLAC")))


def test_a_flac_cut_between_frames_gives_both_lengths(load):
    flac = by_soundfile("FLAC")
    tenth = flac.index(flac[flac.index(b"\xff\xf8") :][:4] + b"\x09")
    with pytest.raises(BadAudio, match=r"truncated: its header says 1.99\d+ s, and it holds 0.768"):
        load(flac[:tenth])


@pytest.mark.parametrize("bits", [12, 20])
def test_flac_of_an_unusual_depth(load, bits):
    def checksum(data, polynomial, width):
        value = 0
        for bit in "".join(f"{byte:08b}" for byte in data):
            value = (value << 1 ^ polynomial * (value >> width - 1 ^ int(bit))) % 2**width
        return value.to_bytes(width // 8)

    samples = np.arange(-128, 128) * 8
    header = struct.pack(">HH6xQ16x", 256, 256, RATE << 44 | bits - 1 << 36 | 256)
    frame = bytes([0xFF, 0xF8, 0x80, {12: 4, 20: 10}[bits], 0])
    verbatim = int("".join(f"{each % 2**bits:0{bits}b}" for each in samples), 2)
    frame += checksum(frame, 7, 8) + b"\2" + verbatim.to_bytes(32 * bits)
    wave = load(b"fLaC\x80\0\0\x22" + header + frame + checksum(frame, 0x8005, 16))
    np.testing.assert_array_equal(wave, samples / 2 ** (bits - 1))


def test_a_live_ogg_needs_no_end_mark(load):
    ogg = by_pyav("ogg", "libopus", page_duration="20000")
    assert_whole(load(ogg[: ogg.rindex(b"OggS")]))


@pytest.mark.parametrize("name", ["list.m4a", "list.m3u8", "list.ffconcat"])
@pytest.mark.parametrize(
    "playlist",
    [
        "ffconcat version 1.0\nfile real.aac\n",
        "#EXTM3U\n#EXT-X-TARGETDURATION:2\n#EXTINF:2,\n{}\n#EXT-X-ENDLIST\n",
    ],
    ids=["concat", "hls"],
)
def test_a_playlist_is_bad_audio(tmp_path, monkeypatch, load, playlist, name):
    monkeypatch.chdir(tmp_path)
    assert_whole(load(by_pyav("adts", "aac"), "real.aac"))
    with pytest.raises(BadAudio, match="is unreadable"):
        load(playlist.format(tmp_path / "real.aac").encode(), name)


def test_a_tag_in_another_encoding_does_no_harm(load):
    m4a = by_pyav("ipod", "aac")
    assert_whole(load(m4a.replace(b"Lavf", b"L\xe4\xffv").replace(b"Handler", b"H\xe4ndler")))


def test_a_film_without_sound_is_named(load):
    with av.open(buffer := io.BytesIO(), "w", "mp4") as film:
        stream = film.add_stream("mpeg4", 1, width=16, height=16)
        picture = av.VideoFrame.from_ndarray(np.zeros((16, 16, 3), np.uint8))
        film.mux([*stream.encode(picture), *stream.encode(None)])
    with pytest.raises(BadAudio, match="has no sound track"):
        load(buffer.getvalue())


@pytest.mark.parametrize("kind", ["m4a", "chrome", "mp3"])
def test_audio_is_recognised_without_a_suffix(tmp_path, kind):
    (tmp_path / "blob").write_bytes(WITH_A_LENGTH[kind]())
    assert audio.is_audio(tmp_path / "blob")


@pytest.mark.parametrize("name", ["a.raw", "-", "鳥.wav"])
def test_no_name_is_special(tmp_path, monkeypatch, name):
    monkeypatch.chdir(tmp_path)
    (tmp_path / name).write_bytes(by_soundfile("WAV", "FLOAT"))
    np.testing.assert_array_equal(audio.load_audio(name, RATE), WAVE)


@pytest.mark.parametrize("kind", WITH_A_LENGTH | OTHERS)
def test_changed_bytes_give_samples_or_a_message(load, kind):
    original, random = (WITH_A_LENGTH | OTHERS)[kind](), np.random.default_rng(0)
    for _ in range(8):
        content = np.frombuffer(original, np.uint8).copy()
        content[random.integers(0, 300, 4)] = random.integers(0, 256, 4)
        try:
            assert np.isfinite(load(content.tobytes())).all()
        except BadAudio as error:
            assert "clip.wav" in str(error)


def test_no_file_stays_open(tmp_path, load):
    for content in (by_soundfile("WAV"), by_pyav("ipod", "aac")):
        load(content)
        audio.load_audio(tmp_path / "clip.wav", RATE, seconds=0.1)
    with pytest.raises(BadAudio):
        load(b"RIFF\0\0\0\0WAVE and no more")
    assert not [each for each in psutil.Process().open_files() if each.path.endswith("clip.wav")]


def test_common_formats_do_not_load_pyav(tmp_path):
    for container in ("WAV", "FLAC", "OGG", "MP3"):
        (tmp_path / container).write_bytes(by_soundfile(container))
    script = (
        "import sys; from escbench.data import audio\n"
        "for path in sys.argv[1:]: audio.load_audio(path, 8000)\n"
        "assert 'av' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", script, *tmp_path.iterdir()], check=True)


def test_esc10_decodes_as_soundfile_does(real_data):
    for path in sorted((real_data / "ESC-10").glob("*/*.ogg"))[::20]:
        expected, rate = soundfile.read(path, dtype="float32")
        np.testing.assert_array_equal(audio.load_audio(path, rate), expected)
