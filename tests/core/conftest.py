from types import SimpleNamespace

import numpy as np
import pytest

from weaklabel.cli import main


def _compare(y, count, rng):
    left = rng.integers(len(y), size=count)
    pairs = np.column_stack([left, (left + rng.integers(1, len(y), size=count)) % len(y)])
    return np.where((y[pairs[:, 0]] > y[pairs[:, 1]])[:, None], pairs, pairs[:, ::-1])


@pytest.fixture(scope="session")
def simulate():
    """Draw synthetic rows: features, the known mean, the noisy target, and weak views of it."""

    def simulate(rows=120, seed=0, pairs_per_row=3):
        rng = np.random.default_rng(seed)
        X = rng.uniform(-1.5, 1.5, (rows, 3))
        truth = 20 + 3 * X[:, 0] - 2 * X[:, 1]
        y = truth + rng.normal(size=rows)
        return SimpleNamespace(
            X=X,
            truth=truth,
            y=y,
            lower=np.floor(y / 3) * 3,
            upper=np.floor(y / 3) * 3 + 3,
            pairs=_compare(y, pairs_per_row * rows, rng),
            quantiles={level: float(np.quantile(y, level)) for level in (0.1, 0.5, 0.9)},
        )

    return simulate


@pytest.fixture
def command(capsys):
    """Run `weaklabel` in this process. Gives its exit status and both of its streams."""

    def command(*args):
        capsys.readouterr()
        with pytest.raises(SystemExit) as ended:
            main([str(arg) for arg in args])
        out, err = capsys.readouterr()
        return SimpleNamespace(status=ended.value.code, out=out, err=err)

    return command
