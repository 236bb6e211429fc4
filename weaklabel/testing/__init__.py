"""Conformance checks for plugin authors. They need no test framework.

Each function takes a plugin's registered name and runs every check of that kind on small,
seeded, synthetic data. It raises one `ConformanceError` that lists all that failed.
"""

from weaklabel.testing.encoders import check_encoder
from weaklabel.testing.models import check_model
from weaklabel.testing.rules import check_rule
from weaklabel.testing.suite import ConformanceError
from weaklabel.testing.supervisions import check_supervision

__all__ = ["ConformanceError", "check_encoder", "check_model", "check_rule", "check_supervision"]
