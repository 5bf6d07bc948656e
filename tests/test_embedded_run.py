"""Whole runs on the real rankers."""

import re
import shlex
from pathlib import Path

import pytest

from sounding import research
from sounding.cli.main import parser
from tests.corpus import assert_sound, write_corpus

pytestmark = pytest.mark.real_model

ROOT = Path(__file__).parent.parent


def test_the_readmes_first_command_gives_a_sound_digest():
    readme = (ROOT / "README.md").read_text("utf-8")
    command = re.search(r"^python3 bootstrap.py (research .*)$", readme, re.MULTILINE)[1]
    args = parser().parse_args(shlex.split(command))

    result = research(args.question, docs=[ROOT / d for d in args.docs], depth=args.depth)

    assert result.status == "complete", result.error
    assert_sound(result)
    assert result.report.usage.calls == 0
    assert {claim.verdict for _, claim in result.report.claims()} == {"quoted"}
    assert len(result.markdown.split()) <= 900


def test_a_question_that_the_documents_do_not_answer_gets_no_report(docs):
    result = research("What did the Channel Tunnel cost?", docs=[docs], depth="quick")

    assert result.status == "no_evidence", result.error
    assert not list(result.report.claims())


@pytest.mark.parametrize(
    "question", ["Halvik 大桥的造价是多少？", "Wie viel hat die Halvik-Brücke gekostet?"]
)
def test_a_question_in_another_language_needs_no_language_model(docs, question):
    result = research(question, docs=[docs], depth="quick")

    assert result.report.usage.calls == 0
    assert "1,200,000 crowns" in result.markdown
    assert research("金门大桥的造价是多少？", docs=[docs], depth="quick").status == "no_evidence"


def test_chinese_documents_are_ranked_with_no_language_model(tmp_path):
    text = "# 哈维克大桥\n\n哈维克大桥于2016年建成通车。\n\n大桥的总造价为38亿克朗。\n"
    folder = write_corpus(tmp_path, {"桥.md": text, "花.md": "# 月季\n\n月季应在冬末修剪。\n"})

    result = research("哈维克大桥的造价是多少？", docs=[folder], depth="quick")

    assert result.report.usage.calls == 0
    assert "38亿克朗" in result.markdown
    assert research("金门大桥是谁设计的？", docs=[folder], depth="quick").status == "no_evidence"
