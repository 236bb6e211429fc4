"""How well the bands and the estimated RMSE hold on the corpus's tables that are set aside."""

import argparse

import pandas as pd
from accuracy import grade
from accuracy_tasks import ROUGH, SCENARIOS, make_task
from corpus import corpus

import weaklabel as wl


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=3)
    parser.add_argument("--rows", type=int, default=3000)
    args, rows = parser.parse_args(), []
    for name, table, target in corpus(set_aside=True):
        for scenario in SCENARIOS + ROUGH:
            task = make_task(name, table, target, scenario, args.rows)
            try:
                model = wl.autotune(task.train, **task.labels(), trials=args.trials)
            except wl.InputError as error:
                print(name, scenario, "was refused:", error)
                continue
            found = grade(task, model.predict_frame(task.test), model.summary)
            rows.append({"labels": "rough" if scenario in ROUGH else "clean", **found})
    for labels, own in pd.DataFrame(rows).groupby("labels"):
        print(
            f"{labels}: {len(own)} tasks, mean error {own.ours.mean():.4f}, "
            f"bands right in {own.cover90.between(0.86, 0.94).sum()} "
            f"(least {own.cover90.min():.2f}, {(own.cover90 < 0.8).sum()} under 0.8), "
            f"claim right in {own.rmse_claim.between(0.85, 1.15).sum()}, "
            f"range holds in {own.holds.sum()} (median ratio {own.ratio.median():.2f})"
        )


if __name__ == "__main__":
    main()
