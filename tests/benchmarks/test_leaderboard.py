"""The worst case for the board: every run is an entry of its own, with 50 classes."""

import pytest

import escbench
from support.boards import chromium, write_results
from support.runs import make_dataset, make_run


@pytest.fixture(scope="module", params=[100, 1000])
def results(request, tmp_path_factory):
    dataset = make_dataset(clips=2000, classes=50)
    runs = (
        make_run(f"model{n}", 0.5 + 0.45 * n / request.param, dataset=dataset, parameters=999 * n)
        for n in range(1, request.param + 1)
    )
    return write_results(tmp_path_factory.mktemp("results"), runs)


@pytest.fixture(scope="module")
def site(results, tmp_path_factory):
    return escbench.leaderboard(results, out=tmp_path_factory.mktemp("site")).parent


def test_verify_and_build(benchmark, results, tmp_path):
    index = benchmark.pedantic(escbench.leaderboard, [results], {"out": tmp_path})
    benchmark.extra_info["index_bytes"] = index.stat().st_size
    assert len(list(tmp_path.glob("entries/*"))) == len(list(results.iterdir()))


@pytest.mark.parametrize("kind", ["index.html", "datasets/*", "head-to-head/*"])
def test_open(benchmark, site, kind):
    with chromium() as browser:
        page = browser.new_page()
        benchmark.pedantic(page.goto, [next(site.glob(kind)).as_uri()], rounds=3)
        assert page.locator("tbody th").first.is_visible()
