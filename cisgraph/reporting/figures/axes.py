"""Scales, and the frame of a plot with two axes."""

import math
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass

from markupsafe import Markup

from cisgraph.reporting.figures import svg
from cisgraph.reporting.figures.palette import GRID, MUTED, RULE
from cisgraph.reporting.numbers import compact


@dataclass(frozen=True)
class Axis:
    """A range of values. A log axis draws what lies below its range at its low end."""

    label: str
    low: float
    high: float
    log: bool = False
    written: Callable[[float], str] = compact
    whole: bool = False
    """Whether only whole numbers get a tick."""

    @classmethod
    def over(
        cls,
        label: str,
        values: Iterable[float],
        *,
        zero: bool = False,
        log: bool = False,
        written: Callable[[float], str] = compact,
    ) -> "Axis":
        """An axis that holds all the values, with a little room."""
        finite = [value for value in values if math.isfinite(value) and (value > 0 or not log)]
        whole = all(isinstance(value, int) for value in finite)
        if log:
            return cls(
                label, min(finite, default=1) / 1.2, max(finite, default=10) * 1.2, True, written, whole
            )
        finite += [0] if zero or not finite else []
        low, high = min(finite), max(finite)
        room = (high - low) * 0.06 or abs(high) * 0.1 or 1
        return cls(label, low if zero and low == 0 else low - room, high + room, False, written, whole)

    def share(self, value: float) -> float:
        """Where the value lies, from 0 at the low end to 1 at the high."""
        if self.log:
            return math.log(max(value, self.low) / self.low) / math.log(self.high / self.low)
        return (value - self.low) / (self.high - self.low)

    def ticks(self, about: int = 6) -> list[float]:
        """Round values within the range."""
        if self.log:
            powers = range(math.floor(math.log10(self.low)), math.ceil(math.log10(self.high)) + 1)
            leads = (1, 2, 5) if len(powers) <= 4 else (1,)
            spaced = powers[:: math.ceil(len(powers) / 9)]
            round_values = (lead * 10.0**power for power in spaced for lead in leads)
            if len(inside := [value for value in round_values if self.low <= value <= self.high]) > 1:
                return inside
        rough = (self.high - self.low) / about
        power = 10.0 ** math.floor(math.log10(rough))
        step = next(lead * power for lead in (1, 2, 5, 10) if lead * power >= rough * 0.8)
        step = max(step, 1) if self.whole else step
        first, last = math.ceil(self.low / step - 1e-9), math.floor(self.high / step + 1e-9)
        return [index * step for index in range(first, last + 1)]


class Plot:
    """A plot's area and axes. With no x axis, the caller labels the bottom."""

    def __init__(
        self,
        x: Axis | None,
        y: Axis,
        legend: Mapping[str, str] | None = None,
        width: float = svg.HALF,
        height: float = 320,
        below: float = 46,
    ) -> None:
        self.x_axis, self.y_axis, self.width = x, y, width
        self.left = 38 + svg.widest(map(y.written, y.ticks()), 60)
        self.right = width - 16
        self.parts, taken = svg.legend(legend or {}, self.left, self.right)
        self.height = height + taken
        self.top, self.bottom = taken + 10, self.height - below
        self._frame()

    def x(self, value: float) -> float:
        assert self.x_axis is not None
        return self.left + self.x_axis.share(value) * (self.right - self.left)

    def y(self, value: float) -> float:
        return self.bottom - self.y_axis.share(value) * (self.bottom - self.top)

    def _frame(self) -> None:
        for tick in self.y_axis.ticks():
            y = self.y(tick)
            self.parts.append(svg.line(self.left, y, self.right, y, GRID))
            self.parts.append(svg.text(self.left - 7, y, self.y_axis.written(tick), "end", MUTED))
        middle = (self.top + self.bottom) / 2
        turned = f"rotate(-90 10 {middle:.1f})"
        self.parts.append(svg.text(10, middle, self.y_axis.label, "middle", MUTED, transform=turned))
        if self.x_axis is None:
            self.parts.append(svg.line(self.left, self.bottom, self.right, self.bottom, RULE))
        else:
            self.parts += bottom_axis(self.x_axis, self.left, self.right, self.bottom)

    def drawn(self, label: str) -> Markup:
        return svg.drawing(self.width, self.height, label, self.parts)


def bottom_axis(
    axis: Axis, left: float, right: float, y: float, grid_top: float | None = None
) -> list[Markup]:
    """A rule with ticks and a label, 42 high, and optionally grid lines up to `grid_top`."""
    parts = [svg.line(left, y, right, y, RULE)]
    for tick in axis.ticks(max(3, round((right - left) / 100))):
        x = left + axis.share(tick) * (right - left)
        if grid_top is not None:
            parts.append(svg.line(x, grid_top, x, y, GRID))
        parts += [svg.line(x, y, x, y + 4, RULE), svg.text(x, y + 14, axis.written(tick), "middle", MUTED)]
    return [*parts, svg.text((left + right) / 2, y + 33, axis.label, "middle", MUTED)]
