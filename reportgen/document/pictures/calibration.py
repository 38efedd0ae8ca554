"""What a model of events estimates, against what happened."""

import numpy as np

from reportgen.document.blocks import Picture
from reportgen.document.chart import Chart, Line, Points
from reportgen.document.pictures.axes import number_axis
from reportgen.language.voice import Voice
from reportgen.results.result import Result

_HEIGHT = 165.0


def calibration_chart(voice: Voice, result: Result, height: float) -> Chart:
    found = result.model.calibration
    assert found is not None
    expected, observed = voice.scale.to_response([found.expected, found.observed])
    ends, name = np.array([0, max(expected.max(), observed.max())]), voice.response.axis_label
    x = number_axis(voice.words, voice.say("axis.fitted", name=name), [ends])
    y = number_axis(voice.words, voice.say("axis.observed"), [ends], grid=True, ticks=5)
    return Chart(x, y, (Line(ends, ends, "muted", thin=True), Points(expected, observed)), height)


def calibration_picture(voice: Voice, result: Result) -> Picture:
    found = result.model.calibration
    assert found is not None
    # A model with a term for every group fits each of them exactly.
    key = "picture.calibration" + ".exact" * np.allclose(found.expected, found.observed)
    title = voice.say(key, gap=voice.amounts.rough(found.gap))
    return Picture(title, voice.say("caption.calibration"), title, calibration_chart(voice, result, _HEIGHT))
