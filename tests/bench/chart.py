#!/usr/bin/env python3
"""Draws docs/images/speed.svg from the table of poses in docs/performance.md."""

import re
from pathlib import Path

DOCS = Path(__file__).resolve().parents[2] / "docs"
CHART = DOCS / "images/speed.svg"
LEFT, TOP, ROW, UNIT, MOST = 190, 64, 40, 48, 10
PACES = [("In order", "#2563a8"), ("At random", "#7db3e0")]


def rows():
    """A label, the ratio at each pace and the target, for each row of the table."""
    section = (DOCS / "performance.md").read_text().split("\n## Poses\n")[1]
    table = re.search(r"^\|---.*\n((?:\|.*\n)+)", section, re.MULTILINE)[1]
    name = ""
    for line in table.splitlines():
        cells = [cell.strip(" `") for cell in line.split("|")[1:]]
        name = cells[0] or name
        *ratios, target = (float(re.search(r"[\d.]+", cell)[0]) for cell in cells[3:6])
        yield f"{name}, {cells[2]} layer{'' if cells[2] == '1' else 's'}", ratios, target


def text(x, y, words, anchor="start"):
    return f'<text x="{x:g}" y="{y:g}" text-anchor="{anchor}">{words}</text>'


def box(x, y, width, height, fill):
    return f'<rect x="{x:g}" y="{y:g}" width="{width:g}" height="{height:g}" fill="{fill}"/>'


def draw():
    table = list(rows())
    width, bottom = LEFT + UNIT * MOST + 24, TOP + ROW * len(table)
    marks = [box(0, 0, width, bottom + 28, "#fff")]
    marks.append(text(12, 22, "Poses a second, as a multiple of ozz-animation's"))
    for i, (name, fill) in enumerate([*PACES, ("Target", "#c2410c")]):
        marks += [box(LEFT + 110 * i, 36, 12, 12, fill), text(LEFT + 110 * i + 18, 47, name)]
    for multiple in range(MOST + 1):
        x = LEFT + UNIT * multiple
        marks.append(box(x, TOP - 4, 1, bottom - TOP + 4, "#555" if multiple == 1 else "#e2e2e2"))
        marks.append(text(x, bottom + 16, "ozz" if multiple == 1 else multiple, "middle"))
    for i, (label, ratios, target) in enumerate(table):
        y = TOP + ROW * i
        marks.append(text(LEFT - 10, y + 20, label, "end"))
        for j, (ratio, (_, fill)) in enumerate(zip(ratios, PACES, strict=True)):
            marks.append(box(LEFT, y + 2 + 14 * j, UNIT * ratio, 13, fill))
        marks.append(box(LEFT + UNIT * target - 1, y - 1, 3, 33, "#c2410c"))
    start = f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{bottom + 28}"'
    return "\n".join([f'{start} font-family="sans-serif" font-size="13">', *marks, "</svg>\n"])


if __name__ == "__main__":
    CHART.write_text(draw())
