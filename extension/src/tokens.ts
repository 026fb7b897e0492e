// KQL's tokens, as CodeMirror's styles.

import type { StreamParser, StringStream } from "@codemirror/language";

const words = (text: string) => new Set(text.split(/\s+/));
const KEYWORDS = words(`access alias and asc between by datatable declare desc evaluate externaldata
  find from in kind let materialize matches nulls of on or pattern print query_parameters range regex
  restrict search set step to toscalar typeof union view with`);
const TYPES = words("bool datetime decimal double dynamic guid int long real string timespan");
const CONSTANTS = words("true false null");
const WORD_OPERATOR =
  /^!?(?:(?:contains|startswith|endswith|hasprefix|hassuffix|has)(?:_cs)?|has_any|has_all|between|in)\b~?/;
const NUMBER = /^(?:0x[\da-f]+|\d+(?:\.(?!\.)\d*)?(?:e[+-]?\d+)?[a-z]*)/i;
const VERBATIM_STRING = /^[hH]?@(?:"(?:[^"]|"")*"?|'(?:[^']|'')*'?)/;
const STRING = /^[hH]?(?:"(?:[^"\\]|\\.)*"?|'(?:[^'\\]|\\.)*'?)/;
const NAME = /^[\p{L}_$][\p{L}\p{N}_]*/u;
const HYPHENATED_NAME = /^[a-z]+(?:-[a-z]+)*\b/;

interface State {
  inBlockString: boolean;
  /** The punctuation just before this token. */
  previous: string | null;
}

function restOfBlockString(stream: StringStream, state: State): string {
  if (stream.skipTo("```")) {
    stream.match("```");
    state.inBlockString = false;
  } else {
    stream.skipToEnd();
  }
  return "string";
}

function styleOfName(stream: StringStream, name: string): string {
  if (CONSTANTS.has(name)) return "atom";
  if (KEYWORDS.has(name)) return "keyword";
  return TYPES.has(name) || stream.peek() === "(" ? "builtin" : "variableName";
}

// Operators and commands are known by where they stand, so new ones need no change here.
function token(stream: StringStream, state: State): string | null {
  if (state.inBlockString) return restOfBlockString(stream, state);
  if (stream.sol() && stream.match(/^%%kql\b.*/)) return "meta";
  if (stream.sol() && stream.match(/^\s*\.[a-z]+(?:-[a-z]+)*/)) return "keyword";
  if (stream.eatSpace()) return null;
  if (stream.match(/^\/\/.*/)) return "comment";

  const previous = state.previous;
  state.previous = null;
  if (previous === "|" && stream.match(HYPHENATED_NAME)) return "keyword";
  if (previous === "." && stream.match(NAME)) return "propertyName";
  if (stream.match("```")) {
    state.inBlockString = true;
    return restOfBlockString(stream, state);
  }
  if (stream.match(VERBATIM_STRING) || stream.match(STRING)) return "string";
  if (stream.match(NUMBER)) return "number";
  if (stream.match(WORD_OPERATOR)) return "keyword";
  if (stream.match(NAME)) return styleOfName(stream, stream.current());
  if (stream.match(/^(?:<\||\.\.|[-+*/%=!<>~])/)) return "operator";
  state.previous = stream.next() ?? null;
  return state.previous === "|" ? "operator" : "punctuation";
}

export const parser: StreamParser<State> = {
  name: "kql",
  startState: () => ({ inBlockString: false, previous: null }),
  token,
  languageData: { commentTokens: { line: "//" } },
};
