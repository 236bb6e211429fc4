from functools import partial

import numpy as np
from scipy import sparse

import weaklabel as wl


class GroupMeans(wl.Supervision):
    """Each group's mean is known. It may stand on all of the group's rows, or on just one."""

    identity_only = True  # the mean of the logs is not the log of the mean

    def __init__(self, table, group_mean=None, mean_of=None):
        if group_mean is None or mean_of is None:
            raise wl.InputError("give both --group-mean (the means) and --mean-of (the groups)")
        column, codes = table.column(group_mean, "group_mean"), table.codes(mean_of, "mean_of")
        values = column.numbers()
        given = ~np.isnan(values)
        column.refuse_any(np.isinf(values), "is not finite.")
        column.refuse_any(given & (codes < 0), "is the mean of no group. Name this row's group.")
        means = np.full(codes.max() + 2, np.nan)  # the last entry serves the code -1
        means[codes[given][::-1]] = values[given][::-1]  # each group's first value
        agrees = np.isclose(values, means[codes], rtol=1e-6, atol=0)
        column.refuse_any(given & ~agrees, "is not the mean given earlier for the same group.")

        rows = np.flatnonzero(~np.isnan(means[codes]))
        known, label, sizes = np.unique(codes[rows], return_inverse=True, return_counts=True)
        self.design = sparse.csr_array((1 / sizes[label], (label, rows)), (len(known), len(table)))
        self.floors = self.ceilings = means[known]
        self.groups = np.where(np.isnan(means[codes]), -1, codes)  # folds keep them whole

    def term(self, link):
        # LabelTerm gives the loss each group's mean score, and σ/√n for its noise.
        loss = partial(mean_loss, noise=wl.NOISES[link.noise])
        offset = -link.transform.log_slope(self.floors)
        mean, root_n = link.transform.forward(self.floors), np.sqrt(np.diff(self.design.indptr))
        return wl.LabelTerm(self.design, loss, offset=offset, mean=mean, root_n=root_n)

    def describe(self):
        return {"groups": len(self.floors), "rows": self.design.nnz}

    def score(self, forecast, rows):
        whole = self.design @ ~rows == 0
        errors = (self.design @ forecast.prediction() - self.floors)[whole]
        return {"group_mean_rmse": np.sqrt(np.mean(errors**2))} if whole.any() else {}

    @staticmethod
    def example(y, rng):
        group = rng.permutation(len(y)) // 3
        return {"group_mean": (np.bincount(group, y) / np.bincount(group))[group], "mean_of": group}


def mean_loss(score, sigma, mean, root_n, noise):
    """A mean of n errors is close to normal, whatever their own family."""
    spread = noise.sd * sigma
    z = (score + noise.mean * sigma * root_n - mean) / spread
    return z**2 / 2 + np.log(spread * np.sqrt(2 * np.pi)), z / spread, 1 / spread**2
