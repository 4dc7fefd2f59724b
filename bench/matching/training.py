"""Fits the matcher's model: a softmax over the shortlisted candidates and "it is gone"."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from rig import Document

from matching.sites import Case

Array = NDArray[np.float64]
# For each shortlisted candidate, its position and its features.
Shortlist = list[tuple[int, list[float]]]

UNITS = 8
STEPS = 150
RATE = 0.05
DECAY = 0.002
# Of the loss, for preferring the labelled element to the others that are right.
SHARE_FOR_EXACT = 0.35
# Elements are less often gone than changed.
WEIGHT_OF_GONE = 0.6
THRESHOLD = 0.38


def train(cases: Sequence[Case], shortlists: Sequence[Shortlist]) -> Document:
    width, size = max(map(len, shortlists)), len(shortlists[0][0][1])
    features = np.zeros((len(cases), width, size))
    # The last column stands for "it is gone".
    present, right, exact = (np.zeros((len(cases), width + 1)) for _ in range(3))
    for row, (case, shortlist) in enumerate(zip(cases, shortlists, strict=True)):
        for column, (at, values) in enumerate(shortlist):
            features[row, column], present[row, column] = values, 1
            right[row, column], exact[row, column] = at in case.right, at in case.exact
        present[row, -1], right[row, -1] = 1, not right[row].any()
        exact[row] = exact[row] if exact[row].any() else right[row]
    weights = np.where(right[:, -1] > 0, WEIGHT_OF_GONE, 1.0)[:, None] / len(cases)
    flat, chance = features.reshape(-1, size), np.random.default_rng(1)
    parameters = [np.zeros(size), chance.normal(0, 0.2, (size, UNITS)), np.zeros(UNITS)]
    parameters += [chance.normal(0, 0.2, UNITS), np.zeros(1)]

    def gradients() -> list[Array]:
        linear, inner, bias, outer, gone = parameters
        hidden = np.tanh(flat @ inner + bias)
        scores = (flat @ linear + hidden @ outer).reshape(-1, width) - gone
        odds = np.exp(np.pad(scores, ((0, 0), (0, 1)))) * present
        wanted = (1 - SHARE_FOR_EXACT) * shares(odds * right) + SHARE_FOR_EXACT * shares(
            odds * exact
        )
        error = ((shares(odds) - wanted) * weights)[:, :-1].reshape(-1)
        back = np.outer(error, outer) * (1 - hidden**2)
        decayed = [flat.T @ error + DECAY * linear, flat.T @ back + DECAY * inner]
        return [*decayed, back.sum(0), hidden.T @ error + DECAY * outer, -error.sum(keepdims=True)]

    # Adam, with a rate that falls to nothing.
    means, squares = ([np.zeros_like(own) for own in parameters] for _ in range(2))
    for step in range(1, STEPS + 1):
        for at, slope in enumerate(gradients()):
            means[at] += 0.1 * (slope - means[at])
            squares[at] += 0.01 * (slope**2 - squares[at])
            spread = np.sqrt(squares[at] / (1 - 0.99**step)) + 1e-8
            parameters[at] -= RATE * 2 * (1 - step / STEPS) * means[at] / (1 - 0.9**step) / spread
    linear, inner, bias, outer, gone = (own.round(3).tolist() for own in parameters)
    units = zip(zip(*inner, strict=True), bias, outer, strict=True)
    return {
        "threshold": THRESHOLD,
        "gone": gone[0],
        "linear": linear,
        "units": [{"weights": own, "bias": shift, "output": out} for own, shift, out in units],
    }


def shares(odds: Array) -> Array:
    return np.asarray(odds / odds.sum(1, keepdims=True))
