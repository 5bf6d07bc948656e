"""The package as a user installs it, run from a folder that has modules of its own."""

import json
import os
import subprocess
import sys
import tomllib
import venv
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from tests.corpus import QUESTION

ROOT = Path(__file__).parent.parent


def wheel(folder):
    run(sys.executable, "-m", "pip", "wheel", "--no-deps", "--wheel-dir", folder, ROOT)
    return next(folder.glob("*.whl"))


def git_url(folder):
    if not (ROOT / ".git").exists():
        pytest.skip("not a git clone")
    return f"git+{ROOT.as_uri()}"


def run(*command, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True, encoding="utf-8", **options)
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_every_dependency_is_pinned_once_within_its_range():
    lines = (ROOT / "constraints.txt").read_text("utf-8").splitlines()
    pins = [Requirement(line) for line in lines if line and not line.startswith("#")]
    pins = [each for each in pins if not each.marker or each.marker.evaluate()]
    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    for group in (project["dependencies"], *project["optional-dependencies"].values()):
        for needed in (Requirement(each) for each in group if not each.startswith("sounding[")):
            name = canonicalize_name(needed.name)
            [[pin]] = [each.specifier for each in pins if canonicalize_name(each.name) == name]
            assert pin.version in needed.specifier, name


@pytest.mark.slow
@pytest.mark.parametrize("source", [wheel, git_url])
def test_the_base_install_runs_beside_a_users_own_modules(source, model, docs, tmp_path):
    venv.create(tmp_path / "venv", with_pip=True)
    scripts = tmp_path / "venv" / ("Scripts" if os.name == "nt" else "bin")
    pins = ["-c", ROOT / "constraints.txt"]
    run(scripts / "pip", "install", "--quiet", "--no-compile", *pins, source(tmp_path))
    project = tmp_path / "project"
    project.mkdir()
    for name in ("tools", "prompts", "graph", "nodes"):
        (project / f"{name}.py").write_text("raise SystemExit('not Sounding')", "utf-8")
    (docs / "page.html").write_text("<h1>Halvik</h1><p>The Halvik bridge is red.</p>", "utf-8")

    flags = ["--docs", docs, "--depth", "quick", "--out", "out"]
    run(scripts / "sounding", "research", QUESTION, *flags, cwd=project)
    report = json.loads((project / "out" / "report.json").read_text("utf-8"))
    assert report["status"] == "complete"
    assert report["claims"]
    assert not report["gaps"]

    script = f"import sounding; print(sounding.research({QUESTION!r}, docs={str(docs)!r}).status)"
    assert run(scripts / "python", "-c", script, cwd=project).strip() == "complete"
