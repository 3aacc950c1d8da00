"""The site in a real browser."""

import csv
import io

import numpy as np
import pytest

import escbench
from escbench.report import wording
from escbench.report.board import contests
from escbench.report.leaderboard import write_leaderboard
from support.boards import AWKWARD, OFFICIAL, catalogue, chromium, paper, timed
from support.runs import make_dataset, make_run


def sounds(*arguments, **settings):
    return make_run(*arguments, dataset=OFFICIAL, **settings)


ALPHA = timed(sounds("alpha", 0.9, parameters=9_000_000, recipe="own"), cpu=30, gpu=1)
TINY = timed(sounds("tiny", 0.6, parameters=80_000, recipe_epochs=99), cpu=4, gpu=2)
RUNS = [
    ALPHA,
    TINY,
    *(
        timed(sounds("gamma", 0.3, seed, parameters=700_000, reconstruction=True), cpu=200)
        for seed in range(3)
    ),
    sounds("borrowed", 0.95, pretraining="AudioSet", recipe=None, parameters=None),
    make_run("wide", dataset=make_dataset(clips=500, classes=50)),
]


def build(folder, runs, known):
    """The addresses of the front page, and of the first dataset's pages."""
    first, *_ = found = contests(runs, known)
    write_leaderboard(found, known, folder)
    pages = {"front": "index.html", "dataset": first.page, "versus": first.head_to_head_page}
    return {kind: (folder / page).as_uri() for kind, page in pages.items()}


@pytest.fixture(scope="module")
def browser():
    with chromium() as launched:
        yield launched


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    known = catalogue(paper(), paper(human=True, model=""), models=["alpha", "absent"])
    return build(tmp_path_factory.mktemp("site"), RUNS, known)


@pytest.fixture
def visit(browser):
    """Opens pages. Any error, dialog or request beyond the disk fails the test."""
    faults = []

    def open_page(address, **options):
        page = browser.new_page(offline=True, **options)
        page.on("console", lambda message: message.type == "error" and faults.append(message.text))
        page.on("pageerror", lambda error: faults.append(error))
        page.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
        page.on("request", lambda sent: sent.url.startswith("file:") or faults.append(sent.url))
        page.goto(address)
        return page

    yield open_page
    for context in browser.contexts:
        context.close()
    assert faults == []


def shown(page):
    return page.locator(".ranking tbody th a:visible").all_inner_texts()


def models(page):
    rows = page.locator(".models [data-row]:visible th")
    return [row.get_attribute("data-sort") for row in rows.all()]


def address_of(page):
    return page.evaluate("location.href")  # `page.url` lags behind a script's change


def press(page, name):
    page.get_by_role("button", name=name).first.click()


def test_sort_filter_and_open_an_entry(visit, site):
    page = visit(site["dataset"])
    assert shown(page) == ["alpha", "tiny", "gamma"]
    press(page, "Parameters")
    assert shown(page) == ["tiny", "gamma", "alpha"]
    press(page, "Parameters")
    assert shown(page) == ["alpha", "gamma", "tiny"]
    page.get_by_label("Recipe", exact=True).select_option("standard")
    assert shown(page) == ["gamma", "tiny"]
    for search, found in [("3 seeds", ["gamma"]), ("noise", []), ("TINY 99 epochs", ["tiny"])]:
        page.get_by_role("searchbox").fill(search)
        assert shown(page) == found
        assert page.locator(".empty:visible").count() == (not found)

    page.locator(".ranking").get_by_role("link", name="tiny").click()
    page.wait_for_url("**/entries/*")
    assert page.title().startswith("tiny (standard recipe, 10 of 99 epochs) on Sounds")
    text = page.inner_text("main")
    for part in ("may score higher in full", "noise unknown", "Fold 5", "class 9", "torch 2.13.0"):
        assert part in text
    assert "escbench run --model tiny --dataset sounds --seeds 0" in text
    assert page.locator(".clip").count() == 10
    page.locator(".reading rect").last.hover()
    assert "Epoch 10: training" in page.locator(".reading text:visible").text_content()
    press(page, "Copy")
    assert page.evaluate("getSelection().toString()") == TINY.command

    page.go_back()
    assert shown(page) == ["tiny"]


