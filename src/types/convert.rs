//! Conversions between types: the rules of `tolong`, `todatetime` and their kin.

use super::{Column, ColumnBuilder, Datetime, Decimal, Guid, Native, Scalar, Timespan, Type, Value};

impl<'a> Value<'a> {
    /// Null where there is no such conversion. Text is made by [`Value::write_string`], so a target of
    /// `string`, like one of `dynamic`, leaves the value as it is.
    pub fn convert(self, to: Type) -> Value<'a> {
        let converted = match to {
            Type::Bool => self.to_bool().map(Value::Bool),
            Type::Int => self.to_int().map(Value::Int),
            Type::Long => self.to_long().map(Value::Long),
            Type::Real => self.to_real().map(Value::Real),
            Type::Decimal => self.to_decimal().map(Value::Decimal),
            Type::Datetime => self.to_datetime().map(Value::Datetime),
            Type::Timespan => self.to_timespan().map(Value::Timespan),
            Type::Guid => self.to_guid().map(Value::Guid),
            Type::String | Type::Dynamic | Type::Unknown => Some(self),
        };
        converted.unwrap_or_default()
    }

    pub fn to_bool(self) -> Option<bool> {
        match self {
            Value::Bool(value) => Some(value),
            Value::String(text) => parse_bool(text).or_else(|| Some(parse_long(text)? != 0)),
            number => Some(number.as_real()? != 0.0),
        }
    }

    /// A long wraps around, a real saturates, and text out of range is null.
    pub fn to_int(self) -> Option<i32> {
        match self {
            Value::Real(real) => real.is_finite().then_some(real as i32),
            Value::String(_) | Value::Decimal(_) => self.to_long()?.try_into().ok(),
            other => Some(other.to_long()? as i32),
        }
    }

    pub fn to_long(self) -> Option<i64> {
        match self {
            Value::Bool(value) => Some(value.into()),
            Value::Real(real) => real.is_finite().then_some(real as i64),
            Value::Decimal(decimal) => decimal.to_i64(),
            Value::Datetime(Datetime(ticks)) | Value::Timespan(Timespan(ticks)) => Some(ticks),
            Value::String(text) => parse_long(text),
            other => other.as_long(),
        }
    }

    pub fn to_real(self) -> Option<f64> {
        match self {
            Value::String(text) => parse_real(text),
            other => other.as_real().or_else(|| Some(other.to_long()? as f64)),
        }
    }

    pub fn to_decimal(self) -> Option<Decimal> {
        match self {
            Value::Decimal(decimal) => Some(decimal),
            Value::Real(real) => Decimal::from_f64(real),
            Value::String(text) => Decimal::parse(text),
            other => other.to_long().map(Decimal::from),
        }
    }

    pub fn to_datetime(self) -> Option<Datetime> {
        match self {
            Value::String(text) => Datetime::parse(text),
            Value::Bool(_) => None,
            ticks => Datetime::from_ticks(ticks.to_long()?),
        }
    }

    pub fn to_timespan(self) -> Option<Timespan> {
        match self {
            // A number without a unit is days only in a literal.
            Value::String(text)
                if text.trim_end().ends_with(|c: char| !c.is_alphabetic()) && !text.contains(':') =>
            {
                None
            }
            Value::String(text) => Timespan::parse(text),
            ticks => ticks.to_long().map(Timespan),
        }
    }

    pub fn to_guid(self) -> Option<Guid> {
        match self {
            Value::Guid(guid) => Some(guid),
            other => parse_guid(other.as_str()).or_else(|| parse_loose_guid(other.as_str())),
        }
    }
}

/// `true` or `false`, in any case.
pub fn parse_bool(text: &str) -> Option<bool> {
    let text = text.trim_ascii();
    if text.eq_ignore_ascii_case("true") {
        Some(true)
    } else {
        text.eq_ignore_ascii_case("false").then_some(false)
    }
}

/// Decimal digits, or hexadecimal ones after `0x`.
#[inline]
pub fn parse_long(text: &str) -> Option<i64> {
    let text = text.trim_ascii();
    text.parse().ok().or_else(|| {
        let hex = text.strip_prefix("0x").or_else(|| text.strip_prefix("0X"))?;
        u64::from_str_radix(hex, 16).ok().map(u64::cast_signed)
    })
}

pub fn parse_real(text: &str) -> Option<f64> {
    fast_float2::parse(text.trim_ascii()).ok()
}

pub fn parse_guid(text: &str) -> Option<Guid> {
    Guid::try_parse(text.trim_ascii()).ok()
}

/// 32 hexadecimal digits with only some of their hyphens. As in Kusto, what follows them is ignored.
fn parse_loose_guid(text: &str) -> Option<Guid> {
    let mut digits = text.chars().filter(|&c| c != '-');
    let bits = (0..32).try_fold(0, |bits, _| Some(bits << 4 | u128::from(digits.next()?.to_digit(16)?)))?;
    Some(Guid::from_u128(bits))
}

impl Column {
    pub fn convert(&self, to: Type) -> Column {
        fn widened<A: Native, B: Native>(
            column: &Column,
            to: Type,
            widen: impl Fn(A) -> B,
        ) -> Option<Column> {
            let array = column.numbers::<A>()?;
            Some(Column::from_vec(
                to,
                array.values().iter().map(|&a| widen(a)).collect(),
                array.validity().cloned(),
            ))
        }
        let direct = match (self.ty(), to) {
            (from, to) if from == to => Some(self.clone()),
            // JSON spells a bool otherwise.
            (Type::Dynamic, _)
                if let Some(scalars) = self.scalars()
                    && (scalars.ty(), to) != (Type::Bool, Type::String) =>
            {
                Some(scalars.convert(to))
            }
            _ if self.is_constant() || self.values().len() < self.len() => {
                Some(self.with_results(&self.dictionary().convert(to)))
            }
            (Type::Datetime | Type::Timespan, Type::Long) | (Type::Long, Type::Timespan) => {
                Some(self.clone().retyped(to))
            }
            (Type::Int, Type::Long) => widened(self, to, |int: i32| i64::from(int)),
            (Type::Int, Type::Real) => widened(self, to, |int: i32| f64::from(int)),
            (Type::Long, Type::Real) => widened(self, to, |long: i64| long as f64),
            (Type::Long, Type::Decimal) => widened(self, to, |long: i64| Decimal::from(long).to_bits()),
            (Type::Int, Type::Decimal) => {
                widened(self, to, |int: i32| Decimal::from(i64::from(int)).to_bits())
            }
            (Type::Decimal, Type::Real) => widened(self, to, |bits| Decimal::from_bits(bits).to_f64()),
            (Type::Long, Type::Int) => widened(self, to, |long: i64| long as i32),
            (Type::Long, Type::String) if self.validity().is_none() => self.numbers::<i64>().map(|longs| {
                let mut out = ColumnBuilder::with_capacity(to, longs.len());
                longs.values().iter().for_each(|&long| out.text().push_str(itoa::Buffer::new().format(long)));
                out.finish()
            }),
            _ => None,
        };
        direct.unwrap_or_else(|| {
            let mut out = ColumnBuilder::with_capacity(to, self.len());
            self.iter().for_each(|value| out.push_cast(self.ty(), value));
            out.finish()
        })
    }
}

impl Scalar {
    pub fn convert(self, to: Type) -> Scalar {
        if self.ty() == to { self } else { Scalar::new(to, self.repeat(1).convert(to).get(0)) }
    }
}
