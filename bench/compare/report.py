"""Results as Markdown tables and as a chart. Every figure is a speed over ONNX Runtime's."""

import math
from collections.abc import Iterable, Sequence
from statistics import geometric_mean
from xml.sax.saxutils import escape

from engines import BASELINE, COMPILED, COPY, PREBUILT, TRACERS
from measure import Result

COLOURS = {
    COMPILED: "#0b4f9e",
    PREBUILT: "#4a9be8",
    TRACERS[0]: "#d98c1f",
    TRACERS[1]: "#b8503c",
    BASELINE: "#8a8f98",
}
ROWS = [PREBUILT, COMPILED, *TRACERS, COPY]
CHARTED = ["small", "medium", "large"]


def _distinct(values: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(values))


def _ratios(results: list[Result], setting: str, group: str, engine: str) -> list[float]:
    return [
        r.seconds[BASELINE] / r.seconds[engine]
        for r in results
        if (r.setting, r.group) == (setting, group) and engine in r.seconds
    ]


def _table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    return "".join(f"| {' | '.join(row)} |\n" for row in [header, ["---"] * len(header), *rows])


def summary(results: list[Result]) -> str:
    """Geometric means, with the worst case in brackets."""
    settings = _distinct(r.setting for r in results)
    rows = []
    for group in _distinct(r.group for r in results):
        for engine in ROWS:
            columns = [_ratios(results, setting, group, engine) for setting in settings]
            if any(columns):
                cells = [f"{geometric_mean(c):.1f} ({min(c):.2f})" if c else "" for c in columns]
                rows.append([f"{group}, {engine}", *cells])
    return _table(["", *settings], rows)


def losses(results: list[Result]) -> str:
    """The cases where a peer is faster than both kinds of halcast session."""
    rows = []
    for r in results:
        ours = min(r.seconds.get(engine, math.inf) for engine in (PREBUILT, COMPILED))
        theirs, peer = min((r.seconds.get(name, math.inf), name) for name in (BASELINE, *TRACERS))
        if theirs < ours:
            rows.append([f"`{r.case}`", r.setting, peer, f"{theirs / ours:.2f}"])
    return _table(["case", "setting", "faster peer", "halcast's speed over it"], rows)


def times(results: list[Result]) -> str:
    names = [name for name in (BASELINE, *ROWS) if any(name in r.seconds for r in results)]
    rows = (
        [r.case, r.setting, *(f"{r.seconds[n] * 1e6:.1f}" if n in r.seconds else "" for n in names)]
        for r in results
    )
    return _table(["µs", "setting", *names], rows)


def chart(results: list[Result]) -> str:
    """A bar for each engine's mean over the graphs, at each size."""
    width, left, pitch = 720, 230, 20
    means = {
        setting: {
            engine: geometric_mean(ratios)
            for engine in COLOURS
            if (ratios := _ratios(results, setting, "graphs", engine))
        }
        for setting in CHARTED
    }
    longest = max((mean for bars in means.values() for mean in bars.values()), default=1)
    shapes = []

    def text(x: float, y: int, words: str, style: str = "") -> None:
        shapes.append(f'<text x="{x:.0f}" y="{y}" {style}>{escape(words)}</text>')

    bold = 'font-weight="bold"'
    text(16, 26, "Speed over ONNX Runtime: geometric mean over graphs, one thread", bold)
    y = 32
    for setting, bars in means.items():
        if bars:
            y += pitch // 2
            text(16, y + pitch, setting, bold)
        for engine, mean in bars.items():
            y += pitch
            length = mean / longest * (width - left - 60)
            text(left - 8, y, engine, 'text-anchor="end"')
            shapes.append(
                f'<rect x="{left}" y="{y - 13}" width="{length:.0f}" height="16" '
                f'fill="{COLOURS[engine]}"/>'
            )
            text(left + length + 6, y, f"{mean:.1f}x")
    return "\n".join(
        [
            f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{y + pitch}" '
            'font-family="sans-serif" font-size="13" fill="#1f2328">',
            '<rect width="100%" height="100%" fill="white"/>',
            *shapes,
            "</svg>\n",
        ]
    )
