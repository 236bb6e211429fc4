"""The exceptions that weaklabel raises on purpose."""


class WeakLabelError(Exception):
    """The root of every deliberate error. Its message is written for the user."""


class InputError(WeakLabelError, ValueError):
    """The data, the labels, the options or a model file are at fault."""


class SearchError(WeakLabelError, RuntimeError):
    """The search ended with no model."""
