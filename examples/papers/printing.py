"""The experiments' tables, in Markdown."""

import numpy as np


def print_table(header, rows, spread):
    """For each named row of repeats (repeats, columns), print each column's mean ± `spread`."""
    print(f"\n| {' | '.join(header)} |\n|{'---|' * len(header)}")
    for name, repeats in rows.items():
        cells = [
            f"{values.mean():.3f}" + (f" ± {spread(values):.3f}" if len(values) > 1 else "")
            for values in np.transpose(repeats)
        ]
        print(f"| {name} | {' | '.join(cells)} |", flush=True)
