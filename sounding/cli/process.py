"""Settings of the interpreter that suit a command, and that a library must not make."""

import atexit
import gc
import os
import sys


def leave_ascii_locale() -> None:
    """There Python cannot decode a question or a file name, and only a restart changes that."""
    if sys.getfilesystemencoding() == "ascii" and os.environ.get("PYTHONUTF8") != "1":
        command = [sys.executable, *sys.orig_argv[1:]]
        os.execve(sys.executable, command, {**os.environ, "PYTHONUTF8": "1"})


def tune() -> None:
    atexit.register(gc.freeze)  # the last collections take most of a second, to no end
    gc.set_threshold(50_000)  # at the default, collecting takes a quarter of the time to import
