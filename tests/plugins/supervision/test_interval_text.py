import contextlib
from math import inf

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from weaklabel_plugins.supervision.intervals.text import TextError, parse_intervals

quick = settings(max_examples=150, derandomize=True, deadline=None, database=None)


def parse(*texts):
    return parse_intervals(texts)[0]


@pytest.mark.parametrize(
    ("text", "bounds"),
    [
        ("7", (7, 7)),
        ("-1e-3", (-0.001, -0.001)),
        ("10-20", (10, 20)),
        ("10 – 20", (10, 20)),
        ("-5--2", (-5, -2)),
        ("−5 to −2", (-5, -2)),
        ("1e-3-2e-3", (0.001, 0.002)),
        ("1,5-2,5", (1.5, 2.5)),
        ("between 3 and 4", (3, 4)),
        ("$10,000 to under $15,000", (10000, 15000)),
        ("10 000 € - 20 000 €", (10000, 20000)),
        ("10-20k", (10000, 20000)),
        ("500-2k", (500, 2000)),
        ("$1.1M - $2 million", (1.1e6, 2e6)),
        ("5-10m", (5, 10)),
        ("10-20%", (10, 20)),
        ("<5", (-inf, 5)),
        ("< -5", (-inf, -5)),
        ("≤ 0.05 mg/L", (-inf, 0.05)),
        ("5 or less", (-inf, 5)),
        (">= 3.5", (3.5, inf)),
        ("Over 65", (65, inf)),
        ("65+ years", (65, inf)),
        ("50k+", (50000, inf)),
        ("25000 or more", (25000, inf)),
        ("(2,3]", (2, 3)),
        ("[100,200)", (100, 200)),
        ("(-Inf, 1.5]", (-inf, 1.5)),
        ("(1,5; 2,5]", (1.5, 2.5)),
        ("[1,000,2,000]", (1000, 2000)),
        ("", (-inf, inf)),
        ("Don’t know", (-inf, inf)),
        ("Refused / no answer", (-inf, inf)),
        ("Not applicable", (-inf, inf)),
    ],
)
def test_forms(text, bounds):
    assert parse(text) == [bounds]


@pytest.mark.parametrize(
    "text",
    [
        *("lots", "about 5", "20-10", "1-2-3", "5 or so", "10ish", "<", "inf", "(5)", "3 and 4"),
        *("1,234", "1e999", "10-Jan", "2026-01-10", "10-", "ND", "<LOD"),
    ],
)
def test_other_text_is_refused(text):
    with pytest.raises(TextError) as caught:
        parse("1-2", text)
    assert caught.value.index == 1


@pytest.mark.parametrize("texts", [("5 nM", "<6 nM", "3 µM"), ("$5", "$6", "€3")])
def test_mixed_units_are_refused(texts):
    with pytest.raises(TextError, match="same unit"):
        parse(*texts)


def test_the_brackets_of_one_question_meet():
    bounds, notes = parse_intervals(["Lt $1000", "$8000 to 9999", "$10000 - 14999", "$25000+"])
    assert bounds == [(0, 1000), (8000, 10000), (10000, 15000), (25000, inf)]
    assert 'Read "$8000 to 9999" as 8000 to 10000' in notes[0]
    assert parse("18-24", "25-34", "35+") == [(18, 25), (25, 35), (35, inf)]
    assert parse("1.0-1.9", "2.0-2.9", "3+") == [(1, 2), (2, 3), (3, inf)]


def test_other_ranges_stay_as_written():
    assert parse("10-20", "21-25", "15-30") == [(10, 20), (21, 25), (15, 30)]
    assert parse("0-1", "1-2", "3-4") == [(0, 1), (1, 2), (3, 4)]
    assert parse("[1, 2]", "[3, 4]") == [(1, 2), (3, 4)]
    assert parse("<$100", "-$50 to $20")[0] == (-inf, 100)


amounts = st.integers(-(10**9), 10**9).map(lambda cents: cents / 100)
styles = st.sampled_from(
    [
        repr,
        "{:.2f}".format,
        "{:,.2f}".format,
        "{:.12e}".format,
        lambda x: f"{x:,.2f}".translate(str.maketrans(",.-", ".,−")),
        lambda x: f"{'-' * (x < 0)}${abs(x):,.2f}",
    ]
)


@quick
@given(amounts, amounts, styles, st.sampled_from(["{}-{}", "{} – {}", "{} TO {}", "({}; {}]"]))
def test_a_written_range_reads_back(a, b, style, shape):
    lower, upper = sorted((a, b))
    assert parse(shape.format(style(lower), style(upper))) == [(lower, upper)]


@quick
@given(amounts, styles)
def test_one_sided_text_reads_back(x, style):
    above = [shape.format(style(x)) for shape in (">{}", "≥ {}", "{}+", "{} and over")]
    assert parse(*above, style(x)) == [(x, inf)] * 4 + [(x, x)]


@quick
@given(st.lists(st.integers(0, 500), min_size=3, max_size=8, unique=True), st.randoms())
def test_a_scheme_leaves_no_gaps_in_any_order(steps, random):
    edges = [10 * step for step in sorted(steps)]
    spans = list(zip(edges, [*edges[1:], inf], strict=True))
    random.shuffle(spans)
    assert parse(*(f"{a}+" if b == inf else f"{a} to {b - 1}" for a, b in spans)) == spans


pieces = st.sampled_from([*"0159.,-+<>=$kMe ()[];%٣", "to", "inf", "or more", "999", "e999"])


@quick
@given(st.lists(st.text(max_size=8) | st.lists(pieces, max_size=7).map("".join), max_size=2))
def test_any_text_gives_ordered_bounds_or_a_refusal(texts):
    with contextlib.suppress(TextError):
        assert all(a <= b and a < inf and b > -inf for a, b in parse(*texts))
