"""What a check reports. Each kind of evidence holds the figures that its sentences and picture need."""

from dataclasses import dataclass
from typing import ClassVar, Literal

from reportgen.data.store import Array
from reportgen.model.inference import Estimate, Inference
from reportgen.spec.schema import FindingCode

Severity = Literal["note", "caution", "serious"]

Consequence = Literal[
    "little",  # the headline figure stays much as it is
    "moves",  # it moves by enough to mention
    "shrinks",  # most of its size goes, though a clear link is left
    "grows",  # it becomes several times larger
    "vanishes",  # a clear link becomes unclear
    "appears",  # an unclear link becomes clear
    "reverses",  # it is clear, with the other sign
    "undefined",  # the model can no longer be fitted
]


@dataclass(frozen=True, eq=False)
class Refit:
    """The model with the problem dealt with. Both figures are the focus's `overall`, from the same rows."""

    inference: Inference
    before: Estimate
    after: Estimate
    r_squared_before: float
    residual_sd_before: float


@dataclass(frozen=True)
class Curvature:
    code: ClassVar[FindingCode] = "curvature"
    variable: str  # the predictor that bends; the refit's formula holds the term that mends it


@dataclass(frozen=True)
class UnevenSpread:
    code: ClassVar[FindingCode] = "uneven_spread"
    along: str | None  # a predictor (number or category), or None for the fitted values
    ratio: float  # the typical miss where it is widest, over where it is narrowest
    widens: bool  # wider at the high end; True for a category
    log_helps: bool  # log(response) would even it out


@dataclass(frozen=True)
class Outlier:
    code: ClassVar[FindingCode] = "outlier"
    count: int
    inflation: float  # the typical miss with these rows, over without them


@dataclass(frozen=True)
class HighLeverage:
    code: ClassVar[FindingCode] = "high_leverage"
    count: int


@dataclass(frozen=True)
class InfluentialPoint:
    code: ClassVar[FindingCode] = "influential_point"
    count: int  # there is no refit when the consequence is "undefined"


@dataclass(frozen=True)
class NonNormalErrors:
    code: ClassVar[FindingCode] = "non_normal_errors"
    shape: Literal["skewed_high", "skewed_low", "heavy_tails"]
    log_helps: bool


@dataclass(frozen=True)
class Autocorrelation:
    code: ClassVar[FindingCode] = "autocorrelation"
    time: str
    lag_one: float


@dataclass(frozen=True)
class GroupedRows:
    code: ClassVar[FindingCode] = "grouped_rows"
    column: str
    units: int
    agreement: float  # the intraclass correlation of the errors


@dataclass(frozen=True)
class StructuralBreak:
    """The refit is the user's model on the rows from the break on, where those are enough."""

    code: ClassVar[FindingCode] = "structural_break"
    time: str
    at: float  # the first time after the break
    change: Literal["level", "slope"]
    shift: float  # how far later rows lie from what the earlier ones predict, on the model's scale


@dataclass(frozen=True, eq=False)
class SharedTrend:
    """The refit is the model on changes from one period to the next."""

    code: ClassVar[FindingCode] = "shared_trend"
    time: str
    variable: str
    predictor_changes: Array
    response_changes: Array  # both on the model's scale


@dataclass(frozen=True, eq=False)
class HiddenVariable:
    """The refit adds the column to the model."""

    code: ClassVar[FindingCode] = "hidden_variable"
    column: str
    declared: bool
    strata: Array  # for each row of the refit's dataset: its level's code, or its band of a number, from 0
    edges: tuple[float, ...]  # for a number, where one band ends and the next begins


@dataclass(frozen=True)
class UnequalSlopes:
    """The refit adds the interaction."""

    code: ClassVar[FindingCode] = "unequal_slopes"
    variable: str
    category: str


@dataclass(frozen=True)
class Collinearity:
    code: ClassVar[FindingCode] = "collinearity"
    vif: float  # the largest among the finding's variables


@dataclass(frozen=True)
class FewRows:
    code: ClassVar[FindingCode] = "few_rows"


@dataclass(frozen=True)
class MissingRows:
    code: ClassVar[FindingCode] = "missing_rows"
    differs_in: str | None  # a column of the model in which the dropped rows differ from the rest


@dataclass(frozen=True)
class PerfectFit:
    code: ClassVar[FindingCode] = "perfect_fit"


@dataclass(frozen=True)
class LimitedResponse:
    code: ClassVar[FindingCode] = "limited_response"
    two_valued: bool
    share_impossible: float  # of the fitted values
    limit: float | None  # the bound that they pass


@dataclass(frozen=True)
class Extrapolation:
    code: ClassVar[FindingCode] = "extrapolation"
    count: int  # of the predictions


@dataclass(frozen=True)
class InterceptOutsideData:
    code: ClassVar[FindingCode] = "intercept_outside_data"


Evidence = (
    Curvature
    | UnevenSpread
    | Outlier
    | HighLeverage
    | InfluentialPoint
    | NonNormalErrors
    | Autocorrelation
    | GroupedRows
    | StructuralBreak
    | SharedTrend
    | HiddenVariable
    | UnequalSlopes
    | Collinearity
    | FewRows
    | MissingRows
    | PerfectFit
    | LimitedResponse
    | Extrapolation
    | InterceptOutsideData
)


@dataclass(frozen=True, eq=False)
class Finding:
    evidence: Evidence
    severity: Severity
    rows: tuple[int, ...] = ()  # by row number, the worst first; all are in the sample
    variables: tuple[str, ...] = ()
    refit: Refit | None = None
    consequence: Consequence = "little"
    explained_by: FindingCode | None = None  # demoted to a note: it goes once that one is dealt with
    acknowledged: str | None = None  # the spec's reason; it keeps its severity but leaves the verdict

    @property
    def code(self) -> FindingCode:
        return self.evidence.code

    @property
    def is_warning(self) -> bool:
        """Whether it counts towards the verdict."""
        return self.severity != "note" and self.acknowledged is None
