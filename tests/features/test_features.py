import json

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from weaklabel.base.errors import InputError, WeakLabelError
from weaklabel.contracts.encoder import Encoder
from weaklabel.features.feature_map import FeatureMap
from weaklabel.registry.keywords import Keyword
from weaklabel.registry.records import EncoderRecord
from weaklabel.tables import as_table
from weaklabel_plugins.encoders import weaklabel_encoders

RECORDS = {record.name: record for record in weaklabel_encoders()}


def fit(data, **options):
    return FeatureMap.fit(as_table(data), **options)


def dense(matrix):
    return matrix.toarray() if sparse.issparse(matrix) else matrix


def reloaded(features):
    """Through JSON, as in a model file."""
    arrays = []

    def put(array):
        assert isinstance(array, np.ndarray)
        assert array.dtype != object
        arrays.append(array)
        return {"array": len(arrays) - 1}

    text = json.dumps(features.state(), default=put, allow_nan=False)
    state = json.loads(text, object_hook=lambda d: arrays[d["array"]] if "array" in d else d)
    return FeatureMap.restore(state, lambda name: RECORDS[name].load())


@pytest.fixture
def frame():
    random = np.random.default_rng(0)
    noise = random.normal(size=60)
    return pd.DataFrame(
        {
            "row_id": np.arange(60),
            "name": [f"person {at}" for at in range(60)],
            "far": 20000 + 10 * noise,
            "huge": 1e200 * noise,
            "tiny": 1e-200 * noise,
            "gappy": np.r_[np.nan, np.inf, -np.inf, noise[3:]],
            "constant": 0.1,
            "blank": np.nan,
            "member": noise > 0,
            "sex": random.choice(["F", "M"], 60),
            "town": random.choice(["Bern", "Paris", "None", None], 60),
            "day": pd.date_range("2026-01-01", periods=60),
        }
    )


def test_awkward_columns(frame):
    features, matrix = fit(frame)
    assert features.inputs == ["far", "huge", "tiny", "gappy", "member", "sex", "town", "day"]
    assert np.isfinite(matrix).all()
    assert matrix.flags.c_contiguous
    assert {"gappy is missing", "sex = M", "town = None", "town = (blank)"} < set(features.names)
    np.testing.assert_allclose(matrix[:, :3].std(axis=0), 1)
    raw = features.centre + features.spread * matrix
    np.testing.assert_allclose(raw[:, :3], frame[["far", "huge", "tiny"]])
    np.testing.assert_array_equal(matrix[:, features.names.index("member")], frame.member)
    assert 'Left out "row_id", "name": each looks like an identifier.' in features.notes
    assert {row["name"]: row["missing"] for row in features.describe()}["gappy"] == 3


def test_prediction_input_may_be_saved_differently(frame, read):
    features, matrix = fit(frame)
    features = reloaded(features)
    other = frame.iloc[:, ::-1].rename(columns=str.upper).assign(extra=1, MEMBER=frame.member * 1)
    table = read(other.to_csv(sep=";", decimal=",", date_format="%d.%m.%Y", index=False))
    np.testing.assert_allclose(features.transform(table), matrix)
    for row in (0, 7):
        np.testing.assert_array_equal(features.transform(as_table(frame[row:][:1]))[0], matrix[row])
    unseen = frame.assign(town="Oslo", sex="X", far=1e308, huge=np.nan)
    assert np.isfinite(features.transform(as_table(unseen))).all()
    with pytest.raises(InputError, match='needs "far"'):
        features.transform(as_table(frame.drop(columns="far")))
    with pytest.raises(InputError, match='"big" is not a number'):
        features.transform(as_table(frame.assign(far="big")))


@pytest.mark.parametrize(
    ("step", "detail"),
    [("h", "trend, time of day"), ("D", "trend, day of week"), ("MS", "trend, time of year")],
)
def test_dates_get_only_the_cycles_that_they_cover(step, detail):
    features, _ = fit({"when": pd.date_range("2026-01-01", periods=60, freq=step)})
    assert features.describe()[0]["detail"] == detail


def test_a_lone_date_is_read_as_in_training():
    features, matrix = fit({"day": ["03/04/2026", "25/04/2026"]})
    np.testing.assert_array_equal(features.transform(as_table({"day": ["03/04/2026"]})), matrix[:1])


def test_choosing_columns(frame):
    assert fit(frame, features="far, ROW_ID", exclude=["far"])[0].inputs == ["far", "row_id"]
    assert fit(frame[["far", "sex", "day"]], drop=["sex"], exclude=["Day"])[0].inputs == ["far"]
    features, matrix = fit(frame, features=[])
    assert matrix.shape == features.transform(as_table(frame)).shape == (60, 0)


def test_real_features_that_count_up_are_kept():
    counting = {name: np.arange(20) for name in ("year", "x", "paid", "acid", "dose")}
    assert fit(counting)[0].inputs == list(counting)


def test_words_among_numbers():
    for numbers in (np.arange(20) / 2, np.arange(20) % 3):
        with pytest.raises(InputError, match=r'row 20 .*"abc" is not a number like the rest'):
            fit({"x": [*numbers, "abc"]})
    features, _ = fit({"age": ["20", "30", "Refused", "40"] * 3, "kids": ["0", "1", "2", "3+"] * 3})
    assert [row["kind"] for row in features.describe()] == ["number", "category"]
    assert len(features.notes) == 2


