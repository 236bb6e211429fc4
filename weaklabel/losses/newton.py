"""Newton's method for scores that are linear in a basis, on any objective."""

import time
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy import sparse
lazy from scipy.sparse.linalg import LinearOperator, cg

from weaklabel.base.types import Floats, Matrix
from weaklabel.losses.linalg import solve
from weaklabel.losses.objective import Objective
from weaklabel.losses.terms import Evaluation

#: Past this many columns, steps use conjugate gradients and no Hessian is formed.
DENSE_LIMIT = 2500
_NARROW, _FEW, _RETUNING_STEPS = 4, 3, 12
_SIGMA_RANGE = (np.log(1e-5), np.log(50.0))
#: `retune(gram, target, penalty)` returns new penalties and the effective degrees of freedom,
#: for the quadratic model whose minimum is (gram + diag(penalty))⁻¹·target.
type Retune = Callable[[Floats, Floats, Floats], tuple[Floats, float]]


@dataclass
class Solution:
    """A minimum of objective(basis·coef) + ½·Σ penalty·coef².

    `loss` leaves the penalty out. `hessian` includes it, and has a last row and column for log σ
    where that was learnt; it is None for a very wide basis.
    """

    coef: Floats
    sigma: float
    penalty: Floats
    scores: Floats
    loss: float
    hessian: Floats | None = None


def gram(basis: Matrix, at: Evaluation) -> Floats:
    """basisᵀ·Hessian·basis."""
    if sparse.issparse(basis):
        return np.asarray((basis.T @ (at.hessian() @ basis)).toarray(), float)
    if sum(len(bend) for _, bend in at.couplings) > _FEW * len(basis) and basis.shape[1] > _NARROW:
        return np.asarray(basis.T @ (at.hessian().astype(basis.dtype) @ basis), float)
    # A few labels, or a few columns, are projected sooner than the Hessian is formed.
    total, own = np.zeros((basis.shape[1],) * 2), at.curvature
    for design, bend in at.couplings:
        total += _weighted_gram(design.astype(basis.dtype) @ basis, bend)
        own = own - bend @ design.power(2)
    rows = np.flatnonzero(own > 1e-9 * at.curvature) if at.couplings else slice(None)
    return total + _weighted_gram(basis[rows], own[rows])


def _weighted_gram(basis: Floats, weights: Floats) -> Floats:
    total = np.zeros((basis.shape[1],) * 2)
    root = np.sqrt(weights).astype(basis.dtype)[:, None]
    for start in range(0, len(basis), 4096):  # blocks stay in the cache
        block = basis[start : start + 4096] * root[start : start + 4096]
        total += block.T @ block
    return total


