"""The whole document, in its order."""

from collections.abc import Iterable, Mapping
from itertools import chain

from reportgen.document.appendix import brief
from reportgen.document.appendix import contents as appendix
from reportgen.document.authorship import long_commentary, metadata, signed
from reportgen.document.blocks import Block, Document, Section
from reportgen.document.explanations.analysis import analysis_blocks, leading_presentation
from reportgen.document.glossary import glossary
from reportgen.document.narrator import answering
from reportgen.document.page_one.headline import title
from reportgen.document.page_one.layout import page_one
from reportgen.document.panel import panel
from reportgen.document.sections import cause, fit, predictions, predictors, warnings
from reportgen.document.sections.history import history_section
from reportgen.language.voice import Voice
from reportgen.results.result import Result

_OWN_SECTIONS = ("agreement", "importance", "validation", "rollout", "forecast")  # of analyses that answer
_FRAME_WORDS = ("report", "answer", "warnings", "logo", "contents", "index")


def compose(voice: Voice, result: Result) -> Document:
    summary, is_brief = signed(voice, page_one(voice, result)), voice.spec.output.length == "brief"
    history = None if is_brief else history_section(voice, result)
    contents = {
        "commentary": long_commentary(voice),
        "extremes": analysis_blocks(voice, result, "extremes"),
        **({"appendix": brief.blocks(voice, result, summary)} if is_brief else _body(voice, result, history)),
    }
    sections = {
        key: history
        if history and key == "history"
        else Section(key, voice.say(f"section.{key}"), blocks, folded=key == "appendix" and not is_brief)
        for key, content in contents.items()
        if (blocks := tuple(content))
    }
    leading = leading_presentation(voice, result)
    return Document(
        voice.words.language,
        title(voice, result),
        voice.words.date(result.date),
        summary,
        sections,
        {key: voice.say(f"frame.{key}") for key in _FRAME_WORDS},
        glossary(voice, result),
        metadata(voice),
        is_brief and "extremes" not in sections,
        None if leading and "panel" in leading.omits else panel(voice, result),
    )


def _body(voice: Voice, result: Result, history: Section | None) -> Mapping[str, Iterable[Block]]:
    sections = {
        **{key: analysis_blocks(voice, result, key) for key in _OWN_SECTIONS},
        "predictors": predictors.blocks(voice, result),
        "units": analysis_blocks(voice, result, "units"),
        "fit": fit.blocks(*answering(voice, result)),
        "predictions": chain(
            predictions.blocks(voice, result), analysis_blocks(voice, result, "predictions")
        ),
        "gaps": analysis_blocks(voice, result, "gaps"),
        "warnings": warnings.blocks(voice, result),
        "history": history.blocks if history else (),
        "cause": cause.blocks(voice, result),
        "working": analysis_blocks(voice, result, "working"),
        "appendix": appendix.blocks(voice, result),
    }
    leading = leading_presentation(voice, result)
    return {key: blocks for key, blocks in sections.items() if not (leading and key in leading.omits)}
