"""The tantivy index of one set of paths.

A record is a passage, filed under its file's stamp; a file's first record also carries the whole
document, and what could not be read. So one commit changes all at once, and a searcher is a
consistent snapshot.
"""

import shutil
import time
from collections.abc import Iterable, Iterator, Set
from contextlib import suppress
from pathlib import Path

import tantivy
from tantivy import Occur, Query

from sounding.domain.documents import Document, Hit, Passage, Problem
from sounding.tools.index.integrity import is_intact
from sounding.tools.passages import passages
from sounding.tools.reading.draft import unread_parts
from sounding.tools.terms import query_terms, terms

_WEIGHTS = {"body": 1.0, "context": 0.3}
_HEAP_BYTES = 64_000_000
_MAX_QUERY_TERMS = 512
_COMMIT_SECONDS = 30
_MAX_TIES = 2000


class Store:
    """Open and write only while holding the folder's lock. A damaged index is opened empty."""

    def __init__(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        if is_intact(folder):
            with suppress(ValueError):
                self._open(folder)
                return
        shutil.rmtree(folder)
        folder.mkdir()
        self._open(folder)

    def _open(self, folder: Path) -> None:
        builder = tantivy.SchemaBuilder()
        for field in _WEIGHTS:
            builder.add_text_field(
                field, stored=True, tokenizer_name="whitespace", index_option="freq"
            )
        for field in ("stamp", "first_of", "problem_of"):
            builder.add_text_field(field, stored=True, tokenizer_name="raw", index_option="basic")
        for field in ("hit", "document", "problem"):
            builder.add_bytes_field(field, stored=True)
        self._schema = builder.build()
        self._index = tantivy.Index(self._schema, str(folder))
        self._index.config_reader("manual")
        self._searcher = self._index.searcher()

    def stamps(self) -> set[str]:
        """The stamps of the documents."""
        return self._values("first_of")

    def problems(self) -> dict[str, Problem]:
        """By stamp, the files that could not be read, or only in part."""
        return {
            stamp: Problem.model_validate_json(self._record("problem_of", stamp)["problem"][0])
            for stamp in self._values("problem_of")
        }

    def write(self, stale: Set[str], fresh: Iterable[tuple[str, Document | Problem]]) -> None:
        """Forget the stale stamps and add the fresh files. An interruption loses little work."""
        writer = self._index.writer(_HEAP_BYTES, 1)
        committed = time.monotonic()
        try:
            if stale:
                self._copy_without(stale, writer)
            for stamp, outcome in fresh:
                for record in _records(stamp, outcome):
                    writer.add_document(record)
                if time.monotonic() - committed > _COMMIT_SECONDS:
                    writer.commit()
                    committed = time.monotonic()
            writer.commit()
            writer.garbage_collect_files()
        finally:
            writer.wait_merging_threads()
        self._index.reload()
        self._searcher = self._index.searcher()

    def _copy_without(self, stale: Set[str], writer: tantivy.IndexWriter) -> None:
        """Deleting a record only marks it, and leaves its text on disk. So the rest are copied."""
        kept = Query.boolean_query(
            [
                (Occur.Must, Query.all_query()),
                (Occur.MustNot, Query.term_set_query(self._schema, "stamp", list(stale))),
            ]
        )
        writer.delete_all_documents()
        hits = self._searcher.search(kept, max(1, self._searcher.num_docs), count=False).hits
        for address in sorted((each for _, each in hits), key=lambda a: (a.segment_ord, a.doc)):
            writer.add_document(self._searcher.doc(address))

    def document(self, stamp: str) -> Document:
        return Document.model_validate_json(self._record("first_of", stamp)["document"][0])

    def search(self, text: str, limit: int) -> list[Hit]:
        """The best passages. Equal scores are ordered by place, not by when they were indexed."""
        limit = min(limit, self._searcher.num_docs)
        if limit < 1:
            return []
        query = Query.boolean_query(
            [
                (Occur.Should, Query.boost_query(self._term(field, term), weight))
                for term in query_terms(text)[:_MAX_QUERY_TERMS]
                for field, weight in _WEIGHTS.items()
            ]
        )
        found = self._scored(query, limit + 1)
        if len(found) > limit and found[limit][0] == found[limit - 1][0]:
            cut = found[limit][0]
            found = [each for each in self._scored(query, limit + _MAX_TIES) if each[0] >= cut]
        hits = [
            Hit.model_validate_json(self._searcher.doc(address)["hit"][0]).model_copy(
                update={"score": score}
            )
            for score, address in found
        ]
        return sorted(hits, key=lambda hit: (-hit.score, hit.uri, hit.passage.start))[:limit]

    def count(self, word: str) -> tuple[int, int]:
        """How many passages hold a word, and how many there are."""
        holders = (self._searcher.doc_freq("body", term) for term in terms(word))
        return min(holders, default=0), self._searcher.num_docs

    def _values(self, field: str) -> set[str]:
        found = self._searcher.terms_with_prefix(field, "", Query.all_query())
        return {value for value, holders in found if holders}

    def _record(self, field: str, stamp: str) -> tantivy.Document:
        [(_, address)] = self._searcher.search(self._term(field, stamp), 1).hits
        return self._searcher.doc(address)

    def _scored(self, query: Query, limit: int) -> list[tuple[float, tantivy.DocAddress]]:
        hits = self._searcher.search(query, limit, count=False).hits
        return [(round(score, 4), address) for score, address in hits]

    def _term(self, field: str, term: str) -> Query:
        return Query.term_query(self._schema, field, term, "freq" if field in _WEIGHTS else "basic")


def hits_in(document: Document) -> list[Hit]:
    """Every passage of a document, unscored."""
    return [_hit(document, passage) for passage in passages(document)]


def _records(stamp: str, outcome: Document | Problem) -> Iterator[tantivy.Document]:
    if isinstance(outcome, Problem):
        record = tantivy.Document()
        record.add_text("stamp", stamp)
        record.add_text("problem_of", stamp)
        record.add_bytes("problem", outcome.model_dump_json().encode())
        yield record
        return
    document = outcome
    for problem in unread_parts(document):
        yield from _records(stamp, problem)
    for number, hit in enumerate(hits_in(document)):
        record = tantivy.Document()
        record.add_text("stamp", stamp)
        record.add_text("body", " ".join(terms(hit.quote)))
        record.add_text("context", " ".join(terms(f"{document.title} {hit.passage.heading}")))
        record.add_bytes("hit", hit.model_dump_json().encode())
        if number == 0:
            record.add_text("first_of", stamp)
            record.add_bytes("document", document.model_dump_json().encode())
        yield record


def _hit(document: Document, passage: Passage) -> Hit:
    quote = document.text[passage.start : passage.end]
    return Hit(uri=document.uri, title=document.title, passage=passage, quote=quote, score=0)