def newton_fit(
    basis: Matrix,
    objective: Objective,
    penalty: Floats | float = 0.0,
    *,
    start: Floats | None = None,
    learn_sigma: bool = False,
    retune: Retune | None = None,
    tolerance: float = 1e-8,
    deadline: float = np.inf,
) -> Solution:
    """Minimise an objective over scores = basis·coef, with a ridge penalty on each coefficient.

    Parameters
    ----------
    basis : dense or sparse array (rows, columns). Add a column of ones for an intercept.
    start : the first coefficients; zeros by default.
    learn_sigma : fit σ too, where the objective determines it.
    retune : adapts the penalties between steps. σ then allows for the degrees of freedom used.
    tolerance : stop when less than about this fall in the loss is left.
    deadline : stop after the step that passes this `time.time()`.
    """
    columns = basis.shape[1]
    coef = np.zeros(columns) if start is None else start
    penalty = np.broadcast_to(penalty, columns).astype(float)
    learn_sigma = learn_sigma and objective.scaled and columns <= DENSE_LIMIT
    log_sigma, freedom, hessian = np.log(objective.sigma), 0.0, None

    def product(matrix: Matrix, vector: Floats) -> Floats:
        return np.asarray(matrix @ vector.astype(basis.dtype), float)

    pin: Floats | float = 0.0
    if not objective.levelled and columns <= DENSE_LIMIT:
        # The loss is flat in the scores' mean, and rounding could make it concave there.
        middle = product(basis.T, np.full(objective.size, 1 / objective.size))
        pin = objective.weight * np.outer(middle, middle)
    scores = product(basis, coef)
    at = objective.evaluate(scores)
    for iteration in range(100):
        gradient = product(basis.T, at.gradient)
        if columns > DENSE_LIMIT:
            gradient += penalty * coef
            step = _conjugate_gradients(basis, at, penalty, gradient)
        else:
            hessian = gram(basis, at)
            hessian += pin
            if retune is not None and iteration < _RETUNING_STEPS:
                penalty, freedom = retune(hessian, hessian @ coef - gradient, penalty)
                # More freedom than the labels hold would reward an ever larger σ.
                freedom = min(freedom, 0.8 * at.curvature.sum() * np.exp(2 * log_sigma))
            elif retune is not None:
                learn_sigma, freedom = False, 0.0
            gradient += penalty * coef
            hessian[np.diag_indices(columns)] += penalty
            if learn_sigma:
                slope, bend, cross = objective.sigma_derivatives(scores, np.exp(log_sigma), at.loss)
                cross, slope = product(basis.T, cross), slope - freedom
                step, bend = _joint_step(hessian, gradient, slope, bend, cross, log_sigma)
                gradient = np.append(gradient, slope)
                hessian = np.block([[hessian, cross[:, None]], [cross, bend]])
            else:
                step = -solve(hessian, gradient)
        promise = -float(gradient @ step)
        move, rise = step[:columns], step[columns:].sum()
        direction = product(basis, move)
        before = at.loss + penalty @ coef**2 / 2
        for length in 0.5 ** np.arange(25):
            tried = objective.evaluate(
                scores + length * direction, np.exp(log_sigma + length * rise)
            )
            after = tried.loss + penalty @ (coef + length * move) ** 2 / 2 - freedom * length * rise
            if after <= before - 1e-4 * length * promise + 1e-13 * abs(before):
                break
        else:
            break
        coef, scores, at = coef + length * move, scores + length * direction, tried
        log_sigma += length * rise
        # A short step that falls just as the quadratic foretold has landed on the minimum.
        surprise = abs(before - after - promise / 2) if retune is None else np.inf
        left = min(promise, 4 * (before - after), max(10 * surprise, promise / 100))
        if left < tolerance or time.time() > deadline:
            break
    return Solution(coef, float(np.exp(log_sigma)), penalty, scores, at.loss, hessian)


def _joint_step(
    hessian: Floats, gradient: Floats, slope: float, bend: float, cross: Floats, log_sigma: float
) -> tuple[Floats, float]:
    """A step in (coef, log σ), and a curvature in log σ that makes the Hessian positive.

    The loss is not convex in log σ, so that part of the step is kept short.
    """
    alone, response = solve(hessian, np.column_stack([gradient, cross])).T
    slope, shared = slope - cross @ alone, cross @ response
    bend = max(bend - shared, abs(slope) / 0.7, 1e-9)
    rise = np.clip(log_sigma - slope / bend, *_SIGMA_RANGE) - log_sigma
    return np.append(-alone - rise * response, rise), float(bend + shared)


def _conjugate_gradients(
    basis: Matrix, at: Evaluation, penalty: Floats, gradient: Floats
) -> Floats:

    hessian, transposed, shape = at.hessian(), basis.T, (len(penalty),) * 2
    system = LinearOperator(shape, lambda v: transposed @ (hessian @ (basis @ v)) + penalty * v)
    scaling = sparse.diags_array(1 / ((basis * basis).T @ at.curvature + penalty + 1e-9))
    return np.asarray(cg(system, -gradient, rtol=1e-2, maxiter=50, M=scaling)[0])


def fit_line(scores: Floats, objective: Objective) -> Solution:
    """The intercept, the slope (never negative) and the σ that suit these scores best."""
    basis = np.column_stack([np.ones(len(scores)), scores])
    # A faint penalty keeps the slope finite where the scores order every label correctly.
    penalty = np.array([1e-3, 0.02 * np.var(scores) + 1e-9])
    start = np.array([0.0, 1.0])
    line = newton_fit(basis, objective, penalty, start=start, learn_sigma=True, tolerance=1e-3)
    if line.coef[1] > 0:
        return line
    line = newton_fit(basis[:, :1], objective, 1e-3, learn_sigma=True, tolerance=1e-3)
    line.coef = np.append(line.coef, 0.0)
    return line
