import ast
import re

import numpy as np
import polars as pl
import pytest

import reportgen
from reportgen.language.catalogue import ELISION, PLACEHOLDER, load_catalogue
from reportgen.language.grammar import GRAMMAR
from reportgen.language.labels import label_and_unit
from reportgen.language.words import Words
from tests.report.reading import BROKEN, CAUSAL, JARGON, page_one, saved, words_of
from tests.report.scenarios import SCENARIOS, build, built
from tests.source import nodes

ENGLISH = {key: text for key, text in load_catalogue("en").messages.items() if not key.startswith(GRAMMAR)}


def test_the_catalogues_hold_the_same_sentences():
    assert {
        key for key in load_catalogue("it").messages if not key.startswith((ELISION, GRAMMAR))
    } == ENGLISH.keys()


@pytest.mark.parametrize("language", ["en", "it"])
def test_every_sentence_renders_with_what_the_english_one_is_given(language):
    words, always = Words(language), {"x", "y", "row", "rows", "level"}
    for key, forms in ENGLISH.items():
        given = always | {found["name"].lower() for form in forms for found in PLACEHOLDER.finditer(form)}
        for count in (1, 2):
            text = words(key, count, **dict.fromkeys(given, "word"))
            assert text.strip() and not BROKEN.search(text), key


def unused(keys):
    """A key is used if the code holds it whole, or builds it from a fixed start and words that it holds."""
    texts = {n.value for _, n in nodes(ast.Constant) if isinstance(n.value, str)}
    known = {word for text in texts if re.fullmatch(r"[\w.]+", text) for word in text.split(".")}
    frames = [
        re.compile(
            "".join(re.escape(p.value) if isinstance(p, ast.Constant) else "(.*)" for p in node.values)
        )
        for _, node in nodes(ast.JoinedStr)
        if re.search(r"[a-z]\.|\.[a-z]", _fixed_text(node))
    ]

    def is_built(key):
        matches = filter(None, (frame.fullmatch(key) for frame in frames))
        return any(set(".".join(match.groups()).split(".")) <= known | {""} for match in matches)

    def is_used(key):
        base, _, variant = key.partition("@")
        return (base in texts or is_built(base)) and (not variant or variant in texts)

    return [key for key in keys if not is_used(key)]


def _fixed_text(node):
    return "".join(
        part.value if isinstance(part, ast.Constant) else "x" * (len(node.values) > 2) for part in node.values
    )


def test_every_key_in_the_code_has_a_wording():
    calls = (n for _, n in nodes(ast.Call) if n.args)
    said = (call.args[0] for call in calls if re.search(r"(say|words)$", ast.unparse(call.func)))
    assert {key.value for key in said if isinstance(key, ast.Constant)} - ENGLISH.keys() == set()


def test_every_wording_has_a_use():
    strays = ["finding.curvature.rumour", "caption.rumour", "rumour", "verdict.usable.rumour"]
    assert unused([*ENGLISH, *strays]) == strays


@pytest.mark.parametrize("language", ["en", "it"])
@pytest.mark.parametrize("name", SCENARIOS)
def test_every_kind_of_report_reads_whole(name, language, tmp_path):
    report = built(name, language)
    html = saved(report, tmp_path, "html").decode()
    text, first = words_of(html), page_one(html)
    assert not BROKEN.search(text)
    assert " ".join(report.headline.split()) in first
    assert not JARGON.search(first)
    if name not in ("only_a_category", "two_totals", "unlike_arms", "rollout", "drifting_rollout"):
        assert not CAUSAL.search(text)
    if language == "it" and name != "long_names":
        assert not re.search(r"\b(the|with|and|rows)\b", text)


@pytest.mark.parametrize(
    ("name", "headline"),
    [
        (
            "plain",
            r"^Where x is 1 higher, y is about 2\.0\d higher\. The true figure is likely to be 1\.9\d to",
        ),
        ("unclear", r"^The data show no clear link .* best estimate, .* lower to .* higher\.$"),
        ("negligible", r"too small to matter"),
        ("log_both", r"^Where x is twice as high, y is about 2\d\.\d% lower"),
        ("peak", r"^y is highest where x is about 7\.\d"),
        ("missed_peak", r"^y is highest where x is about 7\.\d.* corrected model, with a curve for x\.$"),
        ("slopes_by_group", r"depends on g\. .*North.*West.*a gap of \+[12]\.\d"),
        ("only_a_category", r"^Compared with “Control”, “Exercise” lowers y"),
        ("one_row_carries_it", r"^No reliable link .* rests on a single row\. Without this row, "),
        ("two_trends", r"cannot be told apart from the passage of time"),
        ("hidden_category", r"runs the other way once kind is held equal"),
        ("switch", r"^y is about \d\.\d higher where x is 1 than where it is 0"),
        ("retest", r"^Agreement between x and y is"),
    ],
)
def test_the_headline_obeys_the_checks(name, headline):
    assert re.search(headline, built(name).headline)


