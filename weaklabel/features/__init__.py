"""From a table's columns to the matrix that models see."""

from weaklabel.features.encoder import Encoder
from weaklabel.features.feature_map import FeatureMap
from weaklabel.features.restating import restating_column

__all__ = ["Encoder", "FeatureMap", "restating_column"]
