"""`%kql` and `%%kql`. Importing this module in IPython registers them, as does `%load_ext kqlite`."""

from __future__ import annotations

import re
from collections import ChainMap
from collections.abc import Mapping
from typing import Any

from ._advice import advise_declaring
from ._client import Client, _Connection
from ._errors import KqlError, missing_package
from ._native import Output
from ._result import RenderResult, Result, show_notices
from ._tables import Namespace, is_table
from ._wrap import Wrap, wrap_output

try:
    from IPython.core.completer import (
        CompletionContext,
        SimpleCompletion,
        SimpleMatcherResult,
        context_matcher,
    )
    from IPython.core.error import UsageError
    from IPython.core.getipython import get_ipython
    from IPython.core.interactiveshell import InteractiveShell
    from IPython.core.magic import Magics, line_cell_magic, magics_class, needs_local_scope, no_var_expand
    from IPython.display import Markdown, display
except ModuleNotFoundError as error:
    raise missing_package("IPython", "kqlite.magic") from error

# No KQL statement starts with a hyphen.
_OPTION = re.compile(r"\s*(-[-\w]*)[ \t=]*(\S*)")
# What precedes the options of a cell magic, or of a line magic on the text's last line.
_MAGIC = re.compile(r"\A\s*%%kql(?=\s)|^[ \t]*(?:[\w.]+[ \t]*=[ \t]*)?%kql(?=[ \t].*\Z)", re.MULTILINE)
_USAGE = "%kql [--db CLIENT] [-o VARIABLE] QUERY"


@magics_class
class KqlMagics(Magics):
    def __init__(self, shell: InteractiveShell) -> None:
        super().__init__(shell)
        self._variables: dict[str, Any] = shell.user_ns
        self._client = Client()

    @no_var_expand
    @needs_local_scope
    @line_cell_magic
    def kql(self, line: str, cell: str | None = None, local_ns: dict[str, Any] | None = None) -> object:
        """Runs KQL over the DataFrames in scope, each of which is a table under its variable's name.

            %kql [--db CLIENT] [-o VARIABLE] QUERY

            %%kql [--db CLIENT] [-o VARIABLE]
            QUERY

        --db CLIENT   also read and write the tables of a kqlite.Client
        -o VARIABLE   assign the result instead of showing it

        The result is a Wrap, or a RenderResult after `render`. The names in `declare query_parameters`
        take their values from Python variables. A cell of only `let`, `set` and `declare` statements is
        kept for later cells: `%kql .show declarations` lists those.
        """
        options, query = _split_options(line)
        # The magic's own line counts, so that errors number the lines as the editor does.
        text = query if cell is None else f"{query}\n{cell}"
        if not text.strip():
            raise UsageError(f"no query; write {_USAGE}")
        variables = ChainMap(local_ns or {}, self._variables)
        client, namespace = self._surroundings(options, variables)
        try:
            result = _run(client, text, namespace)
        except KqlError as error:
            advise_declaring(error, variables)
            _hide_traceback(error, str(error))
            raise
        except KeyboardInterrupt as interrupt:
            _hide_traceback(interrupt, "interrupted")
            raise
        if "-o" not in options:
            return result
        self._variables[options["-o"]] = result
        if isinstance(result, Wrap | RenderResult):
            show_notices(result.notices)
        if is_table(result):
            client._session.uncover(options["-o"])
        return None

    def _surroundings(
        self, options: Mapping[str, str], variables: Mapping[str, object]
    ) -> tuple[_Connection, Namespace]:
        client = _named_client(options["--db"], variables) if "--db" in options else self._client
        tables = {name: value for name, value in variables.items() if name[:1] != "_" and is_table(value)}
        return client, Namespace(client._frames | tables, variables)

    @context_matcher(identifier="kqlite", priority=100)  # type: ignore[untyped-decorator]
    def _complete(self, context: CompletionContext) -> SimpleMatcherResult:
        earlier_lines = context.full_text.split("\n")[: context.cursor_line]
        before = "\n".join([*earlier_lines, context.text_until_cursor])
        if not (magic := _MAGIC.search(before)):
            return {"completions": []}
        try:
            options, query = _split_options(before[magic.end() :])
            client, namespace = self._surroundings(options, self._variables)
            after = context.full_text[len(before) :]
            start, end, items = client._session.complete(query + after, len(query), namespace)
        except (UsageError, KqlError, UnicodeError):
            return {"completions": []}
        if options and not query and not before[-1].isspace():
            # An option's value is a Python name.
            return {"completions": []}
        # IPython replaces nothing after the cursor, such as a bracket that the editor has closed.
        closing = after[: end - len(query)]
        completions = [SimpleCompletion(text.removesuffix(closing), type=kind) for text, kind in items]
        typed = query[start:]
        return {
            # Only a matcher that offers something can keep Python's names away.
            "completions": completions or [SimpleCompletion(typed)],
            "matched_fragment": typed,
            "ordered": True,
            "suppress": True,
        }


def _run(client: _Connection, text: str, namespace: Namespace) -> object:
    """Shows each result but the last, which it returns. When a statement fails, it shows all those before."""
    outputs, failure = client._session.run_until_error(text, namespace)
    last = outputs.pop() if outputs and failure is None else None
    for output in outputs:
        display(_presented(output, client))
    if failure is not None:
        raise failure
    return None if last is None else _presented(last, client)


def _hide_traceback(error: BaseException, report: str) -> None:
    """IPython shows these lines in place of a traceback through our code."""
    vars(error)["_render_traceback_"] = f"{type(error).__name__}: {report}".splitlines


def _split_options(line: str) -> tuple[dict[str, str], str]:
    options = {}
    while match := _OPTION.match(line):
        option, name = match.groups()
        if option not in ("--db", "-o"):
            raise UsageError(f"no option {option}; write {_USAGE}")
        if not name.isidentifier():
            raise UsageError(f"{option} needs the name of a Python variable; write {_USAGE}")
        options[option], line = name, line[match.end() :]
    return options, line.lstrip()


def _named_client(name: str, variables: Mapping[str, object]) -> _Connection:
    client = variables.get(name)
    if not isinstance(client, _Connection):
        raise UsageError(f"--db needs a variable that holds a kqlite.Client, and {name} does not")
    return client


def _presented(output: Output, client: _Connection) -> Wrap | RenderResult | Markdown:
    if output.kind == "help":
        return Markdown(Result(output).to_arrow()[0][0].as_py())
    return wrap_output(output, client._dialect)


def load_ipython_extension(shell: InteractiveShell) -> None:
    # Loading twice must not drop the tables and `let` statements of the first time.
    if KqlMagics.__name__ not in shell.magics_manager.registry:
        magics = KqlMagics(shell)
        shell.register_magics(magics)
        shell.Completer.custom_matchers.append(magics._complete)


if (_shell := get_ipython()) is not None:
    load_ipython_extension(_shell)
