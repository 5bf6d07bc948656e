import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sounding.domain.sanitize import (
    invented_addresses,
    parse_inline,
    sanitize,
    sanitize_code,
    with_markup,
)

PIECES = [
    *"[]()<>*_`!#&;.,/:@ \n\u202e\ud800²a1",
    "http",
    "://",
    "www.",
    ".com",
    "P1",
    "div",
    "amp",
]


@pytest.mark.parametrize(
    ("typed", "expected"),
    [
        ("It grew (see https://a.example/x_(y)).", "It grew."),
        ("It grew, https://a.example/x.", "It grew."),
        ("Ask bob@a.example or www.a.example, today", "Ask or, today"),
        ("Shown by fake-site.com and fake.museum/page.", "Shown by and."),
        ("It grew (doi:10.1234/abc.5).", "It grew."),
        (
            "A [study](http://a.example) ![x](y.png) agrees [1](http://b.example).",
            "A study agrees.",
        ),
        ('<a href="x">Yes</a>,<br>it <b>is</b><script>alert(1)</script>.', "Yes, it is."),
        ("It grew [1], [2][^3] (P1, P2) [P3]【3】.¹²", "It grew."),
        ("It grew (Smith et al., 2022) fast [Lind, 2001a, p. 4].", "It grew fast."),
        ("It grew (see Öst & Lind 2019; Wu, Li, and Ng, 2020).", "It grew."),
        ("It grew [1, line 6][12, p. 4; P2, row 7] [2, 第 4 页]〔3〕 (ref. 3).", "It grew."),
        ("It grew [cite: 3, 4][web:1] [#3] [S1.2] [Source: Reuters].", "It grew."),
        ("It <marquee>grew</marquee> [@lind01] \\cite{lind} [citation needed].", "It grew."),
        ("It grew ｈｔｔｐｓ：／／fake.com today.", "It grew today."),
        ("It grew[1] fast².", "It grew fast."),
        ("## A **bold**, *new* and `neat`\n_idea_", "A bold, new and neat idea"),
        ("ht\u200btp://a.example\u202e/x done\ud800", "done"),
        ("&lt;img src=x&gt;AT&T", "AT&T"),
        ("增长了（来源：https://a.example/x）。见fake.cn。", "增长了。见。"),
    ],
)
def test_addresses_markup_and_marks_are_removed(typed, expected):
    assert sanitize(typed) == expected


@pytest.mark.parametrize(
    "text",
    [
        "Use __init__, os.path, list[int], *args and **kwargs if a < b and c > d.",
        "See pylock.toml, README.md, setup.py/setup.cfg, Node.js and .NET.",
        "Call logger.info(x) on sys.argv[1], List<String> or handlers[name](event).",
        "It rose (May 2024), fell (FY 2019) and held (Q1, 2020).",
        "It covers 5 km² at 2*3*4 or 10⁶ (2019), in C# and snake_case_names.",
    ],
)
def test_technical_text_survives(text):
    assert sanitize(text) == text


def test_a_source_vouches_for_a_name_tag_or_whole_address():
    sources = ["Booking.com wraps https://booking.com/x in a <div>."]
    assert sanitize("Booking.com uses <div>.", sources) == "Booking.com uses <div>."
    assert sanitize("Booking.com uses <div> tags.") == "uses tags."
    assert sanitize("At https://booking.com/x.", sources) == "At https://booking.com/x."
    assert sanitize("At https://booking.com/xy or booking.co or king.com", sources) == "At or or"


def test_an_author_and_year_stay_only_if_a_source_names_the_author():
    text = "It grew (Lind, 2001) and fell (Smith, 2001)."
    assert sanitize(text, ["As Lind showed in 2001."]) == "It grew (Lind, 2001) and fell."


def test_deeply_nested_markup_leaves_no_address():
    assert "://" not in sanitize("http:/" + "<" * 30 + "b>" * 30 + "/a.example")


