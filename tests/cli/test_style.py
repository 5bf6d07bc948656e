import pytest

from sounding.cli.main import main
from tests.corpus import QUESTION

STYLE = "Write “färja” for ferry, and prefer short sentences to long ones."


def research(docs, *flags):
    return main(["research", QUESTION, "--docs", str(docs), "--depth", "quick", "--yes", *flags])


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_instructions_language_and_length_reach_the_writers(model, docs, tmp_path, encoding):
    (file := tmp_path / "style.txt").write_text(f"{STYLE}\r\n", encoding)
    assert research(docs, "--instructions", f"@{file}", "--language", "de", "--words", "777") == 0
    assert STYLE in model.of("writer")[0].prompt
    assert "777" in model.of("spec_writer")[0].prompt
    assert "German" in model.of("writer")[0].prompt or ": de" in model.of("writer")[0].prompt


@pytest.mark.parametrize(
    "flags", [("--instructions", "@missing.txt"), ("--language", "German!"), ("--words", "3")]
)
def test_a_wrong_one_is_refused_before_any_call(model, docs, flags):
    assert research(docs, *flags) == 2
    assert not model.calls
