//! The JSON parser, and its errors in our words.

use jiter::{Jiter, JiterError, JiterErrorType, JsonErrorType};

use crate::formats::read::input::Flaw;
use crate::types::MAX_JSON_DEPTH;

pub(super) fn parser(text: &[u8]) -> Jiter<'_> {
    Jiter::new(text).with_allow_inf_nan()
}

pub(super) fn ends_early(error: &JiterError) -> bool {
    use JsonErrorType::*;
    matches!(
        error.error_type,
        JiterErrorType::JsonError(
            EofWhileParsingList | EofWhileParsingObject | EofWhileParsingString | EofWhileParsingValue
        )
    )
}

/// `start` is where the parser's text begins.
pub(super) fn invalid(start: usize, error: &JiterError) -> Flaw {
    let flaw = match &error.error_type {
        _ if ends_early(error) => Flaw::new(start, "the JSON that starts here is cut short"),
        JiterErrorType::JsonError(JsonErrorType::RecursionLimitExceeded) => {
            Flaw::new(start, format!("the JSON nests more than {MAX_JSON_DEPTH} levels deep"))
        }
        reason => Flaw::new(start + error.index, format!("not valid JSON: {reason}")),
    };
    flaw.hint("to read the file as lines, use format='txt', and `parse_json` on those that are JSON")
}
