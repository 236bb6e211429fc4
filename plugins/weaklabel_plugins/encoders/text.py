"""Free text."""

import functools
import importlib.util
import itertools
import re
from collections import Counter
from pathlib import Path
from typing import Any

import numpy as np
lazy from sentence_transformers import SentenceTransformer

from weaklabel import Encoder, InputError, Matrix
from weaklabel.cells import fold
from weaklabel_plugins.encoders.counts import commonest, count_matrix

MAX_TERMS = 20_000
# Chinese and Japanese have no spaces, so each of their characters is a word.
_WORD = re.compile(r"[\u3040-\u30ff\u4e00-\u9fff]|[^\W\u3040-\u30ff\u4e00-\u9fff]+(?:'\w+)?|[!?]")


class Text(Encoder):
    """TF-IDF of words and pairs of words or, given a `text_model`, sentence embeddings.

    A model file holds only the name of the `text_model`, which is loaded again to predict.
    """

    def __init__(self, text_model: str | Path | None = None) -> None:
        self.model = None if text_model is None else str(text_model)
        if self.model and (folder := Path(self.model).expanduser()).is_dir():
            self.model = str(folder.resolve())  # prediction may run somewhere else

    def fit(self, values: list[str | None]) -> None:
        if self.model:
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
            return _embed(self.model, values)
        if not hasattr(self, "_columns"):
            self._columns = {term: at for at, term in enumerate(self.terms)}
        matrix = count_matrix(map(_terms, values), self._columns)
        matrix.data *= self.idf[matrix.indices]
        lengths = np.sqrt(matrix.multiply(matrix).sum(axis=1))
        matrix.data /= np.repeat(lengths, np.diff(matrix.indptr))
        return matrix


def _terms(text: str | None) -> Counter[str]:
    words = _WORD.findall(fold(text or ""))
    return Counter([*words, *map(" ".join, itertools.pairwise(words))])


def _embed(name: str, values: list[str | None]) -> Matrix:
    texts = {text: at for at, text in enumerate(dict.fromkeys(value or "" for value in values))}
    vectors = _load(name).encode(list(texts), normalize_embeddings=True, show_progress_bar=False)
    return vectors[[texts[value or ""] for value in values]]


@functools.lru_cache(maxsize=2)
def _load(name: str) -> Any:
    if not importlib.util.find_spec("sentence_transformers"):
        raise InputError('--text-model needs sentence-transformers: pip install ".[text]"')

    try:
        return SentenceTransformer(name, trust_remote_code=False)
    except (OSError, ValueError) as error:
        raise InputError(
            f'The text model "{name}" cannot be loaded. Give a folder, or a name on the model hub '
            f"such as sentence-transformers/all-MiniLM-L6-v2. The cause: {error}"
        ) from None
