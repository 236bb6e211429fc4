import numpy as np
import pytest
from weaklabel_group_means.labels import GroupMeans

import weaklabel as wl
from weaklabel.testing import check_supervision


def with_pairs(y, rng):
    ends = rng.permutation(len(y)).reshape(-1, 2)
    pairs = np.take_along_axis(ends, np.argsort(-y[ends], axis=1), axis=1)
    return {**GroupMeans.example(y, rng), "pairs": pairs}


@pytest.mark.parametrize("example", [GroupMeans.example, with_pairs])
def test_conforms_and_trains_every_model(example):
    check_supervision("group_means", example)


def test_linear_fit_is_weighted_least_squares_on_the_means():
    rng = np.random.default_rng(0)
    group = rng.integers(30, size=400)
    x = rng.normal(size=400) + rng.normal(size=30)[group]
    y, sizes = 5 + 2 * x + rng.normal(size=400), np.bincount(group)
    x_mean, y_mean = np.bincount(group, x) / sizes, np.bincount(group, y) / sizes
    model = wl.train(x[:, None], group_mean=y_mean[group], mean_of=group, params={"alpha": 0})
    line = np.polyfit(x_mean, y_mean, 1, w=np.sqrt(sizes))
    assert model.predict([[-1.0], [1.0]]) == pytest.approx(np.polyval(line, [-1, 1]), abs=1e-3)


def test_a_mean_may_stand_on_one_row_and_a_group_may_have_none():
    table = wl.as_table({"m": [None, 2.0, None, 5.0, None], "g": ["a", "a", "b", "c", None]})
    labels = GroupMeans(table, "m", "g")
    assert labels.floors.tolist() == [2, 5]
    assert labels.design.toarray().tolist() == [[0.5, 0.5, 0, 0, 0], [0, 0, 0, 1, 0]]


@pytest.mark.parametrize(
    ("means", "groups", "message"),
    [
        ([1.0, 2.0], ["a", "a"], "row 1 .* given earlier"),
        ([1.0, 2.0], ["a", None], "row 1 .* no group"),
        ([np.inf, 2.0], ["a", "b"], "row 0 .* not finite"),
    ],
)
def test_bad_means_are_refused_by_row(means, groups, message):
    with pytest.raises(wl.InputError, match=message):
        GroupMeans(wl.as_table({"m": means, "g": groups}), "m", "g")
