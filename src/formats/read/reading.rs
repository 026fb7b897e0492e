//! Turns cells into a column of a known type. A value that does not fit is an error, never a null.

use std::cmp::Ordering;

use chrono::TimeZone;
use chrono_tz::Tz;

use super::evidence::{dotnet_date, has_dotted_date, is_placeholder};
use super::grid::{Cell, Grid, Slot};
use super::input::Flaw;
use super::number;
use super::options::ReadOptions;
use crate::types::{
    Column, ColumnBuilder, Datetime, Decimal, Dynamic, Type, Value, WrittenDate, WrittenDatetime, parse_guid,
    parse_real, quote_string,
};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Reading {
    pub ty: Type,
    pub day_first: bool,
    pub decimal_comma: bool,
    /// For times that name no zone. `None` is UTC.
    pub zone: Option<Tz>,
    /// Whether text such as `12` in a dynamic column is JSON. Objects and arrays always are.
    pub parses_scalars: bool,
    /// Every cell is a word such as `null`.
    pub is_null: bool,
    /// The type is that of a table which the file is read as.
    pub is_of_table: bool,
}

impl Reading {
    pub fn declared(ty: Type, options: &ReadOptions) -> Reading {
        Reading {
            ty,
            day_first: options.day_first.or(options.defaults.day_first).unwrap_or(false),
            decimal_comma: options.decimal_comma.or(options.defaults.decimal_comma).unwrap_or(false),
            zone: options.zone(),
            parses_scalars: true,
            is_null: false,
            is_of_table: false,
        }
    }

    pub fn column(&self, name: &str, grid: &Grid, slots: &[Slot]) -> Result<Column, Flaw> {
        if self.is_null {
            return Ok(Column::nulls(self.ty, grid.rows));
        }
        let is_text = self.ty == Type::String;
        let mut out = ColumnBuilder::with_capacity(self.ty, grid.rows);
        out.reserve_heap(slots.iter().map(|slot| (slot.end - slot.start) as usize).sum());
        let fill = |out: &mut ColumnBuilder, gaps: usize| {
            (0..gaps)
                .for_each(|_| if is_text && grid.gaps_are_empty { out.push("") } else { out.push_null() });
        };
        let (mut unescaped, mut scratch, mut row) = (String::new(), String::new(), 0);
        for slot in slots {
            fill(&mut out, slot.row as usize - row);
            row = slot.row as usize + 1;
            let cell = slot.cell(grid.text, &mut unescaped);
            if let (Cell::Text(text) | Cell::String(text), true) = (cell, is_text) {
                out.text().push_str(text);
            } else if self.push(cell, &mut out, &mut scratch).is_none() {
                let flaw = Flaw::new(slot.start as usize, self.misfit(name, cell.text()));
                let advice =
                    format!("correct it, or keep the column as written with text={}", quote_string(name));
                return Err(if self.is_of_table { flaw.hint(&advice) } else { flaw });
            }
        }
        fill(&mut out, grid.rows - row);
        Ok(out.finish())
    }

    /// Converts a column that its file had typed otherwise. The error is a message.
    pub fn convert(&self, name: &str, column: Column) -> Result<Column, String> {
        if column.ty() == self.ty {
            return Ok(column);
        }
        let (mut out, mut scratch) = (ColumnBuilder::with_capacity(self.ty, column.len()), String::new());
        for value in column.iter() {
            let pushed = match value {
                Value::String(text) => self.push(Cell::Text(text), &mut out, &mut scratch),
                _ => self.exactly(value).map(|value| out.push(value)),
            };
            pushed.ok_or_else(|| self.misfit(name, &value.to_string()))?;
        }
        Ok(out.finish())
    }

    fn misfit(&self, name: &str, text: &str) -> String {
        let shown: String = text.chars().take(60).chain(text.chars().nth(60).map(|_| '…')).collect();
        let zone = self.zone.filter(|_| self.ty == Type::Datetime).map(|zone| format!(" in {zone}"));
        format!("`{shown}` in column `{name}` is not a valid {}{}", self.ty, zone.unwrap_or_default())
    }

