import numpy as np
import pandas as pd
import pytest

import reportgen
from reportgen.run.starter.text import starter_spec
from reportgen.spec.load import load_spec
from tests.data.tables import NAMED, X, lines


@pytest.fixture
def start(tmp_path):
    def write(content, response=None, predictors=(), language=None):
        data, folder = tmp_path / "my: data #1.csv", tmp_path / "specs"
        data.write_text(content, encoding="utf-8")
        folder.mkdir(exist_ok=True)
        (folder / "spec.yaml").write_text(
            starter_spec(data, response, predictors, folder, language), encoding="utf-8"
        )
        return folder / "spec.yaml"

    return write


def roles(spec):
    return {name: variable.role for name, variable in spec.variables.items() if variable.role}


def terms(path):
    return [entry["term"] for entry in reportgen.build(path).to_dict()["model"]["coefficients"]][1:]


def test_it_chooses_columns_that_can_be_fitted_and_names_no_rows(start):
    rows = lines("{i};{shop};1;{x};{twice};2024-03-{i:02};{y}", twice=[2 * x for x in X]).replace(".", ",")
    path = start("Sales\n\nid;shop;floor;x;twice x;day;y\n" + rows)
    spec, _ = load_spec(path)
    assert (spec.response, terms(path), spec.rows.label) == ("y", ["x"], None)
    assert '#   label: "shop"' in path.read_text()
    assert (spec.time, roles(spec)) == ("day", {"id": "id", "shop": "id", "floor": "ignore"})


@pytest.mark.parametrize("language", [None, "it"])
def test_every_commented_key_works_once_uncommented(start, language):
    path = start("shop,day,x,y\n" + lines("{shop},2024-03-{i:02},{x},{y}"), language=language)
    kept = path.read_text(encoding="utf-8").splitlines()[1:]
    path.write_text("\n".join(line.removeprefix("# ") for line in kept), encoding="utf-8")
    spec, _ = load_spec(path)
    assert (spec.time, spec.rows.label, terms(path)) == ("day", "shop", ["x"])


@pytest.mark.parametrize("name", ["a: b #c", "yes", "[x]", "back\\slash", "it's *", "è\x7f😀", "log(z)"])
def test_any_name_is_safely_quoted(start, name):
    assert terms(start(NAMED.replace("x,y", f"{name},y"))) == [name]


def test_the_users_choices_stand(start):
    spec, _ = load_spec(start(NAMED, "log(x)", ["poly(y, 2)"]))
    assert (spec.response, spec.predictors) == ("log(x)", ("poly(y, 2)",))


def test_an_ambiguous_file_gets_a_spec_that_says_what_to_settle(start):
    path = start("x;y\n" + lines("{x};{i}.250"))
    assert "To settle" in path.read_text()
    with pytest.raises(reportgen.DataError, match="decimal:"):
        reportgen.build(path)


@pytest.mark.parametrize(
    ("content", "response", "message"),
    [
        ("a,b\np,q\nr,s\n", None, "column of numbers"),
        (NAMED, "shop", "holds text"),
        (NAMED, "shopp", "Did you mean"),
    ],
)
def test_refusals(start, content, response, message):
    with pytest.raises(reportgen.InputError, match=message):
        start(content, response)


def simulated(**columns):
    return pd.DataFrame(columns).round(4).to_csv(index=False)


def test_no_copy_or_part_of_the_response_becomes_a_predictor(start):
    x, noise, extra = np.random.default_rng(0).normal(size=(3, 200))
    pay, bonus = 50 + 3 * x + 4 * noise, 20 + 3 * extra
    y = pay + bonus
    echoes = {"logged": np.log(y), "pay": pay, "bonus": bonus, "band": np.where(y > 70, "high", "low")}
    path = start(simulated(**echoes, x=x, y=y))
    assert terms(path) == ["x"]
    assert roles(load_spec(path)[0]) == dict.fromkeys(echoes, "outcome")


def test_a_look_alike_is_left_out_and_stays_open_to_the_search(start):
    x, noise, other = np.random.default_rng(0).normal(size=(3, 200))
    path = start(simulated(score_june=x + noise + other, x=x, score_may=x + noise), "score_may")
    assert (terms(path), roles(load_spec(path)[0])) == (["x"], {})
    assert '#   "score_june": {role: outcome}  # it may be another measure' in path.read_text()


def test_amounts_over_many_sizes_get_logs_with_a_reason(start):
    x, noise = np.random.default_rng(0).normal(size=(2, 200))
    path = start(simulated(body=np.exp(3 + 1.5 * x), brain=np.exp(2 + x + 0.4 * noise)), "brain", ["body"])
    spec, _ = load_spec(path)
    assert (spec.response, spec.predictors) == ("log(brain)", ("log(body)",))
    assert path.read_text().count("in percentages") == 2


