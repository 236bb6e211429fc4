"""Prediction reads a column as training did."""

import json

import numpy as np
import pytest

from weaklabel.base.errors import InputError
from weaklabel.features.feature_map import FeatureMap
from weaklabel.tables import as_table


def reread(trained, new):
    trained, new = (
        as_table({"x": each} if isinstance(each, list) else each) for each in (trained, new)
    )
    features = FeatureMap.fit(trained)[0]
    state = features.state() | {"written": json.loads(json.dumps(features.written))}
    features = FeatureMap.restore(state, None)
    return features.centre[0] + features.spread[0] * features.transform(new)[:, 0]


@pytest.mark.parametrize(
    ("trained", "new", "expected"),
    [
        (["60 kg", "80 kg"], ["154 lb", "70000 g"], [69.853, 70]),
        (["60 kg", "80 kg", "100 lb"], [70], [70]),
        (["10 °C", "20 °C"], ["212 °F"], [100]),
        (["$5", "$9"], ["7 USD"], [7]),
        ([5, 9], ["$7"], [7]),
        (["10%", "30%"], [15], [15]),
        ([10, 30], ["15%"], [15]),
        ([0.1, 0.3], ["15%"], [0.15]),
        (["1.200,5", "3.900,0"], ["2.186"], [2186]),
        (["1.200,5", "3.900,0"], ["2,186"], [2186]),
        (["1,25", "3,5"], ["2,186"], [2.186]),
        (["1,25", "3,5"], ["2.186"], [2.186]),
        (["1.200,5", "3.900,0"], [2.186], [2.186]),
    ],
)
def test_units_and_marks(trained, new, expected):
    assert reread(trained, new) == pytest.approx(expected, rel=1e-5)


@pytest.mark.parametrize(
    ("trained", "new", "message"),
    [
        (["60 kg", "80 kg"], ["2 m"], 'cannot be converted to "kg"'),
        (["$5", "$9"], ["€7"], "cannot be converted"),
        ([60, 80], ["154 lb"], "training values had no unit"),
        (["10%", "30%"], [0.15], "share of 1 or a percentage"),
        ([1200, 3900], ["2.186"], "could be 2.186 or, like the training values, 2186"),
    ],
)
def test_doubtful_values_are_refused(trained, new, message):
    with pytest.raises(InputError, match=message):
        reread(trained, new)


def test_a_row_of_units_counts(read):
    rows = "\n60,a\n80,b\n70,a\n"
    assert reread(read("x,y\n(kg)," + rows), read("x,y\ng," + rows)) == pytest.approx(
        [0.06, 0.08, 0.07]
    )


def test_a_year_of_two_digits_is_in_the_century_of_training():
    days = reread(["15-Mar-24", "15-Mar-28", "15-Mar-32"], ["1-Jan-33"])
    assert np.datetime64(round(days[0]), "D") == np.datetime64("2033-01-01")


@pytest.mark.parametrize("joint", [";", ",", ", ", "|"])
@pytest.mark.parametrize("options", [("Bus", "Car", "Tram"), ("1", "2", "3")])
def test_each_tick_is_a_feature(joint, options):
    ticks = [(1, 0, 0), (0, 1, 0), (0, 0, 1), (1, 1, 0), (1, 0, 1), (0, 1, 1), (0, 0, 0)]
    cells = [joint.join(o for o, tick in zip(options, row, strict=True) if tick) for row in ticks]
    features, X = FeatureMap.fit(as_table({"by": cells}))
    assert features.names == [f"by has {option}" for option in options]
    np.testing.assert_array_equal(X, ticks)
    restored = FeatureMap.restore(features.state(), None)
    assert restored.transform(as_table({"by": joint.join(options)})).tolist() == [[1, 1, 1]]


@pytest.mark.parametrize(
    ("cells", "kind"),
    [
        (["Salem, OR", "Salem, MA", "Bend, OR", "Boston, MA"], "category"),
        (["1", "2", "3", "4", "5", "1,5", "2,5", "3,5"], "number"),
    ],
)
def test_commas_that_are_no_ticks(cells, kind):
    assert FeatureMap.fit(as_table({"x": cells * 3}))[0].describe()[0]["kind"] == kind


def test_a_code_among_a_features_values_is_a_blank():
    ages = [*range(20, 60), 99998, 99998]
    features, X = FeatureMap.fit(as_table({"age": ages}))
    assert (features.centre[0], features.names) == (39.5, ["age", "age is missing"])
    np.testing.assert_array_equal(features.transform(as_table({"age": ages})), X)
