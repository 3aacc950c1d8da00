import hashlib
import io
import re
import socket
import tarfile
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from escbench import Archive, UserError, download, load_dataset
from escbench.data import download as module
from support import ROOT
from support.datasets import no_proxy, serving, write_clip, zipped

ZIP = zipped({"top-1a2b/audio/a.wav": b"one", "top-1a2b/meta.csv": b"two"})


def tarred(*members):
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w:gz") as tar:
        for name, content in members:
            member = tarfile.TarInfo(name)
            if isinstance(content, bytes):
                member.size = len(content)
                tar.addfile(member, io.BytesIO(content))
            else:
                member.type, member.linkname = tarfile.SYMTYPE, str(content)
                tar.addfile(member)
    return buffer.getvalue()


def files(root):
    found = (path for path in root.rglob("*") if path.is_file() and path.suffix != ".lock")
    return sorted(path.relative_to(root).as_posix() for path in found)


@pytest.mark.parametrize(
    "body",
    [ZIP, tarred(("./t/audio/a.wav", b"one"), ("./t/meta.csv", b"two"), ("./._t", b"x"))],
    ids=["zip", "tar"],
)
def test_commands_at_once_download_once(tmp_path, body):
    (tmp_path / ".Set.partial").mkdir()
    (tmp_path / ".Set.partial" / "archive").write_text("left by a killed download")
    with serving(body) as (url, requests), ThreadPoolExecutor(3) as pool:
        archive = Archive(url, "Set", 1, hashlib.md5(body).hexdigest(), counts={"audio/*": 1})
        assert set(pool.map(download, [archive] * 3, [tmp_path] * 3)) == {tmp_path / "Set"}
    assert len(requests) == 1
    assert files(tmp_path) == ["Set/audio/a.wav", "Set/meta.csv"]
    assert (tmp_path / "Set" / "meta.csv").read_text() == "two"


@pytest.mark.parametrize(
    ("server", "checks", "cause"),
    [
        ({"body": ZIP, "status": 404}, {}, "answered 404"),
        ({"body": b"<html>Log in to the Wi-Fi"}, {}, "not a whole zip or tar"),
        ({"body": ZIP.replace(b"one", b"eno")}, {}, "not a whole zip or tar"),
        ({"body": ZIP}, {"md5": "0"}, "MD5 is"),
        ({"body": ZIP}, {"counts": {"audio/*": 2}}, "is 1, not 2"),
        ({"body": ZIP}, {"digests": {"*.csv": "0"}}, r"digest of \*.csv is"),
    ],
)
def test_a_failed_download_leaves_nothing(tmp_path, server, checks, cause):
    with serving(**server) as (url, _), pytest.raises(UserError, match=cause):
        download(Archive(url, "Set", 1, **checks), tmp_path)
    assert files(tmp_path) == []
    assert not (tmp_path / "Set").exists()