def test_every_view_has_an_address(visit, site):
    page = visit(site["dataset"])
    page.get_by_role("tab", name="Equal training").click()
    page.get_by_role("tab", name="Multiply-adds").click()
    press(page, "Accuracy")
    press(page, "Accuracy")
    page.get_by_role("searchbox").fill("standard")
    shared = visit(address_of(page))
    assert shown(shared) == ["gamma", "tiny"]
    assert shared.get_by_role("searchbox").input_value() == "standard"
    assert shared.get_by_role("tab", selected=True).last.inner_text() == "Multiply-adds"
    assert shown(visit(site["dataset"] + "?view=x&sort=y&costs=9&recipe=z"))[0] == "alpha"


def test_the_front_table_sorts_anew_for_other_hardware_with_the_unmeasured_last(visit, site):
    page = visit(site["front"])
    press(page, "Latency")
    assert models(page) == ["tiny", "alpha", "gamma", "wide", "borrowed"]
    page.get_by_label("Costs for").select_option(label="Sounds; Test GPU")
    assert models(page)[:3] == ["alpha", "tiny", "gamma"]
    press(page, "Latency")
    assert models(visit(address_of(page)))[:3] == ["tiny", "alpha", "gamma"]


def test_a_long_table_opens_short_but_sorts_and_searches_all_its_rows(visit, tmp_path):
    dataset = make_dataset(clips=20, classes=2)
    runs = [make_run(f"m{n}", dataset=dataset, recipe=None, parameters=n + 1) for n in range(103)]
    page = visit(build(tmp_path, runs, catalogue())["dataset"] + "?sort=-parameters")
    assert shown(page) == [f"m{n}" for n in range(102, 2, -1)]
    page.get_by_role("searchbox").fill("m0")
    assert shown(page) == ["m0"]
    page.get_by_role("searchbox").clear()
    press(page, "Show all rows")
    assert len(shown(page)) == 103


def test_tables_download(visit, site):
    page = visit(site["front"])
    texts = {}
    for kind in "CSV", "Markdown", "LaTeX":
        with page.expect_download() as started:
            page.get_by_role("link", name=kind).first.click()
        texts[started.value.suggested_filename] = started.value.path().read_text("utf-8")
    rows = {row["model"]: row for row in csv.DictReader(io.StringIO(texts["models.csv"]))}
    assert float(rows["tiny"]["accuracy"]) == pytest.approx(TINY.accuracy)
    assert rows["tiny"]["reported"] == "0.885"
    assert f"| alpha | {wording.figure(ALPHA.accuracy)} (" in texts["models.md"]
    assert r"\toprule" in texts["models.tex"]


def test_two_ticked_rows_lead_to_the_test_that_compare_gives(visit, site):
    page = visit(site["front"])
    for name in "tiny", "alpha":
        page.get_by_label(f"Compare {name}").check()
    page.locator("#chosen a:visible").click()
    page.wait_for_url("**/head-to-head/*")

    def expected(a, b):
        found = escbench.compare(a, b)
        low, high = map(wording.points, found.interval)
        interval = f"(95% interval {low} to {high}), {wording.p_value(found.p_value)}"
        return f"A - B = {wording.points(found.difference)} points {interval}"

    assert page.inner_text("#difference") == expected(TINY, ALPHA)
    assert page.inner_text("#verdict").startswith("alpha (own recipe, 10 epochs) beats tiny")
    assert page.locator("#settings th").all_inner_texts() == list(
        escbench.compare(TINY, ALPHA).settings
    )
    gaps = [abs(float(text)) for text in page.locator("#classes td:last-child").all_inner_texts()]
    assert gaps == sorted(gaps, reverse=True) != []

    page.locator("[name=a]").select_option(RUNS[5].entry)
    assert visit(address_of(page)).inner_text("#difference") == expected(RUNS[5], ALPHA)


