"""Drawing text that matplotlib's own font lacks, such as Japanese or Hindi class names."""

import functools
import logging
import re
import warnings
from collections.abc import Callable, Sequence
from pathlib import Path

from escbench.terminal import say

_OWN_FONT = "DejaVu Sans"
_MISSING_GLYPH = re.compile(r"Glyph (\d+) .*missing from")


def with_fonts(draw: Callable[[Sequence[str]], bytes]) -> bytes:
    """Calls `draw` with font families: once, or again with more if characters were missing."""
    image, missing = _quietly(draw, [_OWN_FONT])
    if missing and (families := _families_with(missing)):
        image, missing = _quietly(draw, [_OWN_FONT, *families])
    if missing:
        _explain_boxes()
    return image


def _quietly(
    draw: Callable[[Sequence[str]], bytes], families: Sequence[str]
) -> tuple[bytes, frozenset[int]]:
    """The image, and the characters that no family had. matplotlib's complaints are kept back."""
    log = logging.getLogger("matplotlib")
    level = log.level
    log.setLevel(logging.ERROR)
    try:
        with warnings.catch_warnings(record=True, action="always") as caught:
            image = draw(families)
    finally:
        log.setLevel(level)
    matches = (_MISSING_GLYPH.match(str(warning.message)) for warning in caught)
    return image, frozenset(int(match[1]) for match in matches if match)


@functools.cache
def _families_with(characters: frozenset[int]) -> list[str]:
    """Installed fonts that cover these characters, as far as any do."""
    from matplotlib import font_manager, ft2font

    families, missing = [], set(characters)
    # matplotlib's own list is cached, and lacks the fonts that were installed since.
    for file in sorted(font_manager.findSystemFonts(), key=_plainest_first):
        try:
            font = ft2font.FT2Font(file)
            found = {code for code in missing if font.get_char_index(code)}
            if found and font.scalable and "lastresort" not in font.postscript_name.lower():
                font_manager.fontManager.addfont(file)
                families.append(font.family_name)
                missing -= found
        except (OSError, RuntimeError):  # a font that matplotlib cannot use
            continue
        if not missing:
            break
    return families


def _plainest_first(file: str) -> tuple[bool, bool, str]:
    name = Path(file).stem.lower()
    return bool(re.search("bold|italic|oblique|light|thin|black", name)), "sans" not in name, file


@functools.cache  # once is enough
def _explain_boxes() -> None:
    say(
        "No installed font has some of the characters in these figures, so they are drawn as "
        "boxes. Install a font for their script, such as one of the Noto Sans fonts."
    )
