//! What a column's values say about its type. Evidence from chunks and from files merges in any order.

use super::grid::{Cell, Grid, Slot, Spelling};
use super::lookalike::{Fractions, is_common_ports};
use super::number::{self, Number};
use super::outliers::Outliers;
use crate::types::{
    Column, Datetime, Timespan, Type, Value, WrittenDate, WrittenDatetime, allowing_lone_surrogates,
    parse_bool,
};

/// Ways to read text. A column keeps those that fit all of its values.
pub(super) mod form {
    pub const BOOL: u8 = 1;
    pub const POINT_NUMBER: u8 = 2;
    pub const COMMA_NUMBER: u8 = 4;
    pub const MONTH_FIRST: u8 = 8;
    pub const DAY_FIRST: u8 = 16;
    pub const TIMESPAN: u8 = 32;
    pub const JSON: u8 = 64;
    pub const NUMBER: u8 = POINT_NUMBER | COMMA_NUMBER;
    pub const DATETIME: u8 = MONTH_FIRST | DAY_FIRST;
}

/// Things that at least one value showed.
pub(super) mod seen {
    /// Text without a type of its own.
    pub const TEXT: u32 = 1;
    /// One that may also be meant as text, such as `NA` and `None`.
    pub const PLACEHOLDER: u32 = 1 << 1;
    pub const POINT_FRACTION: u32 = 1 << 2;
    pub const COMMA_FRACTION: u32 = 1 << 3;
    /// An integer that a real would round.
    pub const WIDE: u32 = 1 << 4;
    /// A JSON integer too large for a long.
    pub const HUGE: u32 = 1 << 5;
    /// A time of day without a zone.
    pub const NAIVE_TIME: u32 = 1 << 6;
    /// A JSON string that holds a date.
    pub const DATE_STRING: u32 = 1 << 7;
    pub const PLACEHOLDER_STRING: u32 = 1 << 8;
    /// `"NaN"` and the like, which is how JSON writers spell those reals.
    pub const NOT_FINITE_STRING: u32 = 1 << 9;
    pub const POWER: u32 = 1 << 10;
    /// Thousands parted by commas.
    pub const GROUPED: u32 = 1 << 11;
    /// An integer that is long enough to be grouped, and is not.
    pub const UNGROUPED: u32 = 1 << 12;
    pub const DOTTED_DATE: u32 = 1 << 13;
    /// As `26-03-04`, where the year may be first or last.
    pub const SHORT_DASHED_DATE: u32 = 1 << 14;
    /// As `1,234`, which is a fraction where commas are decimal marks.
    pub const ONE_COMMA: u32 = 1 << 15;
    /// A placeholder that can only mean "no value".
    pub const NULL_WORD: u32 = 1 << 16;
    /// A number with a comma.
    pub const COMMA: u32 = 1 << 17;
    /// One of those that is not like `80,443`.
    pub const NOT_COMMON_PORTS: u32 = 1 << 18;
    /// One of those that is too large to be one port.
    pub const NOT_ONE_PORT: u32 = 1 << 19;
}

#[derive(Clone, Debug)]
pub(super) struct Evidence {
    pub forms: u8,
    seen: u32,
    /// One bit per type that JSON values had or that a file declared.
    types: u16,
    /// A value that reads differently under two forms that both fit it.
    pub ambiguous: Option<String>,
    pub fractions: Fractions,
    pub outliers: Outliers,
}

impl Default for Evidence {
    fn default() -> Evidence {
        Evidence {
            forms: u8::MAX,
            seen: 0,
            types: 0,
            ambiguous: None,
            fractions: Fractions::default(),
            outliers: Outliers::none(u8::MAX, 0),
        }
    }
}

impl Evidence {
    pub fn of_type(ty: Type) -> Evidence {
        Evidence { types: 1 << ty as u16, ..Evidence::default() }
    }

