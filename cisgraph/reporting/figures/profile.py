"""A gene's or region's values across populations."""

import math
from collections.abc import Callable, Mapping, Sequence
from statistics import fmean

from markupsafe import Markup

from cisgraph.reporting.figures import svg
from cisgraph.reporting.figures.axes import Axis, Plot
from cisgraph.reporting.figures.palette import ACCENT, INK, MUTED, PALE, PAPER
from cisgraph.reporting.figures.scatter import Curve
from cisgraph.reporting.numbers import number

MOST_NAMED = 28
"""More populations than this are too many to name under an axis."""
_MOST_DOTS = 1500


def profile(
    values: Mapping[str, Sequence[float]],
    y_label: str,
    levels: Mapping[str, str] | None = None,
    average: Callable[[Sequence[float]], float] = fmean,
) -> Markup:
    """A bar for each population's mean and a dot for each of its samples.

    Populations with a level are the compared ones: the others are paler, or left out if very many.
    """
    levels = levels or {}
    measured = {name: kept for name, each in values.items() if (kept := list(filter(math.isfinite, each)))}
    if len(measured) > MOST_NAMED:
        if not levels:
            return _ranked(measured, y_label, average)
        measured = {name: each for name, each in measured.items() if name in levels}
    names = list(measured)
    axis = Axis.over(y_label, (value * 1.06 for each in measured.values() for value in each), zero=True)
    is_mixed = bool(levels) and len(levels) < len(names)
    legend = {"compared, with its level": ACCENT, "not compared": PALE} if is_mixed else None
    plot, centres, room = _categories(names, axis, legend, 390)
    width = min(room * 0.72, 64)
    for x, (name, each) in zip(centres, measured.items(), strict=True):
        mean = average(each)
        ends = sorted((plot.y(mean), plot.y(0)))
        colour = PALE if is_mixed and name not in levels else ACCENT
        drawn = [svg.rect(x - width / 2, ends[0], width, max(ends[1] - ends[0], 1), colour, rx=1.5)]
        if len(each) > 1:
            drawn += _swarm(plot, each, x, width * 0.7, _MOST_DOTS // len(names))
        if levels.get(name, "0") in "1234":
            drawn.append(svg.text(x, plot.y(max(0, *each)) - 11, levels[name], "middle", font_weight="bold"))
        plot.parts.append(svg.mark(*drawn, tip=f"{name}: {number(mean)}"))
    return plot.drawn(f"{y_label} in each population")


def _categories(
    names: Sequence[str], axis: Axis, legend: Mapping[str, str] | None, height: float = 310
) -> tuple[Plot, list[float], float]:
    """A plot with the names along its bottom, their centres, and the room that each has."""
    least_room = (svg.HALF - 110) / max(len(names), 1)
    below = svg.category_height(names, least_room)
    plot = Plot(None, axis, legend, height=height + below, below=below)
    room = (plot.right - plot.left) / max(len(names), 1)
    centres = [plot.left + (index + 0.5) * room for index in range(len(names))]
    plot.parts += svg.category_labels(names, centres, plot.bottom + 14, least_room)
    return plot, centres, room


def _swarm(plot: Plot, values: Sequence[float], x: float, width: float, most: int) -> list[Markup]:
    """Dots spread evenly sideways; of very many, evenly spaced quantiles."""
    shown = sorted(values)[:: math.ceil(len(values) / max(most, 1))]
    return [
        svg.circle(x + ((index * 0.618 + 0.5) % 1 - 0.5) * width, plot.y(value), 2.2, PAPER, stroke=INK)
        for index, value in enumerate(shown)
    ]


def _ranked(
    values: Mapping[str, Sequence[float]], y_label: str, average: Callable[[Sequence[float]], float]
) -> Markup:
    means = sorted((average(each), name) for name, each in values.items())
    noun = "samples" if all(len(each) == 1 for each in values.values()) else "populations"
    plot = Plot(None, Axis.over(y_label, (mean for mean, _ in means)), height=420, below=30)
    room = (plot.right - plot.left) / len(means)
    for rank in range(0, len(means), math.ceil(len(means) / _MOST_DOTS)):
        mean, name = means[rank]
        dot = svg.circle(plot.left + (rank + 0.5) * room, plot.y(mean), 3.6, ACCENT, fill_opacity=0.85)
        plot.parts.append(svg.mark(dot, tip=f"{name}: {number(mean)}"))
    caption = f"{len(means):,} {noun}, lowest to highest"
    plot.parts.append(svg.text((plot.left + plot.right) / 2, plot.bottom + 16, caption, "middle", MUTED))
    return plot.drawn(f"{y_label} in {caption}")


def profile_lines(
    populations: Sequence[str], lines: Sequence[Curve], axis: Axis, legend: Mapping[str, str]
) -> Markup:
    """Lines across the populations, where x is a population's index. Those not emphasised are faint."""
    plot, centres, _ = _categories(populations, axis, legend)
    for curve in reversed(lines):
        corners = [(centres[int(x)], plot.y(y)) for x, y in curve.corners if math.isfinite(y)]
        width, opacity = (2.5, None) if curve.emphasised else (1, 0.45)
        look = {"fill": "none", "stroke": curve.colour, "stroke_width": width, "stroke_opacity": opacity}
        drawn = [svg.element("polyline", points=svg.points(corners), **look)]
        if curve.emphasised:
            drawn += [svg.circle(x, y, 4, curve.colour, stroke=PAPER) for x, y in corners]
        plot.parts.append(svg.mark(*drawn, tip=curve.label))
    return plot.drawn(f"{axis.label} in each population")
