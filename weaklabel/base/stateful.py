"""How fitted things are saved without pickle."""

from typing import Self

from weaklabel.base.types import State


class Stateful:
    """Something that a model file can hold.

    By default its attributes are saved, except those that start with `_`. Override both methods
    to save anything that is not a JSON value, an array, a sparse array or bytes.
    """

    def state(self) -> State:
        """Everything needed to rebuild this object."""
        return {name: value for name, value in vars(self).items() if not name.startswith("_")}

    @classmethod
    def restore(cls, state: State) -> Self:
        """Rebuild an object from its `state`. Tuples come back as lists."""
        self = cls.__new__(cls)
        vars(self).update(state)
        return self
