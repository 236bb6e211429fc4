"""The progress bar, drawn through the search's event hooks."""

import math
import time
from weakref import WeakKeyDictionary

lazy from rich.console import Console
lazy from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn

from weaklabel import hookimpl
lazy from weaklabel import Result, Search

_bars: WeakKeyDictionary[Search, Progress] = WeakKeyDictionary()


@hookimpl
def weaklabel_search_start(search: Search) -> None:
    if not search.options.progress:
        return

    columns = BarColumn(), TimeElapsedColumn(), TextColumn("{task.description}", markup=False)
    bar = _bars[search] = Progress(*columns, console=Console(stderr=True), refresh_per_second=2)
    bar.add_task("starting", total=1)
    bar.start()


@hookimpl
def weaklabel_trial_end(search: Search, result: Result) -> None:
    if (bar := _bars.get(search)) is None:
        return
    if result.error:
        text = f"Trial {result.number} ({result.setup.model}) failed: {result.error}"
        bar.console.print(text, markup=False, highlight=False)
    done = max(
        (len(search.results) - search.resumed) / (search.options.trials or math.inf),
        (time.time() - search.began) / search.options.seconds,
    )
    text = f"{len(search.finished)} trials"
    if best := min(search.finished, key=lambda each: each.loss, default=None):
        text += f", best {best.setup.model} at a loss of {best.loss:.4f}"
    bar.update(bar.task_ids[0], completed=done, description=text)


@hookimpl
def weaklabel_search_end(search: Search) -> None:
    if bar := _bars.pop(search, None):
        bar.update(bar.task_ids[0], completed=1)
        bar.stop()
