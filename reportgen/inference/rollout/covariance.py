"""A rollout's ranges as a covariance, so that every table, gate and refit quotes the same ones."""

import numpy as np

from reportgen.data.store import Array
from reportgen.inference.covariance.matrix import Covariance, Uncertainty, unit_length
from reportgen.inference.rollout.study import EventStudy, event_study
from reportgen.models.rollout.model import RolloutModel, covariate_columns, focus_column

_INVOLVED = 1e-6  # of a figure's error


class RolloutCovariance(Covariance, frozen=True, eq=False):
    study: EventStudy
    errors: Array  # a row for each slope: what one standard error of it is in the basis
    degrees: Array  # of freedom, by slope

    def uncertainty(self, directions: Array, confidence: float) -> Uncertainty:
        errors = np.sqrt(self.variances(directions))
        is_involved = np.abs(directions @ self.errors.T) > _INVOLVED * errors[:, None]
        return Uncertainty(errors, np.where(is_involved, self.degrees, self.degrees.max()).min(axis=1))


def rollout_covariance(model: RolloutModel, confidence: float, is_classical: bool) -> RolloutCovariance:
    study = event_study(model.counterfactual, model.clock, model.spacing, confidence, is_classical)
    (place, rise), others = (
        focus_column(model.design, model.columns),
        covariate_columns(model.design, model.columns),
    )
    slopes = [study.effect, *map(study.ranges.of_slope, range(len(others)))]
    sizes = np.array([one.estimate.std_error for one in slopes]) / [rise, *[1.0] * len(others)]
    errors = (
        np.linalg.inv(model.working.to_basis(np.eye(model.design.width))).T[[place, *others]] * sizes[:, None]
    )
    errors[:, 0] = 0.0  # the first direction is the mean, which no slope moves
    scores = unit_length(np.array([one.scores for one in slopes]))[0]
    correlations = scores @ scores.T
    np.fill_diagonal(correlations, 1.0)
    matrix = errors.T @ correlations @ errors
    matrix[0, 0] = model.dispersion
    degrees = np.array([one.estimate.df for one in slopes])
    return RolloutCovariance(matrix, float(degrees[0]), study, errors, degrees)


def study_in(covariances: tuple[Covariance, ...]) -> EventStudy | None:
    """None unless they are a rollout's."""
    return covariances[0].study if isinstance(covariances[0], RolloutCovariance) else None
