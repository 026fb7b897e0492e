//! The text that a string literal stands for.

use super::lexer::Quoting;

/// Appends the content of a closed string token. Returns the offset of its first unknown escape.
pub(super) fn unquote(literal: &str, out: &mut String) -> Option<usize> {
    let (quoting, mut unknown) = (Quoting::of(literal)?, None);
    let mut content = &literal[quoting.opening..literal.len() - quoting.quote.len()];
    if quoting.is_multi_line() {
        out.push_str(content);
    } else if quoting.is_verbatim {
        out.push_str(&content.replace(&quoting.quote.repeat(2), quoting.quote));
    } else {
        while let Some((before, after)) = content.split_once('\\') {
            // An unknown escape stays as written, so that "\w+" is the regex that its author meant.
            let (c, length) = escape(after).unwrap_or_else(|| {
                unknown.get_or_insert(literal.len() - quoting.quote.len() - after.len() - 1);
                ('\\', 0)
            });
            out.push_str(before);
            out.push(c);
            content = &after[length..];
        }
        out.push_str(content);
    }
    unknown
}

/// The character that the text after a backslash stands for, and how many bytes spell it.
fn escape(text: &str) -> Option<(char, usize)> {
    let simple = match text.chars().next()? {
        c @ ('\\' | '\'' | '"') => c,
        'a' => '\x07',
        'b' => '\x08',
        'f' => '\x0c',
        'n' => '\n',
        'r' => '\r',
        't' => '\t',
        'v' => '\x0b',
        'x' => return Some((char::from_u32(hex(text.get(1..3)?)?)?, 3)),
        'U' => return Some((char::from_u32(hex(text.get(1..9)?)?)?, 9)),
        'u' => return utf16_escape(text),
        '0'..='7' => {
            let length = text.bytes().take(3).take_while(|byte| matches!(byte, b'0'..=b'7')).count();
            return Some((char::from_u32(u32::from_str_radix(&text[..length], 8).ok()?)?, length));
        }
        _ => return None,
    };
    Some((simple, 1))
}

/// `u00e9`, or a surrogate pair such as `ud83d\ude00`.
fn utf16_escape(text: &str) -> Option<(char, usize)> {
    let first = hex(text.get(1..5)?)?;
    if let Some(c) = char::from_u32(first) {
        return Some((c, 5));
    }
    let second = hex(text.get(5..11)?.strip_prefix("\\u")?)?;
    Some((char::decode_utf16([first as u16, second as u16]).next()?.ok()?, 11))
}

fn hex(digits: &str) -> Option<u32> {
    digits.chars().try_fold(0, |value, digit| Some(value << 4 | digit.to_digit(16)?))
}
