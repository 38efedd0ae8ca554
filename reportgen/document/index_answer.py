"""What the groups of a batch say together: the highest, the lowest, and whether they really differ."""

from collections.abc import Mapping, Sequence

from reportgen.document.blocks import Paragraph
from reportgen.document.explanations.analysis import presentation_of
from reportgen.document.synopsis import Synopsis
from reportgen.inference.estimates import Estimate, FTest
from reportgen.inference.heterogeneity import heterogeneity
from reportgen.language.voice import Voice
from reportgen.language.words import sentences


def groups_answer(
    voice: Voice, synopses: Mapping[str, Synopsis], estimates: Mapping[str, Estimate] | None, per: str
) -> tuple[Paragraph, Paragraph | None]:
    """The answer, and the test behind it. `estimates` is None when the groups have no common scale."""
    say = voice.say
    if estimates is None:
        return Paragraph(say("index.answer.unlike.why"), say("index.answer.unlike")), None
    # A figure that its own report disowns must not head a ranking.
    names = [name for name in estimates if synopses[name].verdict != "unreliable"]
    disowned = [name for name in estimates if name not in names]
    left_out = (
        say("index.answer.left_out", len(disowned), names=voice.words.listed(disowned)) if disowned else None
    )
    if len(names) < 2:
        return Paragraph(left_out or "", say("index.answer.too_few")), None
    first, last = (pick(names, key=lambda name: estimates[name].value) for pick in (max, min))
    test = heterogeneity([estimates[name] for name in names])
    outcome = _outcome(voice, test)
    ends = {"first": voice.words("level", name=first), "last": voice.words("level", name=last)}
    figures = say(
        "index.answer.figures" if first != last else "index.answer.equal",
        per=per,
        highest=voice.amounts.signed(estimates[first]),
        lowest=voice.amounts.signed(estimates[last]),
        **ends,
    )
    meaning = say(f"index.answer.{outcome}.why") if test else None
    # Among falls, the highest estimate is the smallest one, which a reader would take for the largest.
    falls = ".falls" * (outcome == "differ" and estimates[first].value < 0)
    answer = Paragraph(
        sentences(_tally(voice, [estimates[name] for name in names]), figures, meaning, left_out),
        say(f"index.answer.{outcome}{falls}", **ends),
    )
    if not test:
        return answer, None
    method = say(
        "index.test", len(names), f=voice.words.figure(test.f, 3), p=voice.words.p_statement(test.p_value)
    )
    return answer, Paragraph(method, small=True)


def own_groups_answer(voice: Voice, synopses: Mapping[str, Synopsis]) -> tuple[Paragraph, Paragraph] | None:
    """The answer and the word on cause, where an analysis answers each group's question."""
    leader = next(filter(None, (one.leader for one in synopses.values())))
    digests = {name: one.digest for name, one in synopses.items() if one.digest is not None}
    return presentation_of(leader).index_answer(voice, digests) if digests else None


def _tally(voice: Voice, estimates: Sequence[Estimate]) -> str:
    """In how many groups there is a link at all."""
    up, down = sum(one.low > 0 for one in estimates), sum(one.high < 0 for one in estimates)
    clear = voice.words.integer(up + down)
    if up and down:
        return voice.say("index.clear.mixed", len(estimates), clear=clear)
    share = "all" if up + down == len(estimates) else "some" if up + down else "none"
    return voice.say(f"index.clear.{share}", len(estimates), clear=clear)


def _outcome(voice: Voice, test: FTest | None) -> str:
    if test is None:
        return "untested"
    return "differ" if test.p_value < 1 - voice.spec.model.confidence else "alike"


def groups_cause(voice: Voice) -> Paragraph:
    design = voice.spec.study.design
    return Paragraph(voice.say(f"index.cause.{design}"), voice.say("index.cause"))
