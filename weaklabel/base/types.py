"""Names for the array types that pass between the core and plugins."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

type Floats = NDArray[np.floating[Any]]
type Ints = NDArray[np.integer[Any]]
type Bools = NDArray[np.bool_]
#: Encoded features, one row for each input row: a 2-D float array or a SciPy CSR array.
type Matrix = Any
#: What a model file can hold: JSON values, arrays, sparse arrays and bytes, in dicts and lists.
type State = dict[str, Any]
