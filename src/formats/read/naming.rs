//! The names of a file's columns, and the time zones that exports write into them.

use chrono_tz::Tz;
use foldhash::{HashMap, HashSet};

use super::evidence::{Evidence, seen};
use super::options::ReadOptions;
use crate::error::{Error, Result};
use crate::types::Type;

pub(super) struct NamedColumn {
    /// As the file writes it.
    pub key: String,
    pub name: String,
    pub zone: Option<Tz>,
    pub evidence: Evidence,
}

/// Gives every column a name of its own. One with neither a name nor a value is `None`.
pub(super) fn name_columns(
    label: &str,
    columns: Vec<(String, Evidence)>,
    options: &ReadOptions,
) -> Result<Vec<Option<NamedColumn>>> {
    let written: HashSet<String> = columns.iter().map(|(key, _)| key.clone()).collect();
    let has_header = written.iter().any(|name| !name.is_empty());
    let (mut taken, mut repeats) = (HashSet::default(), HashMap::<String, usize>::default());
    let named = columns.into_iter().enumerate().map(|(index, (key, mut evidence))| {
        if has_header && key.is_empty() && evidence.is_blank() {
            return Ok(None);
        }
        let (stem, zone) = without_zone(label, &key, &mut evidence, options)?;
        let stem = if stem.is_empty() { format!("Column{}", index + 1) } else { stem.to_owned() };
        let mut name = stem.clone();
        while name != key && written.contains(&name) || !taken.insert(name.clone()) {
            let count = repeats.entry(stem.clone()).or_default();
            *count += 1;
            name = format!("{stem}{count}");
        }
        Ok(Some(NamedColumn { key, name, zone, evidence }))
    });
    named.collect()
}

/// The Azure portal heads a column of times `Name [UTC]`, `Name [Local Time]` or `Name [some cities]`.
fn without_zone<'k>(
    label: &str,
    key: &'k str,
    evidence: &mut Evidence,
    options: &ReadOptions,
) -> Result<(&'k str, Option<Tz>)> {
    if options.text.iter().any(|name| name == key) {
        return Ok((key, None));
    }
    let timezone = options.zone();
    let bracketed = key.strip_suffix(']').and_then(|rest| rest.rsplit_once(" ["));
    // Parentheses hold all kinds of remark, and stay part of the name.
    let remark =
        key.strip_suffix(')').and_then(|rest| rest.rsplit_once('(')).filter(|(_, note)| names_zone(note));
    let Some((stem, note)) = bracketed.or(remark.map(|(_, note)| (key, note))) else {
        let mut words = key.split(|c: char| !c.is_alphabetic());
        let says_utc = key.contains("Utc") || words.any(|word| word.eq_ignore_ascii_case("utc"));
        return Ok((key, timezone.filter(|_| !says_utc)));
    };
    let note = if is_utc(note) { "UTC" } else { note };
    let is_local = note.to_ascii_lowercase().starts_with("local");
    if evidence.is_blank() && bracketed.is_some() && (note == "UTC" || is_local) {
        *evidence = Evidence::of_type(Type::Datetime);
        return Ok((stem, None));
    }
    let has_dates = evidence.has_written_dates();
    let needs_zone = has_dates && evidence.has(seen::NAIVE_TIME);
    let is_pattern = note.to_ascii_lowercase().contains("yy");
    match (
        note.parse::<Tz>().ok().filter(|_| has_dates && note.contains('/') || note == "UTC"),
        timezone,
    ) {
        (Some(Tz::UTC), _) => Ok((stem, None)),
        (Some(zone), _) => Ok((stem, Some(zone))),
        (None, zone) if is_pattern || !needs_zone => {
            Ok((if is_local && has_dates { stem } else { key }, zone))
        }
        (None, Some(zone)) => Ok((stem, Some(zone))),
        (None, None) => {
            Err(Error::execution(format!("`{label}`: column `{key}` holds local times without their zone"))
                .hint("name the zone, as in file(path, timezone='Europe/Berlin'), or for all files with `set file_timezone`"))
        }
    }
}

/// As `Local`, `UTC+01:00`, `PST` and `Europe/Berlin` do. Initials are written in summer and winter alike, so
/// only a place says what the clocks showed.
fn names_zone(note: &str) -> bool {
    const INITIALS: &str =
        "AEDT AEST BRT BST CDT CEST CST EDT EEST HKT IST JST KST MDT MSK NZDT NZST PDT PST SGT";
    let lower = note.to_ascii_lowercase();
    ["local", "utc", "gmt"].iter().any(|start| lower.starts_with(start))
        || INITIALS.split(' ').any(|initials| initials == note)
        || note.parse::<Tz>().is_ok()
}

/// As `UTC`, `UTC time` and `GMT+00:00` are.
fn is_utc(note: &str) -> bool {
    let lower = note.to_ascii_lowercase();
    let rest = lower.strip_prefix("utc").or(lower.strip_prefix("gmt"));
    rest.is_some_and(|rest| rest.trim_end_matches("time").bytes().all(|byte| b" +-0:".contains(&byte)))
}
