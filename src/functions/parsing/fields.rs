//! Text that is a list of fields: a CSV record, a command line or a version number.

use std::cell::RefCell;

use csv_core::{ReadFieldResult, Reader};

use crate::error::{Error, Result};
use crate::functions::{Function, Naming, row, with_scratch};
use crate::types::{ColumnBuilder, Decimal, Value};

const BLANKS: [char; 2] = [' ', '\t'];

pub fn functions() -> Vec<Function> {
    vec![
        Function::new("parse_csv", "An array of the fields of the first CSV record.")
            .naming(Naming::Argument)
            .example(r#"parse_csv('7,"Lee, Ana",')"#, r#"["7","Lee, Ana",""]"#)
            .form(
                "(record: string) -> dynamic",
                with_scratch(Vec::new(), |field, out, values| {
                    CSV.with_borrow_mut(|reader| parse_csv(reader, field, out, values[0].as_str()));
                    Ok(())
                }),
            ),
        Function::new("parse_command_line", "An array of a command's arguments, as Windows splits them.")
            .failing()
            .example(r#"parse_command_line('net user "Ana Lee"', 'windows')"#, r#"["net","user","Ana Lee"]"#)
            .form(
                "(command: text, parser: string) -> dynamic",
                with_scratch(String::new(), parse_command_line),
            ),
        Function::new("parse_version", "A number that sorts as a version of up to four parts should.")
            .example("parse_version('1.10') > parse_version('1.9.5')", "true")
            .form("(version: string) -> decimal", row(parse_version)),
    ]
}

thread_local! {
    /// A reader is slow to build, and a clone of one does not work.
    static CSV: RefCell<Reader> = RefCell::new(Reader::new());
}

fn parse_csv(reader: &mut Reader, field: &mut Vec<u8>, out: &mut ColumnBuilder, record: &str) {
    let mut rest = record.as_bytes();
    reader.reset();
    field.resize(rest.len() + 1, 0);
    let (mut fields, mut length) = (out.array(), 0);
    loop {
        let (outcome, read, written) = reader.read_field(rest, &mut field[length..]);
        (rest, length) = (&rest[read..], length + written);
        if outcome != ReadFieldResult::InputEmpty {
            fields.push(String::from_utf8_lossy(&field[..std::mem::take(&mut length)]));
            if outcome != (ReadFieldResult::Field { record_end: false }) {
                return;
            }
        }
    }
}

/// The rules of `CommandLineToArgvW`, where the program's name knows no escapes.
fn parse_command_line(argument: &mut String, out: &mut ColumnBuilder, values: &[Value]) -> Result<()> {
    if !values[1].as_str().eq_ignore_ascii_case("windows") {
        return Err(Error::execution("the only parser of `parse_command_line` is 'windows'"));
    }
    let command = values[0].as_str();
    let (program, mut rest) = match command.strip_prefix('"') {
        Some(quoted) => quoted.split_once('"').unwrap_or((quoted, "")),
        None => command.split_once(BLANKS).unwrap_or((command, "")),
    };
    let mut arguments = out.array();
    arguments.extend((!command.is_empty()).then_some(program));
    loop {
        rest = rest.trim_start_matches(BLANKS);
        if rest.is_empty() {
            return Ok(());
        }
        argument.clear();
        rest = read_argument(rest, argument);
        arguments.push(&*argument);
    }
}

/// Gives what follows the argument.
fn read_argument<'a>(text: &'a str, argument: &mut String) -> &'a str {
    let (mut chars, mut is_quoted, mut backslashes) = (text.chars(), false, 0_usize);
    while let Some(c) = chars.next() {
        match c {
            ' ' | '\t' if !is_quoted => break,
            '"' => {
                // Before a quote, each pair of backslashes is one, and an odd one escapes the quote.
                argument.truncate(argument.len() - backslashes.div_ceil(2));
                let is_escaped = backslashes % 2 == 1;
                let is_doubled = !is_escaped && is_quoted && chars.as_str().starts_with('"');
                argument.extend(if is_doubled { chars.next() } else { is_escaped.then_some(c) });
                is_quoted ^= !is_escaped;
            }
            _ => argument.push(c),
        }
        backslashes = if c == '\\' { backslashes + 1 } else { 0 };
    }
    chars.as_str()
}

fn parse_version(version: &str) -> Option<Decimal> {
    let mut parts = version.split('.');
    let number = (0..4).try_fold(0, |number: i128, _| {
        let part = parts.next().unwrap_or("0");
        let is_valid = part.len() <= 8 && part.bytes().all(|byte| byte.is_ascii_digit());
        Some(number * 100_000_000 + part.parse::<i128>().ok().filter(|_| is_valid)?)
    })?;
    Decimal::from_parts(number, 0).filter(|_| parts.next().is_none())
}
