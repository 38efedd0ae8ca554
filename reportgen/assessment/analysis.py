"""Everything that is known about one run. Every output is made from this and nothing else."""

from dataclasses import dataclass
from datetime import datetime

from reportgen.assessment.changes import Changes
from reportgen.assessment.gates import Gate
from reportgen.assessment.judgement import Judgement
from reportgen.assessment.snapshot import Snapshot
from reportgen.model.estimation import Estimation


@dataclass(frozen=True, eq=False)
class Analysis:
    estimation: Estimation
    judgement: Judgement
    date: datetime  # in UTC
    gates: tuple[Gate, ...] = ()
    changes: Changes | None = None  # None with no earlier run
    snapshot: Snapshot | None = None  # None when the spec keeps no history

    @property
    def failed_gates(self) -> tuple[Gate, ...]:
        return tuple(gate for gate in self.gates if not gate.passed)