def test_a_panel_gets_its_time_and_unit_and_codes_become_categories(start):
    rng, store, year = (
        np.random.default_rng(0),
        np.repeat(np.arange(24), 8),
        np.tile(np.arange(2011, 2019), 24),
    )
    x, region = rng.normal(size=192), store % 4 + 1
    sales = 20 + x + rng.normal(size=24)[store] + 4 * (region % 2) + rng.normal(size=192)
    path = start(simulated(year=year, x=x, region=region, sales=sales, store=store, provnum=store * 37 + 900))
    spec, _ = load_spec(path)
    assert (spec.response, spec.predictors, spec.time) == ("sales", ("x", "region"), "year")
    assert (spec.study.unit, spec.variable("region").type) == ("store", "category")
    assert len(terms(path)) == 4


def test_the_day_of_the_month_is_not_declared_as_the_time(start):
    x, noise = np.random.default_rng(0).normal(size=(2, 120))
    path = start(simulated(month=np.repeat([5, 6, 7, 8], 30), day=np.tile(range(1, 31), 4), x=x, y=x + noise))
    assert load_spec(path)[0].time is None


def test_in_italian_the_comments_and_the_report_are(start):
    path = start(NAMED, language="it")
    comments = " ".join(line.partition("# ")[2] for line in path.read_text(encoding="utf-8").splitlines())
    assert load_spec(path)[0].language == "it"
    assert "numerare le righe" in comments
    assert not {"the", "guess", "what"} & set(comments.split())


def test_a_year_that_is_the_response_in_disguise_is_marked(start):
    path = start("year,age\n" + lines("{year},{x}", year=[2020 - x for x in X]))
    assert '"year"  # it mirrors the response' in path.read_text()


def test_a_panel_is_compared_within_its_units_and_periods(start):
    rng, (store, year) = np.random.default_rng(0), np.indices((24, 8)).reshape(2, -1)
    wealth = rng.normal(size=24)[store]
    x = wealth + rng.normal(size=192) / 2
    path = start(
        simulated(store=store, year=2011 + year, x=x, sales=20 + 4 * wealth - x + rng.normal(size=192))
    )
    assert load_spec(path)[0].model.within == ("store", "year")
    assert reportgen.build(path).to_dict()["answer"]["ci_high"] < 0


def test_a_treatment_leads_within_its_blocks_and_is_not_taken_for_random(start):
    rng, (block, arm) = np.random.default_rng(0), np.indices((6, 8)).reshape(2, -1)
    x, y = rng.normal(size=48), 10 + block + arm % 2 + rng.normal(size=48)
    path = start(simulated(block=block + 1, x=x, treatment=np.where(arm % 2, "new", "old"), y=y))
    spec, _ = load_spec(path)
    assert (spec.predictors, spec.model.within) == (("treatment", "x"), ("block",))
    assert spec.study.design == "observational"
    path.write_text(path.read_text().replace("# study:", "study:").replace("#   design:", "  design:"))
    assert load_spec(path)[0].study.design == "experiment"


@pytest.mark.parametrize(
    ("size", "expected"),
    [("visitors", ("visitors", None)), ("exposure", (None, "exposure")), ("size", (None, None))],
)
def test_events_get_the_column_that_they_are_out_of(start, size, expected):
    rng = np.random.default_rng(0)
    x, sizes = rng.normal(size=80), rng.integers(300, 900, 80)
    path = start(simulated(**{size: sizes}, x=x, y=rng.binomial(sizes, 0.05 * np.exp(x / 5))))
    model = load_spec(path)[0].model
    assert (model.trials, model.exposure) == expected
    assert (size in terms(path)) == (size == "size")


@pytest.mark.parametrize(
    ("values", "family"), [([0, 0, 0, 1, 1, 2, 6], "count"), ([0, 0, 1, 2, 2, 3], "auto")]
)
def test_a_count_with_many_zeros_gets_its_family_and_a_scale_does_not(start, values, family):
    rng = np.random.default_rng(0)
    path = start(simulated(x=rng.normal(size=300), y=rng.choice(values, 300)))
    assert load_spec(path)[0].model.family == family


@pytest.mark.parametrize(("column", "missing"), [("x", "impute"), ("y", "drop")])
def test_gaps_that_cost_many_rows_are_filled_in_a_predictor_only(start, column, missing):
    x, noise = np.random.default_rng(0).normal(size=(2, 200))
    columns = {"x": x, "y": x + noise}
    columns[column][:30] = np.nan
    assert load_spec(start(simulated(**columns), "y", ["x"]))[0].model.missing == missing


@pytest.mark.parametrize(
    ("names", "response"),
    [
        (("score", "income", "churned"), "churned"),
        (("works", "income", "foreign"), "works"),
        (("smokes", "weight", "age"), "smokes"),
        (("sex", "income", "weight"), "weight"),
    ],
)
def test_the_response_is_guessed_from_its_name_and_its_place(start, names, response):
    rng, numbers = np.random.default_rng(0), ("score", "income", "weight", "age")
    columns = {n: rng.normal(40, 5, 120) if n in numbers else rng.choice(["yes", "no"], 120) for n in names}
    assert load_spec(start(simulated(**columns)))[0].response == response


