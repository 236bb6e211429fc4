"""Works out the target's scale from the labels, or refuses labels that cannot give one."""

from collections.abc import Sequence

import numpy as np

from weaklabel.base.errors import InputError
from weaklabel.base.types import Floats
from weaklabel.contracts.scale import POWERS, Extent, Scale
from weaklabel.distributions.link import UNBOUNDED

_ADD = (
    "Add exact values or intervals for some rows, or two or more known quantiles, "
    "such as --quantiles 0.25=31,0.5=44,0.75=70"
)


def find_scale(
    trained: Sequence[Extent],
    others: Sequence[Extent],
    bounds: tuple[float, float],
    power: float | None,
    weights: Floats | None = None,
) -> Scale:
    """Work out the scale, or refuse labels that cannot give one.

    `trained` are the labels that have a term, and `others` those that act after the fit.
    """
    if not trained:
        raise InputError(
            "these labels say nothing about any one row. Add intervals, exact values or pairs"
        )
    labels = [*trained, *others]
    floors, ceilings = _limits(labels, weights)
    if not len(floors):
        return _standard_score(bounds, power, weights)
    _check_bounds(floors, ceilings, bounds)
    if any(each.identity_only for each in labels):
        if power not in (None, 1):
            raise InputError("these labels work only with --transform identity")
        power = 1.0
    low, high = edges = bounds
    # A table that was cut off at 0 or below shows that the target goes there.
    signed = any(-np.inf < each.observed[0] <= 0 for each in labels)
    if low == -np.inf and power != 1 and len(floors) and not signed:
        # A target that no label puts below 0 is taken to be positive.
        if floors.min() >= 0:
            bounds = edges = (0.0, high)
        elif ceilings.min() > 0 and floors[np.isfinite(floors)].min(initial=0) >= 0:
            edges = (0.0, high)
    floors, ceilings = floors[floors > edges[0]], ceilings[ceilings < high]
    anchors = _limits(trained, weights)
    anchors = anchors[0][anchors[0] > edges[0]], anchors[1][anchors[1] < high]
    scaled = _disagree(*anchors)
    values = _sample(np.concatenate([floors, ceilings]))
    if not scaled:
        _check_units(floors, ceilings, bool(others), (low, high))
        if np.ptp(values) == 0:
            values = np.unique([*values, *filter(np.isfinite, (low, high))])
    origin = _origin(values, edges[0], power)
    levelled = bool(len(anchors[0]) and len(anchors[1]))
    tied = _sample(np.concatenate(anchors))
    step, reach = max(each.step for each in labels), _reach(labels, edges, weights)
    return Scale(
        values, tied, bounds, edges, origin, power, scaled, levelled, weights, None, reach, step
    )


def _standard_score(
    bounds: tuple[float, float], power: float | None, weights: Floats | None
) -> Scale:
    """The scale of labels that give only an order."""
    if bounds != UNBOUNDED or power not in (None, 1):
        raise InputError(
            "order alone has no units, so the target is a standard score, which takes no --bounds "
            f"or --transform. Leave them out, or give it units. {_ADD}"
        )
    values, none = np.array([-1.0, 1.0]), np.empty(0)
    return Scale(values, none, bounds, bounds, None, 1.0, False, False, weights, units=False)


def _reach(
    labels: Sequence[Extent], edges: tuple[float, float], weights: Floats | None
) -> tuple[float, float]:
    floors, ceilings = _limits([Extent(), *(each for each in labels if each.reached)], weights)
    values = _sample(np.concatenate([floors[floors > edges[0]], ceilings[ceilings < edges[1]]]))
    if not len(values):
        return UNBOUNDED
    low, high = np.quantile(values, [0.02, 0.98], method="nearest")
    return float(low), float(high)


