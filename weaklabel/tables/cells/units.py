"""Units and currencies: which spellings are one unit, and converting between units with Pint."""

import re
from collections import Counter
from collections.abc import Iterable
from functools import cache
from typing import Any

import numpy as np
lazy import pint

from weaklabel.base.text import quote, tidy
from weaklabel.base.types import Floats

CURRENCY = (
    r"(?:(?:US|[ACR]|NZ|HK)?\$|[€£¥₹₩₽]"
    r"|USD|EUR|GBP|CHF|JPY|CAD|AUD|INR|CNY|NZD|SEK|NOK|DKK|PLN|CZK|BRL|MXN|ZAR)"
)
#: The shape of a unit after a number, once its text is tidy: `kg`, `m2`, `cfu/100mL`, `ug.mL-1`.
UNIT = r"%|°[CF]?|[^\W\d_]+(?:[23](?!\d)|\.[^\W\d_]+-1)?(?:/[^\W_]+)*"
_CURRENCIES = {"€": "EUR", "EURO": "EUR", "EUROS": "EUR", "£": "GBP", "₹": "INR", "US$": "USD"}
_CURRENCIES |= {"¥": "JPY", "A$": "AUD", "C$": "CAD", "NZ$": "NZD", "R$": "BRL", "DOLLARS": "$"}
_COMMON = re.compile(
    r"[fpnumck]?(?:g|L|mol|M|m|IU|U|Bq|eq|Eq)[23]?(?:/\w+)*|(?:cfu|mpn|copies|cells)/\w+"
    r"|%|pp[mbt]|°[CF]|lb|oz|ft[23]?|inch|mile|k?wh?|ntu|h|min|sec|second|minute|hour|day|week"
    r"|month|year"
)
_ALIASES = {"hr": "hour", "hrs": "hour", "yr": "year", "yrs": "year", "y": "year", "mo": "month"}
_ALIASES |= {"mos": "month", "wk": "week", "wks": "week", "lbs": "lb", "sqft": "ft2", "sqm": "m2"}
_ALIASES |= {"C": "°C", "F": "°F", "degc": "°C", "degf": "°F", "percent": "%", "kgs": "kg"}
_ALIASES |= {"inche": "inch", "celsiu": "°C", "fahrenheit": "°F", "feet": "ft"}
_COUNTED = ("IU", "cfu", "mpn", "copies", "cells")


class UnitError(Exception):
    """Two units cannot be converted. The message continues a sentence that starts with a value."""

    def __init__(self, source: str, target: str) -> None:
        super().__init__(
            f"is in {quote(source)}, which cannot be converted to {quote(target)}. Write every "
            "row in the same unit."
        )


@cache
def key(unit: str) -> str:
    """One spelling for a unit, so that `µg/l`, `UG/L` and `ug.L-1` need no conversion."""
    unit = tidy(unit).replace("μ", "u").replace("Μ", "U")
    if re.fullmatch(CURRENCY, unit.upper()) or unit.upper() in _CURRENCIES:
        return _CURRENCIES.get(unit.upper(), unit.upper())
    unit = re.sub(r"[. ]([^\W\d]+)-1\b", r"/\1", re.sub(r" ?/ ?", "/", unit))
    unit, space, basis = re.sub(r"(?<=100) (?=m)", "", unit).partition(" ")
    # Capitals matter in mM and kWh, but a database that writes MG/L does not mean megagauss.
    shouted = unit.isupper() and len(unit) > 1 and not re.fullmatch(r"[PNUM]M|°.", unit)
    if shouted or re.match(r"[A-Z][a-z]{2}|Kg|Km|Lb|[MUN]g/(?:[dm]?[lL]|kg)", unit):
        unit = unit.lower()
    parts = []
    for part in unit.split("/"):
        part = re.sub(r"^(100)?([umcd]?)l$", r"\1\2L", part.replace("mcg", "ug"))
        part = re.sub(r"^([umk]?)(i?u)$", lambda found: found[1] + found[2].upper(), part)
        part = part.lower() if part.lower() in _COUNTED[1:] else part
        part = part if part in _COUNTED else re.sub(r"(?<=[a-z]{3})s$", "", part)
        parts.append(_ALIASES.get(part, part))
    return "/".join(parts) + space + basis.lower()


def is_currency(unit: str) -> bool:
    """Whether the text is a currency's sign or code."""
    return bool(re.fullmatch(CURRENCY, key(unit)))


def is_common(unit: str) -> bool:
    """Whether the text is surely a currency or a unit of measurement, and so no other category."""
    head = key(unit).partition(" ")[0]
    return is_currency(unit) or (bool(_COMMON.fullmatch(head)) and (len(head) > 1 or head == "%"))


def same(first: str, second: str) -> bool:
    """Whether two spellings are one unit. A bare `$` is any dollar."""
    keys = {key(first), key(second)}
    if "$" in first and "$" in second and len(keys) > 1:
        return keys == {"$", "USD"}  # beside C$, it is another
    return len(keys) == 1 or ("$" in keys and bool(keys & {"USD", "CAD", "AUD", "NZD", "HK$"}))


def commonest(counted: Iterable[tuple[str, int]]) -> str:
    """Of units with their counts of rows, the one that most rows are in, as it is first spelt."""
    rows: Counter[str] = Counter()
    spelt: dict[str, str] = {}
    for unit, count in counted:
        rows[key(unit)] += count
        spelt.setdefault(key(unit), unit)
    # The key breaks a tie, so that the order of the rows does not.
    return spelt[max(rows, key=lambda each: (rows[each], not each, each))] if rows else ""


def convert(values: Floats, source: str, target: str) -> Floats:
    """Values in another unit. Raises `UnitError` for currencies, and for unlike quantities."""
    if same(source, target):
        return values
    factor, offset = _conversion(source, target)
    distinct, index = np.unique(values * factor + offset, return_inverse=True)
    # Rounded, so that 0.3 µM is the very 300 nM that other rows hold.
    return np.array([float(f"{value:.13g}") for value in distinct])[index]


@cache
def _conversion(source: str, target: str) -> tuple[float, float]:
    heads, _, bases = zip(*(key(unit).partition(" ") for unit in (source, target)), strict=True)
    # A basis, as in "mg/L as N" or "mg/kg dry", must agree. To Pint, "ppt" is a picopint.
    known = all(re.fullmatch(UNIT, h) and h != "ppt" and not is_currency(h) for h in heads)
    if not known or bases[0] != bases[1]:
        raise UnitError(source, target)
    old, new = (re.sub(r"(?<=[a-z])([23])\b", r"**\1", h.replace("100mL", "dL")) for h in heads)
    try:
        zero, one = (_registry().Quantity(x, old).to(new).magnitude for x in (0.0, 1.0))
    except pint.PintError, ValueError:
        raise UnitError(source, target) from None
    return float(one - zero), float(zero)


@cache
def _registry() -> Any:
    """It takes a second to build, which only a table that mixes units pays."""
    registry: Any = pint.UnitRegistry()
    registry.define("ppb = 1e-9")
    for name in _COUNTED:
        registry.define(f"{name} = [{name}]")
    return registry
