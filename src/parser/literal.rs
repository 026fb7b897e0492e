//! Literals of all ten types.

use super::ast::{Call, Expr, ExprKind, Name};
use super::lexer::TokenKind;
use super::state::Parser;
use super::string::unquote;
use crate::error::{Error, Result, Span};
use crate::types::{
    AsValue, Datetime, Decimal, Dynamic, Scalar, Timespan, Type, Value, parse_bool, parse_guid, parse_long,
    parse_real,
};

impl Parser<'_> {
    /// The literal that starts here, if one does.
    pub fn literal(&mut self) -> Result<Option<Expr>> {
        let start = self.start();
        if self.at_now_literal() {
            let name = Name { text: "now".into(), span: self.advance().span };
            self.skip_brackets("(")?;
            return Ok(Some(self.node(start, ExprKind::Call(Call { name, arguments: Vec::new() }))));
        }
        let scalar = match self.token.kind {
            TokenKind::String => Scalar::of(self.string()?),
            _ if self.at_dynamic_literal() => Scalar::new(Type::Dynamic, self.dynamic_value()?),
            _ => match self.plain_value()? {
                Some((ty, value)) => Scalar::new(ty, value),
                None => return Ok(None),
            },
        };
        Ok(Some(self.node(start, ExprKind::Literal(scalar))))
    }

    /// Adjacent string literals are one string.
    pub fn string(&mut self) -> Result<String> {
        if self.token.kind != TokenKind::String {
            return Err(self.expected("a string in quotes"));
        }
        let mut text = String::new();
        loop {
            let literal = self.advance();
            if let Some(start) = unquote(literal.text, &mut text).map(|offset| literal.span.start + offset) {
                let error = Error::parse("Kusto has no such escape").at(Span::new(start, start + 1));
                self.extensions.push(error.hint("put `@` before the string, or double the backslash"));
            }
            if self.token.kind != TokenKind::String {
                return Ok(text);
            }
        }
    }

    pub fn string_expression(&mut self) -> Result<Expr> {
        let start = self.start();
        self.string().map(|text| self.node(start, ExprKind::Literal(Scalar::of(text))))
    }

    pub fn at_signed_number(&self) -> bool {
        (self.at("-") || self.at("+"))
            && matches!(self.peek().kind, TokenKind::Long | TokenKind::Real | TokenKind::Timespan)
    }

    /// A type's name starts a literal only if a `(` follows in the same statement. Otherwise it names a column.
    fn precedes_bracket(&self) -> bool {
        let next = self.peek();
        next.text == "(" && !next.follows_blank_line
    }

    /// `datetime()` and `datetime(now)`.
    fn at_now_literal(&self) -> bool {
        self.at("datetime") && self.precedes_bracket() && {
            let inside = self.after(self.peek());
            inside.text == ")" || inside.text == "now" && self.after(inside).text == ")"
        }
    }

    /// A literal that is neither a string nor dynamic.
    fn plain_value(&mut self) -> Result<Option<(Type, Value<'static>)>> {
        let start = self.start();
        let is_negative = self.at_signed_number() && self.advance().text == "-";
        let ty = match self.token.kind {
            TokenKind::Long => Type::Long,
            TokenKind::Real => Type::Real,
            TokenKind::Timespan => Type::Timespan,
            TokenKind::Word => return self.word_value(),
            _ => return Ok(None),
        };
        let digits = self.advance().text;
        let value = if is_negative { read(ty, &format!("-{digits}")) } else { read(ty, digits) };
        value.map(|value| Some((ty, value))).ok_or_else(|| {
            let error = Error::parse(format!("this is too large for {:#}", ty)).at(self.span_from(start));
            if ty == Type::Long { error.hint("write it as `real(...)` or `decimal(...)`") } else { error }
        })
    }

    fn word_value(&mut self) -> Result<Option<(Type, Value<'static>)>> {
        if let "true" | "True" | "TRUE" | "false" | "False" | "FALSE" = self.token.text {
            return Ok(parse_bool(self.advance().text).map(|value| (Type::Bool, Value::Bool(value))));
        }
        match Type::from_name(self.token.text) {
            Some(ty) if !matches!(ty, Type::String | Type::Dynamic) && self.precedes_bracket() => {
                self.bracketed_value(ty).map(|value| Some((ty, value)))
            }
            _ => Ok(None),
        }
    }

    /// `datetime(2024-01-01 10:00)` and its like, whose content is raw text or one string.
    fn bracketed_value(&mut self, ty: Type) -> Result<Value<'static>> {
        let word = self.advance();
        let start = word.span.start;
        let text = self.literal_argument(word.text, |parser| {
            if parser.token.kind == TokenKind::String {
                return parser.string();
            }
            let first = parser.start();
            parser.skip_until(|parser| matches!(parser.token.text, ")" | ";" | ""))?;
            Ok(parser.text[first..parser.consumed.max(first)].to_owned())
        })?;
        if text == "null" {
            return Ok(Value::Null);
        }
        read(ty, &text).ok_or_else(|| {
            Error::parse(format!("this is not a valid {} literal", ty.name())).at(self.span_from(start)).hint(
                format!("write it like `{}`, or convert a value with `to{}(...)`", example(ty), ty.name()),
            )
        })
    }

    /// `dynamic(Column)` is a call instead.
    fn at_dynamic_literal(&self) -> bool {
        self.at("dynamic") && self.precedes_bracket() && {
            let first = self.after(self.peek());
            first.kind != TokenKind::Word
                || first.text == "null"
                || parse_bool(first.text).is_some()
                || Type::from_name(first.text).is_some() && self.after(first).text == "("
        }
    }

    fn dynamic_value(&mut self) -> Result<Dynamic> {
        Ok(match self.token.text {
            "[" => Dynamic::array(self.enclosed_list("[", Self::dynamic_value)?),
            "{" => Dynamic::bag(self.enclosed_list("{", |parser| {
                Ok((parser.string()?, parser.required(":", Self::dynamic_value)?))
            })?),
            "dynamic" => {
                self.required("dynamic", |parser| parser.literal_argument("dynamic", Self::dynamic_value))?
            }
            "null" => self.expect("null").map(|()| Dynamic::new(Value::Null))?,
            _ if self.token.kind == TokenKind::String => Dynamic::new(self.string()?),
            _ => match self.plain_value()? {
                // As in Kusto, although `pack_array` and the like keep a timespan.
                Some((_, Value::Timespan(Timespan(ticks)))) => Dynamic::new(ticks),
                Some((_, value)) => Dynamic::new(value),
                None if self.token.kind == TokenKind::Word => {
                    let advice =
                        "`dynamic` holds only literals; use `pack_array` or `bag_pack` for other values";
                    return Err(self.expected("a literal").hint(advice));
                }
                None => return Err(self.expected("a literal")),
            },
        })
    }
}

