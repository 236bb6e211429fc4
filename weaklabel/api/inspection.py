"""`inspect`: how the input was read, and whether a fit would accept it."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any

from weaklabel.base.errors import InputError
from weaklabel.base.text import names, number, title
from weaklabel.contracts.description import Description
from weaklabel.dataset.dataset import Dataset
from weaklabel.dataset.reading import read_dataset
from weaklabel.registry.keywords import DATA_KEYWORDS
from weaklabel.registry.manager import Registry

_SHOWN_COLUMNS = 200


class Inspection(dict[str, Any]):
    """The dict of JSON values that `inspect` returns. It prints as a page of text."""

    descriptions: Mapping[str, Description]

    def __repr__(self) -> str:
        lines = [f"{self['data']}: {self['rows']:,} rows", "", *self._columns()]
        for name, each in self.descriptions.items():
            lines += ["", f"Labels: {name}", *_aligned((k, number(v, 6)) for k, v in each.rows)]
        lines += ["", *(f.text for each in self.descriptions.values() for f in each.findings)]
        lines.append(f"The labels {'fix' if self['scale_fixed'] else 'cannot fix'} the scale.")
        lines += [f"Note: {note}" for note in self["notes"]]
        lines += [f"A fit would stop: {problem}." for problem in self["problems"]]
        return "\n".join(lines if self["problems"] else [*lines, "Ready to fit."])

    def _columns(self) -> list[str]:
        keys = ["name", "role", "kind", "missing", "detail"]
        rows = [[str(c[key] or "") for key in keys] for c in self["columns"][:_SHOWN_COLUMNS]]
        rest = len(self["columns"]) - len(rows)
        more = [f"  and {rest:,} more, which --json lists"] if rest else []
        return [*_aligned([["Column", *map(title, keys[1:])], *rows]), *more]


def inspect(data: Any = None, *, plugins: Iterable[Any] = (), **keywords: Any) -> Inspection:
    """Read data and labels as a fit would, and fit nothing.

    Parameters
    ----------
    data, keywords, plugins : the features, labels and columns, as for `autotune`.

    Returns
    -------
    A dict of `rows`; `columns`, each with its `name`, `role`, `kind`, `missing` count and `detail`;
    `labels`, the counts for each label type; `connected` (None without comparisons);
    `scale_fixed`; `notes`; and `problems`, the reasons for which a fit would stop.

    Raises
    ------
    InputError
        Only if something cannot be read at all.
    """
    return examine(data, Registry(plugins), keywords)


def examine(data: Any, registry: Registry, keywords: Mapping[str, Any]) -> Inspection:
    """`inspect`, with these plugins."""
    dataset = read_dataset(data, registry, keywords, need_labels=False)
    labels = {name: each.describe() for name, each in dataset.labels.items()}
    no_scale = _refusal(dataset.scale) if labels else ["no row has a label"]
    problems = no_scale + _refusal(dataset.check_features)
    descriptions = {name: each.present(labels[name]) for name, each in dataset.labels.items()}
    links = [each.connected for each in descriptions.values() if each.connected is not None]
    found = Inspection(
        data=dataset.table.name,
        rows=len(dataset.table),
        columns=_columns(dataset, registry),
        labels=labels,
        connected=all(links) if links else None,
        scale_fixed=not no_scale,
        notes=dataset.notes,
        problems=problems or _refusal(lambda: dataset.problem(seed=0)),
    )
    found.descriptions = descriptions
    return found


def _refusal(check: Callable[[], object]) -> list[str]:
    try:
        check()
    except InputError as error:
        return [str(error).removesuffix(".")]
    return []


def _columns(dataset: Dataset, registry: Registry) -> list[dict[str, Any]]:
    table, given = dataset.table, dataset.keywords
    roles: dict[str, list[Any]] = {
        key: [given.get(key)] for key, word in DATA_KEYWORDS.items() if word.kind == "column"
    }
    for key, word in registry.keywords("supervision").items():
        if word.kind in ("column", "columns"):
            roles[key] = names(given.get(key)) if word.kind == "columns" else [given.get(key)]
    found = {name: {"role": "not used"} for name in table.columns}
    for key, sources in roles.items():
        for name in filter(None, (table.find(s) for s in sources if isinstance(s, str))):
            label = key in registry.keywords("supervision")
            found[name] = {"role": "label", "kind": key} if label else {"role": key}
    used = set(dataset.features.inputs)
    for reading in dataset.features.describe():
        found[reading["name"]] |= reading | ({"role": "feature"} if reading["name"] in used else {})
    blank = {"role": None, "kind": None, "missing": None, "detail": ""}
    return [{"name": name, **blank, **facts} for name, facts in found.items()]


def _aligned(rows: Iterable[Iterable[str]]) -> list[str]:
    """Cells in columns. Control characters are spelt out, so that a terminal does not obey them."""
    cells = [[cell if cell.isprintable() else ascii(cell) for cell in row] for row in rows]
    widths = [min(max(map(len, column)), 40) for column in zip(*cells, strict=True)]
    return [("  " + "  ".join(map(str.ljust, row, widths, strict=False))).rstrip() for row in cells]
