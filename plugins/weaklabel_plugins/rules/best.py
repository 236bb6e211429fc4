"""Ship the best single trial."""

from weaklabel import Candidates, Rule, Selection


class Best(Rule):
    def select(self, candidates: Candidates) -> Selection:
        return Selection({int(candidates.losses.argmin()): 1.0})