    #[inline]
    fn push(&self, cell: Cell, out: &mut ColumnBuilder, scratch: &mut String) -> Option<()> {
        match (cell, self.ty) {
            // Log Analytics exports a dynamic value as a string of JSON.
            (Cell::String(json), Type::Dynamic)
                if self.is_of_table && json.starts_with(['{', '[']) && out.push_json(json).is_ok() => {}
            (Cell::Text(text) | Cell::String(text), Type::String) | (Cell::String(text), Type::Dynamic) => {
                out.push(text);
            }
            (Cell::Json(json), Type::Dynamic) => out.push_json(json).ok()?,
            (Cell::Json(json), Type::String) if json.starts_with(['{', '[']) => {
                out.push(Dynamic::parse_json(json).ok()?);
            }
            (Cell::Json(json), Type::String) => out.push(json),
            (Cell::Json(json), _) => {
                let as_written = Reading { decimal_comma: false, ..*self }.parse(json, scratch);
                match as_written.filter(|_| self.ty != Type::Timespan) {
                    Some(value) => out.push(value),
                    None => out.push(self.exactly(Dynamic::parse_json(json).ok()?.value())?),
                }
            }
            (Cell::Text(text), Type::Dynamic) => {
                let json = text.trim_ascii();
                if self.parses_scalars && is_placeholder(json) {
                    out.push_null();
                } else if !(self.parses_scalars || json.starts_with(['{', '[']))
                    || out.push_json(json).is_err()
                {
                    out.push(text);
                }
            }
            (Cell::Text(text) | Cell::String(text), _) => {
                let text = text.trim_ascii();
                out.push(self.parse(text, scratch).or_else(|| is_placeholder(text).then_some(Value::Null))?);
            }
        }
        Some(())
    }

    #[inline]
    fn parse(&self, text: &str, scratch: &mut String) -> Option<Value<'static>> {
        match self.ty {
            Type::Long => text.parse().ok().map(Value::Long).or_else(|| self.number(text, scratch)),
            Type::Real
                if !self.decimal_comma
                    && let Some(real) = parse_real(text) =>
            {
                Some(Value::Real(real))
            }
            Type::Int | Type::Real | Type::Decimal => self.number(text, scratch),
            Type::Datetime => self.datetime(text).or_else(|| dotnet_date(text)).map(Value::Datetime),
            Type::Bool => Value::String(text).to_bool().map(Value::Bool),
            Type::Timespan => Value::String(text).to_timespan().map(Value::Timespan),
            _ => parse_guid(text).map(Value::Guid),
        }
    }

    #[inline]
    fn number(&self, text: &str, scratch: &mut String) -> Option<Value<'static>> {
        let text = number::plain(text, self.decimal_comma, scratch)?;
        // pandas writes whole numbers so when some are missing.
        let whole = || Value::String(text.strip_suffix(".0").unwrap_or(text));
        match self.ty {
            Type::Int => whole().to_int().map(Value::Int),
            Type::Long => whole().to_long().map(Value::Long),
            Type::Real => parse_real(text).map(Value::Real),
            _ => Decimal::parse(text).map(Value::Decimal),
        }
    }

    #[inline]
    fn datetime(&self, text: &str) -> Option<Datetime> {
        let written = WrittenDatetime::parse(text)?;
        let is_dotted = matches!(written.date, WrittenDate::YearLast { .. }) && has_dotted_date(text);
        let instant = written.to_datetime(self.day_first || is_dotted)?;
        match self.zone {
            Some(zone) if written.offset.is_none() && written.time.is_some() => in_utc(instant, zone),
            _ => Some(instant),
        }
    }

    /// The value under this type, unless that would round it, wrap it around or take a count for an instant.
    fn exactly<'v>(&self, value: Value<'v>) -> Option<Value<'v>> {
        let converted = value.convert(self.ty);
        let is_changed = match (value, converted) {
            (Value::Long(long), Value::Real(real)) => real as i128 != i128::from(long),
            (_, Value::Int(_) | Value::Long(_)) => value.compare(converted).is_some_and(Ordering::is_ne),
            (_, Value::Datetime(_)) => value.ty() != Type::Datetime,
            _ => false,
        };
        (converted.is_null() == value.is_null() && !is_changed).then_some(converted)
    }
}

/// Of a time that the clocks in `zone` show twice, the earlier one. `None` if they skip it.
pub(super) fn in_utc(local: Datetime, zone: Tz) -> Option<Datetime> {
    Datetime::from_naive(zone.from_local_datetime(&local.to_naive()).earliest()?.naive_utc())
}
