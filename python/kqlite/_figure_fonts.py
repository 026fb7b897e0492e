"""Gives a figure's text the installed fonts that it needs, as the chart's own PNG does."""

from __future__ import annotations

import unicodedata
from contextlib import suppress
from functools import cache

from matplotlib import font_manager, rcParams
from matplotlib.figure import Figure
from matplotlib.text import Text


def columns(text: str) -> int:
    """About how wide the text is, in Latin characters."""
    return sum(2 if unicodedata.east_asian_width(character) in "WF" else 1 for character in text)


def add_fallback_fonts(figure: Figure) -> None:
    texts = [text for text in figure.findobj(Text) if not text.get_text().isascii()]
    # Joiners and marks of direction need no glyph.
    characters = {c for text in texts for c in text.get_text() if unicodedata.category(c) != "Cf"}
    missing = _lacking(font_manager.findfont(font_manager.FontProperties()), characters)
    families = list(rcParams["font.family"])
    for font in _installed_fonts() if missing else []:
        if font.name not in families and (rest := _lacking(font.fname, missing)) != missing:
            families.append(font.name)
            missing = rest
        if not missing:
            break
    for text in texts:
        text.set_fontfamily(families)


@cache
def _installed_fonts() -> list[font_manager.FontEntry]:
    """The best first. matplotlib lists them once for all time, and so misses those installed since."""
    manager = font_manager.fontManager
    for path in set(font_manager.findSystemFonts()) - {font.fname for font in manager.ttflist}:
        with suppress(OSError, RuntimeError):
            manager.addfont(path)
    # matplotlib's last resort claims every character, and draws each as a box.
    return sorted((font for font in manager.ttflist if not font.name.startswith("Last Resort")), key=_rank)


def _rank(font: font_manager.FontEntry) -> tuple[bool, bool, bool, str]:
    is_plain = font.style == "normal" and font.weight in (400, "normal", "regular")
    return not is_plain, "Sans" not in font.name or "Mono" in font.name, "JP" not in font.name, font.name


def _lacking(path: str, characters: set[str]) -> set[str]:
    try:
        font = font_manager.get_font(path)
    except (OSError, RuntimeError):
        # It has been removed since matplotlib listed it.
        return characters
    return {character for character in characters if not font.get_char_index(ord(character))}
