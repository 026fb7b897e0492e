//! `parse-kv`: finds the values of some keys in text.

use std::borrow::Cow;
use std::sync::Arc;

use foldhash::HashMap;
use regex::Regex;

use crate::functions::Kernel;
use crate::types::{ColumnBuilder, Type};

#[derive(Clone)]
pub enum PairSyntax {
    /// With `is_greedy`, a value runs on to the next key.
    Delimited { between_pairs: String, after_key: String, is_greedy: bool, quoting: Quoting },
    /// A key's value is the word after it.
    Words(Quoting),
    /// Its two groups are the key and the value.
    Regex(Regex),
}

#[derive(Clone, Default)]
pub struct Quoting {
    /// Opening and closing.
    pub marks: Vec<(char, char)>,
    pub escapes: Vec<char>,
}

/// Turns a string into an array that has the text of each key's first value, or null.
pub fn key_values(syntax: PairSyntax, keys: HashMap<String, usize>) -> Kernel {
    Kernel::Columns(Arc::new(move |arguments, context| {
        // A copy of a regex has its own cache, so threads do not contend for one.
        let syntax = syntax.clone();
        let mut out = ColumnBuilder::with_capacity(Type::Dynamic, context.rows);
        let mut values = vec![None; keys.len()];
        for (row, text) in arguments[0].iter().enumerate() {
            if row % 1024 == 0 {
                context.control.ensure_room(out.heap_bytes())?;
            }
            let mut found = Found { keys: &keys, missing: keys.len(), values: &mut values };
            match &syntax {
                PairSyntax::Delimited { between_pairs, after_key, is_greedy, quoting } => {
                    Delimiters { between_pairs, after_key, is_greedy: *is_greedy, quoting }
                        .read(text.as_str(), &mut found);
                }
                PairSyntax::Words(quoting) => read_words(text.as_str(), quoting, &mut found),
                PairSyntax::Regex(regex) => read_matches(text.as_str(), regex, &mut found),
            }
            out.array().extend(values.iter_mut().map(Option::take));
        }
        Ok(out.finish())
    }))
}

struct Found<'f, 't> {
    keys: &'f HashMap<String, usize>,
    values: &'f mut [Option<Cow<'t, str>>],
    missing: usize,
}

impl<'t> Found<'_, 't> {
    fn add(&mut self, key: &str, value: Cow<'t, str>) {
        if let Some(slot @ None) = self.keys.get(key).map(|&index| &mut self.values[index]) {
            *slot = Some(value);
            self.missing -= 1;
        }
    }
}

impl Quoting {
    fn closing(&self, opening: char) -> Option<char> {
        self.marks.iter().find(|marks| marks.0 == opening).map(|marks| marks.1)
    }

    /// If `text` opens a quotation, its contents and what follows it. One that never closes takes all the text.
    fn split<'t>(&self, text: &'t str) -> Option<(Cow<'t, str>, &'t str)> {
        let opening = text.chars().next()?;
        let closing = self.closing(opening)?;
        let (mut contents, mut rest) = (Cow::Borrowed(""), &text[opening.len_utf8()..]);
        let is_special = |c: char| c == closing || self.escapes.contains(&c);
        while let Some((at, special)) = rest.char_indices().find(|(_, c)| is_special(*c)) {
            let after = at + special.len_utf8();
            let escaped = rest[after..]
                .chars()
                .next()
                .filter(|&c| self.escapes.contains(&special) && (is_special(c) || c == opening));
            contents += &rest[..at];
            if escaped.is_none() && special == closing {
                return Some((contents, &rest[after..]));
            }
            contents.to_mut().push(escaped.unwrap_or(special));
            rest = &rest[after + escaped.map_or(0, char::len_utf8)..];
        }
        Some((contents + rest, ""))
    }
}

struct Delimiters<'s> {
    between_pairs: &'s str,
    after_key: &'s str,
    is_greedy: bool,
    quoting: &'s Quoting,
}

/// The text before the first of the delimiters, and the text from there on. None of them is empty.
fn split_before<'t, const N: usize>(text: &'t str, delimiters: [&str; N]) -> (&'t str, &'t str) {
    let (bytes, delimiters) = (text.as_bytes(), delimiters.map(str::as_bytes));
    let is_delimiter = |&at: &usize| {
        delimiters.iter().any(|it| it.first() == Some(&bytes[at]) && bytes[at..].starts_with(it))
    };
    text.split_at((0..bytes.len()).find(is_delimiter).unwrap_or(bytes.len()))
}

impl Delimiters<'_> {
    fn read<'t>(&self, mut text: &'t str, found: &mut Found<'_, 't>) {
        while found.missing > 0 && !text.is_empty() {
            let (key, mut rest) = self.key(text);
            if let Some(key) = key {
                let value;
                (value, rest) = self.value(rest);
                found.add(&key, value);
            }
            text = rest.strip_prefix(self.between_pairs).unwrap_or(rest);
        }
    }

    /// A key and the text after its delimiter, or else no key and the text from the end of this stretch.
    fn key<'t>(&self, text: &'t str) -> (Option<Cow<'t, str>>, &'t str) {
        let (quoted, text) = self.quoted(text);
        let (bare, rest) = split_before(text, [self.after_key, self.between_pairs]);
        match rest.strip_prefix(self.after_key) {
            Some(rest) => (Some(quoted.unwrap_or(bare.trim().into())), rest),
            None => (None, rest),
        }
    }

    fn value<'t>(&self, text: &'t str) -> (Cow<'t, str>, &'t str) {
        let (quoted, after) = self.quoted(text);
        let mut rest = split_before(after, [self.between_pairs]).1;
        while self.is_greedy
            && quoted.is_none()
            && let Some((None, later)) = rest.strip_prefix(self.between_pairs).map(|next| self.key(next))
        {
            rest = later;
        }
        (quoted.unwrap_or_else(|| text[..text.len() - rest.len()].trim().into()), rest)
    }

    /// A quotation at the start, after any white space that is not a delimiter, and the text after it.
    fn quoted<'t>(&self, text: &'t str) -> (Option<Cow<'t, str>>, &'t str) {
        let is_start =
            |&(at, c): &(usize, char)| !c.is_whitespace() || text[at..].starts_with(self.between_pairs);
        let start = text.char_indices().find(is_start).and_then(|(at, _)| self.quoting.split(&text[at..]));
        start.map_or((None, text), |(contents, rest)| (Some(contents), rest))
    }
}

fn read_words<'t>(mut text: &'t str, quoting: &Quoting, found: &mut Found<'_, 't>) {
    let mut words = std::iter::from_fn(|| {
        text = &text[text.find(|c: char| c.is_alphanumeric() || quoting.closing(c).is_some())?..];
        let word;
        (word, text) = quoting.split(text).unwrap_or_else(|| {
            let (word, rest) = text.split_at(text.find(|c: char| !c.is_alphanumeric()).unwrap_or(text.len()));
            (word.into(), rest)
        });
        Some(word)
    });
    while found.missing > 0
        && let Some(key) = words.find(|word| found.keys.contains_key(&**word))
        && let Some(value) = words.next()
    {
        found.add(&key, value);
    }
}

fn read_matches<'t>(text: &'t str, regex: &Regex, found: &mut Found<'_, 't>) {
    let mut matches = regex.captures_iter(text);
    while found.missing > 0
        && let Some(groups) = matches.next()
    {
        let group = |index| groups.get(index).map_or("", |group| group.as_str().trim());
        found.add(group(1), group(2).into());
    }
}
