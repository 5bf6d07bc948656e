import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sounding.domain.errors import UnreadableError
from sounding.tools.reading import limits, package, read_bytes, read_file
from tests.reading.files import pdf, zipped

PAGE = [(60, 700, "Hello there.")]
OLD_OFFICE = b"\xd0\xcf\x11\xe0" + bytes(60)


@pytest.mark.parametrize(
    ("name", "data", "cause"),
    [
        ("a.txt", b"", "empty"),
        ("a.txt", b" \n", "no text"),
        ("a.txt", b"\x89PNG\r\n\x1a\n" + bytes(range(256)), "binary"),
        ("a.html", b"<script>app()</script>", "no text"),
        ("a.pdf", pdf(PAGE)[:300], "corrupt"),
        ("a.pdf", pdf(PAGE, encrypt="secret"), "encrypted"),
        ("a.pdf", b"<html>Not found</html>", "not the PDF"),
        ("a.docx", zipped({"word/document.xml": "<w"}), "corrupt"),
        ("a.xlsx", zipped({"xl/workbook.xml": "<w/>"})[:40], "corrupt"),
        ("a.xlsx", OLD_OFFICE + "EncryptedPackage".encode("utf-16-le"), "encrypted"),
        ("a.msg", OLD_OFFICE, "not supported"),
        ("a.rst", "".join(f"{' ' * n}x\n\n" for n in range(99)).encode(), "nested"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_the_cause_is_named(name, data, cause):
    with pytest.raises(UnreadableError, match=cause) as raised:
        read_bytes(data, name)
    assert raised.value.uri == name


def test_oversized_files_are_refused_unread(tmp_path, monkeypatch):
    with (tmp_path / "a.txt").open("wb") as file:
        file.truncate(limits.MAX_BYTES + 1)
    with pytest.raises(UnreadableError, match="too large"):
        read_file(tmp_path / "a.txt")
    monkeypatch.setattr(package, "MAX_UNPACKED_BYTES", 10**6)
    with pytest.raises(UnreadableError, match="when unpacked"):
        package.format_of(zipped({"word/document.xml": bytes(2 * 10**6)}), "a.docx")


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
def test_a_pipe_is_not_waited_for(tmp_path):
    os.mkfifo(tmp_path / "a.txt")
    with pytest.raises(UnreadableError, match="not a regular file"):
        read_file(tmp_path / "a.txt")


def test_a_slow_read_is_killed_and_the_next_one_works(monkeypatch):
    with monkeypatch.context() as patch, pytest.raises(UnreadableError, match="took over"):
        patch.setattr(limits, "MAX_SECONDS", 0.05)
        read_bytes(b"<p>word</p>" * 500_000, "a.html")
    assert read_bytes(pdf(PAGE), "a.pdf").text == "Hello there."


def test_threads_get_their_own_replies():
    with ThreadPoolExecutor(6) as threads:
        texts = threads.map(lambda n: read_bytes(b"<p>Page %d" % n, "a.html").text, range(12))
    assert list(texts) == [f"Page {n}" for n in range(12)]


def test_a_script_without_a_main_guard_among_modules_of_its_own(tmp_path):
    for name in ("tools", "pypdfium2"):
        (tmp_path / f"{name}.py").write_text("raise SystemExit('imported')")
    (tmp_path / "a.pdf").write_bytes(pdf(PAGE))
    (tmp_path / "script.py").write_text(
        "from pathlib import Path\nfrom sounding.tools.reading import read_file\n"
        "print(read_file(Path('a.pdf')).text)"
    )
    command = [sys.executable, "-X", "dev", "script.py"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=60)
    assert (done.stdout, done.stderr) == ("Hello there.\n", "")


PIECES = [*'\n\n`*|_:#>[]<",;\t -=+', "word", ".. ", "::", "=== ===", "+--+", "---", "长", "1"]


@settings(derandomize=True, max_examples=150, deadline=None)
@given(st.lists(st.sampled_from(PIECES)), st.sampled_from(["a.txt", "a.md", "a.rst", "a.csv"]))
def test_any_text_gives_ordered_segments_or_a_cause(pieces, name):
    try:
        document = read_bytes("".join(pieces).encode(), name, "text/plain; charset=utf-8")
    except UnreadableError as error:
        assert "corrupt" not in error.cause
        return
    edges = [edge for each in document.segments for edge in (each.start, each.end)]
    assert edges == sorted(edges) and edges[-1] <= len(document.text)
