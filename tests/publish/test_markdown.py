import re

import pytest
from hypothesis import given, settings
from hypothesis.strategies import booleans, lists, sampled_from
from markdown_it import MarkdownIt

from sounding.domain.report import Gap, Section, Style, Usage
from sounding.domain.text import count_words
from sounding.publish import to_markdown
from sounding.publish.markdown import escape
from sounding.publish.typography import one_line, printable
from tests.reports import (
    Builder,
    chinese,
    digest,
    english,
    guide,
    holding,
    hostile,
    no_evidence,
    texts,
)

PARSER = MarkdownIt("commonmark").enable(["table", "strikethrough"])


def inlines(markdown):
    return [token.children for token in PARSER.parse(markdown) if token.type == "inline"]


@settings(derandomize=True, deadline=None, max_examples=300)
@given(texts.map(one_line).filter(bool))
def test_any_text_reads_back_unchanged_wherever_it_stands(text):
    b = Builder()
    row = [b.say(text)]
    blocks = (
        b.block(row),
        b.block(row, kind="list"),
        b.block(row, kind="table", header=(text,)),
    )
    report = b.report(
        question="", title=text, sections=(Section(id="S1", title=text, blocks=blocks),)
    )
    lines = inlines(to_markdown(report))
    assert {token.type for line in lines for token in line} <= {"text", "code_inline"}
    assert ["".join(token.content for token in line) for line in lines] == [text] * 6


def test_the_only_link_is_the_address_of_a_source():
    tokens = [token for line in inlines(to_markdown(hostile())) for token in line]
    links = [token.attrs["href"] for token in tokens if token.type == "link_open"]
    assert [link[:21] for link in links] == ["https://site.example/"]
    assert not {"image", "html_inline"} & {token.type for token in tokens}


def test_a_bracket_after_a_marker_makes_no_link():
    b = Builder()
    cited = b.cite("https://site.example", "T", "^text^")
    block = b.block([b.say("成本下降。", cited), b.say("(另见下文)")])
    report = b.report(
        "zh", question="", title="T", sections=(Section(id="S1", title="A", blocks=(block,)),)
    )
    assert "成本下降。[1](另见下文)" in PARSER.render(to_markdown(report))


@pytest.mark.parametrize(
    "text", ["list[int] | None", "snake_case_name", "AT&T paid $5 (or 3 < 4)", "C# and x -> y!"]
)
def test_harmless_punctuation_is_left_alone(text):
    assert escape(text) == text


@pytest.mark.parametrize("address", ["https://a.example/x_y", "www.a.example", "me@a.example"])
def test_an_address_in_text_is_set_as_code(address):
    assert escape(f"See {address}.") == f"See `{address}`."


@pytest.mark.parametrize(
    "name", ["__annotate__", "_private", "class_", "cls.__dict__", "__init__.py", "_größe"]
)
def test_a_name_that_begins_or_ends_with_an_underscore_is_set_as_code(name):
    assert escape(f"Call {name}, or ({name}).") == f"Call `{name}`, or (`{name}`)."
    assert escape(f"调用{name}方法") == f"调用`{name}`方法"


@settings(derandomize=True, deadline=None, max_examples=300)
@given(lists(sampled_from([*"_.`\\*a é中(", "__", "www.a.example", "me@a.example"])).map("".join))
def test_names_and_addresses_read_back_however_they_touch(text):
    (line,) = inlines(f"x {escape(text)} x")
    assert "".join(token.content for token in line) == f"x {text} x"


def test_a_report_has_no_machinery_and_ends_with_limits_then_sources():
    markdown = to_markdown(english())
    assert markdown.startswith("# Battery ferries pay off where charging is cheap\n\n## Summary\n")
    assert "\n## Costs and operation\n\n### Energy\n" in markdown
    assert "passengers in 2025. [2, p. 4] That is" in markdown
    assert "the vessel. [1][4]\n" in markdown
    assert re.findall("^## (.*)", markdown, re.MULTILINE)[-2:] == [
        "Limits of this report",
        "Sources",
    ]
    assert "judge-model" not in markdown
    assert not re.search(r"analysis|Claims:|paid off\?", markdown)