@settings(derandomize=True, max_examples=500, deadline=None)
@given(st.lists(st.sampled_from(PIECES), max_size=30).map("".join) | st.text())
def test_plain_is_idempotent_on_one_line_and_free_of_addresses(text):
    result = sanitize(text)
    assert sanitize(result) == result
    assert not any(bad in result for bad in ("://", "\n", "\0", "\u202e", "<div>", "[P1]"))
    result.encode("utf-8")


def test_an_unclosed_list_of_places_is_read_without_backtracking():
    text = "[" + "1, p. 1-1-1-1-1, " * 30 + "and so on"
    assert sanitize(text) == text


@pytest.mark.parametrize(
    "text",
    [
        "There are 256³² keys.",
        "It binds Fe³⁺ and SO₄²⁻ over 12 mi², or (a+b)².",
        "It has an interval of [12, 18].",
        "It returns [1, 2, 3] for the shape [3, 224, 224].",
        "Allow 192.168.0.0/16 and 10.0.0.0/8.",
        "Write to ops@a.example or see https://a.example/x_(y).",
        'Type &amp; in <a href="x">, and match [^a-z].',
    ],
)
def test_what_a_source_holds_is_never_stripped(text):
    assert sanitize(text, [f"Before. {text} After."]) == text
    assert sanitize(text, ["Something else."]) != text


@pytest.mark.parametrize("mark", [".[12]", " [12].", "[12].", " [3, 4].", ".¹²", "¹²."])
def test_a_sources_own_footnote_mark_is_removed(mark):
    assert sanitize(f"It grew{mark}", [f"It grew{mark}"]) == "It grew."


@pytest.mark.parametrize(
    "typed",
    [
        "Use **`a[1]` now**, not `<div>`, `*args`, `__init__` or `x ** 2`.",
        "**Note:** call `self.app` and `` a`b ``.",
        "这是**重点**内容。",
    ],
)
def test_inline_styles_survive_a_round_trip(typed):
    text, styles = parse_inline(typed, [])
    assert styles
    assert with_markup(text, styles) == typed


def test_styles_keep_their_words_when_marks_and_addresses_go():
    text, styles = parse_inline("It [1] is **fast [2]**: `get http://a.example/x now` *ok*", [])
    assert text == "It is fast: get now ok"
    assert [(text[s.start : s.end], s.kind) for s in styles] == [
        ("fast", "bold"),
        ("get now", "code"),
    ]
    assert "fake.com" not in parse_inline("See `fake`.com or fake**.com** now", [])[0]


def test_invented_addresses_are_found_in_prose_and_code():
    code = 'os.path.me\nasyncio.run(self.app, logger.info)\nget("https://a.example/x", "b.io")'
    assert invented_addresses(code, []) == ["https://a.example/x", "b.io"]
    assert invented_addresses(code, ["See https://a.example/x, on b.io."]) == []
    assert invented_addresses("Ask b@c.org of d.com about self.app.", []) == ["b@c.org", "d.com"]


def test_a_listing_keeps_its_lines_and_loses_its_fence():
    assert sanitize_code("```py\r\nif a:\r\n\tb[1]\u202e\n\n  c\n```\n") == "if a:\n\tb[1]\n\n  c"


@pytest.mark.parametrize(
    "address",
    [
        *("http://localhost:8000/runs", "http://127.0.0.1:5000/", "https://api.example.com/v1"),
        *("example.org", "ada@example.com", "postgresql://app:secret@localhost:5432/shop"),
        *("redis://cache:6379/0", "sqlite:///tenant.db", "http://{host}:{port}/runs"),
    ],
)
def test_code_may_use_an_address_that_leads_to_nobody(address):
    assert invented_addresses(f'connect("{address}")\n', []) == []
    assert parse_inline(f"Call `{address}` first.")[0] == f"Call {address} first."
    assert address not in sanitize(f"It is documented at {address} in full.")


@pytest.mark.parametrize(
    "address",
    [
        *("https://example.com.a.example/", "http://localhost@a.example/", "https:///a.example"),
        *("https://notexample.com", "https://example.com/?to=https://a.example", "http://12345/"),
        "https://a.example#@localhost",
    ],
)
def test_an_address_that_only_resembles_an_example_is_invented(address):
    assert invented_addresses(f'connect("{address}")\n', []) == [address]
