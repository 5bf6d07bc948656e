"""Documents for a query in another language, by the meaning of their titles and first words.

Embedding every passage of a large folder would take many minutes.
"""

import re
from collections.abc import Sequence
from itertools import chain, zip_longest
from pathlib import Path

import numpy as np

from sounding.domain.documents import Document, Hit
from sounding.tools import reranking
from sounding.tools.index.dense import is_whole
from sounding.tools.index.store import Store, hits_in

_OPENING = 170
"""In characters."""
_NUMBER = re.compile(r"^(?:\w+ )?[\w.]*\d[.:]\s")
_BATCH = 64
_BY_WORDS = 3
_COMMON = 0.01
"""A word in this share of the passages, such as a manual's product, would draw the query to the
documents that are about nothing else."""


class Openings:
    """A vector for each document, kept in a file. Make it under the folder's lock."""

    def __init__(self, folder: Path, store: Store, stamps: Sequence[str]) -> None:
        self._store, self._stamps, self._embed = store, stamps, reranking.load_embedder()
        folder.mkdir(exist_ok=True)
        files = {stamp: folder / f"{stamp}.npy" for stamp in stamps}
        missing = [stamp for stamp, file in files.items() if not is_whole(file)]
        for batch in (missing[at : at + _BATCH] for at in range(0, len(missing), _BATCH)):
            vectors = self._embed([_opening_of(store.document(stamp)) for stamp in batch])
            for stamp, vector in zip(batch, vectors, strict=True):
                np.save(files[stamp], vector)
        matrix = np.array([np.load(file) for file in files.values()])
        matrix -= matrix.mean(axis=0)  # what all the documents share tells none apart
        self._matrix = matrix / (np.linalg.norm(matrix, axis=1, keepdims=True) + 1e-9)

    def search(self, query: str, limit: int) -> list[Hit]:
        """A passage of each of the nearest documents, and of a few that hold the query's names."""
        telling = re.sub(r"[A-Za-z]+", lambda word: self._unless_common(word[0]), query)
        first = re.split("(?<=[?？])", telling)[0]  # it names the subject, so it counts twice
        closeness = self._matrix @ self._embed([telling, first]).sum(axis=0)
        nearest = (self._stamps[at] for at in np.argsort(-closeness, kind="stable")[:limit])
        by_meaning = [hit for stamp in nearest for hit in hits_in(self._store.document(stamp))[:1]]
        hits: dict[str, Hit] = {}
        for hit in chain(*zip_longest(by_meaning, self._store.search(telling, _BY_WORDS))):
            if hit:
                hits.setdefault(hit.uri, hit)
        return list(hits.values())[:limit]

    def _unless_common(self, word: str) -> str:
        holders, passages = self._store.count(word)
        return "" if holders > max(_COMMON * passages, 20) else word


def _opening_of(document: Document) -> str:
    prose = [each for each in document.segments if each.kind == "prose"][:10]
    text = " ".join(document.text[each.start : each.end] for each in prose) or document.text
    return f"{_NUMBER.sub('', document.title)}. {text[:_OPENING]}"
