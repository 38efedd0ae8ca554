"""Everything that is known about one run. Every output is made from this and nothing else."""

from dataclasses import dataclass
from datetime import datetime

from reportgen.assessment.judgement import Judgement
from reportgen.model.estimation import Estimation


@dataclass(frozen=True, eq=False)
class Analysis:
    estimation: Estimation
    judgement: Judgement
    date: datetime  # in UTC
