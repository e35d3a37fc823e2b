"""A pattern as a row of small bars, one for each population."""

from functools import lru_cache

from markupsafe import Markup

from cisgraph.reporting.figures import svg
from cisgraph.reporting.figures.palette import ACCENT, PALE, RULE

_HEIGHTS = {"0": 0.08, "1": 0.16, "2": 0.44, "3": 0.72, "4": 1.0, "5": 0.58}


def glyph_width(pattern: str, height: float = 14) -> float:
    return min(len(pattern) * height * (0.43 if len(pattern) <= 6 else 0.29), height * 6)


def glyph(pattern: str, x: float, middle: float, height: float = 14) -> Markup:
    """The bars, from x rightwards. A constant or silent pattern is flat and grey."""
    step = glyph_width(pattern, height) / len(pattern)
    outline = "".join(
        f"M{x + index * step:.1f} {middle + height / 2:.1f}v{-_HEIGHTS[digit] * height:.1f}"
        f"h{step * 0.8:.1f}v{_HEIGHTS[digit] * height:.1f}z"
        for index, digit in enumerate(pattern)
    )
    return svg.element("path", d=outline, fill={"0": PALE, "5": RULE}.get(pattern[0], ACCENT))


@lru_cache(maxsize=4096)
def icon(pattern: str, height: float = 14) -> Markup:
    """The bars alone, to stand in a line of text."""
    width = round(glyph_width(pattern, height)) + 1
    bars = glyph(pattern, 0, height / 2, height)
    return svg.element("svg", bars, width=width, height=height, class_="glyph", aria_hidden="true")
