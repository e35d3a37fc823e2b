"""A square matrix as a heat map."""

from collections.abc import Sequence

import numpy as np
from markupsafe import Markup
from numpy.typing import NDArray

from cisgraph.reporting.figures import svg
from cisgraph.reporting.figures.network import Node
from cisgraph.reporting.figures.palette import MUTED, PAPER, shade
from cisgraph.reporting.numbers import number


def heatmap(nodes: Sequence[Node], values: NDArray[np.floating], label: str) -> Markup:
    """Similarities from 0 up, shaded to the largest. The diagonal must be 0, and is left white."""
    cell = min(26, 820 / len(nodes))
    size, margin = min(12, cell), svg.widest((node.name for node in nodes), 260) + 12
    largest = float(values.max()) or 1.0
    side = cell * len(nodes)
    parts = [svg.rect(margin, 0, side, side, shade(0))]
    for row, node in enumerate(nodes):
        words, at = svg.fitted(node.name, 260), (row + 0.5) * cell
        turned = f"rotate(-90 {margin + at:.1f} {side + 6:.1f})"
        beside = svg.text(margin - 6, at, words, "end", font_size=size)
        below = svg.text(margin + at, side + 6, words, "end", font_size=size, transform=turned)
        parts.append(svg.mark(beside, below, tip=node.name, href=node.href))
        parts.append(svg.rect(margin + row * cell, row * cell, cell, cell, PAPER))
        for column in np.flatnonzero(values[row] > 0).tolist():
            value = float(values[row, column])
            box = svg.rect(margin + column * cell, row * cell, cell, cell, shade(value / largest))
            parts.append(svg.mark(box, tip=f"{node.name} and {nodes[column].name}: {number(value)}"))
    x = margin + side + 24
    parts += [svg.rect(x, 24 + step * 5, 14, 5.5, shade(1 - step / 19)) for step in range(20)]
    scale = ((x, 8, label), (x + 20, 28, number(largest)), (x + 20, 120, "0"))
    parts += [svg.text(across, down, words, fill=MUTED) for across, down, words in scale]
    return svg.drawing(x + svg.text_width(label) + 40, max(side + margin, 130), label, parts)