@pytest.mark.parametrize(
    "expected",
    [
        "**Charge at night.** The tariff starts at 22:00. [1] Energy",
        "\n### Setting up\n\n1. Set `limit_kw` first. [3]\n2. Start it.\n",
        "if quay.ready:\n    quay.start()\n```\n\n*Source:* [3]\n\n3. Schedule it.\n",
        "```sh\n0 22 * * * quay start\n```\n\n*Listings are examples written for this report,",
        "*For illustration:* Suppose a crossing takes 300 kWh. Ten crossings then take",
        "*Author’s note:* We will order a third ferry.\n",
        "[3] Charger manual · QuayOS · status: superseded · <https://quay.example/manual>",
        "ferries\n\n> **What changed**\n>\n> Earlier report: Charging by day · first\n",
        ">   - Before: Charge by day.\n>   - Now: Charge at night.\n> - Unchanged: Traffic",
    ],
)
def test_every_kind_of_block_and_sentence(expected):
    assert expected in to_markdown(guide())


def test_an_illustration_is_labelled_once_and_never_cited():
    b = Builder()
    cited = b.cite("https://site.example", "T", "^text^")
    rows = [[b.say(f"Assume {n}.", cited, kind="illustration")] for n in (1, 2)]
    markdown = to_markdown(holding(b, b.block(*rows, kind="list")))
    assert markdown.endswith("**For illustration:**\n\n- Assume 1.\n- Assume 2.\n")


@settings(derandomize=True, deadline=None, max_examples=100)
@given(texts.map(printable).map(str.strip).filter(bool), texts)
def test_any_code_stays_inside_its_fence(code, language):
    b = Builder()
    markdown = to_markdown(holding(b, b.block([b.say(code)], kind="code", language=language)))
    (fence,) = (token for token in PARSER.parse(markdown) if token.type == "fence")
    assert fence.content == f"{code}\n"


@settings(derandomize=True, deadline=None, max_examples=400)
@given(texts.map(one_line), texts.map(one_line).filter(bool), texts.map(one_line), booleans())
def test_styled_words_read_back_in_their_style(before, words, after, is_bold):
    b = Builder()
    style = Style(start=len(before), end=len(before + words), kind="bold" if is_bold else "code")
    block = b.block([b.say(before + words + after, styles=(style,))])
    line = inlines(to_markdown(holding(b, block)))[-1]
    kinds = {token.type for token in line}
    assert ("strong_open" if is_bold else "code_inline") in kinds
    assert kinds <= {"text", "code_inline", "strong_open", "strong_close"}
    read = "".join(token.content for token in line)
    assert read.replace(" ", "") == (before + words + after).replace(" ", "")


def test_chinese_has_no_spaces_between_sentences_and_no_english_wording():
    markdown = to_markdown(chinese())
    assert "[1]需求同样稳健。“该航线全年运送旅客120万人次。”[2, 第 4 页]这比" in markdown
    assert "## 来源" in markdown
    assert "published" not in markdown


def test_a_digest_says_what_it_is_in_few_words():
    report = digest()
    markdown = to_markdown(report)
    assert "cited digest" in markdown
    assert "“Charging takes twelve minutes at either quay.” [2] “Energy" in markdown
    assert count_words(to_markdown(report.model_copy(update={"sections": ()}))) < 25


def test_no_evidence_lists_what_was_tried():
    markdown = to_markdown(no_evidence())
    assert "makes no claims" in markdown
    assert "## What was tried\n\n- The builder: Nothing relevant" in markdown


def test_a_long_list_of_gaps_is_cut_but_keeps_lost_work():
    gaps = [Gap(what=f"file {n}", why="unreadable") for n in range(40)]
    gaps.append(Gap(what="Editing", why="failed", lost=True))
    markdown = to_markdown(digest().model_copy(update={"gaps": gaps, "status": "partial"}))
    assert "> This report is incomplete" in markdown
    assert "## Limits of this report\n\n- Editing: failed" in markdown
    assert "- file 10: unreadable\n\n29 more are listed in report.html.\n" in markdown


def test_nothing_that_a_replay_changes_is_shown():
    replayed = english().model_copy(
        update={"run_id": "other", "usage": Usage(), "tasks": (), "seconds": 3.0}
    )
    assert to_markdown(replayed) == to_markdown(english())


def test_a_marker_holds_no_code():
    report = english()
    evidence = [each.model_copy(update={"locator": "_raw, row 2"}) for each in report.evidence]
    assert r", \_raw, row 2]" in to_markdown(report.model_copy(update={"evidence": evidence}))


def test_only_the_first_example_listing_says_so():
    b = Builder()
    page = b.cite("https://a.example/", "A", "^start()^")
    listings = [b.block([b.say(code, page)], kind="code") for code in ("start(a)", "start(b)")]
    markdown = to_markdown(holding(b, *listings))
    assert "start(a)\n```\n\n*Listings are examples" in markdown
    assert markdown.endswith("start(b)\n```\n")