def test_only_the_assigned_variable_gets_causal_words(tmp_path):
    report = build("greek_and_polish", study={"design": "experiment", "focus": "x"})
    text = words_of(saved(report, tmp_path, "html").decode())
    assert "raises" in report.headline
    assert len(re.findall(r"(Łódź|Θεσσαλονίκη)” (raises|lowers)", text)) == 0


def test_a_failed_check_takes_the_causal_words_away(tmp_path):
    text = words_of(
        saved(build("one_row_carries_it", study={"design": "experiment"}), tmp_path, "html").decode()
    )
    assert not re.search(r"\b(raises|lowers)\b", text)


@pytest.mark.parametrize(
    ("unit", "phrase"),
    [
        ("years", "for each extra year of x"),
        ({"one": "year", "many": "years"}, "for each extra year of x"),
        ("bushels", "where x, in bushels, is 1 higher"),
        ("kg", "for each extra kg of x"),
        ("€", "for each extra €1 of x"),
        ("%", "for each extra 1 percentage point of x"),
    ],
)
def test_a_plural_unit_never_follows_one(unit, phrase):
    headline = build("plain", variables={"x": {"unit": unit, "step": 1}}).headline
    assert " ".join(headline.lower().split()).startswith(phrase)


def test_a_weak_fit_is_called_weak_and_an_uncentred_one_gets_no_adjective(tmp_path):
    assert "of little use for single cases" in page_one(saved(build("unclear"), tmp_path, "html").decode())
    uncentred = build("weighted_through_zero", study={"field": "business"})
    assert "business" not in words_of(saved(uncentred, tmp_path, "html").decode())


@pytest.mark.parametrize(
    ("language", "value", "places", "text"),
    [
        ("en", -0.00004, 2, "−0.00004"),
        ("en", 1234567.891, -3, "1,235,000"),
        ("en", 4.0, -1, "4"),
        ("it", -1234.5, 1, "−1.234,5"),
        ("it", 2.5e-20, 2, "2,5\u00a0×\u00a010⁻²⁰"),
    ],
)
def test_numbers_follow_the_language_and_never_round_to_zero(language, value, places, text):
    assert Words(language).fixed(value, places) == text


@pytest.mark.parametrize(
    ("share", "text"), [(0.774, "77%"), (0.9986, "99.9%"), (0.999999, "over 99.99%"), (1, "100%")]
)
def test_a_share_is_all_only_when_it_is(share, text):
    assert Words("en").percent(share) == text


@pytest.mark.parametrize(
    ("share", "phrase"),
    [
        (0.77, "il 77%"),
        (0.84, "l’84%"),
        (0.11, "l’11%"),
        (0.18, "il 18%"),
        (0.003, "lo 0,3%"),
        (1e-7, "meno dello 0,01%"),
    ],
)
def test_italian_articles_follow_the_figure(share, phrase):
    words = Words("it")
    assert f"spiega {phrase} della" in words("fit.share.alone", share=words.percent(share), x="x", y="y")


def test_a_unit_in_a_columns_name_is_used_once():
    columns, _ = SCENARIOS["plain"](np.random.default_rng(1))
    table = pl.DataFrame({"Dose (mg)": columns["x"], "Sales (North)": columns["y"]})
    report = reportgen.build({"response": "Sales (North)", "predictors": ["Dose (mg)"]}, data=table)
    assert report.headline.startswith("For each extra mg of Dose, Sales (North) are about")


@pytest.mark.parametrize(
    ("language", "name", "label", "unit"),
    [
        ("en", "body_mass_g", "body mass", "g"),
        ("en", "flipperLengthMm", "flipper length", "mm"),
        ("en", "Sepal.Length", "sepal length", None),
        ("en", "age_in_years", "age", "years"),
        ("en", "price_per_kg", "price per kg", None),
        ("en", "pH", "pH", None),
        ("en", "return_1", "return_1", None),
        ("it", "superficie_mq", "superficie", "m²"),
    ],
)
def test_a_name_gives_its_words_and_its_unit(language, name, label, unit):
    assert label_and_unit(name, Words(language).grammar) == (label, unit)


@pytest.mark.parametrize(
    ("label", "verb"),
    [("sales", "are"), ("hours of TV", "are"), ("price of shoes", "is"), ("status", "is"), ("mass", "is")],
)
def test_an_english_verb_agrees_with_its_label(label, verb):
    assert f", {label} {verb} about" in build("plain", variables={"y": {"label": label}}).headline


