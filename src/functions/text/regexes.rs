//! The functions that take a regular expression, which must be constant, as in Kusto.

use std::ops::Range;

use regex::{CaptureLocations, Regex};
use regex_syntax::hir::{Hir, HirKind};

use super::{Splice, index_of};
use crate::error::Result;
use crate::functions::matching::Prefixed;
use crate::functions::{
    Body, Call, Function, compile_regex, ensure_value_fits, prepare, with_scratch, write,
};
use crate::types::{ColumnBuilder, Type, Value};

pub fn functions() -> Vec<Function> {
    let trimming = |name, about, start, end| {
        Function::new(name, about).form(
            "(const regex: string, text: string) -> string",
            prepare(move |call| trim(call, start, end)),
        )
    };
    vec![
        Function::new("extract", "One group of a regex's first match, converted if a type is given. Group 0 is all of it.")
            .example(r"extract(@'port (\d+)', 1, 'from port 22 on', typeof(long))", "22")
            .form("(const regex: string, group: long, text: string, as?: type) -> type", prepare(extract)),
        Function::new(
            "extract_all",
            "An array of every match's group, or of arrays if there are several groups. Null if nothing matches.",
        )
        .alias("extractall")
        .example(r"extract_all(@'(\w)=(\d)', 'a=1 b=2')", r#"[["a","1"],["b","2"]]"#)
        .form(
            "(const regex: string, text: string) -> dynamic",
            prepare(|call| {
                let regex = call.regex(0)?;
                extract_all(call, (1..regex.captures_len()).collect(), regex)
            }),
        )
        .form(
            "(const regex: string, const groups: dynamic, text: string) -> dynamic",
            prepare(|call| {
                let regex = call.regex(0)?;
                extract_all(call, chosen_groups(call, &regex)?, regex)
            }),
        ),
        Function::new("replace_regex", r"Replaces every match. In the replacement, `\0` is the match and `\1` its first group.")
            .example(r"replace_regex('ana@lab', @'(\w+)@(\w+)', @'\2/\1')", r#""lab/ana""#)
            .form(
                "(text: string, const regex: string, replacement: string) -> string",
                prepare(|call| Ok(replace(call.regex(1)?, 0, 1))),
            ),
        Function::new("replace", "The old form of `replace_regex`, with the text last.")
            .example(r"replace(@'\d', '#', 'pin 42')", r#""pin ##""#)
            .form(
                "(const regex: string, replacement: string, text: string) -> string",
                prepare(|call| Ok(replace(call.regex(0)?, 1, 0))),
            ),
        trimming("trim", "Removes one match from the start, and then one from the end.", true, true)
            .example("trim('/+', '//var/log/')", r#""var/log""#),
        trimming("trim_start", "Removes one match from the start.", true, false)
            .example("trim_start('0', '007')", r#""07""#),
        trimming("trim_end", "Removes one match from the end.", false, true)
            .example(r"trim_end(@'\.\w+', 'dump.tar.gz')", r#""dump.tar""#),
        Function::new("indexof_regex", "`indexof` for a regex. Matches do not overlap, and a negative start gives null.")
            .example(r"indexof_regex('id 42', @'\d')", "3")
            .form(
                "(text: text, const regex: text, start: long = 0, length: long = -1, occurrence: long = 1) -> long",
                prepare(|call| Ok(with_scratch(call.regex(1)?, index_of_match))),
            ),
        Function::new("regex_quote", "Escapes the characters that mean something in a regex.")
            .example("regex_quote('1+1')", r#""1\\+1""#)
            .form(
                "(text: text) -> string",
                write(|out: &mut ColumnBuilder, text: &str| regex_syntax::escape_into(text, out.text())),
            ),
    ]
}

/// A regex with room for its groups' positions.
#[derive(Clone)]
struct Matcher {
    regex: Regex,
    prefixed: Option<Prefixed>,
    groups: CaptureLocations,
    /// The byte from which `groups` count.
    base: usize,
}

impl Matcher {
    fn new(regex: Regex) -> Matcher {
        Matcher { groups: regex.capture_locations(), prefixed: Prefixed::new(&regex), regex, base: 0 }
    }

    /// The match after `previous`, as `Regex::find_iter` would give it. Groups cost time, so they are
    /// located only on request.
    fn next(
        &mut self,
        text: &str,
        previous: Option<Range<usize>>,
        with_groups: bool,
    ) -> Option<Range<usize>> {
        if let (Some(prefixed), None) = (&self.prefixed, &previous) {
            if !with_groups {
                return prefixed.find(&self.regex, text);
            }
            if let Some(start) = prefixed.groups_at_first(&mut self.groups, text) {
                self.base = start;
                return self.groups.get(0).map(|(_, end)| start..start + end);
            }
        }
        self.base = 0;
        let mut search = |from| match with_groups {
            true => self.regex.captures_read_at(&mut self.groups, text, from).map(|found| found.range()),
            false => self.regex.find_at(text, from).map(|found| found.range()),
        };
        let Some(Range { end, .. }) = previous else { return search(0) };
        let found = search(end)?;
        if found.end > end { Some(found) } else { search(end + text[end..].chars().next()?.len_utf8()) }
    }

    fn group<'t>(&self, text: &'t str, index: usize) -> Option<&'t str> {
        (index < self.groups.len())
            .then(|| self.groups.get(index))?
            .map(|(start, end)| &text[self.base + start..self.base + end])
    }
}

/// The bytes of every match that lie before and after a group, if those are fixed, as in `user=(\w+);`.
/// The group then follows from the match's bounds, which a far faster engine finds.
fn margins(regex: &Regex, group: usize) -> Option<(usize, usize)> {
    if group == 0 {
        return Some((0, 0));
    }
    let tree = regex_syntax::parse(regex.as_str()).ok()?;
    let parts = if let HirKind::Concat(parts) = tree.kind() { parts } else { std::slice::from_ref(&tree) };
    let is_group =
        |part: &Hir| matches!(part.kind(), HirKind::Capture(capture) if capture.index as usize == group);
    let at = parts.iter().position(is_group)?;
    let fixed_size = |part: &Hir| {
        part.properties().maximum_len().filter(|&most| Some(most) == part.properties().minimum_len())
    };
    let size = |parts: &[Hir]| parts.iter().map(fixed_size).sum::<Option<usize>>();
    Some((size(&parts[..at])?, size(&parts[at + 1..])?))
}

fn extract(call: &mut Call) -> Result<Body> {
    let regex = call.regex(0)?;
    let number = |group: Value| usize::try_from(group.as_long()?).ok();
    let margins = number(call.constant(1)).and_then(|group| margins(&regex, group));
    Ok(with_scratch(Matcher::new(regex), move |matcher, out, values| {
        let (group, text) = (values[0], values[1].as_str());
        let part = matcher.next(text, None, margins.is_none()).and_then(|found| match margins {
            Some((before, after)) => text.get(found.start + before..found.end - after),
            None => matcher.group(text, number(group)?),
        });
        match part {
            Some(json) if out.ty() == Type::Dynamic => out.push_parsed(json),
            part => out.push(part),
        }
        Ok(())
    }))
}

/// As in Kusto, a number that is no group's is dropped, and choosing none chooses all.
fn chosen_groups(call: &Call, regex: &Regex) -> Result<Vec<usize>> {
    let misuse = || call.error(1, "the groups must be an array of numbers or names");
    let (all, mut chosen) = (1..regex.captures_len(), Vec::new());
    for group in call.constant(1).as_array().ok_or_else(misuse)?.iter() {
        if let Value::String(name) = group {
            let index = regex.capture_names().position(|candidate| candidate == Some(name));
            let missing =
                || call.error(1, format!("the regular expression has no group {}", group.to_json()));
            chosen.push(index.ok_or_else(missing)?);
        } else {
            let index = usize::try_from(group.as_long().ok_or_else(misuse)?).ok();
            chosen.extend(index.filter(|index| all.contains(index)));
        }
    }
    Ok(if chosen.is_empty() { all.collect() } else { chosen })
}

fn extract_all(call: &Call, groups: Vec<usize>, regex: Regex) -> Result<Body> {
    if !(1..=16).contains(&(regex.captures_len() - 1)) {
        let error = call.error(0, "`extract_all` needs a regular expression with 1 to 16 groups");
        return Err(error.hint("put parentheses around what you want, and write other groups as `(?:...)`"));
    }
    let margins = if let [group] = groups[..] { margins(&regex, group) } else { None };
    Ok(with_scratch(Matcher::new(regex), move |matcher, out, values| {
        let text = values[0].as_str();
        let mut next = matcher.next(text, None, margins.is_none());
        if next.is_none() {
            return Ok(());
        }
        let (mut matches, mut size) = (out.array(), 0);
        while let Some(found) = next {
            let parts = groups.iter().map(|&group| matcher.group(text, group).unwrap_or(""));
            size += groups.len() * (found.len() + 2);
            ensure_value_fits(size)?;
            match margins {
                Some((before, after)) => matches.push(text.get(found.start + before..found.end - after)),
                None if groups.len() == 1 => matches.extend(parts),
                None => matches.array().extend(parts),
            }
            next = matcher.next(text, Some(found), margins.is_none());
        }
        Ok(())
    }))
}

/// The two spellings pass the text and the replacement at different positions.
fn replace(regex: Regex, text_at: usize, replacement_at: usize) -> Body {
    with_scratch(Matcher::new(regex), move |matcher, out, values| {
        let (text, replacement) = (values[text_at].as_str(), values[replacement_at].as_str());
        let with_groups = replacement.contains('\\');
        let mut splice = Splice::new(text, out.text());
        let mut previous = None;
        while let Some(found) = matcher.next(text, previous, with_groups) {
            splice.cut(found.clone());
            let mut rest = replacement;
            while let Some((literal, escaped)) = rest.split_once('\\') {
                let (inserted, used) = match escaped.bytes().next() {
                    Some(digit @ b'0'..=b'9') => {
                        (matcher.group(text, usize::from(digit - b'0')).unwrap_or(""), 1)
                    }
                    next => ("\\", usize::from(next == Some(b'\\'))),
                };
                splice.insert(literal)?;
                splice.insert(inserted)?;
                rest = &escaped[used..];
            }
            splice.insert(rest)?;
            previous = Some(found);
        }
        splice.finish();
        Ok(())
    })
}

fn trim(call: &Call, at_start: bool, at_end: bool) -> Result<Body> {
    let regex = call.regex(0)?;
    let anchored = |is_wanted: bool, before: &str, after: &str| {
        is_wanted.then(|| compile_regex(&format!("{before}(?:{regex}){after}"))).transpose()
    };
    let ends = (anchored(at_start, r"\A", "")?, anchored(at_end, "", r"\z")?);
    Ok(with_scratch(ends, |(start, end), out, values| {
        let text = values[0].as_str();
        let text =
            start.as_ref().and_then(|start| start.find(text)).map_or(text, |found| &text[found.end()..]);
        out.push(end.as_ref().and_then(|end| end.find(text)).map_or(text, |found| &text[..found.start()]));
        Ok(())
    }))
}

fn index_of_match(regex: &mut Regex, out: &mut ColumnBuilder, values: &[Value]) -> Result<()> {
    if let [text, Value::Long(start @ 0..), Value::Long(length), Value::Long(occurrence)] = *values {
        let nth_match = |rest: &str, n| regex.find_iter(rest).nth(n).map(|found| found.start());
        out.push(index_of(text.as_str(), [start, length, occurrence], nth_match));
    }
    Ok(())
}