def test_what_describes_whole_units_is_not_guessed_as_the_response(start):
    rng, school = np.random.default_rng(0), np.repeat(np.arange(20), 10)
    x, noise = rng.normal(size=(2, 200))
    path = start(simulated(school=school, x=x, maths=x + noise, budget=rng.normal(size=20)[school]))
    assert load_spec(path)[0].response == "maths"


@pytest.mark.parametrize(
    ("names", "response"),
    [
        (("rain", "growth", "p_value"), "growth"),
        (("rain", "growth", "pre_growth"), "growth"),
        (("rain", "growth", "RECORDID"), "growth"),
        (("rain", "growth", "PID"), "growth"),
        (("rain", "growth", "col"), "growth"),
        (("rain", "growth", "rainsq"), "growth"),
    ],
)
def test_a_statistic_a_baseline_or_a_key_is_not_guessed_as_the_response(start, names, response):
    rng = np.random.default_rng(0)
    columns = {name: rng.normal(40, 5, 120) for name in names}
    assert load_spec(start(simulated(age=rng.normal(40, 5, 120), **columns)))[0].response == response


def test_the_column_that_a_file_is_named_after_is_its_response(tmp_path):
    rider, wind = np.random.default_rng(0).normal(40, 5, (2, 80))
    (path := tmp_path / "trail_riders.csv").write_text(simulated(riders=rider, wind=wind))
    assert 'response: "riders"' in starter_spec(path, None, (), tmp_path)


def test_the_events_are_the_response_and_not_their_total(start):
    rng = np.random.default_rng(0)
    total = rng.integers(10, 30, 90)
    spec, _ = load_spec(
        start(simulated(x=rng.normal(size=90), spotted=rng.binomial(total, 0.5), total=total))
    )
    assert (spec.response, spec.model.trials) == ("spotted", "total")


def test_a_closing_yes_or_no_is_preferred_to_an_opening_pair_of_names(start):
    rng = np.random.default_rng(0)
    path = start(simulated(side=rng.choice(["Reds", "Blues"], 90), scored=rng.integers(0, 2, 90)))
    assert load_spec(path)[0].response == "scored"


def test_the_only_yes_or_no_before_many_measurements_is_the_response(start):
    rng = np.random.default_rng(0)
    measures = {name: rng.normal(size=150) for name in "abcde"}
    assert (
        load_spec(start(simulated(malignant=rng.integers(0, 2, 150), **measures)))[0].response == "malignant"
    )


def test_a_column_of_missing_marks_is_not_guessed_as_the_response(start):
    x, growth = np.random.default_rng(0).normal(size=(2, 100))
    delay = [str(i) if i % 8 == 0 else "N/A" for i in range(100)]
    assert load_spec(start(simulated(age=x, growth=growth, delay=delay)))[0].response == "growth"


def test_a_treatment_leads_even_with_many_levels(start):
    rep, arm = np.indices((5, 16)).reshape(2, -1)
    y = rep + np.random.default_rng(0).normal(size=80)
    spec, _ = load_spec(start(simulated(y=y, rep=rep + 1, trt=[f"T{one}" for one in arm])))
    assert (spec.predictors, spec.model.within) == (("trt",), ("rep",))


def test_a_rate_that_moves_in_steps_is_no_unit(start):
    rng, days = np.random.default_rng(0), pd.date_range("2020-01-01", periods=400).astype(str)
    rate, x = np.repeat(rng.normal(size=40), 10), rng.normal(size=400)
    path = start(simulated(date=days, x=x + rate, rate=rate, y=np.cumsum(rng.normal(size=400))), "y", ["x"])
    assert (load_spec(path)[0].time, load_spec(path)[0].study.unit) == ("date", None)


def test_a_few_units_are_followed_over_their_time(start):
    subject, hour = np.indices((6, 10)).reshape(2, -1)
    level = 50 - 2 * hour + subject + np.random.default_rng(0).normal(size=60)
    assert (
        load_spec(start(simulated(subject=subject + 1, time=hour / 2, level=level)))[0].predictors[0]
        == "time"
    )


def test_row_numbers_explain_nothing(start):
    ranked = np.sort(np.random.default_rng(0).normal(size=50))
    with pytest.raises(reportgen.DataError, match="another column to explain"):
        start(simulated(rownames=range(1, 51), player=[f"p{i}" for i in range(50)], seconds=ranked))


@pytest.mark.parametrize(("name", "family"), [("shaking", "auto"), ("share", "logistic")])
def test_a_small_measurement_is_not_taken_for_a_share(start, name, family):
    x, noise = np.random.default_rng(0).normal(size=(2, 200))
    path = start(simulated(x=x, **{name: 0.001 + 0.9 / (1 + np.exp(2.5 - 1.2 * x + noise / 3))}))
    assert load_spec(path)[0].model.family == family
