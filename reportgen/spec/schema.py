"""Every key that a spec may hold. The JSON Schema and the manual's reference come from these types."""

from functools import cache
from typing import Annotated, Any, Literal, get_args

import msgspec
from msgspec import Meta, field

Format = Literal["html", "pdf", "json", "md", "docx", "junit", "rows", "xlsx"]
Verdict = Literal["usable", "caution", "unreliable"]
Family = Literal["linear", "logistic", "count"]
EVERY_FAMILY: tuple[Family, ...] = get_args(Family)
Goal = Literal["explain", "rank", "predict"]
WeightKind = Literal["precision", "sampling", "frequency"]
ErrorKind = Literal["classical", "hc3", "hac", "cluster"]
Field = Literal["social", "psychology", "medicine", "business", "economics", "time_series", "engineering"]
FindingCode = Literal[
    "curvature",
    "coded_category",
    "uneven_spread",
    "outlier",
    "high_leverage",
    "influential_point",
    "non_normal_errors",
    "autocorrelation",
    "grouped_rows",
    "few_units",
    "within_between",
    "common_periods",
    "structural_break",
    "shared_trend",
    "seasonality",
    "unusual_latest",
    "hidden_variable",
    "unequal_slopes",
    "collinearity",
    "few_rows",
    "missing_rows",
    "join_mismatch",
    "perfect_fit",
    "limited_response",
    "extrapolation",
    "intercept_outside_data",
    "separation",
    "few_events",
    "overdispersion",
    "excess_zeros",
    "poor_calibration",
    "overfit",
    "weak_prediction",
    "unparallel_trends",
    "imbalance",
]

# Names and cells are kept as typed, so that 2019, 1.10 and yes still match a header or a level.
Text = Annotated[str, Meta(extra_json_schema={"x-scalar": True})]
Positive = Annotated[float, Meta(gt=0)]
Percentage = Annotated[str, Meta(pattern=r"^(?=.*[1-9])\d{1,3}(\.\d{1,6})? ?%$")]
Share = Annotated[float, Meta(ge=0, le=1)]
Count = Annotated[int, Meta(ge=1)]

AUTHORS_KEYS = ("author", "source", "commentary")  # words for the reader, which shape no analysis


def percentage(text: str) -> float:
    """The number in a `Percentage`."""
    return float(text.removesuffix("%"))


def _doc(text: str) -> Meta:
    return Meta(description=text)


