"""What each input column adds to a prediction: Shapley values, from sampled orders.

Each background row is turned into the row to explain one input at a time, in one order and then in
its reverse. That is exact for effects that add, and for interactions of two inputs. All the rows
take each step together, so the model is called on large blocks.
"""

import numpy as np
from scipy import sparse

from weaklabel.base.types import Bools, Floats, Ints, Matrix
from weaklabel.fitted.background import background
from weaklabel.fitted.model import Fitted
from weaklabel.tables import Table

#: One call of the model takes at most so many rows, and so many dense cells.
_ROWS, _CELLS = 50_000, 4_000_000


def contributions(fitted: Fitted, table: Table) -> tuple[float, Floats, Floats]:
    """The baseline; each input's part (rows, inputs); and the predictions, which are their sum."""
    features, prediction = fitted.features, fitted.forecast(table).prediction()
    X, count = features.transform(table), len(features.inputs)
    if (others := fitted.background) is None:
        others = background(features, X)
        table.notes.append(
            "This model's file holds no background, so the baseline is from these rows."
        )
    starts = fitted.forecast_encoded(others).prediction()
    shares, rng = np.zeros((len(table), count)), np.random.default_rng(0)
    if not count:
        return float(prediction.mean()), shares, prediction
    source = input_codes(fitted)
    width = X.nnz // len(table) + others.nnz // len(starts) if sparse.issparse(X) else X.shape[1]
    size = max(min(_ROWS, _CELLS // max(width, 1)) // max(2 * count - 2, 1), 1)
    orders = [rng.permutation(count) for _ in starts]
    for rows in (slice(at, at + size) for at in range(0, len(table), size)):
        ends = fitted.forecast_encoded(X[rows]).prediction()
        for at, order in enumerate(orders):
            paths = _paths(fitted, X[rows], others[[at]], np.argsort(order)[source])
            for turn, path in zip((order, order[::-1]), paths, strict=True):
                steps = np.diff(path, axis=0, prepend=starts[at], append=ends[None])
                shares[rows, turn] += steps.T / (2 * len(orders))
    rest = prediction - starts.mean() - shares.sum(axis=1)
    return float(starts.mean()), shares + rest[:, None] * _blame(fitted, table, shares), prediction


def input_codes(fitted: Fitted) -> Ints:
    """For each encoded column, the position of the input behind it."""
    codes = {name: code for code, name in enumerate(fitted.features.inputs)}
    return np.array([codes[name] for name in fitted.features.sources], int)


def mix(base: Matrix, donors: Matrix, columns: Bools) -> Matrix:
    """`base`, with these columns from `donors`."""
    if not sparse.issparse(base):
        return np.where(columns, donors, base)
    return sparse.csr_array(base.multiply(~columns) + donors.multiply(columns))


def _paths(fitted: Fitted, X: Matrix, other: Matrix, places: Ints) -> Floats:
    """The predictions (2, inputs − 1, rows) on the way from `other` to each row, and backwards."""
    size, steps = X.shape[0], np.arange(1, places.max() + 1)
    if not len(steps):
        return np.empty((2, 0, size))
    base = other[np.zeros(size, int)]
    masks = [*(places < step for step in steps), *(places >= step for step in steps[::-1])]
    blocks = [mix(base, X, mask) for mask in masks]
    whole = sparse.vstack(blocks, "csr") if sparse.issparse(X) else np.vstack(blocks)
    return fitted.forecast_encoded(whole).prediction().reshape(2, len(steps), size)


def _blame(fitted: Fitted, table: Table, shares: Floats) -> Floats:
    """How to share what the encoded row does not explain. A blank, an unseen level or a far date
    widens a forecast, which moves a skewed target's mean."""
    features, unknown = fitted.features, fitted.features.unknown(table)
    blame = 1e-12 * np.ones(shares.shape)
    for at, name in enumerate(features.inputs):
        blame[:, at] += unknown.get(name, 0.0) + 1e-6 * (name == features.order)
    return np.asarray(blame / blame.sum(axis=1, keepdims=True))
