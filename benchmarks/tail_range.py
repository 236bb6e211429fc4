"""Scales the parts of the estimated RMSE's range, by its own interval score over the corpus."""

import numpy as np
from scipy.optimize import minimize
from scipy.stats import sem
from tail_cases import Case

from weaklabel.fitted.figures.error import expected_errors


def range_prior(cases: list[Case]) -> np.ndarray:
    """The range is for the RMSE over all rows, so a test set's own luck is allowed for apart."""
    found, logs, luck = [], [], []
    for case in cases:
        found.append(expected_errors(case.problem, calibrated := case.finished(), case.scores))
        whole = calibrated.calibration
        squares = (
            whole.blurred(whole.forecast(case.new_scores, case.new)).mean() - case.task.y_test
        ) ** 2
        logs.append(np.log(np.sqrt(squares.mean()) / found[-1].model))
        luck.append(sem(squares) / squares.mean() / 2)

    def score(x: np.ndarray) -> float:
        sds = np.array([each.sds(x.reshape(2, -1)) for each in found])
        down, up = 1.645 * np.hypot(sds.T, luck)
        return np.mean(0.05 * (down + up) + (-down - logs).clip(0) + (logs - up).clip(0))

    # Sampling errors count at least in full, or a table smaller than these would be misjudged.
    bounds = [(0, 1), (1, 5), (0, 5), (1, 5)] * 2
    return minimize(score, [0.1, 1, 1, 1] * 2, method="Powell", bounds=bounds).x.reshape(2, -1)
