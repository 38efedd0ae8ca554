"""The ranks behind Spearman's correlation."""

import math
from collections.abc import Iterator

from reportgen.analyses.course.compute import Ranks, SimpleLine
from reportgen.analyses.course.working.sheet import Sheet
from reportgen.document.blocks import Block, Equations, Paragraph
from reportgen.language.words import sentences


def spearman(sheet: Sheet, line: SimpleLine, ranks: Ranks) -> Iterator[Block]:
    say, figure, equation, n = sheet.say, sheet.figure, sheet.equation, sheet.figure(len(ranks.x))
    (variance_x, covariance), (_, variance_y) = ranks.covariance.tolist()
    if not variance_x * variance_y:  # in a sample, a rare value may be absent
        return
    yield sheet.step("working.ranks")
    yield Paragraph(
        sentences(
            say("working.ranks.about"),
            say("working.ranks.ties" if ranks.has_ties else "working.ranks.no_ties"),
            say("working.ranks.sample", len(ranks.x)) if len(ranks.x) < line.n else None,
        )
    )
    if sheet.lists_rows:
        d = ranks.x - ranks.y
        columns = {"x": line.x, "y": line.y, "R(x)": ranks.x, "R(y)": ranks.y, "d": d, "d²": d**2}
        yield sheet.rows_table(say("working.ranks.table"), columns)
    shortcut = (
        "1 − 6 × Σd² / (n × (n² − 1))",
        f"1 − 6 × {figure(ranks.squared_differences)} / ({n} × ({n}² − 1))",
    )
    if not ranks.has_ties:
        yield Equations((equation("head.spearman", "ρ", *shortcut, ranks.shortcut),))
        return
    exact = f"{figure(covariance)} / √({figure(variance_x)} × {figure(variance_y)})"
    rho = covariance / math.sqrt(variance_x * variance_y)
    yield Equations(
        (
            equation("head.spearman", "ρ", "Cov(R(x), R(y)) / √(Var(R(x)) × Var(R(y)))", exact, rho),
            equation("working.ranks.shortcut", *shortcut, ranks.shortcut),
        )
    )
