"""Where the regions behind edges lie."""

from collections.abc import Sequence
from dataclasses import dataclass

from markupsafe import Markup

from cisgraph.reporting.figures import svg
from cisgraph.reporting.figures.axes import Axis, bottom_axis
from cisgraph.reporting.figures.palette import ACCENT, GRID, INK, MUTED, PALE, PAPER, RULE, SIGNS
from cisgraph.reporting.numbers import bases

_ROW, _LANE, _ARCS, _MOST_LANES = 20, 26, 58, 3


@dataclass(frozen=True)
class Site:
    """A region that supports one edge."""

    position: float
    sign: str
    tip: str
    href: str | None = None


@dataclass(frozen=True)
class Track:
    """The sites of one edge."""

    label: str
    sites: Sequence[Site]
    href: str | None = None


@dataclass(frozen=True)
class Feature:
    """A gene, or a region."""

    name: str
    start: int
    end: int
    strand: str | None = None
    href: str | None = None


class _Canvas:
    def __init__(self, axis: Axis, tracks: Sequence[Track]) -> None:
        self.axis = axis
        self.left, self.right = max(svg.widest((t.label for t in tracks), 150), 50) + 18, svg.FULL - 36
        signs = svg.sign_legend(site.sign for track in tracks for site in track.sites)
        self.parts, self.y = svg.legend(signs, self.left, self.right)

    def x(self, position: float) -> float:
        return self.left + min(max(self.axis.share(position), 0), 1) * (self.right - self.left)

    def caption(self, words: str, y: float) -> None:
        self.parts.append(svg.text(self.left - 12, y, words, "end", MUTED))

    def add_tracks(self, tracks: Sequence[Track]) -> None:
        for track in tracks:
            y = self.y + _ROW / 2
            label = svg.text(self.left - 12, y, svg.fitted(track.label, 150), "end")
            self.parts += [svg.line(self.left, y, self.right, y, GRID), svg.mark(label, href=track.href)]
            for site in track.sites:
                symbol = svg.sign_symbol(
                    self.x(site.position), y, site.sign, 5.5, stroke=PAPER, stroke_width=0.6
                )
                self.parts.append(svg.mark(symbol, tip=site.tip, href=site.href))
            self.y += _ROW

    def drawn(self, tss: float, top: float, label: str) -> Markup:
        bottom = self.y + 6
        guide = svg.line(self.x(tss), top, self.x(tss), bottom, RULE, stroke_dasharray="3 3")
        axis = bottom_axis(self.axis, self.left, self.right, bottom)
        return svg.drawing(svg.FULL, bottom + 44, label, [guide, *self.parts, *axis])


def window(gene: Feature, tracks: Sequence[Track]) -> tuple[int, int]:
    """The stretch that a locus plot shows: the gene and all the sites, with a margin."""
    positions = [gene.start, gene.end, *(site.position for track in tracks for site in track.sites)]
    margin = max((max(positions) - min(positions)) * 0.04, 2000)
    return int(max(min(positions) - margin, 0)), int(max(positions) + margin)


def locus(
    chrom: str,
    gene: Feature,
    tss: int,
    neighbours: Sequence[Feature],
    regions: Sequence[Feature],
    tracks: Sequence[Track],
) -> Markup:
    """A gene among its neighbours, arcs from its TSS to the regions, and a track for each regulator."""
    low, high = window(gene, tracks)
    unit, size = ("Mb", 1e6) if high - low > 50_000 else ("kb", 1e3)
    axis = Axis(
        f"{chrom} ({unit})", low, high, written=lambda at: f"{at / size:,.3f}".rstrip("0").rstrip(".")
    )
    canvas = _Canvas(axis, tracks)
    top = canvas.y
    _add_genes(canvas, gene, neighbours)
    canvas.y += _ARCS if tracks else 10
    _add_arcs(canvas, tss, tracks)
    canvas.caption("Regions", canvas.y + 6)
    for region in regions:
        x = canvas.x(region.start)
        canvas.parts.append(svg.rect(x, canvas.y, max(canvas.x(region.end) - x, 1), 12, PALE))
    for position in sorted({site.position for track in tracks for site in track.sites}):
        canvas.parts.append(svg.rect(canvas.x(position) - 1, canvas.y, 2, 12, INK))
    canvas.y += 20
    canvas.add_tracks(tracks)
    return canvas.drawn(tss, top, f"Regions around {gene.name}")


def _add_genes(canvas: _Canvas, gene: Feature, neighbours: Sequence[Feature]) -> None:
    """The gene first, then each neighbour that finds room in a lane, the longest first."""
    lanes: list[list[tuple[float, float]]] = [[] for _ in range(_MOST_LANES)]
    for feature in [gene, *sorted(neighbours, key=lambda each: each.start - each.end)]:
        start, end = canvas.x(feature.start), canvas.x(feature.end)
        arrow = {"+": ("", " →"), "-": ("← ", "")}.get(feature.strand or "", ("", ""))
        words = svg.fitted(feature.name, 140).join(arrow)
        middle, half = (start + end) / 2, svg.text_width(words) / 2
        middle = min(max(middle, canvas.left + half), svg.FULL - half)
        span = min(start, middle - half) - 3, max(end, middle + half) + 3
        free = (lane for lane in lanes if all(span[1] < low or high < span[0] for low, high in lane))
        if (lane := next(free, None)) is None:
            continue
        lane.append(span)
        y, is_own = canvas.y + lanes.index(lane) * _LANE, feature is gene
        body = svg.rect(start, y + 16, max(end - start, 2), 6, ACCENT if is_own else RULE, rx=1)
        look = {"font_weight": "bold"} if is_own else {"font_size": 11}
        name = svg.text(middle, y + 8, words, "middle", ACCENT if is_own else MUTED, **look)
        canvas.parts.append(svg.mark(body, name, tip=feature.name, href=feature.href))
    canvas.caption("Genes", canvas.y + 16)
    canvas.y += sum(map(bool, lanes)) * _LANE


def _add_arcs(canvas: _Canvas, tss: int, tracks: Sequence[Track]) -> None:
    signs: dict[float, set[str]] = {}
    for site in (site for track in tracks for site in track.sites):
        signs.setdefault(site.position, set()).add(site.sign)
    start, y = canvas.x(tss), canvas.y
    for position, found in signs.items():
        end = canvas.x(position)
        rise = min(_ARCS - 8, 8 + abs(end - start) ** 0.5 * 2) * 2
        colour = SIGNS[next(iter(found)) if len(found) == 1 else "ambiguous"]
        path = f"M{start:.1f} {y:.1f}Q{(start + end) / 2:.1f} {y - rise:.1f} {end:.1f} {y:.1f}"
        canvas.parts.append(svg.element("path", d=path, fill="none", stroke=colour, stroke_opacity=0.55))


def aligned_loci(tracks: Sequence[Track]) -> Markup:
    """Several genes aligned on their TSS. A site's position is negative upstream."""
    reach = max((abs(site.position) for track in tracks for site in track.sites), default=0) * 1.04 + 2000
    axis = Axis("Distance from the target's TSS (upstream is negative)", -reach, reach, written=bases)
    canvas = _Canvas(axis, tracks)
    top = canvas.y
    canvas.add_tracks(tracks)
    return canvas.drawn(0, top, "Regions around each target")
