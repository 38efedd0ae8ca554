"""Shapley values: what each player adds to a set, averaged over every order in which it could join.

A set of players is an integer with a bit for each. An order gives each player's turn, from 0.
"""

import math
from collections.abc import Callable

import numpy as np

from reportgen.data.store import Array

_SEED = 1980


def from_every_set(worths: Array) -> Array:
    """The exact values, from the worth of each set along the last axis."""
    players = worths.shape[-1].bit_length() - 1
    sets = np.arange(worths.shape[-1])
    has = (sets[:, None] >> np.arange(players)) & 1
    sizes = has.sum(axis=1)
    # The chance that a player finds one given set of each size ahead of it.
    chances = np.array([*(1 / (players * math.comb(players - 1, size)) for size in range(players)), 0.0])
    values: Array = worths @ np.where(has, chances[sizes - 1, None], -chances[sizes, None])
    return values


def balanced_orders(players: int, count: int) -> Array:
    """The same on every run. Each is followed by its reverse, and every player takes every turn alike."""
    random, squares = np.random.default_rng(_SEED), []
    for _ in range(math.ceil(count / (2 * players))):
        rows, columns, turns = (random.permutation(players) for _ in range(3))
        square = turns[(rows[:, None] + columns) % players]
        squares.append(np.stack([square, players - 1 - square], axis=1).reshape(-1, players))
    return np.concatenate(squares)[:count]


def shapley_values(worth: Callable[[int], float], players: int, most_sets: int) -> Array:
    """Exact if there are no more sets than that, and otherwise from as many orders as they allow."""
    if 2**players <= most_sets:
        return from_every_set(np.array([worth(members) for members in range(2**players)]))
    orders, values = balanced_orders(players, most_sets // players // 2 * 2), np.zeros(players)
    for turns in orders:
        joining = np.argsort(turns).tolist()
        sets = [sum(1 << player for player in joining[:size]) for size in range(players + 1)]
        values[joining] += np.diff([worth(members) for members in sets])
    return values / len(orders)