def test_many_categories_are_sparse():
    features, matrix = fit({"shop": [f"s{at % 500}" for at in range(1500)], "x": range(1500)})
    assert isinstance(matrix, sparse.csr_array)
    assert matrix.shape == (1500, 501)
    assert sparse.issparse(features.probe(3))


def test_arrays():
    array = np.random.default_rng(0).normal(size=(20, 3))
    array[:, 1] = 5
    features, matrix = fit(array)
    assert features.names == ["x0", "x2"]
    for same in (array, pd.DataFrame(array), sparse.csr_matrix(array), array.tolist()):
        np.testing.assert_array_equal(features.transform(as_table(same)), matrix)
    with pytest.raises(InputError, match="has 2 features, but the model is expecting 3"):
        features.transform(as_table(array[:, :2]))
    named, _ = fit(pd.DataFrame(array, columns=list("abc")))
    np.testing.assert_allclose(named.transform(as_table(array)), matrix)


def test_wide_sparse_input_stays_sparse():
    array = sparse.random(59, 13_600, density=0.002, random_state=0)
    features, matrix = fit(array)
    assert matrix.nnz == array.nnz
    np.testing.assert_allclose(matrix.toarray() * features.spread, array.toarray())
    assert (reloaded(features).transform(as_table(array)) != matrix).nnz == 0


def test_windows_follow_time_within_each_group():
    table = as_table({"t": [3, 1, 1, 2, 2], "g": list("aabab"), "x": [13, 11, 21, 12, 22]})
    features, matrix = FeatureMap.fit(table, features="x", order="t", window=3, group="g")
    assert features.names == ["x (t-2)", "x (t-1)", "x"]
    np.testing.assert_allclose(
        features.centre + features.spread * matrix,
        [[11, 12, 13], [11, 11, 11], [21, 21, 21], [11, 11, 12], [21, 21, 22]],
    )
    assert features.times(table).tolist() == [2, 0, 0, 1, 1]
    np.testing.assert_array_equal(reloaded(features).transform(table), matrix)
    with pytest.raises(InputError, match="--window needs --order"):
        FeatureMap.fit(table, window=3)


def test_a_3d_array_is_flattened_step_by_step():
    array = np.random.default_rng(0).normal(size=(10, 4, 2))
    features, matrix = fit(array)
    assert features.steps == 4
    np.testing.assert_allclose(features.centre + features.spread * matrix, array.reshape(10, 8))
    with pytest.raises(InputError, match="3-D array of 4 steps"):
        features.transform(as_table(array[:, :3]))


def test_text():
    table = as_table({"review": ["Not good", "not GOOD at all", "very good", None]})
    features, matrix = FeatureMap.fit(table, encoders=[(RECORDS["text"], {"text": "review"})])
    assert features.plugins == ["text"]
    assert matrix.shape == (4, 3)  # good, not, "not good"
    np.testing.assert_allclose(np.linalg.norm(dense(matrix), axis=1), [1, 1, 1, 0])
    np.testing.assert_array_equal(dense(reloaded(features).transform(table)), dense(matrix))


@pytest.mark.filterwarnings("ignore::DeprecationWarning")  # BoW moved between versions
def test_text_embeddings_from_a_folder(tmp_path):
    transformers = pytest.importorskip("sentence_transformers")
    from sentence_transformers.models import BoW

    transformers.SentenceTransformer(modules=[BoW(["good", "bad"])]).save(str(tmp_path))
    encoders = [(RECORDS["text"], {"text": "review", "text_model": tmp_path})]
    features, matrix = fit({"review": ["good", "bad", "good"]}, encoders=encoders)
    np.testing.assert_allclose(matrix, [[1, 0], [0, 1], [1, 0]])
    assert reloaded(features).transform(as_table({"review": ["bad"]})).tolist() == [[0, 1]]


def test_smiles():
    pytest.importorskip("rdkit")
    encoders = [(RECORDS["smiles"], {"smiles": "mol"})]
    features, matrix = fit({"mol": ["CCO", "c1ccccc1", None]}, encoders=encoders)
    assert sparse.issparse(matrix)
    again = reloaded(features).transform(as_table({"mol": ["OCC"]}))
    np.testing.assert_array_equal(dense(again), dense(matrix)[:1])
    with pytest.raises(InputError, match=r'row 1 .*"C1CC" is not a valid SMILES'):
        features.transform(as_table({"mol": ["C", "C1CC"]}))


def test_an_encoder_that_loses_rows_is_named():
    class Short(Encoder):
        def transform(self, values):
            return np.ones((1, 2))

    record = EncoderRecord("short", Short, keywords=(Keyword("short", "", "columns"),))
    with pytest.raises(WeakLabelError, match='"short" returned shape'):
        fit({"x": ["a", "b"]}, encoders=[(record, {"short": ["x"]})])


def test_serial_dates_and_a_closing_full_stop_change_nothing(read):
    clean = "date,town\n2025-08-07,Bern\n2024-02-29 12:00,Basel\n,Bern\n2023-01-01,Chur\n"
    resaved = "date,town\n45876,Bern.\n45351.5,Basel\n,Bern\n44927,Chur\n"
    features, X = FeatureMap.fit(read(clean))
    np.testing.assert_allclose(features.transform(read(resaved)), X)
    np.testing.assert_allclose(FeatureMap.fit(read(resaved))[1], X)
    assert FeatureMap.fit(read(resaved.replace("date", "pay")))[0].describe()[0]["kind"] == "number"
    with pytest.raises(InputError, match="not a date"):
        features.transform(read("date,town\n2024,Bern\n"))