def test_ctrl_c_keeps_the_archive_for_the_next_try(tmp_path, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr(module, "contents_digest", interrupt)
    with serving(ZIP) as (url, requests):
        with pytest.raises(KeyboardInterrupt):
            download(Archive(url, "Set", 1, digests={"*": ""}), tmp_path)
        assert not (tmp_path / "Set").exists()
        download(Archive(url, "Set", 1), tmp_path)
    assert len(requests) == 1
    assert files(tmp_path) == ["Set/audio/a.wav", "Set/meta.csv"]


def large(text, size=100_000):
    return zipped({"top/meta.csv": text, "top/audio/a.wav": bytes(size)})


@contextmanager
def flaky(*answers):
    """Each answer is a body, how many bytes get through, and whether a range is honoured."""
    asked, remaining = [], iter(answers)

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append(self.headers)
            body, sent, ranges = next(remaining)
            start = int(self.headers.get("Range", "bytes=0-")[6:-1]) if ranges else 0
            self.send_response(416 if start >= len(body) else 206 if start else 200)
            self.send_header("ETag", hashlib.md5(body).hexdigest())
            self.send_header("Content-Length", str(len(body[start:])))
            if start:
                self.send_header("Content-Range", f"bytes {start}-{len(body) - 1}/{len(body)}")
            self.end_headers()
            self.wfile.write(body[start:][:sent])

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server, no_proxy():
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield Archive(f"http://127.0.0.1:{server.server_port}/set.zip", "Set", 1), asked
        finally:
            server.shutdown()


def test_a_broken_download_goes_on_by_itself_and_in_the_next_command(tmp_path):
    with flaky(*[(large("two"), sent, True) for sent in (8192, 16384, 0, None)]) as (
        archive,
        asked,
    ):
        with pytest.raises(UserError, match=r"connection broke. The next try goes on from"):
            download(archive, tmp_path)
        assert not (tmp_path / "Set").exists()
        download(archive, tmp_path)
    assert [each["Range"] for each in asked] == [None, "bytes=8192-", *["bytes=24576-"] * 2]
    assert all(re.match(r"escbench/\d", each["User-Agent"]) for each in asked)
    assert files(tmp_path) == ["Set/audio/a.wav", "Set/meta.csv"]


@pytest.mark.parametrize(
    ("earlier", "ranges"),
    [(large("two"), False), (large("old"), True), (large("old", 200_000), True)],
    ids=["no ranges", "changed", "now shorter"],
)
def test_a_download_that_cannot_go_on_starts_again(tmp_path, earlier, ranges):
    answers = (earlier, len(earlier) - 10, True), *[(large("two"), None, ranges)] * 2
    with flaky(*answers) as (archive, _):
        assert (download(archive, tmp_path) / "meta.csv").read_text() == "two"


def test_offline_says_what_to_put_where(tmp_path):
    with socket.socket() as deaf, no_proxy(), pytest.raises(UserError) as error:
        deaf.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{deaf.getsockname()[1]}/set.zip"
        download(Archive(url, "Set", 1), tmp_path)
    assert f"fetch {url} yourself and unpack it into {tmp_path}" in str(error.value)


def test_an_unwritable_data_folder_is_explained(tmp_path):
    (tmp_path / "file").touch()
    with serving(ZIP) as (url, requests), pytest.raises(UserError, match="ESCBENCH_DATA"):
        download(Archive(url, "Set", 1), tmp_path / "file" / "data")
    assert requests == []


@pytest.mark.parametrize("name", ["../../../out", "a/../../../../out", "..\\..\\out", "{}/out"])
@pytest.mark.parametrize("pack", [lambda name: zipped({name: b"x"}), lambda n: tarred((n, b"x"))])
def test_an_archive_cannot_write_outside_its_folder(tmp_path, pack, name):
    with serving(pack(name.format(tmp_path))) as (url, _):
        with pytest.raises(UserError, match="outside its folder"):
            download(Archive(url, "Set", 1), tmp_path / "data")
        assert files(tmp_path) == []


def test_links_in_an_archive_are_not_followed(tmp_path):
    with serving(tarred(("top/link", tmp_path), ("top/link/out", b"x"))) as (url, _):
        download(Archive(url, "Set", 1), tmp_path / "data")
    assert files(tmp_path) == ["data/Set/link/out"]


def test_the_plugin_in_the_manual_works(tmp_path):
    names = [f"{label}/{fold}-{label}{fold}-A.wav" for label in ("owl", "wren") for fold in (1, 2)]
    body = zipped({f"top/{name}": write_clip(tmp_path / name).read_bytes() for name in names})
    code = (ROOT / "docs" / "datasets.md").read_text("utf-8").split("```python")[-1].split("```")[0]
    with serving(body) as (url, _):
        code = re.sub(r'"https://.*?"', repr(url), code).replace(', md5="..."', "")
        (plugin := tmp_path / "birds.py").write_text(code)
        record = load_dataset("birds", data=tmp_path / "data", plugins=plugin).record
    assert (record.classes, record.folds) == (["owl", "wren"], [1, 1, 2, 2])
