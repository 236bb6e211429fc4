"""Write the model files that tests keep for the current format, from synthetic data.

Run it once when `FORMAT` rises, and keep the folders of the earlier formats.
"""

import shutil
from pathlib import Path

import numpy as np
import pandas as pd

import weaklabel as wl
from weaklabel.fitted.file import FORMAT
from weaklabel.registry.manager import Registry

ROWS = 60


def main():
    rng = np.random.default_rng(0)
    table = pd.DataFrame(
        {
            "size": rng.normal(size=ROWS).round(3),
            "town": rng.choice(["north", "south", "east"], ROWS),
            "day": np.datetime64("2025-01-01") + rng.integers(90, size=ROWS),
            "remark": rng.choice(["very good", "not good", "very poor", "poor"], ROWS),
        }
    )
    y = np.exp(2 + table["size"] / 2 + (table["town"] == "east") / 2 + rng.normal(0, 0.2, ROWS))
    table.loc[0, "size"] = np.nan
    ends = rng.integers(ROWS, size=(200, 2))
    pairs = np.take_along_axis(ends, np.argsort(-y.to_numpy()[ends]), axis=1)
    brackets = {"lower": np.floor(y), "upper": np.floor(y) + 1, "transform": "log"}
    models = {
        record.name: wl.train(table, model=record.name, **brackets)
        for record in Registry().records("model")
    }
    labels = {"pairs": pairs, "quantiles": y.quantile([0.25, 0.5, 0.75]).to_dict()}
    models["ensemble"] = wl.autotune(table, **labels, text="remark", trials=4, jobs=1)

    folder = Path(__file__).with_name(f"format-{FORMAT}")
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    table[:8].to_csv(folder / "synthetic_rows.csv", index=False)
    expected = {name: model.predict(table[:8]) for name, model in models.items()}
    pd.DataFrame(expected).to_csv(folder / "expected.csv", index=False)
    for name, model in models.items():
        model.save(folder / f"{name}.wlm")


if __name__ == "__main__":
    main()
