"""What can be seen to be wrong with a report, knowing nothing of its data."""

import html
import math
import re
from collections.abc import Collection, Iterator
from typing import Any

Results = dict[str, Any]

# An exponent, millions of per cent, and a range whose ends read the same.
_ABSURD = re.compile(
    r"\d[eE][+−-]?\d|×\s10[⁰-⁹¹²³]|\d(?:,\d{3}){2,}%|(?<![\d.,])(−?[\d.,]*\d%?) to \1(?![.,]?\d)"
)
# Rounding noise, a direction for nothing, a range of one figure, a leader that may be nothing, a wild AUC.
_EMPTY = re.compile(
    r"(?<![\d.])0\.0{6}|about 0 (?:higher|lower)|likely to be [\d.,]+ \(|falls to [^(]*\(likely 0% to"
    r"|about (?:over|under) |(?:100% of the time \(likely under|\b0% of the time)"
)
_LEAKED = re.compile(r"(?<![\w.])(nan|inf)(?![\w.])|\{[a-z_]+\}")
_UNCLEAR = re.compile(
    r"\bno clear|not clear|no two groups stand|cannot tell|On the best estimate|too small to matter"
)
_SLOPE = re.compile(r"[Ww]here [^,]* higher, .*? about \S+ (?:percentage points? )?(higher|lower)")
_FIGURE = re.compile(r"(\d+)(?:\.(\d+))?(?: (\w+))?")
_MULTIPLES = {"million": 1e6, "billion": 1e9, "trillion": 1e12}
_LARGEST_LOG, _FAR_PAST = 50, 100
_UNREAD = re.compile(r"<(script|style|pre)\b.*?</\1>|<[^>]*>", re.DOTALL)


def faults_of_page(page: str, columns: Collection[str] = ()) -> list[str]:
    text = " ".join(html.unescape(_UNREAD.sub(" ", page)).split())
    return [f"leaked: {_around(found)}" for found in _LEAKED.finditer(text) if found[0] not in columns][:1]


def faults_of_results(results: Results) -> list[str]:
    texts = [results["headline"], *(f["text"] for f in results["findings"] if f["severity"] != "note")]
    texts += [f["text"] for f in results["findings"] if f["severity"] == "note" and "×\u00a010" in f["text"]]
    faults = [f"absurd: {_around(found)}" for text in texts if (found := _ABSURD.search(text))]
    if results["run"]["spec"].get("language", "en") == "en":
        faults += [f"{kind}: {results['headline']}" for kind in disagreements(results)]
        faults += [f"empty: {_around(found)}" for found in _EMPTY.finditer(results["headline"])]
    return faults


def faults_of_size(results: Results, highest: float) -> list[str]:
    """`highest` is the largest count of any row."""
    answer = results["answer"] or {}
    reach = max(abs(answer.get(end) or 0) for end in ("ci_low", "ci_high"))
    return [f"impossible: {results['headline']}"] * (reach > _FAR_PAST * highest)


def disagreements(results: Results) -> Iterator[str]:
    """The ways in which an English headline differs from the figures behind it."""
    headline, answer, validation = results["headline"], results["answer"], results.get("validation")
    if results["verdict"] == "unreliable":
        return  # its headline is the warning
    if ranking := results.get("importance"):
        is_corrected = "corrected model" in headline
        told = [entry.get("corrected") for entry in ranking] if is_corrected else ranking
        shares = [100 * entry["of_explained"]["estimate"] for entry in told if entry]
        if "Of all that" in headline and not (_quotes(headline, shares) and abs(sum(shares) - 100) < 1):
            yield "size"
    elif validation:
        tested = validation["corrected"] or validation
        if "changes from one period" in headline:
            yield "subject"
        sizes = _in_any_unit(tested["rmse"]) + _as_ratios(tested["log_rmse"] or 0)
        if re.search(r"typically off by (?!over)", headline) and not _quotes(headline, sizes):
            yield "size"
    elif answer and answer["ci_low"] is not None:
        yield from _against_answer(headline, answer)


def _against_answer(headline: str, answer: Results) -> Iterator[str]:
    value, is_clear = answer["estimate"], answer["ci_low"] * answer["ci_high"] > 0
    if is_clear == bool(_UNCLEAR.search(headline)):
        yield "clarity"
    sizes = _in_any_unit(value) + _as_ratios(value)
    if is_clear and not answer["response"].startswith("sqrt(") and not _quotes(headline, sizes):
        yield "size"
    said = (
        None if answer.get("crossed_with") else _SLOPE.search(headline)
    )  # that answer is a gap between slopes
    if said and (said[1] == "higher") != (value > 0):
        yield "sign"


def _in_any_unit(value: float) -> list[float]:
    """As a percentage too, or per so many."""
    return [value * 10**power for power in range(7)]


def _as_ratios(value: float) -> list[float]:
    """What it would read as, were it a difference of logs."""
    logs = (value, -value) if abs(value) < _LARGEST_LOG else ()
    return [size for log in logs for size in (100 * math.expm1(log), math.exp(log))]


def _quotes(headline: str, values: list[float]) -> bool:
    """Whether some figure is one of these, rounded at its last digit that is not a trailing zero."""
    for whole, decimals, word in _FIGURE.findall(headline.replace(",", "")):
        scale, figure = _MULTIPLES.get(word, 1), float(f"{whole}.{decimals}")
        step = 10.0 ** (-len(decimals) if decimals else len(whole) - len(whole.rstrip("0") or "0"))
        if any(abs(abs(value) / scale - figure) <= 0.501 * step for value in values):
            return True
    return False


def _around(found: re.Match[str]) -> str:
    return found.string[max(found.start() - 90, 0) : found.end() + 40]
