//! JSON: a record per line, an array of records, records in an envelope, and query responses.

mod framing;
mod records;
mod response;

use jiter::{Jiter, JiterError, JiterErrorType, JsonErrorType};

pub(super) use framing::{Framer, envelope_key};
pub(super) use records::{is_cli_output, split_objects, split_rows};
pub(super) use response::{Response, envelope_fields};

use super::input::Flaw;
use crate::types::MAX_JSON_DEPTH;

pub(super) fn parser(text: &[u8]) -> Jiter<'_> {
    Jiter::new(text).with_allow_inf_nan()
}

fn ends_early(error: &JiterError) -> bool {
    use JsonErrorType::*;
    matches!(
        error.error_type,
        JiterErrorType::JsonError(
            EofWhileParsingList | EofWhileParsingObject | EofWhileParsingString | EofWhileParsingValue
        )
    )
}

/// `start` is where the parser's text begins.
fn invalid(start: usize, error: &JiterError) -> Flaw {
    match &error.error_type {
        _ if ends_early(error) => Flaw::new(start, "the JSON that starts here is cut short"),
        JiterErrorType::JsonError(JsonErrorType::RecursionLimitExceeded) => {
            Flaw::new(start, format!("the JSON nests more than {MAX_JSON_DEPTH} levels deep"))
        }
        reason => Flaw::new(start + error.index, format!("not valid JSON: {reason}")),
    }
}
