"""What --exclude and --allow mean for the user's own files."""

from sounding.cli.main import main
from tests.corpus import QUESTION
from tests.sites import site


def research(docs, *flags):
    return main(["research", QUESTION, "--depth", "quick", "--docs", *map(str, (docs, *flags))])


def test_an_excluded_file_is_not_named_even_if_it_is_unreadable(model, docs, tmp_path):
    (docs / "staff").mkdir()
    (docs / "staff" / "dismissals.docx").write_bytes(b"x")
    (docs / "survey.docx").write_bytes(b"x")
    assert research(docs, "--exclude", "staff", "--out", tmp_path / "out") == 0
    for name in ("report.md", "report.html", "report.json"):
        text = (tmp_path / "out" / name).read_text("utf-8")
        assert "survey.docx" in text and "dismissals" not in text and str(tmp_path) not in text


def test_allowed_sites_leave_the_users_tables_open_to_calculation(model, docs, monkeypatch):
    (docs / "tolls.csv").write_text("year,toll income\n2022,71\n2023,83\n", "utf-8")
    asking = {"calculations": ["The sum of the toll income"]}
    model.script["researcher_plan"] = lambda call: {**call.default(), **asking}
    with site() as web:
        for name, value in web.env.items():
            monkeypatch.setenv(name, value)
        assert research(docs, "--web", "--allow", web.url) == 0
    assert [table["sql_name"] for table, _ in model.of("calculator")[0].elements("table")] == [
        "tolls"
    ]
