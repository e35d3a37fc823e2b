"""Bar charts, histograms and intervals."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise

from markupsafe import Markup

from cisgraph.reporting.figures import svg
from cisgraph.reporting.figures.axes import Axis, Plot, bottom_axis
from cisgraph.reporting.figures.palette import ACCENT, INK, MUTED, RULE
from cisgraph.reporting.figures.patterns import glyph, glyph_width
from cisgraph.reporting.numbers import number

_ROW = 22


@dataclass(frozen=True)
class Bar:
    label: str
    parts: Mapping[str, float]
    """The length of each stacked part, by its name."""
    href: str | None = None
    pattern: str | None = None
    """Drawn beside the label."""


def bars(
    rows: Sequence[Bar],
    x: str | Axis,
    colours: Mapping[str, str] | None = None,
    width: float = svg.HALF,
    written: Callable[[float], str] = number,
) -> Markup:
    """Horizontal bars. `x` is an axis or just its label; `colours` for the parts make a legend."""
    label_width = svg.widest((row.label for row in rows), width * 0.42)
    glyphs = max((glyph_width(row.pattern) + 8 for row in rows if row.pattern), default=0)
    totals = [sum(row.parts.values()) for row in rows]
    left, right = label_width + glyphs + 12, width - 10 - svg.widest(map(written, totals), 80)
    used = {name: colour for name, colour in (colours or {}).items() if any(r.parts.get(name) for r in rows)}
    parts, top = svg.legend(used, left, width)
    axis = Axis.over(x, totals, zero=True) if isinstance(x, str) else x
    bottom = top + len(rows) * _ROW + 6
    parts += bottom_axis(axis, left, right, bottom, top)
    for index, (row, total) in enumerate(zip(rows, totals, strict=True)):
        y, end = top + (index + 0.5) * _ROW + 2, left
        drawn = [svg.text(label_width + 4, y, svg.fitted(row.label, label_width), "end")]
        drawn += [glyph(row.pattern, label_width + 10, y)] if row.pattern else []
        for name, value in row.parts.items():
            length = axis.share(value) * (right - left)
            drawn.append(svg.rect(end, y - 7.5, length, 15, used.get(name, ACCENT)))
            end += length
        drawn.append(svg.text(end + 5, y, written(total), fill=MUTED, font_size=11))
        tip = ", ".join(f"{written(value)} {name}" for name, value in row.parts.items())
        parts.append(svg.mark(*drawn, tip=f"{row.label}: {tip}", href=row.href))
    return svg.drawing(width, bottom + 44, axis.label, parts)


def histogram(
    borders: Sequence[float], counts: Mapping[str, Sequence[int]], colours: Mapping[str, str], x: str, y: str
) -> Markup:
    """Overlaid histograms that share the bins between `borders`."""
    heights = Axis.over(y, (count for each in counts.values() for count in each), zero=True)
    plot = Plot(Axis(x, borders[0], borders[-1]), heights, colours if len(counts) > 1 else None, height=290)
    for name, each in counts.items():
        for (low, high), count in zip(pairwise(borders), each, strict=True):
            if count:
                left, top = plot.x(low), min(plot.y(count), plot.bottom - 1)
                width = max(plot.x(high) - left - 1, 1)
                bar = svg.rect(left, top, width, plot.bottom - top, colours[name], fill_opacity=0.7)
                plot.parts.append(svg.mark(bar, tip=f"{name}, {low:.3g} to under {high:.3g}: {count:,}"))
    return plot.drawn(f"{y} by {x}")


@dataclass(frozen=True)
class Estimate:
    label: str
    value: float
    low: float | None = None
    high: float | None = None
    emphasised: bool = False


def intervals(rows: Sequence[Estimate], x_label: str, chance: float | None = None) -> Markup:
    """Estimates with their intervals, and a dashed line where chance lies."""
    left, right, bottom = svg.widest((row.label for row in rows), 200) + 20, svg.HALF - 50, len(rows) * 36 + 4
    ends = [end for row in rows for end in (row.value, row.low, row.high, chance) if end is not None]
    axis = Axis.over(x_label, ends)
    parts = bottom_axis(axis, left, right, bottom, 4)

    def place(value: float) -> float:
        return left + axis.share(value) * (right - left)

    if chance is not None:
        parts.append(svg.line(place(chance), 4, place(chance), bottom, INK, stroke_dasharray="4 3"))
    for index, row in enumerate(rows):
        y = index * 36 + 20
        colour, weight = (ACCENT, "bold") if row.emphasised else (MUTED, None)
        if row.low is not None and row.high is not None:
            stroke = colour if row.emphasised else RULE
            parts.append(svg.line(place(row.low), y, place(row.high), y, stroke, stroke_width=2.5))
        parts += [
            svg.circle(place(row.value), y, 5, colour),
            svg.text(left - 10, y, svg.fitted(row.label, 200), "end", font_weight=weight),
            svg.text(svg.HALF - 4, y, number(row.value), "end", font_weight=weight),
        ]
    return svg.drawing(svg.HALF, bottom + 44, x_label, parts)
