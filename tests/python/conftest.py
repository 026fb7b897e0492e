"""Fixtures that several test files share."""

import subprocess
import sys
import textwrap

import pandas as pd
import pytest


@pytest.fixture
def logs():
    return pd.DataFrame(
        {
            "at": pd.to_datetime(
                ["2024-03-07 08:00", "2024-03-07 08:40", "2024-03-07 09:10", "2024-03-08 00:00"]
            ),
            "user": ["ann", "bob", "ann", "cy"],
            "status": [200, 500, 404, 200],
            "seconds": [0.5, 2.0, 0.25, 1.0],
            "cached": [True, False, False, True],
        }
    )


@pytest.fixture
def shell():
    """A real IPython, with the magic loaded."""
    from IPython.core.interactiveshell import InteractiveShell
    from traitlets.config import Config

    main = sys.modules["__main__"]
    shell = InteractiveShell.instance(config=Config(HistoryManager={"enabled": False}))
    shell.run_line_magic("load_ext", "kqlite")
    yield shell
    InteractiveShell.clear_instance()
    sys.modules["__main__"] = main


@pytest.fixture
def run_python(tmp_path):
    """Runs a program in a new interpreter, and gives what it printed."""

    def run(program):
        command = [sys.executable, "-c", textwrap.dedent(program)]
        done = subprocess.run(command, capture_output=True, text=True, cwd=tmp_path, timeout=120)
        assert done.returncode == 0, done.stderr
        return done.stdout

    return run


@pytest.fixture
def write(tmp_path, monkeypatch):
    """Writes texts, exactly as they are, to paths in an empty working folder."""
    monkeypatch.chdir(tmp_path)

    def write(files):
        for name, text in files.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_bytes(text.encode())

    return write
