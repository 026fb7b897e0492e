//! Zeek's logs, with the types, separators and marks that they declare.

use super::directives::{self, Directives, leading};
use super::fields::Layout;
use super::{SAY_LINES, decode, locate_in_head};
use crate::error::Error;
use crate::formats::read::grid::{Grid, Slot, Spelling, Wanted, unescape_hex};
use crate::formats::read::input::{Flaw, Input};
use crate::formats::read::lines::skipped;
use crate::formats::read::options::ReadOptions;
use crate::formats::read::reader::{Opened, Opening};
use crate::formats::read::reading::Reading;
use crate::formats::read::survey::Survey;
use crate::formats::read::targets::Target;
use crate::formats::read::text_file::{Cut, Naming, Records, Sectioner, TextFile};
use crate::runtime::Control;
use crate::types::{Column, ColumnBuilder, Datetime, Timespan, Type, Value, parse_real};

pub fn is_log(head: &[u8], options: &ReadOptions) -> bool {
    skipped(head, options).is_ok_and(|start| separator(head, start).is_some())
}

pub fn open(opening: Opening) -> Opened {
    let log = Zeek::detect(&opening.head, opening.options).map_err(|flaw| locate_in_head(&opening, flaw))?;
    Ok(Box::new(TextFile::new(opening, log)))
}

/// What follows `#fields` in the first header. Without a `#separator` line, a space makes it a mere comment.
fn separator(head: &[u8], start: usize) -> Option<u8> {
    let is_declared = leading(head, start).any(|(_, line)| line.starts_with(b"#separator "));
    let mut marks = leading(head, start).filter_map(|(_, line)| line.strip_prefix(b"#fields")?.first());
    marks.find(|mark| is_declared && mark.is_ascii() || b"\t,;|".contains(mark)).copied()
}

#[derive(Clone)]
struct Zeek {
    layout: Layout,
    skip: usize,
    /// One per column. Without a `#types` line there are none, and types are inferred.
    types: Vec<Type>,
    /// Per column, its own type, or that of its elements if it is a set or a vector.
    scalars: Vec<Type>,
    set_separator: String,
    empty: String,
    unset: String,
}

impl Zeek {
    fn detect(head: &[u8], options: &ReadOptions) -> Result<Zeek, Flaw> {
        let skip = skipped(head, options)?;
        let separator = separator(head, skip).ok_or_else(|| {
            Flaw::new(skip, "a Zeek log names its columns in a `#fields` line above its records")
                .hint(&format!("use format='json' if Zeek wrote JSON, or {SAY_LINES}"))
        })?;
        let mut log = Zeek {
            layout: Layout::new(separator, options.quoted == Some(true)),
            skip,
            types: Vec::new(),
            scalars: Vec::new(),
            set_separator: ",".into(),
            empty: "(empty)".into(),
            unset: "-".into(),
        };
        leading(head, skip).try_for_each(|(at, line)| log.apply_at(at, line))?;
        Ok(log)
    }

    fn set_types<'n>(&mut self, names: impl Iterator<Item = &'n str>) -> Result<(), String> {
        let types = names.map(str::trim).filter(|name| !name.is_empty()).map(|name| {
            let (outer, inner) = name.split_once('[').unwrap_or((name, ""));
            match outer {
                "set" | "vector" | "table" => (Type::Dynamic, scalar_type(inner.trim_end_matches(']'))),
                _ => (scalar_type(name), scalar_type(name)),
            }
        });
        (self.types, self.scalars) = types.unzip();
        match (self.types.len(), self.layout.names.len()) {
            (types, names) if types == names => Ok(()),
            (types, names) => Err(format!("`#types` and `#fields` differ in length: {types} and {names}")),
        }
    }

    fn push_elements(
        &self,
        text: &str,
        ty: Type,
        out: &mut ColumnBuilder,
        scratch: &mut String,
    ) -> Option<()> {
        let mut array = out.array();
        for element in text.split(&*self.set_separator).filter(|_| !text.is_empty()) {
            array.push(match ty {
                _ if element == self.unset => Value::Null,
                Type::String if element == self.empty => Value::String(""),
                Type::String => Value::String(unescape_hex(element, scratch)),
                _ => scalar(element, ty)?,
            });
        }
        Some(())
    }
}

impl Directives for Zeek {
    fn apply(&mut self, line: &str) -> Result<(), String> {
        let unescaped = |text| unescape_hex(text, &mut String::new()).to_owned();
        if let Some(separator) = line.strip_prefix("#separator ") {
            let &[separator] = unescaped(separator.trim_end()).as_bytes() else {
                return Err("the separator must be one ASCII character".into());
            };
            self.layout.dialect.delimiter = separator;
        }
        let separator = char::from(self.layout.dialect.delimiter);
        let Some((name, value)) = line.split_once(separator) else { return Ok(()) };
        match name {
            "#set_separator" if value.is_empty() => return Err("the set separator is empty".into()),
            "#set_separator" => self.set_separator = unescaped(value),
            "#empty_field" => self.empty = unescaped(value),
            "#unset_field" => self.unset = unescaped(value),
            "#fields" => {
                self.layout.set_names(value.split(separator))?;
                (self.types, self.scalars) = Default::default();
            }
            "#types" => self.set_types(value.split(separator))?,
            _ => {}
        }
        Ok(())
    }
}

