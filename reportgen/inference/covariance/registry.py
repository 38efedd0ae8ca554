"""Where each kind of model gets its covariances. Only one whose rows do not give them needs an entry."""

from functools import partial, singledispatch

from reportgen.inference.covariance.estimators import CovarianceType, estimate_covariance
from reportgen.inference.covariance.matrix import Covariance
from reportgen.inference.pooling import pool_covariance
from reportgen.inference.rollout.covariance import rollout_covariance
from reportgen.models.pooled.model import PooledModel
from reportgen.models.protocol import FittedModel
from reportgen.models.rollout.model import RolloutModel


@singledispatch
def covariances_of(model: FittedModel, wanted: CovarianceType, _confidence: float) -> tuple[Covariance, ...]:
    """One for each of the type's members."""
    return tuple(estimate_covariance(model, member) for member in wanted.members)


@covariances_of.register
def _pooled(model: PooledModel, wanted: CovarianceType, _confidence: float) -> tuple[Covariance, ...]:
    estimators = (partial(estimate_covariance, covariance_type=member) for member in wanted.members)
    return tuple(pool_covariance(model, estimate) for estimate in estimators)


@covariances_of.register
def _rollout(model: RolloutModel, wanted: CovarianceType, confidence: float) -> tuple[Covariance, ...]:
    return (rollout_covariance(model, confidence, is_classical=wanted.kind == "classical"),)
