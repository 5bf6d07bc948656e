"""Search by meaning, fused by rank with search by words."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import lru_cache
from pathlib import Path

import numpy as np

from sounding.domain.documents import Hit
from sounding.tools.index import embedding
from sounding.tools.index.store import Store, hits_in

_CANDIDATES = 50
_RANK_DAMPING = 60
_LATIN_SHARE = 0.8


class Vectors:
    """A vector for each passage, kept in a file per document. Make it under the folder's lock."""

    def __init__(
        self,
        folder: Path,
        store: Store,
        stamps: Sequence[str],
        progress: Callable[[int, int], None] | None,
    ) -> None:
        self._store = store
        self._hits = lru_cache(maxsize=256)(lambda stamp: hits_in(store.document(stamp)))
        folder.mkdir(exist_ok=True)
        files = {stamp: folder / f"{stamp}.npy" for stamp in stamps}
        for stale in set(folder.iterdir()) - set(files.values()):
            stale.unlink()
        missing = [stamp for stamp, file in files.items() if not is_whole(file)]
        for done, stamp in enumerate(missing, 1):
            np.save(folder / "new.npy", embedding.embed([hit.quote for hit in self._hits(stamp)]))
            (folder / "new.npy").replace(files[stamp])
            if progress:
                progress(done, len(missing))
        blocks = {stamp: np.load(file) for stamp, file in files.items()}
        self._places = [(stamp, at) for stamp, block in blocks.items() for at in range(len(block))]
        self._matrix = np.concatenate(list(blocks.values()))

    def search(self, query: str, limit: int) -> list[Hit]:
        """A query in another script is matched by its words alone: the model cannot read it."""
        letters = [each.isascii() for each in query if each.isalpha()]
        if limit < 1 or sum(letters) <= _LATIN_SHARE * len(letters):
            return self._store.search(query, limit)
        depth = max(limit, _CANDIDATES)
        closeness = self._matrix @ embedding.embed([query])[0]
        places = (self._places[at] for at in np.argsort(-closeness, kind="stable")[:depth])
        by_meaning = [self._hits(stamp)[at] for stamp, at in places]
        return _fused([self._store.search(query, depth), by_meaning])[:limit]


def is_whole(file: Path) -> bool:
    try:
        np.load(file, mmap_mode="r")
    except (OSError, ValueError, EOFError):
        return False
    return True


def _fused(rankings: Sequence[Sequence[Hit]]) -> list[Hit]:
    scores: dict[Hit, float] = defaultdict(float)
    for ranking in rankings:
        for rank, hit in enumerate(ranking, 1):
            scores[hit.model_copy(update={"score": 0.0})] += 1 / (_RANK_DAMPING + rank)
    hits = (hit.model_copy(update={"score": score}) for hit, score in scores.items())
    return sorted(hits, key=lambda hit: -hit.score)
