//! `parse` and `parse-where`. A simple pattern is a sequence of substring searches, not a regex.

use std::ops::Range;

use memchr::memmem::Finder;
use regex::Regex;

use super::{evaluate, reading};
use crate::error::{Error, Result};
use crate::functions::compile_regex;
use crate::plan::{Expr, Pattern, PatternKind, PatternPart, Plan};
use crate::runtime::Control;
use crate::source::{Demand, Source};
use crate::stream::Stream;
use crate::types::{Column, ColumnBuilder, Layout, Type, Value, pack_bits, same_bytes};

pub fn open<'a>(
    input: &'a Plan,
    text: &'a Expr,
    pattern: &'a Pattern,
    filters: bool,
    demand: &Demand,
    control: &'a Control,
) -> Result<Stream<'a>> {
    let (carried, captured) = demand.columns.split_at(input.schema.len());
    let upstream =
        Demand { limit: demand.limit.filter(|_| !filters), ..Demand::of(reading(carried.to_vec(), [text])) };
    let (carried, captured) = (carried.to_vec(), captured.to_vec());
    let matcher = Matcher::new(pattern)?;
    Ok(input.scan(&upstream, control)?.map(move |batch| {
        let texts = evaluate(text, &batch, control)?;
        let is_per_value = !matches!(texts.layout(), Layout::Flat) && texts.values().len() < texts.len();
        let mut results = matcher.columns(
            &if is_per_value { texts.dictionary() } else { texts.clone() },
            &captured,
            control,
        )?;
        if is_per_value {
            results.iter_mut().for_each(|column| *column = texts.with_results(column));
        }
        let matched = results.pop().filter(|_| filters);
        let mut batch = batch.keeping(&carried);
        results.into_iter().for_each(|column| batch.push(column));
        Ok(matched.map_or_else(|| batch.clone(), |matched| batch.filter(&matched.truth())))
    }))
}

struct Matcher {
    method: Method,
    types: Vec<Type>,
    is_relaxed: bool,
}

enum Method {
    Steps(Vec<Step>),
    /// With the group that holds each capture.
    Regex(Regex, Vec<usize>),
}

enum Step {
    /// This text must come next.
    Expect(String),
    /// Runs to the first occurrence of a text, or to the one at the very end.
    Until {
        finder: Box<Finder<'static>>,
        is_last: bool,
        captures: bool,
    },
    /// Runs as far as the text looks like the capture's type.
    Token(Regex),
    Rest {
        captures: bool,
    },
}

/// What a value of the type looks like under `kind=regex`.
fn regex_shape(ty: Type) -> &'static str {
    match ty {
        Type::Int | Type::Long => "0[xX][0-9a-fA-F]+|[-+]?[0-9]+",
        Type::Real | Type::Decimal => r"[-+]?[0-9]+(?:\.[0-9]+)?(?:[eE][-+]?[0-9]+)?",
        Type::Bool => "(?i:true|false|0|1)",
        Type::Guid => concat!(
            r"\{[0-9a-fA-F]{8}(?:-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}\}",
            "|[0-9a-fA-F]{8}(?:-?[0-9a-fA-F]{4}){3}-?[0-9a-fA-F]{12}"
        ),
        Type::Timespan => r"-?(?:[0-9]+\.)?[0-9]+:[0-9]+(?::[0-9]+(?:\.[0-9]+)?)?",
        Type::Datetime => concat!(
            r"(?:[0-9]{1,4}[-/.][0-9]{1,2}[-/.][0-9]{1,4}|(?:[A-Za-z]+, )?[0-9]{1,2}[- ][A-Za-z]{3,9}[- ][0-9]{2,4})",
            r"(?:[T ][0-9]{1,2}:[0-9]{2}(?::[0-9]{2}(?:\.[0-9]+)?)?(?: ?[AP]M)?(?:Z| GMT| UTC|[-+][0-9]{2}:?[0-9]{2})?)?"
        ),
        Type::String | Type::Dynamic | Type::Unknown => ".*",
    }
}

/// What a value of the type looks like in the other kinds, where no text marks its end.
fn token_shape(ty: Type) -> String {
    let shape = match ty {
        Type::String | Type::Dynamic => return "(?s:.*)".into(),
        Type::Real | Type::Decimal => r"[-+]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)",
        Type::Bool => "(?i:true|false)|[-+]?[0-9]+",
        Type::Timespan => &format!(r"{}|-?[0-9]+(?:\.[0-9]+)?[a-z]+", regex_shape(ty)),
        _ => regex_shape(ty),
    };
    format!("[[:space:]]*(?:{shape})")
}

impl Matcher {
    fn new(pattern: &Pattern) -> Result<Matcher> {
        let types: Vec<Type> = (pattern.parts.iter())
            .filter_map(|part| if let PatternPart::Capture(ty) = part { Some(*ty) } else { None })
            .collect();
        let method = match &pattern.kind {
            PatternKind::Regex(flags) => regex_method(&pattern.parts, flags)?,
            _ => Method::Steps(steps(&pattern.parts)?),
        };
        Ok(Matcher { method, types, is_relaxed: matches!(pattern.kind, PatternKind::Relaxed) })
    }