@pytest.mark.parametrize("width", [390, 1280])
def test_the_centre_of_every_dot_opens_its_entry(visit, tmp_path, width):
    clip = np.arange(200)
    runs = [
        timed(
            sounds(
                f"m{n}", correct=clip < 160 + n // 3, parameters=10**5 + n, macs=10 ** (n % 2 + 6)
            ),
            cpu=5,
        )
        for n in range(6)
    ]
    address = build(tmp_path, runs, catalogue())["dataset"]
    page = visit(address, viewport={"width": width, "height": 800})
    for tab in page.locator("#cost [role=tab]").all():
        tab.click()
        page.locator(".chart:visible").scroll_into_view_if_needed()
        hits = page.locator(".chart:visible a circle").evaluate_all(
            """dots => dots.map(dot => {
                const { x, y, width, height } = dot.getBoundingClientRect();
                return document.elementFromPoint(x + width / 2, y + height / 2) === dot;
            })"""
        )
        assert hits == [True] * 6


def test_the_keyboard_changes_the_view_and_the_theme_but_print_stays_light(visit, site):
    page = visit(site["dataset"], color_scheme="light")
    page.get_by_role("tab", name="From scratch").press("ArrowRight")
    assert shown(page) == ["borrowed"]
    page.keyboard.press("ArrowRight")
    assert shown(page) == ["tiny", "gamma"]
    colour = "getComputedStyle(document.body).color"
    light = page.evaluate(colour)
    page.locator("#theme").press("Enter")
    assert page.evaluate(colour) != light
    page.emulate_media(media="print")
    assert page.evaluate(colour) == light


def test_everything_reads_without_scripts(visit, site):
    page = visit(site["dataset"], java_script_enabled=False)
    assert shown(page) == ["alpha", "tiny", "gamma", "borrowed", "tiny", "gamma"]
    assert page.get_by_role("searchbox").count() == 0
    for part in ("Not yet run here: absent.", "reconstruction", "Latency on Test CPU"):
        assert part in page.inner_text("main")
    page.goto(site["front"])
    assert all(part in page.inner_text("main") for part in ("alpha leads", "88.5", "Download"))


def test_pages_fit_a_phone_and_names_stay_in_view(visit, site):
    page = visit(site["front"], viewport={"width": 360, "height": 700})
    box = page.locator("#models [data-fits=false]")
    box.evaluate("box => box.scrollTo(999, 0)")
    assert box.locator("[data-row] th").first.bounding_box()["x"] > 0
    wide = page.locator("[data-row]", has_text="wide").locator("a").evaluate("link => link.href")
    for address in *site.values(), wide:
        page.goto(address)
        assert page.evaluate("document.documentElement.scrollWidth") == 360


def test_names_and_citations_stay_text(visit, tmp_path):
    text = " ".join(AWKWARD) + " </script>'"
    dataset = make_dataset(classes=4).model_copy(update={"title": text, "classes": AWKWARD})
    runs = [
        make_run(name, dataset=dataset, recipe=name, citation=text, command=text)
        for name in AWKWARD
    ]
    row = paper(method=text, citation=text, note=text, url="javascript:alert(1)")
    site = build(tmp_path, runs, catalogue(row, models=[text]))
    page = visit(site["front"])
    assert sorted(models(page)) == sorted(AWKWARD)
    assert "javascript:alert(1)" in page.text_content("#papers")
    for kind in "front", "versus", "dataset":
        page.goto(site[kind])
        assert page.locator("img, main script, a[href^=javascript]").count() == 0
    assert sorted(shown(page)) == sorted(AWKWARD)
    page.locator("tbody a").first.click()
    page.wait_for_url("**/entries/*")
    assert page.inner_text("pre") == text
    assert page.locator("img, main script").count() == 0
