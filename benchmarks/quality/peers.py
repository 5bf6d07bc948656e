"""The peer's own Python environment."""

import shutil
import subprocess
import sys
from collections.abc import Iterable
from pathlib import Path

VERSIONS = {"open-deep-research": "0.0.16"}
FOLDER = Path.home() / ".cache" / "sounding-peers"
_SHARED = ("langgraph==1.3.6", "langchain-core==1.9.6", "langchain-openai==1.8.11")


def python_of(folder: Path, name: str) -> Path:
    return folder / name / "bin" / "python"


def build_command(folder: Path, name: str, question: str) -> list[str | Path]:
    """The command that prints a peer's report on the question."""
    driver = Path(__file__).with_name(f"run_{name.replace('-', '_')}.py")
    return [python_of(folder, name), "-P", driver, question]


def install(folder: Path, names: Iterable[str] = VERSIONS) -> None:
    """Make each environment that is not yet there. Only this step uses the network."""
    for name in names:
        wanted = [f"{name}=={VERSIONS[name]}", *_SHARED]
        stamp, python = folder / name / "installed.txt", python_of(folder, name)
        if stamp.exists() and stamp.read_text("utf-8").split() == wanted:
            continue
        print(f"Installing {wanted[0]} in {folder / name}", file=sys.stderr)
        subprocess.run([sys.executable, "-m", "venv", "--clear", folder / name], check=True)
        if uv := shutil.which("uv"):
            command = [uv, "pip", "install", "--compile-bytecode", "--python", str(python)]
        else:
            command = [str(python), "-m", "pip", "install"]
        subprocess.run([*command, "--quiet", *wanted], check=True)
        stamp.write_text("\n".join(wanted), "utf-8")
