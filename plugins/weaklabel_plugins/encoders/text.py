"""Free text."""

import itertools
import re
from collections import Counter
from pathlib import Path

import numpy as np

from weaklabel import Encoder, Floats, Matrix
from weaklabel.cells import fold
from weaklabel_plugins.encoders import sentences
from weaklabel_plugins.encoders.counts import commonest, count_matrix

MAX_TERMS = 20_000
# Chinese and Japanese have no spaces, so each of their characters is a word.
_WORD = re.compile(r"[\u3040-\u30ff\u4e00-\u9fff]|[^\W\u3040-\u30ff\u4e00-\u9fff]+(?:'\w+)?|[!?]")


class Text(Encoder):
    """TF-IDF of words and pairs of words or, given a `text_model`, sentence embeddings.

    The `text_model` is not stored, but loaded again to predict.

    Attributes
    ----------
    revision : the commit of a model from the hub.
    probe : its embeddings of some fixed sentences, by which it is recognised.
    whole : whether a text past its token limit is read to the end.
    """

    # Model files that lack these were fitted with none of them.
    revision: str | None = None
    probe: Floats | None = None
    whole = False

    def __init__(self, text_model: str | Path | None = None) -> None:
        self.model = None if text_model is None else str(text_model)
        if self.model and (folder := Path(self.model).expanduser()).is_dir():
            self.model = str(folder.resolve())  # prediction may run somewhere else

    def fit(self, values: list[str | None]) -> None:
        if self.model:
            self._loaded = model = sentences.load(self.model, None)
            self.revision, self.whole = model.model_card_data.base_model_revision, True
            self.probe = sentences.probe(model, self.current_device())
            return
        # A term in a single row teaches nothing about others, unless there is nothing else.
        found = commonest(map(_terms, values), 2, MAX_TERMS)
        found = found or commonest(map(_terms, values), 1, MAX_TERMS)
        self.terms = list(found)
        self.idf = 1 + np.log((1 + len(values)) / (1 + np.array(list(found.values()), dtype=float)))

    def names(self) -> list[str] | None:
        return None if self.model else self.terms

    def transform(self, values: list[str | None]) -> Matrix:
        if self.model:
            return self._embed(self.model, values)
        if not hasattr(self, "_columns"):
            self._columns = {term: at for at, term in enumerate(self.terms)}
        matrix = count_matrix(map(_terms, values), self._columns)
        matrix.data *= self.idf[matrix.indices]
        lengths = np.sqrt(matrix.multiply(matrix).sum(axis=1))
        matrix.data /= np.repeat(lengths, np.diff(matrix.indptr))
        return matrix

    def _embed(self, name: str, values: list[str | None]) -> Matrix:
        device = self.current_device()
        model = vars(self).pop("_loaded", None) or sentences.load(name, self.revision)
        if self.probe is not None:
            sentences.check(name, sentences.probe(model, device), self.probe)
        texts = {text: at for at, text in enumerate(dict.fromkeys(value or "" for value in values))}
        vectors = (sentences.embed_whole if self.whole else sentences.embed)(
            model, [*texts], device
        )
        return vectors[[texts[value or ""] for value in values]]


def _terms(text: str | None) -> Counter[str]:
    words = _WORD.findall(fold(text or ""))
    return Counter([*words, *map(" ".join, itertools.pairwise(words))])
