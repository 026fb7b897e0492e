//! The little of Thrift's compact protocol, in which Parquet describes itself, that we read before the decoder does.

use crate::formats::read::input::guard::{Damaged, require};

/// The path to `bloom_filter_length` in a footer: row groups, their columns, a column's metadata, the field.
const BLOOM_FILTER_LENGTH: [usize; 4] = [4, 1, 3, 15];
const MOST_DEPTH: usize = 32;

mod kind {
    pub const I32: u8 = 5;
    pub const LIST: u8 = 9;
    pub const STRUCT: u8 = 12;
}

/// An integer of seven bits to a byte.
pub(super) fn varint(bytes: &mut &[u8]) -> Result<usize, Damaged> {
    let last = bytes.iter().take(10).position(|byte| *byte < 0x80).ok_or(Damaged)?;
    let digits = bytes.split_off(..=last).ok_or(Damaged)?;
    Ok(digits.iter().rfold(0, |value, byte| value << 7 | usize::from(byte & 0x7f)))
}

/// A page's header starts with two integers: the page's kind, and this size.
pub(super) fn unpacked_page_size(header: &[u8]) -> Result<usize, Damaged> {
    let [0x15, _, 0x15, rest @ ..] = header else { return Err(Damaged) };
    Ok(varint(&mut { rest })? / 2)
}

/// A footer starts with its version, and then the list of its schema's elements.
pub(super) fn schema_elements(footer: &[u8]) -> Result<usize, Damaged> {
    let [0x15, _, 0x19, rest @ ..] = footer else { return Err(Damaged) };
    let (count, _) = list_header(&mut { rest })?;
    require(count <= footer.len()).map(|()| count)
}

fn list_header(bytes: &mut &[u8]) -> Result<(usize, u8), Damaged> {
    let header = *bytes.split_off_first().ok_or(Damaged)?;
    Ok((if header >> 4 == 15 { varint(bytes)? } else { usize::from(header >> 4) }, header & 15))
}

/// Dremio wrote a list of its own under the number that Parquet later gave to an integer. Thrift says to skip
/// a field of the wrong type, and the decoder does not, so this gives it a number that nobody uses.
pub(super) fn hide_foreign_fields(footer: &mut [u8]) -> Result<(), Damaged> {
    let mut walk = Walk { rest: footer, path: Vec::new(), foreign: Vec::new() };
    walk.value(kind::STRUCT, 0)?;
    for from_end in walk.foreign {
        footer[footer.len() - from_end] |= 0xf0;
    }
    Ok(())
}

struct Walk<'a> {
    rest: &'a [u8],
    path: Vec<usize>,
    /// Where the headers of foreign fields are, counted from the end.
    foreign: Vec<usize>,
}

impl Walk<'_> {
    fn value(&mut self, kind: u8, depth: usize) -> Result<(), Damaged> {
        require(depth < MOST_DEPTH)?;
        let length = match kind {
            1..=3 => 1,
            4..=6 => varint(&mut self.rest).map(|_| 0)?,
            7 => 8,
            8 => varint(&mut self.rest)?,
            kind::LIST => {
                let (count, kind) = list_header(&mut self.rest)?;
                return (0..count).try_for_each(|_| self.value(kind, depth + 1));
            }
            kind::STRUCT => return self.fields(depth),
            _ => return Err(Damaged),
        };
        self.rest.split_off(..length).map(drop).ok_or(Damaged)
    }

    fn fields(&mut self, depth: usize) -> Result<(), Damaged> {
        let mut number = 0;
        loop {
            let (from_end, header) = (self.rest.len(), *self.rest.split_off_first().ok_or(Damaged)?);
            let (step, kind) = (usize::from(header >> 4), header & 15);
            if header == 0 {
                return Ok(());
            }
            number = if step == 0 { varint(&mut self.rest)? / 2 } else { number + step };
            self.path.push(number);
            if self.path == BLOOM_FILTER_LENGTH && kind != kind::I32 && step > 0 {
                self.foreign.push(from_end);
            }
            // A field's header holds its value if that is true or false.
            if kind > 2 {
                self.value(kind, depth + 1)?;
            }
            self.path.pop();
        }
    }
}
