"""Whole searches: do they keep to their budget, and how do they grow with the data?"""

import time
import tracemalloc

import numpy as np
from speed_outside import timed
from speed_tools import (
    BOUNDS,
    Row,
    brackets,
    comparisons,
    duration,
    named,
    quartiles,
    rmse,
    sample,
)

import weaklabel as wl


def _on_time(ran, seconds):
    return ran.seconds <= 1.1 * seconds + 2


def budget(bench):
    for rows, seconds in ((500, 5), (20_000, 5), (200_000, 10), (1_000_000, 20), (1_000_000, 1)):
        rows, seconds = bench.rows(rows), bench.seconds(seconds)
        ran = bench.fit(bench.interval_file(rows), *BOUNDS, "--budget", seconds)
        trials = wl.load(bench.folder / "run").summary["trials"]
        excused = "longer than the budget" in ran.stderr
        yield Row(
            f"`fit --budget {seconds}`, {rows:,} rows",
            f"{duration(ran.seconds)}, {trials} trials"
            + ("; it says that reading took longer" if excused else ""),
            f"≤ {1.1 * seconds + 2:.3g} s, unless reading takes longer",
            _on_time(ran, seconds) or excused,
        )


def _large(bench, work, arguments, linear, seconds=120, gigabytes=4):
    seconds = bench.seconds(seconds)
    ran = bench.fit(*arguments, "--budget", seconds)
    model = wl.load(bench.folder / "run")
    new, truth = sample(50_000, seed=1)
    errors = [rmse(each.predict(named(new)), truth) for each in (model, linear())]
    return Row(
        f"`fit --budget {seconds}`, {work}",
        f"{duration(ran.seconds)}, {ran.gigabytes:.2f} GB, {model.summary['trials']} trials; "
        f"RMSE {errors[0]:.3f}, linear {errors[1]:.3f}",
        f"on time, < {gigabytes} GB, beats linear",
        _on_time(ran, seconds) and ran.gigabytes < gigabytes and errors[0] < errors[1],
    )


def large_intervals(bench):
    rows = bench.rows(1_000_000)
    path = bench.interval_file(rows)

    def linear():
        return wl.train(path, lower="lo", upper="hi")

    yield _large(bench, f"{rows:,} intervals", (path, *BOUNDS), linear)


def huge(bench):
    """Default settings: the budget is the default one. A line needs only a sample of the rows."""
    rows = bench.rows(5_000_000)

    def linear():
        X, y = sample(min(rows, 100_000))
        lower, upper = brackets(y)
        return wl.train(named(X), lower=lower, upper=upper)

    yield _large(bench, f"{rows:,} intervals", (bench.interval_file(rows), *BOUNDS), linear, 60, 8)


def large_pairs(bench):
    rows = bench.rows(500_000)

    def linear():
        X, y = sample(rows)
        return wl.train(named(X), pairs=comparisons(y, 10 * rows), quantiles=quartiles(y))

    work = f"{rows:,} rows and {10 * rows:,} pairs"
    yield _large(bench, work, bench.pair_files(rows, 10 * rows), linear)


def growth(bench, trials=4):
    rows = bench.rows(30_000)
    same = "--trials", trials, "--models", "linear,splines,xgboost"  # `gp` stops at 200,000 rows
    small, large = (
        bench.fit(bench.interval_file(count), *BOUNDS, *same) for count in (rows, 10 * rows)
    )
    slower, larger = large.seconds / small.seconds, large.gigabytes / small.gigabytes
    yield Row(
        f"`fit --trials {trials}` of the same models, {rows:,} and {10 * rows:,} rows",
        f"{duration(small.seconds)} and {duration(large.seconds)}: {slower:.1f}×; "
        f"{small.gigabytes:.2f} and {large.gigabytes:.2f} GB: {larger:.1f}×",
        "≤ 12× the time, ≤ 10× the memory",
        slower <= 12 and larger <= 10,
    )


def _search(rows, **options):
    X, y = sample(rows)
    lower, upper = brackets(y)
    return wl.autotune(X, lower=lower, upper=upper, **options)


def predict(bench):
    import xgboost

    model, known = _search(bench.rows(5000), budget=bench.seconds(60)), sample(bench.rows(5000))
    peer = xgboost.train({"max_depth": 6, "eta": 0.1}, xgboost.DMatrix(*known), 300)
    new = sample(bench.rows(1_000_000), seed=1)[0]
    ours = timed(lambda: model.predict_frame(new), 2)[0]
    theirs = timed(lambda: peer.inplace_predict(new), 2)[0]
    members = ", ".join(member.name for member in model.blend.members)
    tracemalloc.start()
    model.predict_frame(new)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    yield Row(
        f"`predict_frame`, {len(new):,} rows with bands, from a default blend ({members})",
        f"{duration(ours)}; XGBoost, 300 trees of depth 6, {duration(theirs)}: "
        f"{ours / theirs:.1f}×; "
        f"arrays peak at {peak / 1e6:.0f} MB for an input of {new.nbytes / 1e6:.0f} MB",
        "≤ 3×",
        ours <= 3 * theirs,
    )


class Instant(wl.Model):
    """Costs a worker nothing, and gives the sampler as much to choose as the trees do."""

    defaults = dict.fromkeys("abcdefg", 0.5)
    space = dict.fromkeys(defaults, wl.Range(0.0, 1.0))

    def fit(self, X, objective, context):
        pass

    def predict(self, X):
        return X[:, :7] @ np.array(list(self.params.values()))


def driver(bench):
    """The driver's processor time per trial, with the journal and the trial files written."""
    rows, trials, ticks = bench.rows(2000), max(int(500 * bench.scale), 30), []
    _search(
        rows,
        trials=trials,
        models=["instant"],
        plugins=[wl.ModelRecord("instant", Instant)],
        jobs=2,
        out=bench.folder / "driver",
        callbacks=[lambda *_: ticks.append((time.process_time(), time.perf_counter()))],
    )
    cost, wall = np.subtract(ticks[-1], ticks[10]) / (len(ticks) - 11)
    work = _search(rows, trials=max(int(8 * bench.scale), 2)).leaderboard["seconds"].mean()
    yield Row(
        f"The driver's cost per trial, over {trials} trials on {rows:,} rows",
        f"{duration(cost)} of processor time ({duration(wall)} of wall time); a default trial "
        f"takes a worker {duration(work)}, so one driver keeps {work / wall:.0f} workers busy",
    )
