"""Fetching one file over HTTP, going on from where an earlier attempt broke off."""

import json
from importlib.metadata import version
from pathlib import Path
from typing import Any

import requests

from escbench.files import write_atomically
from escbench.terminal import progress_bars

_TIMEOUT_SECONDS = 30
_CHUNK = 1 << 13  # bytes; the one in which a connection breaks is lost


class FetchFailed(Exception):
    """A download failed for the reason in its text. What came stays for the next attempt."""


def fetch(url: str, path: Path, title: str, expected_bytes: int) -> None:
    """Completes the file at `path`. It connects again for as long as each attempt gets further."""
    while True:
        before = bytes_at(path)
        try:
            return _attempt(url, path, title, expected_bytes)
        except requests.RequestException:
            if bytes_at(path) <= before:
                cause = "the server could not be reached, or the connection broke"
                raise FetchFailed(cause) from None


def bytes_at(path: Path) -> int:
    return path.stat().st_size if path.exists() else 0


def _attempt(url: str, path: Path, title: str, expected_bytes: int) -> None:
    note = path.with_suffix(".json")  # says which file the bytes at `path` are the start of
    source = json.loads(note.read_bytes()) if note.exists() else {}
    start = bytes_at(path) if source.get("url") == url and source["size"] else 0
    if start and start == source["size"]:
        return
    response = _get(url, start)
    if start and not _continues(response, start, source):
        start = 0
        if response.status_code != requests.codes.ok:  # else it is the whole file already
            response.close()
            response = _get(url, start)
    with response, path.open("ab" if start else "wb") as file, progress_bars() as bars:
        if not start:
            size = int(response.headers.get("Content-Length", 0))
            source = {"url": url, "size": size, "version": _version(response)}
            write_atomically(note, json.dumps(source))
        task = bars.add_task(title, total=source["size"] or expected_bytes, completed=start)
        for chunk in response.iter_content(_CHUNK):
            bars.advance(task, file.write(chunk))


def _get(url: str, start: int) -> requests.Response:
    headers = {
        # Zenodo refuses clients that do not say who they are.
        "User-Agent": f"escbench/{version('escbench')} (sound classification benchmarks)",
        "Accept-Encoding": "identity",  # so that a range counts the bytes that are on disk
    }
    if start:
        headers["Range"] = f"bytes={start}-"
    response = requests.get(url, headers=headers, stream=True, timeout=_TIMEOUT_SECONDS)
    if response.ok or (start and response.status_code == requests.codes.range_not_satisfiable):
        return response
    response.close()
    raise FetchFailed(f"the server answered {response.status_code}")


def _continues(response: requests.Response, start: int, source: dict[str, Any]) -> bool:
    """Whether this is the rest of the very file whose first bytes are on disk."""
    rest = f"bytes {start}-{source['size'] - 1}/{source['size']}"
    return response.headers.get("Content-Range") == rest and _version(response) == source["version"]


def _version(response: requests.Response) -> str:
    return response.headers.get("ETag") or response.headers.get("Last-Modified", "")
