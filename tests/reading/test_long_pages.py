"""Long pages that mark their main part, and how pages share the reader's workers."""

import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from sounding.tools.reading import pool, read_bytes
from sounding.tools.reading.job import ReadJob

SENTENCE = "Survey {} of the Halvik bridge ties its cost and its traffic to how it was built. "
BODY = "".join(f"<p>{SENTENCE.format(n) * 3}</p>" for n in range(90))
MENU = "".join(f'<li><a href="/{n}">Another story, number {n}</a></li>' for n in range(40))


def page(inside):
    markup = (
        f"<html><head><title>The bridge</title></head><body><ul>{MENU}</ul>"
        f'<main><h1>The bridge</h1><p class="author">By Ada Lind</p>{inside}'
        '<p><time datetime="2021-03-04">4 March 2021</time></p></main>'
        "<div><p>Subscribe to our letter, which comes every week.</p></div></body></html>"
    )
    return read_bytes(markup.encode(), "https://news.example/bridge", "text/html")


def test_a_long_main_part_is_kept_whole_with_its_byline_and_date():
    document = page(f'{BODY}<nav>Back to the top</nav><p style="display:none">Unseen</p>')
    assert all(SENTENCE.format(n).strip() in document.text for n in range(90))
    for words in ("Another story", "Subscribe", "Back to the top", "Unseen"):
        assert words not in document.text
    assert (document.authors, document.published) == (("Ada Lind",), "2021-03-04")


def test_a_listing_keeps_its_spacing_and_loses_what_it_hides():
    coloured = '<span class="k">if</span> load:\n    <span class="n">close</span>()'
    hiding = 'open(<span style="display:none">secret</span><span>gate</span>)'
    document = page(f"{BODY}<pre>{coloured}</pre><pre>{hiding}</pre>")
    assert "if load:\n    close()\n\nopen(gate)" in document.text


def test_a_menu_left_open_does_not_cost_the_date():
    markup = f'<nav><ul><li><main><p><time datetime="2021-03-04">Spring</time></p>{BODY}</main>'
    assert read_bytes(markup.encode(), "https://news.example/a.html").published == "2021-03-04"


@pytest.mark.parametrize("layout", ["<main>{0}{1}</main>", "{0}<main>{1}</main>"])
def test_a_byline_that_is_marked_as_a_menu(layout):
    byline = (
        '<nav><ul><li><time datetime="2021-03-04">Spring</time></li>'
        '<li class="author"><a rel="author" href="/ada">Ada Lind</a></li></ul></nav>'
    )
    document = read_bytes(layout.format(byline, BODY).encode(), "https://news.example/a.html")
    assert (document.authors, document.published) == (("Ada Lind",), "2021-03-04")


def test_a_page_that_its_own_script_reveals_is_read():
    markup = f"<body hidden><p>{SENTENCE}</p><script>{'show();' * 200}</script></body>"
    assert read_bytes(markup.encode(), "https://news.example/a.html").text == SENTENCE.strip()


def test_comments_inside_the_main_part_are_left_out():
    remark = "<p>I am a reader, and I think that this bridge was a waste of our money.</p>"
    document = page(f'<article>{BODY}</article><div id="comments">{remark * 3}</div>')
    assert SENTENCE.format(45).strip() in document.text and "a reader" not in document.text


def test_pages_share_one_worker_until_one_of_them_stalls(monkeypatch):
    started, stalled, over = [], threading.Event(), threading.Event()

    class Worker:
        def __init__(self):
            started.append(self)

        def is_alive(self):
            return True

        def stop(self):
            pass

        def ask(self, what, job):
            if job.data:
                stalled.set()
            over.wait(30 if job.data else 0.005)
            return {"result": job.data}

    def read(data):
        return workers.run("document", ReadJob(data, "https://news.example/", "html"))

    monkeypatch.setattr(pool, "_Worker", Worker)
    monkeypatch.setattr(pool, "_PATIENCE", 30)
    workers = pool._Pool()
    with ThreadPoolExecutor(3) as threads:
        assert list(threads.map(read, [b""] * 6)) == [b""] * 6 and len(started) == 1
        monkeypatch.setattr(pool, "_PATIENCE", 0.01)
        slow = threads.submit(read, b"slow")
        stalled.wait(30)
        assert read(b"") == b"" and len(started) == 2 and not slow.done()
        over.set()
