//! `reduce`: the pattern of each string, in which the words that are rare in their position become `*`.

use hashbrown::HashMap;

use crate::error::Result;
use crate::keys::Groups;
use crate::runtime::Control;
use crate::types::{Column, ColumnBuilder, Type};

/// The pattern of a string that has no frequent word.
pub const OTHERS: &str = "others";

pub struct Reducer {
    /// A word is frequent if more than this share of the rows have it in the same position.
    pub threshold: f64,
    /// These separate words, besides all that is neither a letter nor a digit.
    pub separators: String,
}

impl Reducer {
    /// Each word, after the separators that lead up to it. The last word may be empty.
    fn words<'t>(&self, mut text: &'t str) -> impl Iterator<Item = (&'t str, &'t str)> {
        let separates = |character: char| !character.is_alphanumeric() || self.separators.contains(character);
        std::iter::from_fn(move || {
            let (gap, rest) =
                text.split_at(text.find(|character| !separates(character)).unwrap_or(text.len()));
            let (word, rest) = rest.split_at(rest.find(separates).unwrap_or(rest.len()));
            (!std::mem::replace(&mut text, rest).is_empty()).then_some((gap, word))
        })
    }

    pub fn patterns(&self, texts: &Column, control: &Control) -> Result<Column> {
        let mut groups = Groups::new(&[Type::String]);
        let numbers = groups.assign(std::slice::from_ref(texts), texts.len());
        let mut repeats = vec![0; groups.len()];
        numbers.iter().for_each(|&number| repeats[number as usize] += 1);
        let distinct = groups.into_keys().remove(0);

        let mut counts: HashMap<(usize, &str), usize> = HashMap::new();
        for (text, repeats) in distinct.iter().zip(repeats) {
            control.ensure_room(64 * counts.len())?;
            // A number is always a variable part, however often it recurs.
            let words = self.words(text.as_str()).map(|(_, word)| word).enumerate();
            let words = words.filter(|(_, word)| !word.bytes().all(|byte| byte.is_ascii_digit()));
            words.for_each(|word| *counts.entry(word).or_default() += repeats);
        }
        counts.retain(|_, count| *count as f64 > self.threshold * texts.len() as f64);

        let (mut patterns, mut pattern) =
            (ColumnBuilder::with_capacity(Type::String, distinct.len()), String::new());
        for text in distinct.iter() {
            control.check()?;
            let (mut has_frequent, mut is_in_wildcard) = (false, false);
            pattern.clear();
            for (position, (gap, word)) in self.words(text.as_str()).enumerate() {
                let is_frequent = counts.contains_key(&(position, word));
                if is_frequent || word.is_empty() {
                    pattern.extend([gap, word]);
                } else if !is_in_wildcard {
                    pattern
                        .extend([gap.trim_end_matches(|character| self.separators.contains(character)), "*"]);
                }
                (has_frequent, is_in_wildcard) = (has_frequent || is_frequent, !is_frequent);
            }
            patterns.push(if has_frequent { &pattern } else { OTHERS });
        }
        Ok(patterns.finish().take(&numbers.into()))
    }
}
