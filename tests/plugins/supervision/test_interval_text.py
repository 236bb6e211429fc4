import contextlib
from math import inf

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from weaklabel_plugins.supervision.intervals.reading.text import TextError, parse_intervals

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
        ("10²-10³", (100, 1000)),
        ("<2.5×10⁻³", (-inf, 0.0025)),
        (">10^5", (1e5, inf)),
        ("50-80 m²", (50, 80)),
        ("0.5 U", (-inf, 0.5)),
        ("0.5UJ", (-inf, 0.5)),
        ("0.5 U mg/L", (-inf, 0.5)),
        ("<0.5 mg/L U", (-inf, 0.5)),
        ("0.7 J", (0.7, 0.7)),
        ("5 U/L", (5, 5)),
        ("ND (0.5)", (-inf, 0.5)),
        ("BLQ<(0.5)", (-inf, 0.5)),
        ("N.D. at 0.5", (-inf, 0.5)),
        ("E1.2", (1.2, 1.2)),
        ("ND<0.5", (-inf, 0.5)),
        ("<LOQ (0,5)", (-inf, 0.5)),
        ("(2) $10 to $20", (10, 20)),
        ("9. Refused", (-inf, inf)),
        ("$10-20 per hour", (10, 20)),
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
        *("lots", "about 5", "20-10", "1-2-3", "5 or so", "10ish", "inf", "(5)", "3 and 4"),
        *("1,234", "1e999", "10-Jan", "2026-01-10", "10-", "³5", "5²", "â‰¤5", "1½"),
    ],
)
def test_other_text_is_refused(text):
    with pytest.raises(TextError) as caught:
        parse("1-2", text)
    assert caught.value.index == 1


@pytest.mark.parametrize(
    "texts",
    [
        ("5 nM", "<6 nM", "3 mg/L"),
        ("$5", "$6", "€3"),
        ("5-9 USD", "10-20 JPY"),
        ("$5", "9 yen"),
        ("1-2 ppt", "3 ppm"),
        ("$9 per hour", "$900 a month"),
    ],
)
def test_mixed_units_are_refused(texts):
    with pytest.raises(TextError, match="same unit"):
        parse(*texts)


def test_the_brackets_of_one_question_meet():
    bounds, notes, *_ = parse_intervals(["Lt $1000", "$8000 to 9999", "$10000 - 14999", "$25000+"])
    assert bounds == [(0, 1000), (8000, 10000), (10000, 15000), (25000, inf)]
    assert 'Read "$8000 to 9999" as 8000 to 10000' in notes[0]
    assert parse("18-24", "25-34", "35+") == [(18, 25), (25, 35), (35, inf)]
    assert parse("1.0-1.9", "2.0-2.9", "3+") == [(1, 2), (2, 3), (3, inf)]


@pytest.mark.parametrize(
    "column",
    [
        {"<500 €": (0, 500), "500-999 €": (500, 1000), "1.000-1.999 €": (1000, 2000)},
        {"500-999": (500, 1000), "1.000-1.499": (1000, 1500)},
        {"0.500-1.000": (0.5, 1), "1.000-2.000": (1, 2)},
        {"$1-$10k": (1, 1e4), "$10k-$20k": (1e4, 2e4)},
        {"$0": (0, 0), "$1-10k": (1, 1e4), "$10-20k": (1e4, 2e4)},
        {"<$1k": (0, 1e3), "$1-$10k": (1e3, 1e4), "$10k-$20k": (1e4, 2e4)},
        {"$10-$20k": (1e4, 2e4), "$20-$30k": (2e4, 3e4)},
        {"5 nM": (5, 5), "<6 nM": (-inf, 6), "0.3 µM": (300, 300)},
        {"<5 UG/L": (-inf, 5), "7 µg/l": (7, 7), "0.02 MG/L": (20, 20)},
        {"6-11 months": (0.5, 1), "1-2 years": (1, 3), "3+ years": (3, inf)},
        {"$5": (5, 5), "6 USD": (6, 6)},
        {"None": (0, 0), "1-2": (1, 3), "3-5": (3, 5)},
        {"None": (-inf, inf), "0-5": (0, 5), "5-9": (5, 9)},
        {"Never": (0, 0), "1-2 times": (1, 3), "3+ times": (3, inf)},
        {"1-2": (1, 3), "3": (3, 3), "3-4": (3, 5), "5+": (5, inf), "1-2,3": (1, 3)},
        {"$0-$9,999": (0, 1e4), "$10,000-$19,999,$20,000+": (1e4, inf)},
        {"10-20;20-30": (10, 30), "10-20, Don't know": (10, 20)},
        {"0.5 U": (-inf, 0.5), "0.9 B": (0.9, 0.9), "1.2": (1.2, 1.2)},
        {"10-20 U": (10, 20), "20-30 U": (20, 30)},
    ],
    ids=lambda column: " | ".join(column),
)
def test_each_text_is_read_in_the_light_of_the_others(column):
    assert dict(zip(column, parse(*column), strict=True)) == column


@pytest.mark.parametrize(
    ("texts", "message"),
    [
        (("None", "10-20", "20-30"), "the answer 0 or a blank"),
        (("1.000-2.000", "2.000-3.000"), "could be 1000"),
        (("1.500 €", "2.355 €"), "could be 1500"),
        (("$10-20", "C$20-30"), "same unit"),
        ((">10, <20",), "overlap"),
        (("²5", "7"), "--encoding"),
        (("5 nM", "3 µM", "4 nM", "7"), "has no unit"),
    ],
)
def test_ambiguous_columns_are_refused(texts, message):
    with pytest.raises(TextError, match=message):
        parse(*texts)


def test_which_bounds_are_excluded():
    texts = ["<5", "≤5", ">10", "10+", "(2,3]", "[2,3)", "over 2 to under 3", "5 U"]
    assert [2 * a + b for a, b in parse_intervals(texts).strict] == [1, 0, 2, 0, 2, 1, 3, 1]
    assert parse_intervals(["1-2", "3-4"]).strict == [(False, True), (False, False)]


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
