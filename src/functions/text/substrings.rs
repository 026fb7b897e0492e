//! Finding, counting, replacing and splitting at plain substrings.

use std::ops::Range;
use std::sync::Arc;

use foldhash::HashMap;
use memchr::memmem::Finder;

use super::{Splice, index_of};
use crate::error::Result;
use crate::functions::matching::{Place, Search};
use crate::functions::{
    Body, Call, Function, Kernel, Naming, Pushdown, prepare, row, specialised, with_scratch, write,
};
use crate::types::{ColumnBuilder, Scalar, Value};

pub fn functions() -> Vec<Function> {
    vec![
        Function::new(
            "indexof",
            "Where a substring begins, or -1. It must begin within `length` characters of `start`.",
        )
        .example("indexof('a.b.c', '.', 0, -1, 2)", "3")
        .form(
            "(text: text, sought: text, start: long = 0, length: long = -1, occurrence: long = 1) -> long",
            with_finder(|finder| {
                row(move |text: &str, _: &str, start: i64, length: i64, occurrence: i64| {
                    index_of(text, [start, length, occurrence], |rest, n| match n {
                        0 => finder.find(rest.as_bytes()),
                        _ => overlapping(&finder, rest).nth(n),
                    })
                })
            }),
        ),
        Function::new(
            "countof",
            "Counts the places where a substring begins or, with kind `regex`, the matches that do not overlap.",
        )
        .example("countof('0000', '00')", "3")
        .example("countof('0000', '00', 'regex')", "2")
        .form("(text: string, sought: string, kind: string = 'normal') -> long", prepare(count)),
        Function::new("has_any_index", "The index of the first item that the text `has`, or -1.")
            .example("has_any_index('sudo: auth failure', dynamic(['fail', 'AUTH', 'sudo']))", "1")
            .form("(text: text, items: dynamic) -> long", specialised(1..2, first_term)),
        Function::new("split", "An array of the parts between delimiters, or of just the part at `index`.")
            .naming(Naming::Argument)
            .pushdown(Pushdown::Item(split_part))
            .example("split('a,,b', ',')", r#"["a","","b"]"#)
            .form("(text: text, delimiter: string, index: long = -1) -> dynamic", with_finder(split)),
        Function::new("replace_string", "Replaces every occurrence of a substring.")
            .example("replace_string('10.0.0.1', '.', '[.]')", r#""10[.]0[.]0[.]1""#)
            .form("(text: string, sought: string, replacement: string) -> string", with_finder(replace)),
        Function::new(
            "replace_strings",
            "Replaces several substrings at once. Where two overlap, the earlier item wins.",
        )
        .example("replace_strings('up down', dynamic(['up', 'down']), dynamic(['down', 'up']))", r#""down up""#)
        .form("(text: string, sought: dynamic, replacements: dynamic) -> string", specialised(1..3, replace_many)),
        Function::new(
            "translate",
            "Replaces characters by those at the same place in a second list, or by its last. An empty list deletes them.",
        )
        .example("translate('+/', '-_', 'a+b/c')", r#""a-b_c""#)
        .form("(from: string, to: string, text: string) -> string", specialised(0..2, translate)),
        Function::refused("like", "Its meaning is not documented: use `contains` or `matches regex`.").alias("likecs"),
    ]
}

/// A body that searches for its second argument.
fn with_finder(make: fn(Finder<'static>) -> Body) -> Body {
    specialised(1..2, move |sought| Ok(make(Finder::new(sought[0].as_str()).into_owned())))
}

fn overlapping<'a>(finder: &'a Finder, text: &'a str) -> impl Iterator<Item = usize> {
    let mut from = 0;
    let starts = std::iter::from_fn(move || {
        let at = from + finder.find(text.as_bytes().get(from..)?)?;
        from = at + 1;
        Some(at)
    });
    // The empty string is also found inside characters.
    starts.filter(|&at| text.is_char_boundary(at))
}

/// A delimiter is usually a few bytes away, where calling a vectorised search costs more than it saves.
#[inline]
fn find_near(finder: &Finder, text: &[u8]) -> Option<usize> {
    const NEAR: usize = 16;
    let &[sought] = finder.needle() else { return finder.find(text) };
    let (near, far) = text.split_at(text.len().min(NEAR));
    near.iter().position(|&byte| byte == sought).or_else(|| Some(NEAR + memchr::memchr(sought, far)?))
}

/// Occurrences that do not overlap. The empty string has none.
fn separate<'a>(finder: &'a Finder, text: &'a str) -> impl Iterator<Item = Range<usize>> {
    let (length, mut from) = (finder.needle().len(), 0);
    std::iter::from_fn(move || {
        let at = from + find_near(finder, &text.as_bytes()[from..]).filter(|_| length > 0)?;
        from = at + length;
        Some(at..from)
    })
}

fn count(call: &mut Call) -> Result<Body> {
    match call.constant(2).as_str() {
        "normal" => Ok(with_finder(|finder| {
            row(
                move |text: &str| {
                    if finder.needle().is_empty() { 0 } else { overlapping(&finder, text).count() }
                },
            )
        })),
        "regex" if call.is_constant(1) => Ok(with_scratch(call.regex(1)?, |regex, out, values| {
            out.push(regex.find_iter(values[0].as_str()).count());
            Ok(())
        })),
        "regex" => Err(call.error(1, "`countof` needs a constant regular expression")),
        _ => Err(call.error(2, "the kind of `countof` must be the constant 'normal' or 'regex'")),
    }
}

fn first_term(items: &[Value]) -> Result<Body> {
    let lowered = |item: Value| item.dynamic_text().to_ascii_lowercase();
    let Some(array) = items[0].as_array() else { return Ok(row(|| Value::Null)) };
    let terms: Vec<String> = array.iter().map(lowered).collect();
    // A list that changes from row to row is short, and not worth an automaton.
    let search = (terms.len() > 64).then(|| Search::new(&terms, Place::Term, true)).transpose()?;
    Ok(row(move |text: &str| {
        let text = text.to_ascii_lowercase();
        let occurs = |term: &String| Place::Term.occurs(text.as_bytes(), term.as_bytes());
        let found = search.as_ref().and_then(|search| search.first_item(text.as_bytes()));
        found.unwrap_or_else(|| terms.iter().position(occurs)).map_or(-1, |index| index as i64)
    }))
}

fn parts<'a>(finder: &'a Finder, text: &'a str) -> impl Iterator<Item = &'a str> {
    let mut from = 0;
    let delimiters = separate(finder, text).chain(std::iter::once(text.len()..text.len()));
    delimiters.map(move |next| &text[std::mem::replace(&mut from, next.end)..next.start])
}

fn split(finder: Finder<'static>) -> Body {
    write(move |out: &mut ColumnBuilder, text: &str, _: &str, index: i64| match usize::try_from(index) {
        Ok(index) => out.array().extend(parts(&finder, text).nth(index)),
        Err(_) => out.array().extend(parts(&finder, text)),
    })
}

/// `split(text, delimiter)[index]`, without the array.
fn split_part(index: usize, constants: &[Option<&Scalar>]) -> Option<Kernel> {
    let [_, Some(delimiter), Some(chosen)] = constants else { return None };
    chosen.value().as_long().filter(|chosen| *chosen < 0)?;
    let finder = Finder::new(delimiter.value().as_str()).into_owned();
    Some(Kernel::Row(Arc::new(move |values, out| {
        out.push(parts(&finder, values[0].as_str()).nth(index));
        Ok(())
    })))
}

fn replace(finder: Finder<'static>) -> Body {
    write(move |out: &mut ColumnBuilder, text: &str, _: &str, replacement: &str| {
        replace_parts(out, text, separate(&finder, text).map(|part| (part, replacement)))
    })
}

fn replace_parts<'a>(
    out: &mut ColumnBuilder,
    text: &str,
    parts: impl Iterator<Item = (Range<usize>, &'a str)>,
) -> Result<()> {
    let mut splice = Splice::new(text, out.text());
    for (part, replacement) in parts {
        splice.cut(part);
        splice.insert(replacement)?;
    }
    splice.finish();
    Ok(())
}

/// Each item in turn claims its occurrences in what the earlier items left. A replacement that is not
/// a string keeps its claim as it is.
fn replace_many(lists: &[Value]) -> Result<Body> {
    let sought = lists[0].as_array().into_iter().flat_map(|array| array.iter().map(Value::as_str));
    let rules = sought.zip(0..).map(|(sought, index)| {
        let replacement = if let Value::String(text) = lists[1].element(index) { text } else { sought };
        (Finder::new(sought).into_owned(), replacement.to_owned())
    });
    let rules: Vec<_> = rules.collect();
    Ok(write(move |out: &mut ColumnBuilder, text: &str| -> Result<()> {
        let mut claims: Vec<(Range<usize>, &str)> = Vec::new();
        for (finder, replacement) in &rules {
            let (earlier, mut from) = (claims.len(), 0);
            for next in 0..=earlier {
                let taken =
                    claims[..earlier].get(next).map_or(text.len()..text.len(), |(part, _)| part.clone());
                let found = separate(finder, &text[from..taken.start]);
                claims.extend(found.map(|part| (from + part.start..from + part.end, replacement.as_str())));
                from = taken.end;
            }
            claims.sort_by_key(|(part, _)| part.start);
        }
        replace_parts(out, text, claims.into_iter())
    }))
}

fn translate(lists: &[Value]) -> Result<Body> {
    let (from, to) = (lists[0].as_str(), lists[1].as_str());
    let targets = to.chars().map(Some).chain(std::iter::repeat(to.chars().next_back()));
    let changes: HashMap<char, Option<char>> = from.chars().zip(targets).collect();
    let change = move |c: char| changes.get(&c).copied().unwrap_or(Some(c));
    let ascii: [Option<char>; 128] = std::array::from_fn(|code| change(char::from(code as u8)));
    Ok(write(move |out: &mut ColumnBuilder, _: &str, _: &str, text: &str| {
        out.text()
            .extend(text.chars().filter_map(|c| ascii.get(c as usize).copied().unwrap_or_else(|| change(c))));
    }))
}