impl Records for Zeek {
    fn survey(&self) -> Survey {
        Survey::of_header(&self.layout.names, &self.types)
    }

    fn cutter(&self) -> Cut {
        self.layout.cutter()
    }

    fn split<'t>(&self, text: &'t str, wanted: &Wanted) -> Result<Grid<'t>, Flaw> {
        let has_escapes = memchr::memchr(b'\\', text.as_bytes()).is_some();
        self.layout.split(text, wanted, |column, slot, written| {
            if written == self.unset.as_bytes() {
                None
            } else if written.is_empty() || written == self.empty.as_bytes() {
                let may_be_empty = matches!(self.types.get(column), Some(Type::String | Type::Dynamic));
                may_be_empty.then_some(Slot { end: slot.start, ..slot })
            } else if has_escapes && slot.spelling == Spelling::Plain {
                Some(Slot { spelling: Spelling::HexEscapes, ..slot })
            } else {
                Some(slot)
            }
        })
    }

    fn column(&self, grid: &Grid, index: usize, target: &Target) -> Result<Column, Flaw> {
        // A column that is asked for as another type, such as a time as a real, is read from its text.
        let is_decoded = |&&ty: &&Type| {
            ty != Type::String && (ty == Type::Dynamic || [ty, Type::Dynamic].contains(&target.reading.ty))
        };
        let Some(&ty) = self.types.get(index).filter(is_decoded) else {
            // A declared string stays one, even if it looks like a number.
            let parses_scalars = target.reading.parses_scalars && self.types.is_empty();
            return Reading { parses_scalars, ..target.reading }.column(
                &target.key,
                grid,
                &grid.columns[index],
            );
        };
        let (scalar_type, mut scratch) = (self.scalars[index], String::new());
        decode(grid, index, ty, target, |text, out| {
            let pushed = match ty {
                Type::Dynamic => self.push_elements(text, scalar_type, out, &mut scratch),
                _ => scalar(text, ty).map(|value| out.push(value)),
            };
            pushed.ok_or_else(|| {
                let (shown, name) = (&text[..text.floor_char_boundary(60)], &target.key);
                let as_text =
                    format!("keep the column as written with text={}", Value::String(name).to_json());
                Error::execution(format!("`{shown}` in column `{name}` is not a valid {scalar_type}"))
                    .hint(if ty == Type::Dynamic { SAY_LINES } else { &as_text })
            })
        })
    }

    fn sectioner<'a>(&'a self, input: &'a Input, _: &[bool], _: &'a Control) -> Option<Sectioner<'a>> {
        Some(directives::sectioner(self, input))
    }

    fn types(&self) -> &[Type] {
        &self.types
    }

    fn skip(&self) -> usize {
        self.skip
    }

    fn naming(&self) -> Naming {
        Naming::ByKey
    }

    fn delimited(&self) -> Option<(u8, &[String])> {
        Some((self.layout.dialect.delimiter, &self.layout.names))
    }
}

fn scalar_type(name: &str) -> Type {
    match name {
        "time" => Type::Datetime,
        "interval" => Type::Timespan,
        "count" | "counter" | "int" | "port" => Type::Long,
        "double" => Type::Real,
        "bool" => Type::Bool,
        _ => Type::String,
    }
}

#[inline]
fn scalar(text: &str, ty: Type) -> Option<Value<'static>> {
    match (ty, text) {
        (Type::Long, _) => text.parse().ok().map(Value::Long),
        (Type::Real, _) => parse_real(text).map(Value::Real),
        (Type::Timespan, _) => ticks(text).map(|ticks| Value::Timespan(Timespan(ticks))),
        // `zeek-cut -d` writes times as dates, and leaves their type as it was.
        (Type::Datetime, _) => match ticks(text) {
            Some(ticks) => Datetime::UNIX_EPOCH.plus(ticks).map(Value::Datetime),
            None => Datetime::parse(text).map(Value::Datetime),
        },
        (Type::Bool, "T" | "F") => Some(Value::Bool(text == "T")),
        _ => None,
    }
}

/// Reads seconds. A real has too few digits for the microseconds of a time, so the usual form is read exactly.
#[inline]
fn ticks(seconds: &str) -> Option<i64> {
    let exact = || {
        let (whole, fraction) = seconds.split_once('.').filter(|(_, fraction)| fraction.len() == 6)?;
        let fraction = i64::from(fraction.parse::<u32>().ok()?) * Timespan::MICROSECOND;
        let whole_ticks = whole.parse::<i64>().ok()?.checked_mul(Timespan::SECOND)?;
        whole_ticks.checked_add(if whole.starts_with('-') { -fraction } else { fraction })
    };
    let rounded =
        || Timespan::from_real_ticks(parse_real(seconds)? * 1e6)?.0.checked_mul(Timespan::MICROSECOND);
    exact().or_else(rounded)
}
