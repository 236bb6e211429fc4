"""Every other command and call, on a small and a large input. Commands include start-up."""

from functools import partial

import numpy as np
import pandas as pd
from speed_outside import timed
from speed_tools import Row, brackets, comparisons, duration, named, sample

import weaklabel as wl


def _table(rows):
    """Numbers with gaps, a category and dates: not what the other cases were tuned on."""
    X, y = sample(rows, seed=7)
    rng, (lower, upper) = np.random.default_rng(7), brackets(y)
    frame = named(X[:, :12]).mask(rng.random((rows, 12)) < 0.05)
    frame["town"] = np.char.add("town ", rng.zipf(1.5, rows).clip(max=400).astype(str))
    frame["day"] = np.datetime64("2020-01-01") + rng.integers(1500, size=rows)
    return frame.assign(lo=lower, hi=upper), comparisons(y, rows)


def _time_calls(bench, rows):
    frame, pairs = _table(rows)
    labels, run = {"lower": "lo", "upper": "hi"}, bench.folder / f"calls-{rows}"
    models = {"models": ["linear", "xgboost"], "params": {"xgboost.rounds": 100}}
    model = wl.autotune(frame, pairs=pairs, trials=2, out=run, **models, **labels)
    path, flags = bench.write("calls.csv", frame), ("--lower", "lo", "--upper", "hi")
    commands = {
        "--help": (),
        "inspect": (path, *flags),
        "predict": (run, path),
        "evaluate": (run, path, *flags),
        "suggest": (run,),
    }
    found = {f"`weaklabel {k}`": bench.command(k, *v).seconds for k, v in commands.items()}
    work = {
        "`wl.inspect`": partial(wl.inspect, frame, **labels),
        "`model.evaluate`": partial(model.evaluate, frame, **labels),
        "`model.suggest`": model.suggest,
        "`model.report`": partial(model.report, bench.folder / "report.html"),
        "`model.save`": partial(model.save, bench.folder / "model.wlm"),
        "`wl.load`": partial(wl.load, run),
    }
    found |= {name: timed(call)[0] for name, call in work.items()}
    return found | {"`model.predict`, one row": timed(partial(model.predict, frame[:1]), 20)[0]}


def _side_by_side(sizes, measure):
    small, large = map(measure, sizes)
    for name in small:
        yield Row(
            f"{name}, {sizes[0]:,} and {sizes[1]:,} rows",
            f"{duration(small[name])} and {duration(large[name])}",
        )


def calls(bench):
    yield from _side_by_side((bench.rows(1000), bench.rows(200_000)), partial(_time_calls, bench))


def _time_encoders(rows):
    rng = np.random.default_rng(0)
    words = ["".join(letters) for letters in rng.choice(list("aeioubcdklmnprst"), (20_000, 6))]
    parts = ["C", "CC", "N", "O", "C(=O)", "c1ccc(cc1)", "C(F)", "C(Cl)", "C1CCC(CC1)", "S"]
    columns = {
        "text": [" ".join(words[k] for k in row) for row in rng.zipf(1.2, (rows, 40)) % 20_000],
        "smiles": ["".join(row) + "C" for row in rng.choice(parts, (rows, 8))],
    }
    y, found = rng.standard_normal(rows), {}
    for role, values in columns.items():
        frame = pd.DataFrame({role: values, "y": y})
        work = partial(wl.inspect, frame, target="y", **{role: role})
        found[f"Reading and encoding `{role}=`"] = timed(work, 2 if rows <= 1000 else 1)[0]
    return found


def encoders(bench):
    yield from _side_by_side((bench.rows(1000), bench.rows(30_000)), _time_encoders)