fn read(ty: Type, text: &str) -> Option<Value<'static>> {
    let integer = || {
        parse_long(text).or_else(|| parse_long(text.strip_prefix("-0x").and(text.get(1..))?)?.checked_neg())
    };
    match ty {
        Type::Bool => parse_bool(text).or_else(|| integer().map(|number| number != 0)).map(Value::Bool),
        // Hexadecimal digits give the bits, as they do for a long.
        Type::Int if text.starts_with("0x") => {
            u32::try_from(integer()?).ok().map(|bits| Value::Int(bits.cast_signed()))
        }
        Type::Int => integer()?.try_into().ok().map(Value::Int),
        Type::Long => integer().map(Value::Long),
        Type::Real => parse_real(text).map(Value::Real),
        Type::Decimal => Decimal::parse(text).map(Value::Decimal),
        Type::Datetime => Datetime::parse(text)
            .or_else(|| spaced_date(text))
            .or_else(|| partial_datetime(text))
            .map(Value::Datetime),
        Type::Timespan => Timespan::parse(text).map(Value::Timespan),
        Type::Guid => parse_guid(text).map(Value::Guid),
        Type::String | Type::Dynamic | Type::Unknown => None,
    }
}

/// `2025, 6, 14`, and the `2025 - 06 - 14` that formatters make of a date.
fn spaced_date(text: &str) -> Option<Datetime> {
    Datetime::parse(&text.splitn(3, [',', '-']).map(str::trim).collect::<Vec<_>>().join("-"))
}

/// A year alone is its first day, and a time alone is today's.
fn partial_datetime(text: &str) -> Option<Datetime> {
    if text.contains(':') {
        Datetime::parse(&format!("{} {text}", Datetime::now().date()))
    } else {
        Datetime::parse(&format!("{text}-01")).filter(|_| text.len() == 4)
    }
}

fn example(ty: Type) -> String {
    let content = match ty {
        Type::Bool => "true",
        Type::Datetime => "2024-03-07 08:20:30",
        Type::Timespan => "1.02:30:00",
        Type::Guid => "01234567-89ab-cdef-0123-456789abcdef",
        Type::Real | Type::Decimal => "1.5",
        _ => "42",
    };
    format!("{}({content})", ty.name())
}

/// The negative of a number or a timespan, where there is one.
pub(super) fn negated(scalar: &Scalar) -> Option<Scalar> {
    Some(Scalar::of(match scalar.as_value() {
        Value::Int(value) => Value::Int(value.checked_neg()?),
        Value::Long(value) => Value::Long(value.checked_neg()?),
        Value::Real(value) => Value::Real(-value),
        Value::Decimal(value) => Value::Decimal(Decimal::from(0i64).checked_sub(value)?),
        Value::Timespan(value) => Value::Timespan(Timespan(value.0.checked_neg()?)),
        _ => return None,
    }))
    .filter(|negative| negative.ty() == scalar.ty())
}
