import warnings
from dataclasses import dataclass

import pytest
from fontTools.fontBuilder import FontBuilder
from fontTools.pens.ttGlyphPen import TTGlyphPen
from matplotlib import font_manager

from escbench.report.figures import fonts
from escbench.report.figures.picture import Picture, label_inches


@dataclass(frozen=True, kw_only=True)
class Words(Picture):
    size = (2, 1)

    def draw(self, figure):
        figure.add_subplot().set_yticks([0, 1], ["犬", "क"])


def font_with(character, path):
    pen = TTGlyphPen(None)
    pen.moveTo((0, 0)), pen.lineTo((500, 700)), pen.lineTo((900, 0)), pen.closePath()
    glyph, names = pen.glyph(), [".notdef", "letter"]
    builder = FontBuilder(1000)
    builder.setupGlyphOrder(names)
    builder.setupCharacterMap({ord(character): "letter"})
    builder.setupGlyf(dict.fromkeys(names, glyph))
    builder.setupHorizontalMetrics(dict.fromkeys(names, (1000, 0)))
    builder.setupHorizontalHeader(ascent=800, descent=-200)
    builder.setupNameTable({"familyName": path.stem, "styleName": "Regular", "psName": path.stem})
    builder.setupOS2()
    builder.setupPost()
    builder.save(path)
    return str(path)


@pytest.mark.parametrize(("installed", "messages"), [("", 1), ("犬", 1), ("犬क", 0)])
def test_names_use_any_font_that_has_them(
    tmp_path, monkeypatch, capfd, caplog, installed, messages
):
    files = [font_with(each, tmp_path / f"Font{ord(each)}.ttf") for each in installed]
    monkeypatch.setattr(font_manager, "findSystemFonts", lambda: [__file__, *files])
    monkeypatch.setattr(font_manager.fontManager, "ttflist", font_manager.fontManager.ttflist[:])
    fonts._families_with.cache_clear(), fonts._explain_boxes.cache_clear()
    with warnings.catch_warnings(action="error"):
        images = [Words(title="犬").render(format) for format in ("png", "svg")]
    fonts._families_with.cache_clear()
    assert all(f"Font{ord(each)}".encode() in images[1] for each in installed)
    printed = capfd.readouterr().err
    assert printed.count("drawn as boxes") == len(printed.splitlines()) == messages
    assert not caplog.records


def test_wide_characters_get_twice_the_room():
    assert label_inches(["犬の声"]) == label_inches(["abcdef"])
