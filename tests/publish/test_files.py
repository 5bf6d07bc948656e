import json
import os
import sys

import pytest

from sounding.domain.errors import InputError
from sounding.domain.report import Report
from sounding.publish import FORMATS, check_folder, render, require, write
from sounding.publish.privacy import redact
from sounding.tools.index.files import survey
from tests.reports import english, guide, hostile, no_evidence


def test_three_files_are_always_written_and_each_only_once(tmp_path):
    folder = tmp_path / "new" / "folder"
    paths = write(no_evidence(), folder, ["md", " BIB", "bib"])
    assert [p.name for p in paths] == ["report.md", "report.html", "report.json", "report.bib"]
    assert set(folder.glob("[!.]*")) == set(paths)


def test_json_has_flat_claims_and_is_the_whole_report():
    record = json.loads(render(english(), "json"))
    assert record["claims"][0] == {
        "id": "C1",
        "section": "summary",
        "text": "Battery ferries cut energy cost per crossing on two of three routes.",
        "verdict": "supported",
        "evidence": [english().evidence[1].id],
        "premises": [],
    }
    assert "Demand held up too." not in [claim["text"] for claim in record["claims"]]
    assert Report.model_validate(record) == redact(english())


@pytest.mark.parametrize("name", FORMATS)
def test_every_format_is_the_same_each_time_whatever_the_text(name):
    sections = (*hostile().sections, *english().sections)
    both = {
        key: getattr(hostile(), key) + getattr(english(), key) for key in ("evidence", "sources")
    }
    report = hostile().model_copy(
        update={"title": "β\x00\x0b\r\ud800\uffff", "sections": sections, **both}
    )
    assert render(report, name) == render(report, name)


def test_an_unknown_format_is_named_before_anything_is_written(tmp_path):
    with pytest.raises(InputError, match=r"'epub'.*docx"):
        write(english(), tmp_path, ["epub"])
    assert not list(tmp_path.iterdir())


def test_a_missing_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "typst", None)
    with pytest.raises(InputError, match=r"pdf format needs.*\[export\]"):
        require(["md", "pdf"])


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


@pytest.mark.parametrize("name", ["report.md", "report.html", "report.json", "report.bib"])
@pytest.mark.parametrize("was_written", [False, True])
def test_a_file_of_the_users_is_refused_and_nothing_is_touched(tmp_path, name, was_written):
    if was_written:
        write(english(), tmp_path, ["bib"])
    (tmp_path / name).write_text("My own work")
    before = contents(tmp_path)
    with pytest.raises(InputError, match=f"{name} will not be replaced"):
        write(no_evidence(), tmp_path, ["bib"])
    assert contents(tmp_path) == before


def test_own_files_are_replaced_and_stale_ones_go_unless_changed(tmp_path):
    write(english(), tmp_path, ["bib"])
    write(english(), tmp_path, ["csl"])
    assert (tmp_path / "report.bib").exists()
    (tmp_path / "report.csl.json").write_text("Edited")
    write(no_evidence(), tmp_path)
    assert "moon" in (tmp_path / "report.md").read_text()
    assert not (tmp_path / "report.bib").exists()
    assert (tmp_path / "report.csl.json").read_text() == "Edited"


def test_a_source_of_the_run_is_not_replaced(tmp_path):
    write(english(), tmp_path)
    with pytest.raises(InputError, match="this run reads it"):
        check_folder(tmp_path, sources=[str(tmp_path / "report.md")])


def test_without_a_manifest_files_that_were_written_together_are_known(tmp_path):
    for name in ("md", "html", "json"):
        (tmp_path / f"report.{name}").write_bytes(render(no_evidence(), name))
    check_folder(tmp_path)
    later = (tmp_path / "report.json").stat().st_mtime + 1
    os.utime(tmp_path / "report.md", (later, later))
    with pytest.raises(InputError, match=r"report\.md will not be replaced"):
        check_folder(tmp_path)


def test_docs_skip_only_the_unchanged_files_of_a_report(tmp_path):
    write(english(), tmp_path / "sub")
    for name in ("notes.md", "report.md"):
        (tmp_path / "sub" / name).write_text("Mine")
    for root in (tmp_path, tmp_path / "sub"):
        assert [*survey([root])[0]] == [
            str(tmp_path / "sub" / n) for n in ("notes.md", "report.md")
        ]
    assert len(survey([tmp_path / "sub" / "report.html"])[0]) == 1


def test_a_revision_links_to_the_earlier_report_while_it_is_there(tmp_path):
    earlier = tmp_path / "first draft"
    report = guide()
    parent = report.parent.model_copy(update={"folder": str(earlier)})
    report = report.model_copy(update={"parent": parent, "sections": ()})
    write(english().model_copy(update={"run_id": "first"}), earlier)
    assert 'href="../first%20draft/report.html"' in write(report, tmp_path / "b")[1].read_text()
    assert "first%20draft" not in write(report, earlier)[1].read_text()
