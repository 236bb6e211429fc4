"""Molecules."""

from typing import Any

import numpy as np
from rdkit import Chem, rdBase
from rdkit.Chem import rdFingerprintGenerator

from weaklabel import Encoder, Matrix
from weaklabel_plugins.encoders.counts import commonest, count_matrix

RADIUS = 2
MAX_SUBSTRUCTURES = 20_000
_STEREO_MARKS = frozenset("@/\\")


class Smiles(Encoder):
    """Morgan fingerprints, unfolded: a column for each substructure of the training molecules.

    One with stereochemistry counts both with and without it, so that isomers differ, yet share
    most of their features.
    """

    def fit(self, values: list[str | None]) -> None:
        self._fitted = self._fingerprints(values)
        # In a small set, even what only one molecule has is worth a column.
        least = 2 if len(self._fitted) > 200 else 1
        found = commonest(self._fitted.values(), least, MAX_SUBSTRUCTURES)
        self.substructures = np.array(list(found), dtype=np.int64)

    def transform(self, values: list[str | None]) -> Matrix:
        if not hasattr(self, "_columns"):
            self._columns = {key: at for at, key in enumerate(self.substructures.tolist())}
        bags = self._fingerprints(values)
        return count_matrix((bags[value] for value in values), self._columns)

    def _fingerprints(self, values: list[str | None]) -> dict[str | None, Any]:
        """The substructure counts of each distinct molecule."""
        # The training rows are transformed straight after `fit`, so parse them only once.
        bags: dict[str | None, Any] = vars(self).pop("_fitted", {None: {}})
        flat, stereo = (
            rdFingerprintGenerator.GetMorganGenerator(radius=RADIUS, includeChirality=chiral)
            for chiral in (False, True)
        )
        with rdBase.BlockLogs():
            for position, value in enumerate(values):
                if value in bags:
                    continue
                molecule = Chem.MolFromSmiles(value)
                # RDKit would take what follows a space as a name, and read only the start.
                if molecule is None or molecule.HasProp("_Name"):
                    raise self.BadValue(
                        position, "is not a valid SMILES. Correct it, or leave the cell empty."
                    )
                bag = flat.GetSparseCountFingerprint(molecule).GetNonzeroElements()
                if _STEREO_MARKS.intersection(value or ""):
                    bag = stereo.GetSparseCountFingerprint(molecule).GetNonzeroElements() | bag
                bags[value] = bag
        return bags