    /// `read` is the column that a scan has made of the cells, which may spare parsing their JSON again.
    pub fn of_cells(grid: &Grid, slots: &[Slot], read: Option<&Column>, may_use_comma: bool) -> Evidence {
        let (mut evidence, mut unescaped, mut scratch) = (Evidence::default(), String::new(), String::new());
        let parsed = read.filter(|column| column.ty() == Type::Dynamic);
        let is_container = |slot: &Slot| {
            parsed.is_some_and(|column| {
                matches!(column.get(slot.row as usize), Value::Bag(_) | Value::Array(_))
            })
        };
        for slot in slots {
            let adds_nothing = match slot.spelling {
                Spelling::JsonString => evidence.has_strings(),
                Spelling::Json => false,
                _ => evidence.forms == form::JSON && is_container(slot),
            };
            if !adds_nothing {
                evidence.observe(slot.cell(grid.text, &mut unescaped), may_use_comma, &mut scratch);
                // A program that writes its numbers as JSON strings does not group them: this is a list.
                if slot.spelling == Spelling::JsonText && evidence.has(seen::GROUPED) {
                    evidence.forms = 0;
                }
                if evidence.is_text() {
                    break;
                }
            }
        }
        evidence.outliers = match evidence.is_text() || evidence.has_strings() {
            true => Outliers::among(grid, slots),
            false => Outliers::none(evidence.forms, if evidence.is_blank() { 0 } else { slots.len() }),
        };
        evidence
    }

    pub fn of_text(text: &str) -> Evidence {
        let mut evidence = Evidence::default();
        evidence.observe(Cell::Text(text), true, &mut String::new());
        evidence
    }

    pub fn merge(&mut self, other: &Evidence) {
        self.forms &= other.forms;
        self.seen |= other.seen;
        self.types |= other.types;
        self.ambiguous = self.ambiguous.take().or_else(|| other.ambiguous.clone());
        self.fractions.merge(&other.fractions);
        self.outliers.merge(&other.outliers);
    }

    pub fn has(&self, any_of: u32) -> bool {
        self.seen & any_of != 0
    }

    pub fn types(&self) -> impl Iterator<Item = Type> {
        Type::ALL.into_iter().filter(|&ty| self.types & 1 << ty as u16 != 0)
    }

    pub fn is_blank(&self) -> bool {
        self.seen & !seen::NULL_WORD == 0 && self.types == 0
    }

    /// Whether all that the column holds are words such as `null`.
    pub fn is_only_null(&self) -> bool {
        self.is_blank() && self.has(seen::NULL_WORD)
    }

    /// Whether some values are written as dates, and no value is anything but a date.
    pub fn has_written_dates(&self) -> bool {
        self.has(seen::TEXT | seen::DATE_STRING)
            && self.forms & form::DATETIME != 0
            && !self.has(seen::NOT_FINITE_STRING)
            && self.types().all(|ty| ty == Type::Datetime)
    }

    /// Whether the column's own dates leave open if the day or the month comes first.
    pub fn has_ambiguous_dates(&self) -> bool {
        self.forms == form::DATETIME && self.ambiguous.is_some() && self.has_written_dates()
    }

    /// Whether the other columns' dates and numbers decide how this one is read.
    pub fn follows_others(&self) -> bool {
        !self.is_text()
            && (self.ambiguous.is_some() || self.has(seen::COMMA) || self.forms == form::COMMA_NUMBER)
    }

    /// Whether some value is more than text.
    pub fn suggests_type(&self) -> bool {
        self.has(seen::TEXT) && !self.is_text()
            || self.has(seen::DATE_STRING)
            || self.types().any(|ty| ty != Type::String)
    }

    #[inline]
    fn has_strings(&self) -> bool {
        self.types & 1 << Type::String as u16 != 0
    }

    /// No further value can change the type, or what there is to say of it.
    pub fn is_settled(&self) -> bool {
        self.is_text() && !self.outliers.may_be_few()
    }

    /// No further value can change the type.
    #[inline]
    pub fn is_text(&self) -> bool {
        self.forms == 0
    }

    /// `may_use_comma` says whether the file's kind allows decimal commas.
    #[inline]
    fn observe(&mut self, cell: Cell, may_use_comma: bool, scratch: &mut String) {
        match cell {
            Cell::Text(text) => self.observe_text(text.trim_ascii(), may_use_comma, scratch),
            Cell::String(text) => self.observe_string(text),
            Cell::Json(json) => self.observe_json(json),
        }
    }

