//! Dynamic values from and to JSON text.

use std::fmt::Write;
use std::sync::Arc;

use jiter::{Jiter, JiterError, JiterErrorType, JsonErrorType, NumberAny, NumberInt, Peek};

use super::{ArrayWriter, BagWriter, allowing_lone_surrogates, descend, encode};
use crate::types::{Decimal, Value, same_bytes, write_real};

pub const MAX_JSON_DEPTH: usize = 200;

/// Appends the encoding of a whole JSON text. On an error, `out` is left as it was.
pub fn encode_json(text: &str, out: &mut Vec<u8>) -> Result<(), JiterError> {
    let start = out.len();
    allowing_lone_surrogates(text, |text| {
        let mut parser = Jiter::new(text.as_bytes()).with_allow_inf_nan();
        let outcome = parser.peek().and_then(|peek| encode_peeked(&mut parser, peek, 0, out));
        outcome.and_then(|()| parser.finish()).inspect_err(|_| out.truncate(start))
    })
}

fn encode_peeked(parser: &mut Jiter, peek: Peek, depth: usize, out: &mut Vec<u8>) -> Result<(), JiterError> {
    match peek {
        Peek::String => encode(Value::String(parser.known_str()?), out),
        Peek::Null => encode(parser.known_null().map(|()| Value::Null)?, out),
        Peek::True | Peek::False => encode(Value::Bool(parser.known_bool(peek)?), out),
        Peek::Array | Peek::Object if depth == MAX_JSON_DEPTH => {
            let error_type = JiterErrorType::JsonError(JsonErrorType::RecursionLimitExceeded);
            return Err(JiterError { error_type, index: parser.current_index() });
        }
        Peek::Array => {
            let mut array = ArrayWriter::new(out);
            let mut next = parser.known_array()?;
            while let Some(peek) = next {
                encode_peeked(parser, peek, depth + 1, array.slot())?;
                next = parser.array_step()?;
            }
        }
        Peek::Object => {
            let mut bag = BagWriter::new(out);
            let mut next = parser.known_object()?;
            while let Some(key) = next {
                let slot = bag.slot(key);
                let peek = parser.peek()?;
                encode_peeked(parser, peek, depth + 1, slot)?;
                next = parser.next_key()?;
            }
        }
        _ => match parser.known_number(peek)? {
            NumberAny::Int(NumberInt::Int(long)) => encode(Value::Long(long), out),
            NumberAny::Float(real) => encode(Value::Real(real), out),
            NumberAny::Int(NumberInt::BigInt(huge)) => {
                // A real would lose digits of what is usually an identifier.
                let exact = i128::try_from(&huge).ok().and_then(|digits| Decimal::from_parts(digits, 0));
                encode(exact.map_or(Value::String(&huge.to_string()), Value::Decimal), out);
            }
        },
    }
    Ok(())
}

impl BagWriter<'_> {
    /// Adds the entries of a JSON object that have one of `keys`, and only checks the rest of the text.
    pub fn insert_from_json(&mut self, text: &str, keys: &[Arc<str>]) -> Result<(), JiterError> {
        let mut parser = Jiter::new(text.as_bytes()).with_allow_inf_nan();
        let wanted = |key: &str| keys.iter().find(|wanted| same_bytes(wanted.as_bytes(), key.as_bytes()));
        let mut next = parser.next_object()?.map(wanted);
        while let Some(key) = next {
            let peek = parser.peek()?;
            match key {
                Some(key) => encode_peeked(&mut parser, peek, 1, self.slot(key))?,
                None => parser.known_skip(peek)?,
            }
            next = parser.next_key()?.map(wanted);
        }
        parser.finish()
    }
}

impl Value<'_> {
    /// Appends compact JSON. Datetimes, timespans, guids and reals that are not finite become strings.
    pub fn write_json(self, out: &mut String) {
        match self {
            Value::Null => out.push_str("null"),
            Value::Bool(value) => out.push_str(if value { "true" } else { "false" }),
            Value::Int(_) | Value::Long(_) | Value::Decimal(_) => self.write_text(out),
            Value::Real(real) if real.is_finite() => write_real(real, out),
            Value::String(text) => write_json_string(text, out),
            Value::Real(_) | Value::Datetime(_) | Value::Timespan(_) | Value::Guid(_) => {
                out.push('"');
                self.write_text(out);
                out.push('"');
            }
            Value::Array(array) => descend(|| {
                out.push('[');
                for (index, item) in array.iter().enumerate() {
                    out.push_str(if index > 0 { "," } else { "" });
                    item.write_json(out);
                }
                out.push(']');
            }),
            Value::Bag(bag) => descend(|| {
                out.push('{');
                for (index, (key, value)) in bag.iter().enumerate() {
                    out.push_str(if index > 0 { "," } else { "" });
                    write_json_string(key, out);
                    out.push(':');
                    value.write_json(out);
                }
                out.push('}');
            }),
        }
    }

    pub fn to_json(self) -> String {
        let mut json = String::new();
        self.write_json(&mut json);
        json
    }
}

pub fn write_json_string(mut text: &str, out: &mut String) {
    crate::runtime::memory::claim_growth(out.len(), out.capacity(), text.len() + 2);
    out.push('"');
    while let Some(at) = text.bytes().position(|byte| byte < b' ' || byte == b'"' || byte == b'\\') {
        out.push_str(&text[..at]);
        match text.as_bytes()[at] {
            byte @ (b'"' | b'\\' | b'\n' | b'\r' | b'\t') => out.extend(char::from(byte).escape_default()),
            byte => _ = write!(out, "\\u{byte:04x}"),
        }
        text = &text[at + 1..];
    }
    out.push_str(text);
    out.push('"');
}
