"""Logs of comparisons and ranked lists, as people write them."""

import io

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import weaklabel as wl
from weaklabel_plugins.supervision.pairs.forms import read_pairs
from weaklabel_plugins.supervision.pairs.labels import Pairs
from weaklabel_plugins.supervision.pairs.rankings import Rankings


def frame(text):
    return pd.read_csv(io.StringIO(text.replace(" / ", "\n")), dtype=str)


def judged(text):
    """Each comparison as "x>y" or "x=y", as often as the log counts it."""
    table = Pairs.items(pairs=(log := frame(text)))
    read, ids = read_pairs(table, log), table.ids
    words = [
        "=".join(sorted([ids[a], ids[b]])) if tie else f"{ids[a]}>{ids[b]}"
        for a, b, tie in zip(*read[:3], strict=True)
    ]
    return sorted(np.repeat(words, read.times.astype(int)))


@pytest.mark.parametrize(
    "text",
    [
        "model_a,model_b,winner,language / x,y,model_a,en / z,y,model_b,en / x,z,tie (bothbad),de",
        "Player 1,Player 2,Winner / x,y,x / z,y,Y / x,z,draw",
        "item_a,item_b,outcome / x,y,1 / z,y,0 / x,z,0.5",
        "left,right,choice / x,y,1 / z,y,2 / x,z,0",
        "a,b,b_wins / x,y,false / z,y,true / x,z,0.5",
        "white,black,result / x,y,1-0 / z,y,0-1 / x,z,1/2-1/2",
        "HomeTeam,AwayTeam,result / x,y,H / z,y,A / x,z,D",
        "home_team,away_team,home_score,away_score / x,y,2,1 / z,y,0,3 / x,z,1,1 / x,y,,",
        "model_a,model_b,text_a,text_b,winner_model_a,winner_model_b,winner_tie"
        " / x,y,p,q,1,0,0 / z,y,p,q,0,1,0 / x,z,p,q,0,0,1",
        "winner,loser,tie / x,y,no / y,z, / x,z,yes",
        "left,right,result / x,y,left / z,Y,right / X,z,tie",
    ],
)
def test_every_layout_gives_the_same_comparisons(text):
    assert judged(text) == ["x=z", "x>y", "y>z"]


def test_counts_of_wins():
    assert judged("a,b,wins_a,wins_b,ties / x,y,2,1,1") == ["x=y", "x>y", "x>y", "y>x"]
    assert judged("winner,loser,count / x,y,2 / y,x,1") == ["x>y", "x>y", "y>x"]


def test_items_that_differ_in_case_alone_are_two_if_they_meet():
    assert judged("winner,loser / a,A / A,b") == ["A>b", "a>A"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("one,two,verdict / x,y,x", '"one", "two", "verdict". Rename'),
        ("a,b,winner / x,y,1 / y,z,0", "first side or the second"),
        ("a,b,winner / A,B,A / B,A,A", "winning item, or its side"),
        ("a,b,winner / x,y,x / x,y,y / x,y,z", 'row 2.*"z" is not a result'),
        ("a,b,wins_a,wins_b / x,y,-1,2", "is not a count"),
    ],
)
def test_a_log_in_doubt_is_refused(text, message):
    with pytest.raises(wl.InputError, match=message):
        judged(text)


def test_a_log_sorted_by_outcome_has_no_sides():
    log = frame("left,right,result / x,y,left / y,z,left / x,z,tie")
    assert not Pairs(Pairs.items(pairs=log), log).side.any()


def test_merging_repeats_keeps_the_loss():
    rng = np.random.default_rng(0)
    left = rng.integers(6, size=6000)
    log = pd.DataFrame({"left": left, "right": (left + 1) % 6})
    log["result"] = rng.choice(["left", "right", "tie"], 6000)
    table, scores = wl.as_table(np.zeros((6, 1))), rng.normal(size=6)
    whole, *halves = (Pairs(table, each).term(wl.Link()) for each in (log, log[:3000], log[3000:]))
    assert whole.count == 18
    apart = sum(half.evaluate(scores, 1.0).loss for half in halves)
    assert whole.evaluate(scores, 1.0).loss == pytest.approx(apart)


def listed(ranks):
    rows = {"list": ["one"] * len(ranks), "item": np.arange(len(ranks)), "rank": ranks}
    return Rankings(wl.as_table(np.zeros((len(ranks), 1))), rows)


@pytest.mark.parametrize(
    ("ranks", "same"),
    [
        (["best", "", "", "worst"], [1, 2, 2, 4]),
        ([1, np.nan, np.nan, 4], [1, 2, 2, 3]),
        ([2, 1, np.nan, np.nan], [2, 1, 3, 3]),
    ],
)
def test_partial_lists(ranks, same):
    assert (listed(ranks).design != listed(same).design).nnz == 0


@given(st.permutations(range(12)), st.integers(2, 12))
def test_a_whole_list_counts_for_what_it_knows(order, size):
    ranks = np.array(order[:size])
    labels = listed(ranks)
    assert (ranks[labels.winner] < ranks[labels.loser]).all()
    assert labels.weights == pytest.approx(np.full(size * (size - 1) // 2, 3 / (size + 1)))
    assert labels.sharpness == pytest.approx(1)


def test_best_and_worst_do_not_overstate_differences():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(8000, 4))
    ranks = 1 + (-(0.5 * x + rng.normal(size=x.shape))).argsort().argsort()
    rows = {"list": np.arange(8000).repeat(4), "item": np.arange(x.size)}
    rows["rank"] = np.where(ranks == 3, 2, ranks).ravel()
    term = Rankings(wl.as_table(x.reshape(-1, 1)), rows).term(wl.Link())
    line = wl.fit_line(x.ravel(), wl.Objective((term,), x.size, scaled=False, levelled=False))
    assert line.coef[1] == pytest.approx(0.5, rel=0.04)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("race,item,rank / 1,x,1", "list,item,rank"),
        ("list,item,rank / 1,x,1 / 1,x,2", "twice in its list"),
        ("list,item,rank / 1,x,1 / 1,y,last-ish", "is not a rank"),
        ("list,item,rank / 1,x,1 / 1,y,1 / 2,x,1", "order nothing"),
    ],
)
def test_bad_rankings(text, message):
    with pytest.raises(wl.InputError, match=message):
        wl.inspect(rankings=frame(text))