def _limits(labels: Sequence[Extent], weights: Floats | None) -> tuple[Floats, Floats]:
    """All the floors and ceilings, but for those of rows that have no weight."""
    parts = [(each.floors, each.ceilings) for each in labels]
    for k, each in enumerate(labels):
        if each.rows and weights is not None:
            lower, upper = each.rows
            kept = (weights > 0) & (np.isfinite(lower) | np.isfinite(upper))
            parts[k] = lower[kept], upper[kept]
    floors, ceilings = zip(*parts, strict=True)
    return np.concatenate(floors), np.concatenate(ceilings)


def _disagree(floors: Floats, ceilings: Floats) -> bool:
    """Whether no single value satisfies every label."""
    return bool(floors.max(initial=-np.inf) > ceilings.min(initial=np.inf))


def _sample(values: Floats) -> Floats:
    places = np.linspace(0, len(values) - 1, min(len(values), 2000)).astype(int)
    return np.asarray(np.sort(values)[places])


def _check_bounds(floors: Floats, ceilings: Floats, bounds: tuple[float, float]) -> None:
    outside = np.concatenate([ceilings[ceilings < bounds[0]], floors[floors > bounds[1]]])
    if len(outside):
        raise InputError(
            f"a label puts the target at or beyond {outside[0]:g}, outside --bounds "
            f"{bounds[0]:g},{bounds[1]:g}. Widen the bounds or correct the label"
        )


def _check_units(
    floors: Floats, ceilings: Floats, marginal: bool, bounds: tuple[float, float]
) -> None:
    values = np.unique(np.concatenate([floors, ceilings]))
    if not len(values):
        raise InputError(f"order alone has no units, and no label gives a value. {_ADD}")
    if marginal:
        if len({*values, *filter(np.isfinite, bounds)}) < 2:
            raise InputError(
                f"one value, {values[0]:g}, gives no scale. Add a quantile with another value, "
                "or the target's range with --bounds"
            )
    elif not len(ceilings) or not len(floors):
        form, side = ("at least", "above") if len(floors) else ("at most", "below")
        raise InputError(
            f'every label says "{form}", so nothing bounds the target from {side}. {_ADD}'
        )
    else:
        raise InputError(
            f"the scale cannot be learnt: the one value {floors.max():g} satisfies every label, "
            f"as when all rows have the same label or answer to the same threshold. {_ADD}"
        )


def _origin(values: Floats, edge: float, power: float | None) -> float | None:
    if power == 1:
        return None
    if power is not None and edge < 0:
        if values[0] <= 0:
            raise InputError(
                f"this transform needs a positive target, but the labels reach {values[0]:g}. "
                "Use --transform identity, or leave it to the search"
            )
        return 0.0
    if edge == -np.inf:
        return None
    if values[0] > edge:
        return edge
    # Values on the edge itself, such as counts of 0, need an origin a little below it.
    return edge - float(np.quantile(values[values > edge] - edge, 0.1))


def parse_power(transform: str | float | None) -> float | None:
    """The power that `transform=` names, or None if it is to be searched."""
    if transform is None:
        return None
    try:
        power = float(POWERS.get(str(transform).lower(), transform))
    except TypeError, ValueError:
        power = np.nan
    if not 0 <= power <= 2:
        raise InputError(
            f'unknown transform "{transform}". Use {", ".join(POWERS)} or a power from 0 to 2'
        )
    return power


def parse_bounds(bounds: str | Sequence[float | None] | None) -> tuple[float, float]:
    """The pair that `bounds=` gives. A blank or None is an open side."""
    if bounds is None:
        return UNBOUNDED
    try:
        sides = [side.strip() for side in bounds.split(",")] if isinstance(bounds, str) else bounds
        low, high = (
            default if side is None or side == "" else float(side)
            for side, default in zip(sides, UNBOUNDED, strict=True)
        )
    except TypeError, ValueError:
        low = high = np.nan
    if not low < high:
        raise InputError(f"bounds must be two rising numbers, such as 0,inf; got {bounds}")
    return low, high
