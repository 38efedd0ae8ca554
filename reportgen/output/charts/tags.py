"""Placing labels beside points, inside the frame and clear of one another."""

import numpy as np
from matplotlib.transforms import Bbox

from reportgen.data.store import Array
from reportgen.document.chart import Line, Points, Ranges, Tags
from reportgen.output.charts import theme
from reportgen.output.charts.canvas import Canvas
from reportgen.output.charts.frame import Frame
from reportgen.output.charts.lettering import width_of, wrap
from reportgen.output.charts.theme import LINE_HEIGHT, Style

_DIRECTIONS = ((1, 0), (-1, 0), (0, 1), (0, -1), (1, 1), (-1, 1), (1, -1), (-1, -1))
_MOST_DOTS_COVERED = 2
_DISTANCES = (5.0, 16.0, 28.0)  # past the first, a thin line leads to the point


def draw_tags(canvas: Canvas, frame: Frame, tags: Tags, accent: str) -> None:
    """A label with no free place is left out; the text names those rows too."""
    scatters = [one for one in frame.chart.layers if isinstance(one, Points) and one.tone != "faint"]
    dots = np.vstack([np.empty((0, 2)), *(np.column_stack([frame.x(s.x), frame.y(s.y)]) for s in scatters)])
    dots = np.vstack([dots, *(_along(frame, one) for one in frame.chart.layers if isinstance(one, Line))])
    anchors = [(float(frame.x(x)), float(frame.y(y))) for x, y, _ in tags.items]
    taken = [Bbox.from_bounds(x - 3, y - 3, 6, 6) for x, y in anchors]
    taken += [box for one in frame.chart.layers if isinstance(one, Ranges) for box in _whiskers(frame, one)]
    for i, ((x, y), (_, _, text)) in enumerate(zip(anchors, tags.items, strict=True)):
        is_essential = i < len(tags.essential)
        colour = theme.style_of(tags.essential[i] if is_essential else tags.tone, accent).colour
        lines = wrap(text, 0.7 * frame.box.width, 2 if is_essential else 1)
        width, height = max(map(width_of, lines), default=0.0), LINE_HEIGHT * len(lines)
        options: list[tuple[float, int, float, int, int, Bbox]] = []
        for distance in _DISTANCES:
            for dx, dy in _DIRECTIONS:
                centre = (x + dx * (distance + width / 2), y + dy * (distance + height / 2))
                box = Bbox.from_bounds(centre[0] - width / 2, centre[1] - height / 2, width, height)
                if _is_inside(box, frame.box) and not box.count_overlaps(taken):
                    covered = box.padded(2).count_contains(dots)
                    options.append((covered + distance / 20, len(options), distance, dx, dy, box))
            if options and min(options)[0] < 1:
                break
        if options and (is_essential or min(options)[0] < _MOST_DOTS_COVERED + 1):
            _, _, distance, dx, dy, box = min(options)
            taken.append(box.padded(1))
            if distance > _DISTANCES[0]:
                reach = np.array([3, distance - 1])
                canvas.line(x + dx * reach, y + dy * reach, Style(theme.MUTED), 0.5)
            canvas.boxes(box.x0, box.y0, box.x1, box.y1, "white", 0.85)
            canvas.text(box.x0, (box.y0 + box.y1) / 2, lines, colour)


def _along(frame: Frame, line: Line) -> Array:
    """Points a few apart along a line, which a label should not cover either."""
    x, y = frame.x(line.x), frame.y(line.y)
    lengths = np.append(0.0, np.cumsum(np.hypot(np.diff(x), np.diff(y))))
    places = np.linspace(0, lengths[-1], int(min(np.nan_to_num(lengths[-1]), 2000) / 8) + 1)
    return np.column_stack([np.interp(places, lengths, x), np.interp(places, lengths, y)])


def _whiskers(frame: Frame, ranges: Ranges) -> list[Bbox]:
    """No label may cover an estimate or its range."""
    along, across = (frame.y, frame.x) if ranges.upright else (frame.x, frame.y)
    at, way = across(ranges.at), slice(None, None, -1 if ranges.upright else 1)
    corners = np.transpose([(along(ranges.low), at)[way], (along(ranges.high), at)[way]], (2, 0, 1))
    return [Bbox(pair).padded(3) for pair in corners if np.isfinite(pair).all()]


def _is_inside(box: Bbox, frame: Bbox) -> bool:
    return bool(frame.x0 <= box.x0 and box.x1 <= frame.x1 and frame.y0 <= box.y0 and box.y1 <= frame.y1 + 4)
