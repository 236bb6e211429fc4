"""Names for the array types that pass between the core and plugins."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.floating[Any]]
Ints: TypeAlias = NDArray[np.integer[Any]]
Bools: TypeAlias = NDArray[np.bool_]
#: Encoded features, one row for each input row: a 2-D float array or a SciPy CSR array.
Matrix: TypeAlias = Any
#: What a model file can hold: JSON values, arrays, sparse arrays and bytes, in dicts and lists.
State: TypeAlias = dict[str, Any]
