//! Half of a surrogate pair in a JSON escape, as left by a program that cut text in the middle of an emoji.
//! The parser refuses it. Like a browser, we read it as U+FFFD.

use jiter::{JiterError, JiterErrorType, JsonErrorType};

const REPLACEMENT: &[u8; 6] = br"\ufffd";
const ESCAPE: usize = REPLACEMENT.len();

/// Overwrites each lone surrogate, so no position moves. One at the very end stays, as its partner may follow.
pub fn replace_lone_surrogates(json: &mut [u8]) {
    let escapes = memchr::memmem::Finder::new(br"\u");
    let mut at = 0;
    while let Some(found) = escapes.find(&json[at..]) {
        let start = at + found;
        at = start + 2;
        let Some(is_high) = surrogate(&json[start..]) else { continue };
        if json[..start].iter().rev().take_while(|&&byte| byte == b'\\').count() % 2 == 1 {
            continue;
        }
        let after = &json[start + ESCAPE..];
        let may_go_on = after.len() < ESCAPE && !after.contains(&b'"');
        if is_high && (may_go_on || surrogate(after) == Some(false)) {
            at = json.len().min(start + 2 * ESCAPE);
        } else {
            json[start..start + ESCAPE].copy_from_slice(REPLACEMENT);
        }
    }
}

/// If the text starts with the escape of a surrogate, whether that is the first of its pair.
fn surrogate(text: &[u8]) -> Option<bool> {
    match *text.first_chunk()? {
        [b'\\', b'u', b'd' | b'D', digit, a, b] if a.is_ascii_hexdigit() && b.is_ascii_hexdigit() => {
            char::from(digit).to_digit(16).filter(|digit| *digit >= 8).map(|digit| digit < 12)
        }
        _ => None,
    }
}

/// Runs `parse`, and runs it again without lone surrogates if one stopped it. Other text pays nothing.
#[inline]
pub fn allowing_lone_surrogates<T>(
    json: &str,
    mut parse: impl FnMut(&str) -> Result<T, JiterError>,
) -> Result<T, JiterError> {
    use JsonErrorType::{LoneLeadingSurrogateInHexEscape, UnexpectedEndOfHexEscape};
    parse(json).or_else(|error| match error.error_type {
        JiterErrorType::JsonError(LoneLeadingSurrogateInHexEscape | UnexpectedEndOfHexEscape) => {
            let mut mended = Vec::from(json);
            replace_lone_surrogates(&mut mended);
            parse(&String::from_utf8_lossy(&mended))
        }
        _ => Err(error),
    })
}
