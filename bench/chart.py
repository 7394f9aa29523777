"""Draws ratios as dots on a logarithmic scale, a row for each job."""

import math
from collections.abc import Mapping, Sequence
from xml.sax.saxutils import escape

WIDTH = 760
LEFT = 250
TOP = 64
ROW = 17
TICKS = (0.2, 0.5, 1, 2, 5, 10, 20, 50, 100)
COLOURS = ("#e69f00", "#56b4e9", "#00407a")


def place(ratio: float) -> float:
    share = math.log(min(max(ratio, TICKS[0]), TICKS[-1]) / TICKS[0], TICKS[-1] / TICKS[0])
    return round(LEFT + share * (WIDTH - LEFT - 25), 1)


def text(x: float, y: float, words: str, anchor: str) -> str:
    return f'<text x="{x}" y="{y + 4}" text-anchor="{anchor}">{escape(words)}</text>'


def line(path: str, colour: str) -> str:
    return f'<path d="{path}" stroke="{colour}"/>'


def dot(x: float, y: float, colour: str) -> str:
    return f'<circle cx="{x}" cy="{y}" r="4.5" fill="{colour}" fill-opacity="0.85"/>'


def draw(rows: Mapping[str, Sequence[float | None]], series: Sequence[str]) -> str:
    height = TOP + ROW * len(rows)
    parts = [f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{height}" '
             'font-family="sans-serif" font-size="12" fill="#222">',
             '<rect width="100%" height="100%" fill="white"/>',
             text(10, 16, "Times as fast as the fastest peer, by size of input", "start")]
    for index, (name, colour) in enumerate(zip(series, COLOURS)):
        x = WIDTH - 250 + 80 * index
        parts += [dot(x, 16, colour), text(x + 10, 16, name, "start")]
    for index, name in enumerate(rows):
        y = TOP + ROW * index
        parts += [line(f"M{LEFT} {y}H{place(TICKS[-1])}", "#eee"), text(LEFT - 10, y, name, "end")]
    for tick in TICKS:
        parts += [line(f"M{place(tick)} {TOP - 10}V{height - 8}", "#222" if tick == 1 else "#ccc"),
                  text(place(tick), TOP - 20, f"{tick}x{'+' * (tick == TICKS[-1])}", "middle")]
    for index, ratios in enumerate(rows.values()):
        parts += [dot(place(ratio), TOP + ROW * index, colour)
                  for ratio, colour in zip(ratios, COLOURS) if ratio]
    return "\n".join([*parts, "</svg>\n"])
