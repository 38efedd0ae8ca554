"""From the means to the least-squares line, and what other scales do to it."""

import math
from collections.abc import Iterator

from reportgen.analyses.course.compute import SimpleLine
from reportgen.analyses.course.working.pictures import quadrants_picture
from reportgen.analyses.course.working.sheet import Sheet
from reportgen.document.appendix.figures import column, linear_equation, side_by_side
from reportgen.document.blocks import Block, Equations, Grid, Paragraph

_UNIT = 10  # the change of unit that is shown


def moments(sheet: Sheet, line: SimpleLine) -> Iterator[Block]:
    figure, equation, n = sheet.figure, sheet.equation, sheet.figure(line.n)
    yield sheet.step("working.moments")
    yield Paragraph(sheet.say("working.moments.about"))
    if sheet.lists_rows:
        dx, dy = line.x - line.mean_x, line.y - line.mean_y
        columns = {"x": line.x, "y": line.y, "x − x̄": dx, "y − ȳ": dy}
        columns |= {"(x − x̄)²": dx**2, "(y − ȳ)²": dy**2, "(x − x̄)(y − ȳ)": dx * dy}
        yield sheet.rows_table(sheet.say("working.moments.table"), columns)
    lines = []
    for name, bar, mean, deviance in (
        ("x", "x̄", line.mean_x, line.deviance_x),
        ("y", "ȳ", line.mean_y, line.deviance_y),
    ):
        variance = deviance / line.n
        lines += [
            equation("working.mean", bar, f"Σ{name} / n", f"{figure(mean * line.n)} / {n}", mean),
            equation("working.deviance", f"Dev({name})", f"Σ({name} − {bar})²", deviance),
            equation(
                "working.variance", f"Var({name})", f"Dev({name}) / n", f"{figure(deviance)} / {n}", variance
            ),
            equation(
                "working.sd", f"σ({name})", f"√Var({name})", f"√{figure(variance)}", math.sqrt(variance)
            ),
        ]
    yield Equations(tuple(lines[:4]))
    yield Equations(tuple(lines[4:]))
    yield Paragraph(sheet.say("working.divisor"), small=True)


def covariance(sheet: Sheet, line: SimpleLine) -> Iterator[Block]:
    figure, equation, cov = sheet.figure, sheet.equation, line.codeviance / line.n
    sd_x, sd_y = (figure(math.sqrt(deviance / line.n)) for deviance in (line.deviance_x, line.deviance_y))
    yield sheet.step("working.covariance")
    yield Paragraph(sheet.say("working.covariance.about"))
    yield Equations(
        (
            equation("working.codeviance", "Codev(x, y)", "Σ(x − x̄)(y − ȳ)", line.codeviance),
            equation(
                "head.covariance",
                "Cov(x, y)",
                "Codev(x, y) / n",
                f"{figure(line.codeviance)} / {figure(line.n)}",
                cov,
            ),
            equation(
                "working.correlation",
                "r",
                "Cov(x, y) / (σ(x) × σ(y))",
                f"{figure(cov)} / ({sd_x} × {sd_y})",
                line.r,
            ),
        )
    )
    yield quadrants_picture(sheet, line)


def least_squares(sheet: Sheet, line: SimpleLine) -> Iterator[Block]:
    figure, operand, equation = sheet.figure, sheet.operand, sheet.equation
    ratio = f"{figure(line.codeviance / line.n)} / {figure(line.deviance_x / line.n)}"
    at_mean = f"{operand(line.slope)} × {operand(line.mean_x)}"
    terms = [(line.intercept, figure(abs(line.intercept)), ""), (line.slope, figure(abs(line.slope)), "x")]
    yield sheet.step("working.line")
    yield Paragraph(sheet.say("working.line.about"))
    yield Equations(
        (
            equation("working.slope", "b", "Cov(x, y) / Var(x)", ratio, line.slope),
            equation(
                "working.intercept", "a", "ȳ − b × x̄", f"{figure(line.mean_y)} − {at_mean}", line.intercept
            ),
            equation("working.equation", linear_equation("ŷ", terms)),
            equation(
                "working.centroid", "a + b × x̄", f"{figure(line.intercept)} + {at_mean}", line.mean_y, "ȳ"
            ),
        )
    )


def other_scales(sheet: Sheet, line: SimpleLine) -> Iterator[Block]:
    a, b = line.intercept, line.slope
    scales = {
        "given": (a, b),
        "centred": (line.mean_y, b),
        "both_centred": (0.0, b),
        "x_unit": (a, b * _UNIT),
        "y_unit": (a / _UNIT, b / _UNIT),
        "standardised": (0.0, line.r),
    }
    yield sheet.step("working.scales")
    yield Paragraph(sheet.say("working.scales.about"))
    yield Grid(
        sheet.say("working.scales.table"),
        (sheet.say("working.head.scale"), sheet.say("working.intercept"), sheet.say("working.slope"), "r"),
        side_by_side(
            [sheet.say(f"working.scale.{key}", unit=str(_UNIT)) for key in scales],
            sheet.column(intercept for intercept, _ in scales.values()),
            column(sheet.words, (slope for _, slope in scales.values()), least=4),
            sheet.column([line.r] * len(scales)),
        ),
    )
