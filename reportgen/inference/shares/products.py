"""Shapley (LMG) shares of a least-squares fit's r², from its cross products alone.

A predictor brings all its columns at once. An interaction enters with the later of its two predictors, so
that they split it evenly. Predictors go by name, so nothing depends on how they were listed.
"""

from collections.abc import Iterator
from functools import cached_property

import numpy as np
from msgspec import Struct

from reportgen.data.store import Array
from reportgen.inference.shares.shapley import balanced_orders, from_every_set
from reportgen.models.least_squares import LeastSquares
from reportgen.spec.terms import Term, term_name

MOST_EXACT = 15
_RIDGE = 1e-13  # keeps a factorisation going where predictors all but follow from one another
_BATCH_CELLS = 1 << 20
_OVERHEAD = 600  # of one small factorisation, in the units of `cost`


class Products(Struct, frozen=True, eq=False, dict=True):
    """How a fit's rows turn into cross products, and those into shares.

    The columns are the constant, if any; each term's, made orthonormal; and the response.
    """

    fit: LeastSquares

    @cached_property
    def predictors(self) -> tuple[str, ...]:
        return tuple(sorted(self.fit.formula.predictors))

    @cached_property
    def whole(self) -> Array:
        """The cross products of every row."""
        products: Array = self.with_errors(np.zeros((1, self.fit.k)))[0]
        return products

    def with_errors(self, errors: Array) -> Array:
        """The same for each row of changes to the fitted values, in the fit's orthonormal basis."""
        mixing = np.repeat(self._mixing[np.newaxis], len(errors), axis=0)
        mixing[..., -1] += errors / np.sqrt(self.fit.ss_total)
        products: Array = mixing.swapaxes(1, 2) @ mixing
        products[:, -1, -1] += self.fit.ss_residual / self.fit.ss_total
        return products

    def scan(self) -> Iterator[Array]:
        """The weighted rows whose products those are."""
        for _, rows in self.fit.scan():
            columns = rows.basis @ self._mixing
            columns[:, -1] += rows.residuals / np.sqrt(self.fit.ss_total)
            yield columns

    def cost(self, orders: int | None) -> float:
        """Of one set of shares, in about a hundred million to the second. No orders: from every set."""
        left = self.fit.k + 1
        if orders is not None:
            return orders * (left**2 + left**3 / 300 + _OVERHEAD)
        if len(self.predictors) > MOST_EXACT:
            return np.inf
        total = 0.0
        for joined, player in enumerate(self._widest_first):
            for _, width in self._entering[player]:
                total, left = total + 2**joined * (left**2 * (2 + width / 100) + 20), left - width
        return total

    def shares(self, products: Array, orders: int | None) -> Array:
        """For each of a stack of cross products: exact, or from so many orders."""
        if self.fit.formula.intercept:
            products = _eliminated(products, 1)
        products = products / products[:, -1:, -1:] + _RIDGE * np.eye(products.shape[-1])
        size = max(int(_BATCH_CELLS / self.cost(orders)), 1)
        batches = (products[start : start + size] for start in range(0, len(products), size))
        if orders is None:
            return np.concatenate([self._exact(batch) for batch in batches])
        turns = balanced_orders(len(self.predictors), orders)
        return np.concatenate([self._sampled(batch, turns) for batch in batches])

    def _exact(self, products: Array) -> Array:
        """Each predictor doubles the stack: the sets without it, then those with it taken out."""
        stack = products[:, None]
        for joined, player in enumerate(self._widest_first):
            (_, own), *crossed = self._entering[player]
            stack = np.concatenate([stack[..., own:, own:], _eliminated(stack, own)], axis=1)
            for other, width in crossed:
                both = 1 << joined | 1 << self._widest_first.index(other)
                has_both = (np.arange(stack.shape[1]) & both == both)[:, None, None]
                stack = np.where(has_both, _eliminated(stack, width), stack[..., width:, width:])
        shares: Array = from_every_set(-stack[..., 0, 0])[:, np.argsort(self._widest_first)]
        return shares

    def _sampled(self, products: Array, turns: Array) -> Array:
        """In a Cholesky factor, the response's row holds what each column adds to those before it."""
        count, players = len(products), len(self.predictors)
        products[:, -1, -1] += 1  # so that an exact fit factors too
        totals, size = np.zeros((count, players)), max(_BATCH_CELLS // products.size, 1)
        for start in range(0, len(turns), size):
            some = turns[start : start + size]
            entering = some[:, self._owners].max(axis=2)
            columns = np.argsort(entering, axis=1, kind="stable")
            credited = np.take_along_axis(np.argsort(some, axis=1), np.sort(entering, axis=1), axis=1)
            columns = np.column_stack([columns, np.full(len(some), len(self._owners))])
            cells = columns[:, :, None] * columns.shape[1] + columns[:, None, :]
            # They are symmetric, and LAPACK reads the transpose in half the time.
            ordered = products.reshape(count, -1).take(cells, axis=1).swapaxes(-1, -2)
            gains = np.linalg.cholesky(ordered)[..., -1, :-1] ** 2
            totals += [np.bincount(credited.ravel(), one.ravel(), players) for one in gains]
        return totals / len(turns)

    @cached_property
    def _widest_first(self) -> list[int]:
        """Wide categories are taken out while the stack is still short."""
        widths = [len(self.fit.design.columns_of(self._terms({name}))) for name in self.predictors]
        return sorted(range(len(widths)), key=lambda player: -widths[player])

    @cached_property
    def _blocks(self) -> list[tuple[int, int, list[int]]]:
        """In the order of the products: a predictor; itself, or one before it; and their columns."""
        names, blocks = self.predictors, []
        for joined, player in enumerate(self._widest_first):
            for other in (player, *self._widest_first[:joined]):
                if columns := self.fit.design.columns_of(self._terms({names[player], names[other]})):
                    blocks.append((player, other, columns))
        return blocks

    @cached_property
    def _entering(self) -> dict[int, list[tuple[int, int]]]:
        """For each predictor, its own width, and then that of its interaction with each one before it."""
        entering: dict[int, list[tuple[int, int]]] = {}
        for player, other, columns in self._blocks:
            entering.setdefault(player, []).append((other, len(columns)))
        return entering

    @cached_property
    def _owners(self) -> Array:
        """The two predictors that each column waits for, or the one twice."""
        return np.array([(player, other) for player, other, columns in self._blocks for _ in columns])

    @cached_property
    def _mixing(self) -> Array:
        """From the fit's orthonormal basis to the columns, and to the fitted part of the response."""
        fit, first = self.fit, int(self.fit.formula.intercept)
        design = np.linalg.inv(fit.to_basis(np.eye(fit.k)))
        design[:first] = 0  # which centres every column
        fitted = design @ fit.coefficients / np.sqrt(fit.ss_total)
        design[:, first:] /= np.linalg.norm(design[:, first:], axis=0)
        blocks = (np.linalg.qr(design[:, own])[0] if own[1:] else design[:, own] for *_, own in self._blocks)
        return np.column_stack([np.eye(fit.k)[:, :first], *blocks, fitted])

    def _terms(self, variables: set[str]) -> list[Term]:
        return sorted(self._terms_by_variables.get(frozenset(variables), []), key=term_name)

    @cached_property
    def _terms_by_variables(self) -> dict[frozenset[str], list[Term]]:
        terms: dict[frozenset[str], list[Term]] = {}
        for term in self.fit.formula.terms:
            terms.setdefault(frozenset(factor.variable for factor in term), []).append(term)
        return terms


def _eliminated(products: Array, width: int) -> Array:
    """What is left of the other columns' products once the first few are taken out."""
    top, corner = products[..., :width, width:], products[..., :width, :width]
    if width == 1:
        left: Array = products[..., 1:, 1:] - products[..., 1:, :1] * (top / corner)
        return left
    return np.asarray(products[..., width:, width:] - top.swapaxes(-1, -2) @ np.linalg.solve(corner, top))
