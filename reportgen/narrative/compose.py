"""The whole document, in its order."""

from reportgen.narrative.changes import history_section
from reportgen.narrative.document import Document, Section
from reportgen.narrative.headline import title
from reportgen.narrative.sections import agreement, appendix, cause, fit, predictions, predictors, warnings
from reportgen.narrative.summary import summary
from reportgen.narrative.voice import Voice


def compose(voice: Voice) -> Document:
    history = history_section(voice)
    contents = {
        "agreement": agreement.blocks(voice),
        "predictors": predictors.blocks(voice),
        "fit": fit.blocks(voice),
        "predictions": predictions.blocks(voice),
        "warnings": warnings.blocks(voice),
        "history": history.blocks if history else (),
        "cause": cause.blocks(voice),
        "appendix": appendix.blocks(voice),
    }
    sections = {
        key: history if history and key == "history" else Section(key, voice.say(f"section.{key}"), blocks)
        for key, content in contents.items()
        if (blocks := tuple(content))
    }
    return Document(
        voice.words.language,
        title(voice),
        voice.words.date(voice.analysis.date),
        summary(voice),
        sections,
        {key: voice.say(f"frame.{key}") for key in ("report", "answer", "warnings", "logo")},
    )
