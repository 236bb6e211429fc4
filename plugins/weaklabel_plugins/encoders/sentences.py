"""Embeddings from a pretrained sentence-transformers model."""

import functools
import importlib.util
import itertools
import math
from pathlib import Path
from typing import Any

import numpy as np
lazy from sentence_transformers import SentenceTransformer

from weaklabel import Floats, InputError

# Unlike a digest of the weights, their embeddings also show another tokenizer or pooling.
# Model files hold those embeddings, so these must never change.
_PROBES = [
    "The food was good, but the service was bad and we waited for 45 minutes.",
    "Pump no. 7 FAILED again! Is it über-expensive to repair? 修理は高い。",
]
#: The distance between unit vectors that another processor or library can account for.
_TOLERANCE = 0.02
#: A piece's share of the token limit. The rest is for special tokens, a prompt and a cut word.
_FILL = 0.9


def load(name: str, revision: str | None) -> Any:
    """The model in this folder, or of this name and commit on the hub."""
    if not importlib.util.find_spec("sentence_transformers"):
        raise InputError("--text-model needs a library: pip install sentence-transformers")
    files = sorted(Path(name).rglob("*")) if Path(name).is_dir() else []
    return _load(name, revision, tuple(each.stat().st_mtime_ns for each in files if each.is_file()))


@functools.lru_cache(maxsize=2)
def _load(name: str, revision: str | None, _modified: tuple[int, ...]) -> Any:
    try:
        return SentenceTransformer(name, revision=revision, device="cpu", trust_remote_code=False)
    except (OSError, ValueError) as error:
        raise InputError(
            f'The text model "{name}" cannot be loaded. Give a folder, or a name on the model hub '
            f"such as sentence-transformers/all-MiniLM-L6-v2. The cause: {error}"
        ) from None


def probe(model: Any, device: str) -> Floats:
    """Embeddings by which to recognise this model."""
    return embed(model, _PROBES, device)


def check(name: str, found: Floats, expected: Floats) -> None:
    """Refuse a model whose probe is not the one that was stored."""
    if found.shape != expected.shape or np.linalg.norm(found - expected, axis=1).max() > _TOLERANCE:
        raise InputError(
            f'The text model "{name}" has changed since the fit: it embeds text differently. '
            "Put the earlier one back, or fit again."
        )


def embed(model: Any, texts: list[str], device: str) -> Floats:
    """A unit vector for each text, which is cut at the model's token limit."""
    options = {"device": device, "normalize_embeddings": True, "show_progress_bar": False}
    return np.asarray(model.encode(texts, **options))


def embed_whole(model: Any, texts: list[str], device: str) -> Floats:
    """The same, but a text past the limit gets the mean direction of its pieces."""
    pieces = [_pieces(model, text) for text in texts]
    vectors = embed(model, [*itertools.chain.from_iterable(pieces)], device)
    if len(vectors) == len(texts):
        return vectors
    sums = np.add.reduceat(vectors, np.cumsum([0, *map(len, pieces[:-1])]))
    return np.asarray(sums / np.maximum(np.linalg.norm(sums, axis=1, keepdims=True), 1e-12))


def _pieces(model: Any, text: str) -> list[str]:
    """The text in as few equal pieces as fit the token limit."""
    tokenizer: Any = getattr(model, "tokenizer", None)
    limit = model.max_seq_length
    if not getattr(tokenizer, "is_fast", False) or not limit:  # such as a bag of words
        return [text]
    tokens = tokenizer(text, add_special_tokens=False, return_offsets_mapping=True, verbose=False)
    spans = tokens["offset_mapping"]
    if len(spans) + tokenizer.num_special_tokens_to_add() <= limit:
        return [text]
    count = math.ceil(len(spans) / max(int(_FILL * limit) - 2, 1))
    cuts = [spans[k * len(spans) // count][0] for k in range(1, count)]
    return [text[start:end] for start, end in itertools.pairwise([0, *cuts, len(text)])]
