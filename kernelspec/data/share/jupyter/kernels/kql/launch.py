"""Starts the kqlite that this kernelspec was installed with, whichever Python runs this file.

A wheel cannot know its own path, so kernel.json names only `python`. Jupyter takes that for its own
interpreter, and VS Code for the first on PATH, and either may lack kqlite. Both fill in `{resource_dir}`,
which leads here. For a front end that does not, kernel.json runs the `kqlite` module of that Python.
"""

import os
import runpy
import sys

prefix = os.path.abspath(os.path.join(__file__, *[os.pardir] * 5))
command = os.path.join(prefix, "Scripts", "kqlite.exe") if os.name == "nt" else f"{prefix}/bin/kqlite"

if not os.path.isfile(command) or os.path.samefile(prefix, sys.prefix):
    runpy.run_module("kqlite", run_name="__main__")
elif os.name == "nt":
    import subprocess

    # `exec` would end this process, which the front end is watching.
    sys.exit(subprocess.call([command, *sys.argv[1:]]))
else:
    os.execv(command, [command, *sys.argv[1:]])
