"""The files that the benchmarks' own scorers read."""

from collections.abc import Iterable
from pathlib import Path

from sounding.domain.report import Report
from sounding.evaluation.folder import write_jsonl, write_lines
from sounding.evaluation.tasks import Format, Task
from sounding.publish import to_markdown


def article(report: Report) -> str:
    """The report and its sources, with markers as bare numbers.

    The question and the account of the research are left out: they repeat the task, and may name
    a blocked article.
    """
    bare = report.model_copy(
        update={
            "question": "",
            "title": "" if report.title.split() == report.question.split() else report.title,
            "evidence": tuple(each.model_copy(update={"locator": ""}) for each in report.evidence),
            "gaps": (),
            "assumptions": (),
            "judge": "",
        }
    )
    return to_markdown(bare).removeprefix("# \n").strip()


def write_submission(
    format_: Format, reports: Iterable[tuple[Task, Report]], folder: Path, name: str
) -> Path:
    """Returns the file or folder to hand to the scorer."""
    if format_ == "articles":
        path = folder / "raw_data" / f"{name}.jsonl"
        rows = ({"id": t.id, "prompt": t.prompt, "article": article(r)} for t, r in reports)
        write_jsonl(path, rows)
        return path
    is_bench2 = format_ == "bench2"
    path = folder / "report" / name if is_bench2 else folder / "agent_responses"
    for task, report in reports:
        write_lines(path / f"{'idx-' if is_bench2 else ''}{task.id}.md", [article(report)])
    return path
