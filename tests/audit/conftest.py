import json
import os
import shutil
from types import SimpleNamespace

import pytest

from sounding import research
from sounding.cli.main import main
from sounding.home import home
from tests.audit.runs import eventful
from tests.corpus import QUESTION, write_corpus
from tests.scripted import scripted_model


@pytest.fixture(scope="session")
def original(tmp_path_factory):
    folder = tmp_path_factory.mktemp("original")
    with pytest.MonkeyPatch.context() as patch, scripted_model() as model:
        for name in [name for name in os.environ if name.startswith(("SOUNDING_", "LANG"))]:
            patch.delenv(name)
        for name, value in {**model.env, "SOUNDING_HOME": str(folder / "home")}.items():
            patch.setenv(name, value)
        eventful(model)
        docs = write_corpus(folder / "docs")
        limits = {"planner_iterations": 6, "editor_rounds": 1}
        result = research(QUESTION, docs=[docs], run_id="bridge", out=folder / "out", limits=limits)
    assert result.status == "complete", result
    shutil.rmtree(docs)
    return SimpleNamespace(folder=folder, result=result, calls=model.calls)


@pytest.fixture
def run(original, own_home):
    """The eventful run, named "bridge", in this test's own home."""
    shutil.copytree(original.folder / "home", home(), dirs_exist_ok=True)
    return original.result


@pytest.fixture
def cli(capsys):
    def call(*arguments):
        capsys.readouterr()
        code = main([str(each) for each in arguments])
        out, err = capsys.readouterr()
        data = json.loads(out) if "--json" in arguments and out else None
        return SimpleNamespace(code=code, out=out, err=err, data=data)

    return call
