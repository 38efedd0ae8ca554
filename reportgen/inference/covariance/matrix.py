"""One estimate of the coefficients' covariance, and what it says of any combination of them."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from msgspec import Struct
from scipy import special

from reportgen.data.store import Array
from reportgen.inference.estimates import FTest

LEAST_EFFECTIVE_DF = 4  # with fewer, a range is too wide to say anything

JointTest = Callable[[Array, Array], FTest]
"""Given orthogonal directions and the figures along them: whether those are all zero."""


class Uncertainty(NamedTuple):
    """Of several figures. An error of zero says nothing about its figure."""

    std_errors: Array
    df: Array

    def half_widths(self, confidence: float) -> Array:
        widths: Array = self.std_errors * self.criticals(confidence)
        return widths

    def criticals(self, confidence: float) -> Array:
        """How many standard errors each range reaches. Most figures share their degrees of freedom."""
        distinct, places = np.unique(self.df, return_inverse=True)
        return np.asarray(special.stdtrit(distinct, (1 + confidence) / 2))[places]


class Covariance(Struct, frozen=True, eq=False):
    """In the fit's orthonormal basis, where a figure is a direction."""

    matrix: Array
    df: float  # the most that any figure has

    @property
    def central(self) -> "Covariance":
        """That of the model's central fit."""
        return self

    @property
    def joint_test(self) -> JointTest | None:
        """None where Wald's test will do."""
        return None

    def variances(self, directions: Array) -> Array:
        variances: Array = np.maximum(np.einsum("ij,ij->i", directions @ self.matrix, directions), 0)
        return variances

    def uncertainty(self, directions: Array, confidence: float) -> Uncertainty:
        return Uncertainty(np.sqrt(self.variances(directions)), np.full(len(directions), float(self.df)))


def widest(rivals: Sequence[Uncertainty], confidence: float) -> Uncertainty:
    """For each figure, the rival that gives it the widest range."""
    if len(rivals) == 1:
        return rivals[0]
    errors, df = np.array(rivals).swapaxes(0, 1)
    chosen, figures = errors.argmax(axis=0), np.arange(errors.shape[1])
    # Quantiles are dear, and only fewer degrees of freedom can make up for a smaller error.
    if (is_open := np.any((df < df[chosen, figures]) & (errors > 0), axis=0)).any():
        widths = Uncertainty(errors[:, is_open], df[:, is_open]).half_widths(confidence)
        chosen[is_open] = widths.argmax(axis=0)
    return Uncertainty(errors[chosen, figures], df[chosen, figures])


def summed(parts: Sequence[Uncertainty], independent: Array) -> Uncertainty:
    """Where each adds to the error of independent rows: all that they add, with Satterthwaite's df."""
    errors, df = np.array(parts).swapaxes(0, 1)
    variances = np.sum(errors**2 - independent**2, axis=0) + independent**2
    do_add, doubt = np.all(errors > independent, axis=0), np.sum(errors**4 / df, axis=0)
    degrees = np.divide(variances**2, doubt, out=df.max(axis=0), where=do_add & (doubt > 0))
    return Uncertainty(np.sqrt(np.where(do_add, variances, 0.0)), np.maximum(degrees, df.min(axis=0)))


def unit_length(directions: Array) -> tuple[Array, Array]:
    """The directions scaled to length 1, and their lengths."""
    lengths = np.linalg.norm(directions, axis=1)
    return directions / np.where(lengths > 0, lengths, 1.0)[:, None], lengths
