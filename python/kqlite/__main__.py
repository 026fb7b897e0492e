"""The `kqlite` command, and `python -m kqlite`."""

import os
import sys

from . import _native


def main() -> None:
    # `-m` puts the working directory first on the path, and a `signal.py` there is not ours to run.
    sys.path = [entry for entry in sys.path if os.path.abspath(entry) != os.getcwd()]
    import signal

    # Python's handler only sets a flag, which nothing would read until the command had finished.
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    sys.exit(_native.main([sys.executable, *sys.argv[1:]]))


if __name__ == "__main__":
    main()
