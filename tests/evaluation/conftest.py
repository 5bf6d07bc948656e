import json
from types import SimpleNamespace

import pytest

from sounding.cli.main import main
from tests.corpus import QUESTION
from tests.evaluation.bridge import REVIEW, SOUND, asking, label, scheme


def write_rows(path, *rows):
    path.write_text("".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows), "utf-8")
    return path


def read_rows(path):
    return [json.loads(line) for line in path.read_text("utf-8").splitlines()]


@pytest.fixture
def sounding(capsys):
    def run(*arguments):
        code = main([str(each) for each in arguments])
        captured = capsys.readouterr()
        return SimpleNamespace(code=code, out=captured.out, err=captured.err)

    return run


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


@pytest.fixture
def evaluate(sounding, model, docs, out, tmp_path):
    """Runs `sounding eval` on rows, over the sample documents."""

    def run(rows, *flags):
        tasks = write_rows(tmp_path / "tasks.jsonl", *rows)
        return sounding("eval", tasks, "--out", out, "--docs", docs, "--depth", "quick", *flags)

    return run


@pytest.fixture
def build(sounding, model, docs, out):
    queries = ["Halvik bridge", "184 metres"]
    model.script |= {
        "dataset_questions": asking(QUESTION),
        "dataset_rubrics": scheme(SOUND),
        "dataset_queries": lambda call: {
            "queries": [{"source": "docs", "text": q} for q in queries]
        },
        "dataset_label": label,
    }
    return lambda *flags: sounding(
        "dataset", "build", "--topic", "Halvik bridge", "--docs", docs, "--out", out, *flags
    )


@pytest.fixture
def review(docs):
    (docs / "review.md").write_text(REVIEW, "utf-8")
    (docs / "mirror.txt").write_text("Reprint\n\n" + REVIEW.partition("\n\n")[2], "utf-8")
    return docs / "review.md"
