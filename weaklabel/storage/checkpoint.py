"""What a search keeps on disk so that it can be resumed. It is a stored format, with no pickle.

settings.zip   the format, the study's name, the options, the data's digests and the pilot fit
journal.log    the Optuna study, unless it is in a storage of the user's
trials/        a file for each ended trial, with its out-of-fold scores and its model
"""

import uuid
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from weaklabel.base.archive import read_archive, write_archive
from weaklabel.base.errors import InputError
from weaklabel.base.text import names
from weaklabel.base.types import Floats
from weaklabel.contracts.options import SearchOptions
from weaklabel.contracts.problem import Problem
from weaklabel.contracts.trial import Pilot, Result
from weaklabel.dataset.dataset import Dataset
from weaklabel.distributions.link import Link
from weaklabel.storage import format_1
from weaklabel.storage.fingerprint import fingerprint
from weaklabel.storage.trials import plain

FORMAT = 2
_SETTINGS = "settings.zip"


class Checkpoint:
    """One search's folder.

    Attributes
    ----------
    saved : what an earlier run recorded; empty for a new search.
    """

    def __init__(self, path: Path) -> None:
        self.path, self.trials, self.journal = path, path / "trials", path / "journal.log"
        self.saved = read_archive(path / _SETTINGS) if has_trials(path) else {}
        if self.saved and self.saved.get("format") not in (1, FORMAT):
            raise InputError(
                f"cannot resume {path}: it has format {self.saved.get('format')}, and this "
                f"release reads up to {FORMAT}. Use the release that wrote it, or pass --overwrite"
            )
        self.study: str = self.saved.get("study") or study_name()

    def adopt(self, options: SearchOptions, given: Mapping[str, Any]) -> SearchOptions:
        """The options, with those that a search cannot change taken from its first run."""
        if not self.saved:
            return options
        before, now = self.saved["options"], _frozen(options, names(options.models))
        for name, value in before.items():
            same = set(value) == set(now[name]) if name == "models" else value == now[name]
            if not same and (name == "params" or given.get(name) is not None):
                raise InputError(
                    f"cannot resume with other {name}: the search began with {value}, not "
                    f"{now[name]}. Give the same, or pass --overwrite to start again"
                )
        return replace(options, **{k: v for k, v in before.items() if k != "params"})

    def reading(self, keywords: Mapping[str, Any]) -> Mapping[str, Any]:
        """The data keywords that read the table as the first run did."""
        return format_1.keywords(keywords) if self.saved.get("format") == 1 else keywords

    def check_trials(
        self, results: Sequence[Result], losses: Callable[[Floats, Link], Floats]
    ) -> None:
        """Bring the stored trials of an older format up to date, and check the labels by them."""
        if self.saved.get("format") == 1 and not format_1.rescore(
            results, losses, bool(self.saved["adjustments"])
        ):
            self._check_data(self.saved["data"] | {"labels": ""})

    def enter(
        self,
        dataset: Dataset,
        problem: Problem,
        options: SearchOptions,
        models: list[str],
        find_pilot: Callable[[], tuple[Pilot, Problem]],
    ) -> tuple[Pilot, Problem]:
        """Record a new search and its pilot fit; or check the data, and recall that fit.

        The pilot reads the clock, so running it again could put new trials on another scale.
        """
        if self.saved.get("format") == 1:
            problem, digests = format_1.recalled(dataset, problem, options.seed, self.saved)
            self._check_data(digests)
            return Pilot(**self.saved["pilot"]), problem
        digests = fingerprint(dataset, problem)
        if self.saved:
            self._check_data(digests)
            recalled = replace(problem, learnt=self.saved["learnt"], shares=self.saved["shares"])
            return Pilot(**self.saved["pilot"]), recalled
        pilot, problem = find_pilot()
        settings = {
            "format": FORMAT,
            "study": self.study,
            "options": _frozen(options, models),
            "data": digests,
            "pilot": asdict(pilot),
            "learnt": problem.learnt,
            "shares": problem.shares,
        }
        self.trials.mkdir(parents=True)
        write_archive(self.path / _SETTINGS, settings)
        return pilot, problem

    def _check_data(self, digests: Mapping[str, str]) -> None:
        for aspect, digest in self.saved["data"].items():
            if digests.get(aspect) != digest:
                raise InputError(
                    f"cannot resume {self.path.parent}: the data changed (its {aspect}) since "
                    "the search began. Give the same data, or pass --overwrite to start again"
                )


def has_trials(path: Path) -> bool:
    """Whether this search has anything worth resuming."""
    return any(path.glob("trials/*.finished.zip"))


def study_name() -> str:
    """A name that no other study in a shared storage has."""
    return f"weaklabel-{uuid.uuid4().hex[:12]}"


def _frozen(options: SearchOptions, models: list[str]) -> dict[str, Any]:
    params = {name: str(plain(value)) for name, value in options.params.items()}
    fixed = {name: getattr(options, name) for name in ("seed", "rule", "noise")}
    return {"models": models, "params": params, **fixed}
