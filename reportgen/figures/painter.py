"""Painting a report's charts, with matplotlib loaded only when one is needed."""

from collections.abc import Sequence

from reportgen.figures.chart import Chart, Diagram


def paint_all(charts: Sequence[Chart | Diagram], colour: str) -> list[str]:
    from reportgen.figures.paint import paint_svg

    return [paint_svg(chart, colour) for chart in charts]
