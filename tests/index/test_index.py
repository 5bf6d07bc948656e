import subprocess
import sys

import pytest

from sounding.domain.errors import InputError, UnreadableError
from sounding.tools.index import Index, index_folder
from tests.reading.files import SCAN, pdf


@pytest.fixture
def docs(tmp_path, monkeypatch):
    monkeypatch.setenv("SOUNDING_HOME", str(tmp_path / "home"))
    monkeypatch.delenv("SOUNDING_OCR", raising=False)
    folder = tmp_path.resolve() / "docs"
    folder.mkdir()
    (folder / "birds.md").write_text("# Birds\n\nHerons nest in trees.")
    (folder / "cars.txt").write_text("The automobile needs petrol.")
    return folder


def names(index, query, limit=5):
    return [hit.uri.rpartition("/")[2] for hit in index.search(query, limit)]


def files_read(index):
    steps = []
    index.update(lambda done, total: steps.append(done))
    return len(steps)


def test_a_hit_is_a_span_of_the_stored_text(docs):
    index = Index([docs])
    [hit] = index.search('where do "herons" nest? title:(', 5)
    assert index.document(hit.uri).text[hit.passage.start : hit.passage.end] == hit.quote
    assert (hit.title, hit.passage.locator) == ("Birds", "line 3")
    assert index.search("", 5) == index.search("herons", 0) == []


def test_only_changes_are_read_and_deleted_files_are_forgotten(docs):
    assert [files_read(Index([docs])) for _ in range(2)] == [2, 0]
    (docs / "birds.md").write_text("# Birds\n\nStorks nest on roofs.")
    (docs / "cars.txt").unlink()
    index = Index([docs])
    assert files_read(index) == 1
    assert (names(index, "storks"), names(index, "herons petrol")) == (["birds.md"], [])


def test_problems_are_told_every_time_and_read_once(docs):
    (docs / "broken.pdf").write_bytes(b"%PDF-1.4")
    (docs / "mixed.pdf").write_bytes(pdf([(60, 700, "Typed words.")], SCAN))
    first = Index([docs]).update()
    assert first.documents == 3
    assert "corrupt" in first.problems[0].cause and "p. 2" in first.problems[1].cause
    assert files_read(Index([docs])) == 0
    assert Index([docs]).update() == first
    (docs / "broken.pdf").unlink()
    assert Index([docs]).update().problems == first.problems[1:]


def test_a_run_sees_only_its_folders(docs):
    other = docs.parent / "private"
    other.mkdir()
    (other / "secret.txt").write_text("Herons know the secret.")
    Index([docs, other]).update()
    (docs / "link.txt").symlink_to(other / "secret.txt")
    (docs / "folder").symlink_to(other)
    (docs / "loop").symlink_to(docs)
    index = Index([docs])
    assert len(index.update().problems) == 2
    assert names(index, "herons secret") == ["birds.md"]
    with pytest.raises(UnreadableError):
        index.document(str(other / "secret.txt"))


def test_ties_are_ordered_by_path(docs):
    for name in "dbca":
        (docs / f"{name}.txt").write_text("Same words.")
        Index([docs]).update()
    assert names(Index([docs]), "words", 2) == ["a.txt", "b.txt"]


def test_an_open_index_outlives_another_s_update(docs):
    index = Index([docs])
    index.update()
    (docs / "birds.md").unlink()
    Index([docs]).update()
    assert "Herons" in index.document(index.search("herons", 1)[0].uri).text


def test_two_processes_at_once(docs):
    code = (
        "import sys; from sounding.tools.index import Index;"
        "print(len(Index([sys.argv[1]]).search('herons petrol', 9)))"
    )
    command = [sys.executable, "-c", code, docs]
    runs = [subprocess.Popen(command, stdout=subprocess.PIPE, text=True) for _ in range(2)]
    assert [run.communicate(timeout=60)[0] for run in runs] == ["2\n", "2\n"]


def test_a_damaged_index_is_rebuilt(docs):
    Index([docs]).update()
    for file in (docs.parent / "home").rglob("meta.json"):
        file.write_bytes(b"damaged")
    assert names(Index([docs]), "herons") == ["birds.md"]


@pytest.mark.parametrize("part", ["store", "idx", "term"])
@pytest.mark.parametrize("damage", ["overwritten", "cut short", "deleted"])
def test_a_damaged_segment_is_rebuilt(docs, part, damage):
    Index([docs]).update()
    [file] = (docs.parent / "home").rglob(f"*.{part}")
    data = file.read_bytes()
    file.unlink()
    if damage != "deleted":
        file.write_bytes(data[:-30] if damage == "cut short" else b"\xff" * 12 + data[12:])
    assert names(Index([docs]), "herons") == ["birds.md"]
    assert files_read(Index([docs])) == 0


def holds(folder, word):
    return any(word in file.read_bytes() for file in folder.rglob("*") if file.is_file())


def test_no_text_of_a_removed_document_is_kept(docs):
    home = docs.parent / "home"
    (docs / "secret.txt").write_text("Qxzjvwk")
    Index([docs]).update()
    assert holds(home, b"xzjvwk")
    (docs / "secret.txt").unlink()
    index = Index([docs])
    assert files_read(index) == 0
    assert not holds(home, b"xzjvwk")
    assert "Herons" in index.document(index.search("herons", 1)[0].uri).text


def test_indexes_of_an_earlier_format_or_of_a_removed_folder_are_removed(docs):
    indexes = docs.parent / "home" / "index"
    (indexes / f"v4-{'a' * 24}").mkdir(parents=True)
    Index([docs / "cars.txt"]).update()
    (docs / "cars.txt").unlink()
    Index([docs]).update()
    assert list(indexes.iterdir()) == [index_folder([docs])]


def test_files_of_an_unknown_type_are_named(docs):
    for name in ("survey.sav", "style.css", *(f"scan{n}.png" for n in range(8))):
        (docs / name).write_bytes(b"\0")
    causes = {p.subject.rpartition("/")[2]: p.cause for p in Index([docs]).update().problems}
    assert list(causes) == [*(f"scan{n}.png" for n in range(5)), "survey.sav"]
    assert "3 more files" in causes["scan4.png"] and "skipped" in causes["survey.sav"]


def test_nothing_to_read_is_an_error(docs):
    with pytest.raises(InputError, match="No such file"):
        Index([docs / "missing"]).update()
    (docs / "empty.txt").touch()
    index = Index([docs / "empty.txt"])
    for _ in range(2):
        with pytest.raises(InputError, match=r"empty\.txt: it is empty"):
            index.search("herons", 1)


@pytest.mark.real_model
def test_dense_retrieval_finds_other_words_for_the_same_thing(docs):
    assert names(Index([docs]), "vehicle fuel") == []
    assert names(Index([docs], dense=True), "vehicle fuel", 1) == ["cars.txt"]
    (docs / "cars.txt").unlink()
    assert names(Index([docs], dense=True), "vehicle fuel") == ["birds.md"]