def test_an_italian_label_brings_its_article(tmp_path):
    variables = {"x": {"label": "l'età", "unit": "mesi"}, "y": {"label": "le vendite"}}
    report = build("plain", "it", variables=variables)
    first = page_one(saved(report, tmp_path, "html").decode())
    assert report.headline.startswith(
        "Per ogni mese di età in più, le vendite sono in media maggiori di circa"
    )
    assert "L’età spiega" in first and "variabilità delle vendite" in first and "«" not in first


@pytest.mark.parametrize(
    ("name", "is_log"), [("lwage", True), ("ln_pay", True), ("log_pay", False), ("lean", False)]
)
def test_a_column_of_natural_logs_reads_as_a_percentage(name, is_log):
    rng = np.random.default_rng(0)
    x = rng.integers(8, 18, 300)
    table = pl.DataFrame({"x": x, name: rng.normal(0.1 * x, 0.2)})
    report = reportgen.build({"response": name, "predictors": ["x"]}, data=table)
    assert bool(re.search(r"about 1[01]\.\d% higher", report.headline)) == is_log


def test_a_huge_ratio_is_told_as_so_many_times():
    rng = np.random.default_rng(0)
    table = pl.DataFrame({"g": ["ant", "whale"] * 30, "y": rng.lognormal(np.tile([0, 6], 30), 0.3)})
    assert re.search(
        r"about \d{3} times as high for “whale”",
        reportgen.build({"response": "log(y)", "predictors": ["g"]}, data=table).headline,
    )


@pytest.mark.parametrize(("bar", "is_negligible"), [("5%", True), ("0.1%", False)])
def test_negligible_may_be_a_percentage(bar, is_negligible):
    headline = build("negligible", variables={"y": {"negligible": bar}}).headline
    assert ("too small to matter" in headline) == is_negligible


@pytest.mark.parametrize(
    ("variables", "offered", "ruled_out"),
    [
        ({}, "y may influence x", "may be chance"),
        ({"x": {"fixed": True}}, "x may influence y", "y may influence x"),
        ({"y": {"fixed": True}}, "y may influence x", "x may influence y"),
    ],
)
def test_only_the_causal_readings_that_can_hold_are_offered(variables, offered, ruled_out, tmp_path):
    text = words_of(saved(build("plain", variables=variables), tmp_path, "html").decode())
    assert offered in text and ruled_out not in text


@pytest.mark.parametrize(
    ("x", "y", "expected"),
    [
        ("le ore di studio", "il voto", ["Per ogni ora di studio in più, il voto è", "crescere delle ore"]),
        ("studio", "voto", ["tra studio e voto?", "il valore di «voto» è", "variabilità di «voto»"]),
    ],
)
def test_italian_reads_well_with_an_article_and_without(x, y, expected, tmp_path):
    variables = {"x": {"label": x, "unit": "ore"}, "y": {"label": y}}
    first = page_one(saved(build("plain", "it", variables=variables), tmp_path, "html").decode())
    assert [phrase for phrase in [*expected, "verosimilmente tra 1,92 e 2,16"] if phrase not in first] == []


def test_italian_small_words_follow_what_comes_next():
    words = Words("it")
    assert words("agreement.between", low="buona", high="eccellente") == "tra buona ed eccellente"
    assert "è del 14%, contro l’80% se" in words("fit.miss.average", miss="14%", baseline="80%")
    assert words("grammar.between", low="0,5%", high="11%") == "tra lo 0,5% e l’11%"


@pytest.mark.parametrize("name", ["gaps", "panel", "hidden_number", "missed_slopes", "one_treated_unit"])
def test_no_italian_preposition_stands_apart_from_its_article(name, tmp_path):
    columns, _ = SCENARIOS[name](np.random.default_rng(7))
    labels = {column: {"label": f"la misura {column}"} for column in columns}
    text = words_of(saved(build(name, "it", variables=labels), tmp_path, "html").decode())
    assert "della misura y" in text and not re.findall(r"\b(?:di|a|da|in|su) la misura", text)


@pytest.mark.parametrize(("scale", "words"), [(1, "win pct is about 0.0"), (100, "percentage points higher")])
def test_a_percentage_by_name_may_hold_shares(scale, words):
    rng = np.random.default_rng(0)
    x = rng.uniform(0, 10, 60)
    table = pl.DataFrame({"x": x, "win_pct": scale * (0.3 + 0.02 * x + rng.normal(0, 0.02, 60))})
    assert words in reportgen.build({"response": "win_pct", "predictors": ["x"]}, data=table).headline


@pytest.mark.parametrize("name", ["random_stores", "rollout", "forecast", "predicts_chances"])
def test_the_page_shows_every_section_of_the_document(name, tmp_path):
    report = build(name)
    page = report.save(tmp_path / "report.html").read_text(encoding="utf-8")
    assert [key for key in report._renderer.document.sections if f'<section id="{key}"' not in page] == []
