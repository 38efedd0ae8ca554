"""The model as specified beside a finding's refit."""

from msgspec.structs import replace

from reportgen.checks.engine.finding import Finding, Refit
from reportgen.data.gaps import observed
from reportgen.document.chart import Chart, Layer
from reportgen.document.pictures.layers import Curve, cloud, even_steps, flagged_layers, response_chart
from reportgen.document.pictures.overview import estimates_chart
from reportgen.language.voice import Voice
from reportgen.language.words import capitalised
from reportgen.results.result import Result


def two_lines(voice: Voice, result: Result, finding: Finding, name: str, remedy: str, height: float) -> Chart:
    """Along one number."""
    x, y = result.sample.dataset[name], result.sample.adjusted_response([name])
    own = Curve(result.sample, name, even_steps(observed(result.sample.dataset, name)[name]), {})
    layers: list[Layer] = [cloud(x, y), own.line("ink", voice.say("as_specified"))]
    if finding.refit:
        mended = replace(own, model=finding.refit.view)
        if finding.rows:
            layers.insert(0, replace(mended.band(voice.say("legend.refit_range")), tone="alert", light=True))
        layers.append(mended.line("alert", capitalised(remedy), dashed=True))
    return response_chart(voice, name, [*layers, *flagged_layers(voice, result, finding.rows, x, y)], height)


def two_estimates(voice: Voice, refit: Refit, remedy: str) -> Chart:
    return estimates_chart(
        voice, [(voice.say("as_specified"), refit.before), (capitalised(remedy), refit.after)]
    )