    /// A column per capture, then one that says which rows matched.
    fn columns(&self, texts: &Column, wanted: &[bool], control: &Control) -> Result<Vec<Column>> {
        let rows = texts.len();
        let builder = |(&ty, &wanted): (&Type, &bool)| wanted.then(|| ColumnBuilder::with_capacity(ty, rows));
        let mut builders: Vec<_> = self.types.iter().zip(wanted).map(builder).collect();
        let mut regex = match &self.method {
            Method::Regex(regex, groups) => Some((regex.clone(), regex.capture_locations(), groups)),
            Method::Steps(_) => None,
        };
        let (mut spans, mut values, mut matched) = (Vec::new(), Vec::new(), Vec::with_capacity(rows));
        for (row, text) in texts.iter().map(Value::as_str).enumerate() {
            if row % 1024 == 0 {
                control.check()?;
            }
            spans.clear();
            let mut is_match = match (&self.method, &mut regex) {
                (Method::Steps(steps), _) => follow(steps, text, &mut spans).is_some(),
                (_, Some((regex, locations, groups))) => {
                    let is_match = regex.captures_read(locations, text).is_some();
                    spans.extend(
                        groups
                            .iter()
                            .map(|&group| locations.get(group).map_or(0..0, |(start, end)| start..end)),
                    );
                    is_match
                }
                _ => false,
            };
            values.clear();
            if is_match {
                values.extend(spans.iter().zip(&self.types).map(|(span, &ty)| match ty {
                    Type::String => Value::String(&text[span.clone()]),
                    _ => Value::String(&text[span.clone()]).convert(ty),
                }));
                is_match = self.is_relaxed || !values.iter().any(|value| value.is_null());
            }
            matched.push(is_match);
            for (index, builder) in builders.iter_mut().enumerate() {
                match builder {
                    None => {}
                    Some(builder) if !is_match => builder.push_null(),
                    Some(builder) if builder.ty() == Type::Dynamic => {
                        builder.push_parsed(values[index].as_str())
                    }
                    Some(builder) => builder.push(values[index]),
                }
            }
        }
        let finish = |(builder, &ty): (Option<ColumnBuilder>, &Type)| {
            builder.map_or(Column::nulls(ty, rows), ColumnBuilder::finish)
        };
        let matched = Column::from_bits(pack_bits(&matched, |is_match| is_match), None);
        Ok(builders.into_iter().zip(&self.types).map(finish).chain([matched]).collect())
    }
}

fn regex_method(parts: &[PatternPart], flags: &str) -> Result<Method> {
    let mut pattern = if flags.is_empty() { String::new() } else { format!("(?{flags})") };
    for (index, part) in parts.iter().enumerate() {
        match part {
            PatternPart::Text(regex) => pattern += &format!("(?:{regex})"),
            // The search itself skips to the first match, and does so faster.
            PatternPart::Skip if index + 1 == parts.len() || (index == 0 && !flags.contains('U')) => {}
            PatternPart::Skip => pattern += ".*?",
            PatternPart::Capture(ty @ (Type::String | Type::Dynamic)) => {
                pattern += &format!("(?P<kqlite{index}>{})", regex_shape(*ty))
            }
            PatternPart::Capture(ty) => pattern += &format!("(?P<kqlite{index}>(?-U:{}))", regex_shape(*ty)),
        }
    }
    let regex = compile_regex(&pattern)?;
    let ours = regex
        .capture_names()
        .enumerate()
        .filter(|(_, name)| name.is_some_and(|name| name.starts_with("kqlite")));
    let groups: Vec<usize> = ours.map(|(group, _)| group).collect();
    if groups.len() != parts.iter().filter(|part| matches!(part, PatternPart::Capture(_))).count() {
        return Err(Error::translation(
            "bad regular expression: a part of the pattern runs on into a column",
        )
        .hint("close each `[` within its own string, or write `\\[` for the character"));
    }
    Ok(Method::Regex(regex, groups))
}

fn steps(mut parts: &[PatternPart]) -> Result<Vec<Step>> {
    let mut steps = Vec::new();
    while let Some(part) = parts.first() {
        let captures = matches!(part, PatternPart::Capture(_));
        let (step, used) = match (part, parts.get(1)) {
            (PatternPart::Text(text), _) => (Step::Expect(text.clone()), 1),
            (_, Some(PatternPart::Text(text))) => (
                Step::Until {
                    finder: Box::new(Finder::new(text).into_owned()),
                    is_last: parts.len() == 2,
                    captures,
                },
                2,
            ),
            (PatternPart::Capture(ty), Some(_)) => {
                (Step::Token(compile_regex(&format!("^{}", token_shape(*ty)))?), 1)
            }
            (_, Some(_)) => (Step::Expect(String::new()), 1),
            (_, None) => (Step::Rest { captures }, 1),
        };
        steps.push(step);
        parts = &parts[used..];
    }
    Ok(steps)
}

/// Finds where the captures lie. The steps must use up the whole text.
#[inline]
fn follow(steps: &[Step], text: &str, spans: &mut Vec<Range<usize>>) -> Option<()> {
    let mut at = 0;
    for step in steps {
        let rest = &text.as_bytes()[at..];
        let (length, skipped, captures) = match step {
            Step::Expect(expected) => (
                0,
                same_bytes(rest.get(..expected.len())?, expected.as_bytes()).then_some(expected.len())?,
                false,
            ),
            Step::Until { finder, is_last, captures } => {
                let length = match is_last {
                    true => rest
                        .len()
                        .checked_sub(finder.needle().len())
                        .filter(|&at| same_bytes(&rest[at..], finder.needle()))?,
                    false => finder.find(rest)?,
                };
                (length, finder.needle().len(), *captures)
            }
            Step::Token(regex) => (regex.find(&text[at..]).map_or(0, |token| token.end()), 0, true),
            Step::Rest { captures } => (rest.len(), 0, *captures),
        };
        if captures {
            spans.push(at..at + length);
        }
        at += length + skipped;
    }
    (at == text.len()).then_some(())
}