class SpecSection(msgspec.Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    """A mapping in the spec."""


fields_of = cache(msgspec.structs.fields)


class DataFile(SpecSection, frozen=True):
    """Where a file is and, if that cannot be told from it, how to read it."""

    path: Annotated[str | None, _doc("A file, or a folder of Parquet files, relative to the spec.")] = None
    sheet: Annotated[Text | None, _doc("The sheet of a workbook, by name or by number from 1.")] = None
    header_row: Annotated[Count | None, _doc("The line or sheet row that holds the column names.")] = None
    separator: Annotated[str | None, _doc("The character between cells, or `tab`, or `space`.")] = None
    decimal: Annotated[Literal[".", ","] | None, _doc("The decimal mark.")] = None
    encoding: Annotated[str | None, _doc("The text encoding, such as `cp1250`.")] = None
    dates: Annotated[Literal["day_first", "month_first"] | None, _doc("How to read 01/02/2024.")] = None
    times: Annotated[Literal["hours_first", "minutes_first"] | None, _doc("How to read 24:18.")] = None
    missing: Annotated[tuple[Text, ...], _doc("More codes for a missing value, such as -999.")] = ()
    totals: Annotated[
        Literal["auto", "none"], _doc("`auto` sets total rows aside; `none` says that every row is data.")
    ] = "auto"


class DataSource(DataFile, frozen=True):
    """The data: a file, a query over files, or a database."""

    url: Annotated[str | None, _doc("A database address; `${NAME}` comes from the environment.")] = None
    query: Annotated[
        str | None, _doc("The SQL query that gives the table: of the database, or of `data` and `tables`.")
    ] = None
    tables: Annotated[
        dict[str, str | DataFile], _doc("Further files for the query, each under its table's name.")
    ] = {}


class Unit(SpecSection, frozen=True):
    """A unit with a singular and a plural."""

    one: Annotated[Text, _doc("The unit after 1, such as `year`.")]
    many: Annotated[Text, _doc("The unit after other numbers, such as `years`.")]


class Variable(SpecSection, frozen=True):
    """How to treat a column and what to call it."""

    label: Annotated[Text | None, _doc("What the report calls it.")] = None
    unit: Annotated[Text | Unit | None, _doc("Its unit, such as `€` or `{one: year, many: years}`.")] = None
    step: Annotated[Positive | None, _doc("The difference that a slope is quoted for.")] = None
    plausible: Annotated[
        tuple[float, float] | None, _doc("The lowest and highest sensible value; no prediction outside.")
    ] = None
    negligible: Annotated[
        Positive | Percentage | None,
        _doc("For the response: a difference too small to matter, in its own unit or as a percentage."),
    ] = None
    type: Annotated[Literal["number", "category"] | None, _doc("Overrides what the cells suggest.")] = None
    reference: Annotated[Text | None, _doc("The level that the others are compared with.")] = None
    event: Annotated[tuple[Text, ...], _doc("The value, or values, that count as yes; any other is no.")] = ()
    levels: Annotated[
        tuple[Text, ...], _doc("Its values in order. As the response or a `number`, they are scored 1, 2, 3.")
    ] = ()
    role: Annotated[
        Literal["id", "outcome", "ignore"] | None,
        _doc("What a column outside the model is. With any role, it is never offered as a hidden variable."),
    ] = None
    fixed: Annotated[
        bool | None,
        _doc("Whether it is settled beforehand, like sex or age, so that nothing here can change it."),
    ] = None


class Range(SpecSection, frozen=True):
    """Numbers or dates from one to another, both included."""

    start: Annotated[Text | None, _doc("The lowest value kept.")] = field(default=None, name="from")
    end: Annotated[Text | None, _doc("The highest value kept.")] = field(default=None, name="to")


class Exclusion(SpecSection, frozen=True):
    """Rows left out on purpose. The report lists them with the reason."""

    why: Annotated[Text, _doc("The reason, for the reader.")]
    where: Annotated[dict[str, Text] | None, _doc("The cells that pick the rows out.")] = None
    row: Annotated[Count | None, _doc("The row's number among the data rows, from 1.")] = None


class RowOptions(SpecSection, frozen=True):
    """What a row is, and which rows to use."""

    one: Annotated[Text | None, _doc("What one row is, such as `store-week`.")] = None
    many: Annotated[Text | None, _doc("The plural of `one`.")] = None
    label: Annotated[Text | None, _doc("The column that names a row in the report.")] = None
    keep: Annotated[
        dict[str, tuple[Text, ...] | Range], _doc("For each column, the values or the range to keep.")
    ] = {}
    exclude: Annotated[tuple[Exclusion, ...], _doc("Rows to leave out, each with a reason.")] = ()


class Yardstick(SpecSection, frozen=True):
    """The r² that is usual in your work."""

    low: Annotated[Share, _doc("Below this, r² is low.")]
    high: Annotated[Share, _doc("Above this, r² is high.")]


class Study(SpecSection, frozen=True):
    """What you know about how the data came to be."""

    design: Annotated[
        Literal["observational", "experiment", "test_retest", "rollout"],
        _doc(
            "`experiment`: the focus was assigned at random. `rollout`: it turned on for some units at some "
            "dates. Both allow causal words."
        ),
    ] = "observational"
    goal: Annotated[
        Goal, _doc("What page one answers: the focus's link, what matters most, or how well it predicts.")
    ] = "explain"
    sampling: Annotated[
        Literal["random", "convenience", "census"] | None, _doc("How the rows were chosen.")
    ] = None
    focus: Annotated[Text | None, _doc("The predictor in the headline; the first if left out.")] = None
    unit: Annotated[Text | None, _doc("The column that names what is observed repeatedly.")] = None
    compare: Annotated[
        tuple[Text, Text] | None,
        _doc("The two levels or values of the focus that the headline compares: from, to."),
    ] = None
    confounders: Annotated[tuple[Text, ...], _doc("Columns suspected of driving both sides.")] = ()
    other_explanations: Annotated[tuple[Text, ...], _doc("Rival explanations to pass on.")] = ()
    field: Annotated[Field | None, _doc("The field whose usual r² is the yardstick.")] = None
    r_squared: Annotated[Yardstick | None, _doc("Your own yardstick for r².")] = None


class ModelOptions(SpecSection, frozen=True):
    """How the model is fitted."""

    family: Annotated[
        Literal["auto", "linear", "logistic", "count"],
        _doc(
            "`auto` is `logistic` for yes or no and for `trials`, `count` with an `exposure`, else `linear`."
        ),
    ] = "auto"
    trials: Annotated[Text | None, _doc("A column: the response counts events out of so many.")] = None
    exposure: Annotated[Text | None, _doc("A column: the response counts events over this much.")] = None
    intercept: Annotated[bool, _doc("`false` forces the line through zero.")] = True
    confidence: Annotated[float, Meta(ge=0.5, lt=1), _doc("The level of every range.")] = 0.95
    standard_errors: Annotated[
        Literal["auto", "classical", "hc3", "hac", "cluster"],
        _doc("`auto` stays classical while that is sound, and otherwise turns robust and says so."),
    ] = "auto"
    lags: Annotated[Annotated[int, Meta(ge=0)] | None, _doc("For `hac`: the number of lags.")] = None
    cluster: Annotated[Text | None, _doc("For `cluster`: the column that groups the rows.")] = None
    weights: Annotated[Text | None, _doc("A column of weights.")] = None
    weights_are: Annotated[
        WeightKind,
        _doc("How exact a row is, how many of a population it stands for, or how many times it was seen."),
    ] = "precision"
    within: Annotated[
        tuple[Text, ...],
        Meta(max_length=3),
        _doc("Up to three columns. Rows are compared only with others of the same level."),
    ] = ()
    random: Annotated[Text | None, _doc("A column of units, each with a random intercept.")] = None
    missing: Annotated[
        Literal["drop", "impute"], _doc("Whether a row that lacks a predictor is left out or filled in.")
    ] = "drop"


class ForecastOptions(SpecSection, frozen=True):
    """The periods to come."""

    periods: Annotated[Count, _doc("How many periods to forecast.")]
    future: Annotated[
        str | DataFile | None, _doc("A file with the predictors that time alone does not give.")
    ] = None


class Mail(SpecSection, frozen=True):
    """Who gets the report when a run has `--send`."""

    to: Annotated[
        tuple[str, ...] | dict[str, tuple[str, ...]],
        _doc("The addresses; with `each`, they may be given for each group."),
    ]
    sender: Annotated[str, _doc("The address that it comes from.")] = field(name="from")
    when: Annotated[
        Literal["always", "changed", "failed"],
        _doc("`changed` needs a `history`; `failed` mails only a report that fails a gate."),
    ] = "always"
    attach: Annotated[
        tuple[Format, ...] | None, _doc("The formats to attach; those written, if left out.")
    ] = None


class Gates(SpecSection, frozen=True):
    """Conditions for sending a report. When one fails, the report is written and the exit code is 3."""

    verdict: Annotated[Verdict | None, _doc("The worst verdict allowed.")] = None
    min_rows: Annotated[Count | None, _doc("The fewest rows used.")] = None
    max_missing: Annotated[Share | None, _doc("The largest share of rows lost to missing values.")] = None
    min_r_squared: Annotated[Share | None, _doc("The lowest r².")] = None
    signs: Annotated[
        dict[str, Literal["positive", "negative"]], _doc("The direction expected of each predictor.")
    ] = {}
    max_age: Annotated[Text | None, _doc("How old the latest `time` may be, such as `10 days`.")] = None
    new_data: Annotated[bool, _doc("Whether the data must differ from the last run's.")] = False


class Output(SpecSection, frozen=True):
    """Where the report goes and how it looks."""

    folder: Annotated[str | None, _doc("`out/<spec's name>` beside the spec if left out.")] = None
    formats: Annotated[tuple[Format, ...], Meta(min_length=1), _doc("The files to write.")] = (
        "html",
        "pdf",
        "json",
    )
    length: Annotated[
        Literal["brief", "full", "course"],
        _doc("`brief` is page one and a page of tables; `course` adds the working, step by step."),
    ] = "full"
    extremes: Annotated[
        Count | None, _doc("How many of the rows furthest above and below expectation to list.")
    ] = None
    rank_units: Annotated[
        Count | None, _doc("Under `model.random`: how many of the highest and of the lowest units to name.")
    ] = None
    paper: Annotated[Literal["A4", "Letter"], _doc("The page size.")] = "A4"
    logo: Annotated[str | None, _doc("A PNG, JPEG or SVG image for page one.")] = None
    colour: Annotated[
        str, Meta(pattern=r"^#([0-9a-fA-F]{3}){1,2}$"), _doc('The accent colour, in quotes: `"#1f5fa8"`.')
    ] = "#1f5fa8"
    templates: Annotated[str | None, _doc("A folder of your own templates and catalogues.")] = None


class Spec(SpecSection, frozen=True):
    """A reportgen spec: which data, which model, and what to call things."""

    response: Annotated[Text, _doc("The column to explain, or its `log()`, `sqrt()` or `change()`.")]
    predictors: Annotated[
        tuple[Text, ...],
        Meta(min_length=1),
        _doc(
            "Each a column, `log(x)`, `sqrt(x)`, `poly(x, 2)`, `spline(x)`, `season(date)`, "
            "`lag(x, 1)`, `change(x)` or `a * b`."
        ),
    ]
    data: Annotated[str | DataSource | None, _doc("The data file, relative to the spec.")] = None
    columns: Annotated[dict[str, Text], _doc("New columns, each a SQL expression on one row.")] = {}
    title: Annotated[Text | None, _doc("The report's title; a question is made if left out.")] = None
    author: Annotated[Text | None, _doc("Who the report is from.")] = None
    data_credit: Annotated[Text | None, _doc("Where the data comes from, in words for the reader.")] = field(
        default=None, name="source"
    )
    commentary: Annotated[
        Text | None, _doc("Your own paragraphs, as plain text with an empty line between them.")
    ] = None
    language: Annotated[
        str, Meta(pattern=r"^[a-z]{2,3}(_[A-Z]{2})?$"), _doc("`en`, `it`, or one that you add.")
    ] = "en"
    time: Annotated[Text | None, _doc("The column of dates or numbers that orders the rows.")] = None
    variables: Annotated[dict[str, Variable], _doc("Labels, units and types, by column.")] = {}
    rows: RowOptions = RowOptions()
    study: Study = Study()
    model: ModelOptions = ModelOptions()
    predict: Annotated[
        tuple[dict[str, Text], ...] | str | DataFile,
        _doc("Cases to predict, each with a value for every predictor; or a file of them to score."),
    ] = ()
    forecast: ForecastOptions | None = None
    acknowledge: Annotated[
        dict[FindingCode, Text], _doc("Cautions that you accept, each with the reason.")
    ] = {}
    gates: Gates = Gates()
    each: Annotated[Text | None, _doc("A column: one report for each of its values.")] = None
    history: Annotated[str | None, _doc("A folder of earlier results to compare with and add to.")] = None
    send: Mail | None = None
    output: Output = Output()
    questions: Annotated[
        tuple["Spec", ...],
        _doc("One report for each. A question holds any keys that differ from those above."),
    ] = ()

    @property
    def cases(self) -> tuple[dict[str, str], ...]:
        """Those that `predict` lists."""
        return self.predict if isinstance(self.predict, tuple) else ()

    @property
    def predict_file(self) -> DataFile | None:
        """The file that `predict` names, in its long form."""
        if isinstance(self.predict, tuple):
            return None
        return DataFile(path=self.predict) if isinstance(self.predict, str) else self.predict

    @property
    def source(self) -> DataSource:
        """`data` in its long form."""
        return self.data if isinstance(self.data, DataSource) else DataSource(path=self.data)

    def variable(self, name: str) -> Variable:
        return self.variables.get(name, Variable())


def json_schema() -> dict[str, Any]:
    """The JSON Schema of a spec, for editors."""
    schema = _widen(msgspec.json.schema(Spec))
    spec = schema["$defs"]["Spec"]
    # A question gives only the keys that differ, and may give those that the spec then leaves out.
    keys = {name: {"anyOf": [one, {"type": "null"}]} for name, one in spec["properties"].items()}
    keys |= {
        name: {"type": ["object", "null"]} for name in ("variables", "study", "model", "send", "forecast")
    }
    del keys["questions"]
    spec["properties"]["questions"]["items"] = {"properties": keys, "additionalProperties": False}
    spec["anyOf"] = [{"required": spec.pop("required")}, {"required": ["questions"]}]
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **schema}


def _widen(node: Any) -> Any:
    """Let the schema take what loading takes: any scalar as `Text`, and one item without brackets."""
    if isinstance(node, list):
        return [_widen(item) for item in node]
    if not isinstance(node, dict):
        return node
    node = {name: _widen(value) for name, value in node.items()}
    scalars = ["string", "number", "boolean"]
    if node.pop("x-scalar", False):
        node["type"] = scalars
    elif node.get("type") == "array" and node.get("items") == {"type": scalars}:
        node["type"] = ["array", *scalars]
    return node


def as_source(file: str | DataFile) -> DataSource:
    """A further file, as the readers take it."""
    return DataSource(path=file) if isinstance(file, str) else DataSource(**msgspec.structs.asdict(file))
