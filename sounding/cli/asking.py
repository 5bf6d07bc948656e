"""Putting the Router's question, or the plan, to the person at the terminal."""

import os
import shlex
import subprocess
import sys
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import yaml

from sounding.cli.progress import printable


def answer_to(request: Mapping[str, Any]) -> Any:
    if request["kind"] == "question":
        _say(f"\n{printable(request['question'])}")
        return _input(f"Answer, or Enter to assume: {printable(request['default'])}\n> ")
    _show_plan(request)
    while (answer := _input("Enter to approve, e to edit, or type your feedback\n> ")) == "e":
        if (edited := _edited(request.get("edited") or request["spec"])) is not None:
            return {"spec": edited}
    return answer


def _show_plan(request: Mapping[str, Any]) -> None:
    _say("\nThe plan")
    for section in request["spec"]["sections"]:
        _say(f"{section['id']} {printable(section['title'])}")
        for unit in section["units"]:
            _say(f"  {unit['id']} {printable(unit['title'])}")
            for question in unit["questions"]:
                _say(f"      {printable(question)}")
    estimate = request["estimate"]
    cost = f", about ${estimate['cost']:.2f}" if estimate["cost"] else ""
    _say(f"The rest of the run should take roughly {estimate['tokens']:,} tokens{cost}.")
    if held := request.get("held"):
        _say(
            f"Kept out of searches, as only your documents have them: {printable(', '.join(held))}"
        )
        _say("To release one, name it in your feedback.")
    if request["problem"]:
        _say(printable(request["problem"]))


def _edited(spec: object) -> Any:
    """The plan as the user's editor leaves it, or None if they give up."""
    default = "notepad" if os.name == "nt" else "vi"
    editor = shlex.split(
        os.environ.get("VISUAL") or os.environ.get("EDITOR") or default, posix=os.name != "nt"
    )
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder) / "plan.yaml"
        file.write_text(yaml.safe_dump(spec, allow_unicode=True, sort_keys=False), "utf-8")
        while True:
            try:
                subprocess.run([*editor, str(file)], check=True)
                return yaml.load(file.read_bytes(), yaml.BaseLoader)  # every value stays text
            except (OSError, subprocess.CalledProcessError) as error:
                _say(f"The editor failed ({error}). Set EDITOR.")
                return None
            except yaml.YAMLError as error:
                _say(f"That is not valid YAML: {printable(error)}")
                if _input("Enter to edit it again, or q to drop your changes\n> ") == "q":
                    return None


def _input(prompt: str) -> str:
    print(prompt, end="", file=sys.stderr, flush=True)
    if not (typed := sys.stdin.readline()):
        raise EOFError
    return typed.strip()


def _say(text: str) -> None:
    print(text, file=sys.stderr)
