//! Rewrites the spellings that RE2 reads and the `regex` crate refuses. Kusto's regular expressions were
//! once RE2's, and published queries still depend on that.

use std::fmt::Write;

/// How to read what is in a class.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Classes {
    /// As the `regex` crate does, where `[` opens an inner class, and `&&`, `--` and `~~` combine classes.
    Nested,
    /// As RE2 does, where all of those are members.
    Flat,
}

pub(super) fn translate(pattern: &str, classes: Classes) -> String {
    let mut out = String::with_capacity(pattern.len());
    let mut rest = pattern;
    while let Some(next) = rest.chars().next() {
        let used = match next {
            '\\' => escape(rest, &mut out),
            '[' => class(rest, classes, &mut out),
            '{' if !begins_repetition(rest) => literal(next, &mut out),
            _ => copy(&rest[..next.len_utf8()], &mut out),
        };
        rest = &rest[used..];
    }
    out
}

// Each of these writes the start of what is left, and returns how many bytes of it that was.

fn copy(text: &str, out: &mut String) -> usize {
    out.push_str(text);
    text.len()
}

fn literal(mark: char, out: &mut String) -> usize {
    out.extend(['\\', mark]);
    mark.len_utf8()
}

fn class(text: &str, classes: Classes, out: &mut String) -> usize {
    let is_nested = classes == Classes::Nested;
    let (mut rest, mut depth, mut is_first) = (text, 0, false);
    while let Some(next) = rest.chars().next() {
        let opens = next == '[' && (depth == 0 || (is_nested && named_class(rest).is_none()));
        let used = match next {
            _ if opens => {
                depth += 1;
                copy(if rest.starts_with("[^") { "[^" } else { "[" }, out)
            }
            // A `]` that comes first is a member.
            ']' if !is_first => {
                depth -= 1;
                copy("]", out)
            }
            '&' | '-' | '~' if is_nested && rest[1..].starts_with(next) => copy(&rest[..2], out),
            _ => range(rest, is_nested, out),
        };
        (rest, is_first) = (&rest[used..], opens);
        if depth == 0 {
            break;
        }
    }
    text.len() - rest.len()
}

/// One member, or two with a `-` between them. A set such as `\w` begins no range.
fn range(text: &str, is_nested: bool, out: &mut String) -> usize {
    let low = member(text, out);
    let is_set =
        matches!(text.as_bytes(), [b'\\', b'd' | b'D' | b's' | b'S' | b'w' | b'W' | b'p' | b'P', ..])
            || named_class(text).is_some();
    match &text.as_bytes()[low..] {
        [b'-', high, ..] if !is_set && *high != b']' && !(is_nested && *high == b'-') => {
            low + copy("-", out) + member(&text[low + 1..], out)
        }
        _ => low,
    }
}

fn member(text: &str, out: &mut String) -> usize {
    match text.chars().next() {
        // Outside a class these two are the edges of a word.
        Some('\\') if text[1..].starts_with(['<', '>']) => 1 + copy(&text[1..2], out),
        Some('\\') => escape(text, out),
        Some('[') if let Some(class) = named_class(text) => copy(class, out),
        Some(mark @ ('[' | ']' | '&' | '-' | '~')) => literal(mark, out),
        other => copy(&text[..other.map_or(0, char::len_utf8)], out),
    }
}

fn escape(text: &str, out: &mut String) -> usize {
    let after = &text[1..];
    let octal = after.bytes().take(3).take_while(|byte| (b'0'..=b'7').contains(byte));
    let (digits, code) =
        octal.fold((0, 0), |(digits, code), byte| (digits + 1, code * 8 + u32::from(byte - b'0')));
    match after.chars().next() {
        // One digit other than zero is a back-reference, which neither reads.
        Some(first) if digits > 1 || first == '0' => {
            _ = write!(out, r"\x{{{code:x}}}");
            1 + digits
        }
        Some('Q') => {
            let (quoted, rest) = after[1..].split_once(r"\E").unwrap_or((&after[1..], ""));
            regex_syntax::escape_into(quoted, out);
            text.len() - rest.len()
        }
        Some(letter @ ('p' | 'P')) if after[1..].starts_with("{^") => {
            out.push_str(if letter == 'p' { r"\P{" } else { r"\p{" });
            4 + copy(through_brace(&text[4..]), out)
        }
        Some('p' | 'P' | 'x' | 'u' | 'U') if after[1..].starts_with('{') => copy(through_brace(text), out),
        Some('b') if ["{start", "{end"].iter().any(|edge| after[1..].starts_with(edge)) => {
            copy(through_brace(text), out)
        }
        Some('p' | 'P') => copy(text.get(..3).unwrap_or(&text[..2]), out),
        other => copy(&text[..1 + other.map_or(0, char::len_utf8)], out),
    }
}

fn through_brace(text: &str) -> &str {
    text.split_inclusive('}').next().unwrap_or(text)
}

/// `[:alpha:]` and its like.
fn named_class(text: &str) -> Option<&str> {
    let rest = text.strip_prefix("[:")?.trim_start_matches(|c: char| c == '^' || c.is_ascii_lowercase());
    Some(&text[..text.len() - rest.strip_prefix(":]")?.len()])
}

/// `{2}`, `{2,}` or `{2,5}`.
fn begins_repetition(text: &str) -> bool {
    let counts = &text[1..];
    counts.starts_with(|c: char| c.is_ascii_digit())
        && counts.trim_start_matches(|c: char| c == ',' || c.is_ascii_digit()).starts_with('}')
}