    #[inline]
    fn observe_text(&mut self, text: &str, may_use_comma: bool, scratch: &mut String) {
        if is_placeholder(text) {
            self.seen |= if is_null_word(text) { seen::NULL_WORD } else { seen::PLACEHOLDER };
            return;
        }
        self.seen |= seen::TEXT;
        let mut fitting = 0;
        if self.forms & form::NUMBER != 0 {
            fitting = self.number_forms(text, may_use_comma, scratch);
        }
        if fitting == 0 && self.forms & form::DATETIME != 0 {
            fitting = self.datetime_forms(text).unwrap_or(0);
        }
        self.forms &= match fitting {
            0 if self.forms & form::BOOL != 0 && parse_bool(text).is_some() => form::BOOL,
            0 if self.forms & form::JSON != 0 && is_json_container(text) => form::JSON,
            0 if self.forms & form::TIMESPAN != 0 && is_timespan(text) => form::TIMESPAN,
            _ => fitting,
        };
    }

    #[inline]
    fn number_forms(&mut self, text: &str, may_use_comma: bool, scratch: &mut String) -> u8 {
        let as_written = number::classify(text);
        if as_written == Some(Number::Whole) {
            self.seen |= if text.trim_start_matches('-').len() > 3 { seen::UNGROUPED } else { 0 };
            return form::NUMBER;
        }
        let point = as_written.or_else(|| number::classify(number::plain(text, false, scratch)?));
        if as_written.is_none() && point.is_some() && text.contains(',') {
            let is_short = text.matches([',', '.']).count() == 1;
            self.seen |= seen::GROUPED | if is_short { seen::ONE_COMMA } else { 0 };
        }
        let comma = match as_written {
            Some(_) if !text.contains('.') => as_written,
            _ if !may_use_comma || self.forms & form::COMMA_NUMBER == 0 => None,
            _ => number::plain(text, true, scratch).and_then(number::classify),
        };
        let mut fitting = 0;
        let readings = [
            (point, form::POINT_NUMBER, seen::POINT_FRACTION),
            (comma, form::COMMA_NUMBER, seen::COMMA_FRACTION),
        ];
        for (number, form, fraction) in readings {
            self.seen |= match number {
                None => continue,
                Some(Number::Whole) => 0,
                Some(Number::Wide) => seen::WIDE,
                Some(Number::Real) => fraction,
                Some(Number::Power) => seen::POWER,
            };
            fitting |= form;
        }
        if as_written == Some(Number::Real) {
            self.fractions.observe(text);
        } else if fitting != 0 && text.contains(',') {
            let is_one_port = point.is_some() && text.replace(',', "").parse::<u16>().is_ok();
            self.seen |= seen::COMMA
                | if point.is_some() && is_common_ports(text) { 0 } else { seen::NOT_COMMON_PORTS }
                | if is_one_port { 0 } else { seen::NOT_ONE_PORT };
        }
        if fitting == form::NUMBER && point != comma {
            self.ambiguous.get_or_insert_with(|| text.to_owned());
        }
        fitting
    }

    #[inline]
    fn datetime_forms(&mut self, text: &str) -> Option<u8> {
        let written = WrittenDatetime::parse(text)?;
        let fits = |day_first, form| if written.to_datetime(day_first).is_some() { form } else { 0 };
        let is_bare = written.time.is_none();
        let fitting = match written.date {
            // Version numbers such as 2024.1.5 and 1.2.10 are not dates.
            WrittenDate::YearFirst { .. } if is_bare && text.len() < 10 && text.contains('.') => 0,
            WrittenDate::YearLast { .. } if is_bare && text.len() < 8 && !text.contains('/') => 0,
            // Nor are builds such as 15.2.1544.
            WrittenDate::YearLast { year: ..1900 | 2100.., .. }
                if is_bare && text.len() < 10 && has_dotted_date(text) =>
            {
                0
            }
            WrittenDate::YearLast { .. } if has_dotted_date(text) => {
                self.seen |= seen::DOTTED_DATE;
                fits(true, form::DATETIME)
            }
            WrittenDate::YearLast { first, second, .. } => {
                if matches!(
                    text.as_bytes(),
                    [_, _, b'-', _, _, b'-', _, _] | [_, _, b'-', _, _, b'-', _, _, b' ' | b'T' | b',', ..]
                ) {
                    self.seen |= seen::SHORT_DASHED_DATE;
                }
                let fitting = fits(false, form::MONTH_FIRST) | fits(true, form::DAY_FIRST);
                if fitting == form::DATETIME && first != second {
                    self.ambiguous.get_or_insert_with(|| text.to_owned());
                }
                fitting
            }
            _ => fits(false, form::DATETIME),
        };
        if fitting != 0 && !is_bare && written.offset.is_none() {
            self.seen |= seen::NAIVE_TIME;
        }
        Some(fitting)
    }

