"""The working, in the order in which a first course teaches it."""

from collections.abc import Iterator

from reportgen.analyses.course.compute import Working
from reportgen.analyses.course.working import fit, line, ranks
from reportgen.analyses.course.working.pictures import split_picture
from reportgen.analyses.course.working.sheet import Sheet
from reportgen.document.blocks import Block, Paragraph
from reportgen.document.explanations.analysis import Presentation
from reportgen.language.words import sentences
from reportgen.results.figures import Json


class CoursePresentation(Presentation[Working]):
    json_key, section = "working", "working"

    def blocks(self) -> Iterator[Block]:
        working, sheet = self.figures, Sheet(self.voice, self.result)
        yield Paragraph(sentences(*self._opening(sheet)))
        if working.line:
            yield from line.moments(sheet, working.line)
            yield from line.covariance(sheet, working.line)
            yield from line.least_squares(sheet, working.line)
        if working.line and not working.line_is_model and (picture := split_picture(sheet, working.line)):
            yield picture
        yield from fit.residuals(sheet, working)
        yield from fit.deviance(sheet, working)
        yield from fit.mean_squares(sheet, working)
        if working.standardised:
            yield from fit.beta_weights(sheet, working.standardised)
        if working.line and working.ranks:
            yield from line.other_scales(sheet, working.line)
            yield from ranks.spearman(sheet, working.line, working.ranks)

    def _opening(self, sheet: Sheet) -> Iterator[str]:
        simple, response = self.figures.line, sheet.name(self.voice.formula.response)
        if simple:
            yield self.say("working.symbols", response=response, predictor=sheet.name(simple.factor))
        else:
            yield self.say("working.symbols.response", response=response)
        yield self.say("working.rows", self.result.model.n)
        if simple and not self.figures.line_is_model:
            yield self.say("working.line_first")
        yield self.say("working.rounding")

    def answer(self) -> None:
        return None

    def json(self) -> Json:
        simple = self.figures.line
        names = ("mean_x", "mean_y", "deviance_x", "deviance_y", "codeviance", "slope", "intercept", "r")
        return {"line": simple and {"x": simple.factor.name, **{n: getattr(simple, n) for n in names}}}


PRESENTATION = CoursePresentation
