"""Compiles inner loops."""

from collections.abc import Callable
from typing import Any, cast

import numba


def compiled[F](*signature: Any, **options: Any) -> Callable[[F], F]:
    """numba's `njit`, with NumPy's arithmetic and with the function's type kept.

    Where numba finds no folder that it may write, `cache` is ignored.
    """

    def decorate(function: F) -> F:
        settings = {"error_model": "numpy", **options}
        try:
            return cast(F, numba.njit(*signature, **settings)(function))
        except RuntimeError:  # any other cause will raise it again
            return cast(F, numba.njit(*signature, **settings | {"cache": False})(function))

    return decorate