    fn observe_string(&mut self, text: &str) {
        if is_placeholder(text) {
            self.seen |= seen::PLACEHOLDER_STRING;
        } else if matches!(text, "NaN" | "Infinity" | "-Infinity") {
            self.seen |= seen::NOT_FINITE_STRING;
        } else {
            let dotnet = || dotnet_date(text).map(|_| form::DATETIME);
            match self.datetime_forms(text).or_else(dotnet).unwrap_or(0) & self.forms {
                0 => self.types |= 1 << Type::String as u16,
                fitting => (self.forms, self.seen) = (fitting, self.seen | seen::DATE_STRING),
            }
        }
    }

    fn observe_json(&mut self, json: &str) {
        let ty = match json.as_bytes().first() {
            Some(b'{' | b'[') => Type::Dynamic,
            Some(b't' | b'f') => Type::Bool,
            _ if json.bytes().any(|byte| byte != b'-' && !byte.is_ascii_digit()) => Type::Real,
            _ => {
                self.seen |= match number::classify(json) {
                    None => seen::HUGE | seen::WIDE,
                    Some(Number::Wide) => seen::WIDE,
                    _ => 0,
                };
                Type::Long
            }
        };
        self.types |= 1 << ty as u16;
    }
}

/// Text that means "no value" in a column of numbers, dates or the like.
#[inline]
pub(super) fn is_placeholder(text: &str) -> bool {
    matches!(text, "" | "-" | "NA" | "N/A" | "n/a" | "None") || is_null_word(text)
}

#[inline]
fn is_null_word(text: &str) -> bool {
    matches!(text, "null" | "NULL" | "\\N" | "NaT" | "#N/A")
}

/// The forms that fit one value. A number, a date or the like is an unlikely name for a column.
pub(super) fn forms_of(text: &str) -> u8 {
    let evidence = Evidence::of_text(text);
    if evidence.has(seen::TEXT) && !number::is_not_finite(text) { evidence.forms } else { 0 }
}

/// `/Date(1700000000000)/`, as Windows PowerShell writes an instant in JSON. A zone after it is only a note.
pub(super) fn dotnet_date(text: &str) -> Option<Datetime> {
    let inside = text.strip_prefix("/Date(")?.strip_suffix(")/")?;
    let end = inside.rfind(['+', '-']).filter(|&at| at > 0).unwrap_or(inside.len());
    Datetime::UNIX_EPOCH.plus(inside[..end].parse::<i64>().ok()?.checked_mul(Timespan::MILLISECOND)?)
}

fn is_json_container(text: &str) -> bool {
    let check = |text: &str| {
        let mut json = jiter::Jiter::new(text.as_bytes()).with_allow_inf_nan();
        json.next_skip().and_then(|()| json.finish())
    };
    text.starts_with(['{', '[']) && allowing_lone_surrogates(text, check).is_ok()
}

/// Only as Kusto writes them: `[-][d.]hh:mm:ss[.fffffff]`.
fn is_timespan(text: &str) -> bool {
    let Some(colon) = text.find(':').filter(|&colon| colon >= 2) else { return false };
    matches!(&text.as_bytes()[colon..], [_, _, _, b':', _, _] | [_, _, _, b':', _, _, b'.', _, ..])
        && Timespan::parse(text).is_some()
}

/// Nobody who writes dates with dots puts the month first.
pub(super) fn has_dotted_date(text: &str) -> bool {
    text.bytes().take(3).any(|byte| byte == b'.')
}
