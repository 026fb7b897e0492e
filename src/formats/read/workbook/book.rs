//! Opens a workbook of any of Excel's three formats, and reads the cells of its sheets.

use std::io::{self, BufReader, Read, Seek, SeekFrom};

use calamine::{
    Data, DataRef, Reader, SheetType, SheetVisible, Xls, XlsError, XlsOptions, Xlsb, Xlsx, XlsxError,
};

use super::sheet::Sheet;
use crate::error::{Error, Result};
use crate::formats::read::containers::member::Content;
use crate::formats::read::containers::zip;
use crate::formats::read::foreign::refusal;
use crate::formats::read::input::guard::{Damaged, guarded};
use crate::formats::read::input::{Input, Stored};
use crate::runtime::{Control, memory};

type Bytes = BufReader<Interruptible>;

pub struct Book {
    pub input: Input,
    format: Format,
}

enum Format {
    Xlsx(Box<Xlsx<Bytes>>),
    Xlsb(Box<Xlsb<Bytes>>),
    Xls(Box<Xls<Bytes>>),
}

impl Book {
    pub fn open(input: &Input, control: &Control) -> Result<Book> {
        let input = input.seekable(control)?;
        let is_zip = zip::is_zip(&input.start(4)?);
        let format = if is_zip { open_package(&input, control)? } else { open_compound(&input, control)? };
        Ok(Book { input, format })
    }

    /// Each worksheet's name, and whether it is visible.
    pub fn sheets(&self) -> Vec<(String, bool)> {
        let sheets = match &self.format {
            Format::Xlsx(book) => book.sheets_metadata(),
            Format::Xlsb(book) => book.sheets_metadata(),
            Format::Xls(book) => book.sheets_metadata(),
        };
        let worksheets = sheets.iter().filter(|sheet| sheet.typ == SheetType::WorkSheet);
        worksheets.map(|sheet| (sheet.name.clone(), sheet.visible == SheetVisible::Visible)).collect()
    }

    /// Stops after `most_rows` rows that hold something.
    pub fn read(&mut self, name: &str, most_rows: usize, control: &Control) -> Result<Sheet> {
        control.check()?;
        let is_1904 = match &self.format {
            Format::Xlsx(book) => book.has_1904_epoch(),
            Format::Xlsb(book) => book.has_1904_epoch(),
            Format::Xls(book) => book.has_1904_epoch(),
        };
        let (mut sheet, mut rows) = (Sheet::new(name, is_1904), 0);
        let mut wants_more = |position: (u32, u32), value: Option<&DataRef>| {
            let last_row = sheet.cells.last().map(|cell| cell.row);
            sheet.push(position, value);
            rows += usize::from(last_row != sheet.cells.last().map(|cell| cell.row));
            rows <= most_rows
        };
        guarded(&self.input, None, || {
            match &mut self.format {
                Format::Xlsx(book) => {
                    let mut cells = book.worksheet_cells_reader(name)?;
                    while let Some(cell) = cells.next_cell_with_formula_metadata()? {
                        let is_uncomputed = cell.formula.is_some() && cell.value == DataRef::Empty;
                        if !wants_more(cell.pos, (!is_uncomputed).then_some(&cell.value)) {
                            break;
                        }
                    }
                }
                Format::Xlsb(book) => {
                    let mut cells = book.worksheet_cells_reader(name)?;
                    while cells
                        .next_cell()?
                        .is_some_and(|it| wants_more(it.get_position(), Some(it.get_value())))
                    {
                    }
                }
                Format::Xls(book) => {
                    let range = book.worksheet_range(name)?;
                    let (top, left) = range.start().unwrap_or_default();
                    _ = range.used_cells().all(|(row, column, value)| {
                        wants_more((top + row as u32, left + column as u32), Some(&borrowed(value)))
                    });
                }
            }
            Ok(())
        })?;
        Ok(sheet.finish())
    }
}

/// An `.xlsx` or `.xlsb` file is a ZIP archive of parts.
fn open_package(input: &Input, control: &Control) -> Result<Format> {
    let (mut is_workbook, mut is_binary) = (false, false);
    // calamine stops before a part's checksum and sets no limit on its size, so the parts are checked first.
    for member in zip::members(input, control)? {
        let path = member.path.to_ascii_lowercase();
        is_workbook |= path.starts_with("xl/") || path.ends_with("workbook.xml");
        is_binary |= path == "xl/workbook.bin";
        let Content::File(part) = member.content else { continue };
        let checked = part.bytes().and_then(|bytes| io::copy(&mut Interruptible(bytes), &mut io::sink()));
        let size = checked.map_err(|error| input.failed(&error))?;
        if path.contains("sharedstrings") {
            control.ensure_room(size as usize)?;
        }
    }
    if !is_workbook {
        return Err(other_document(input));
    }
    let bytes = bytes_of(input)?;
    guarded(input, None, || {
        Ok(if is_binary {
            Format::Xlsb(Xlsb::new(bytes)?.into())
        } else {
            Format::Xlsx(Xlsx::new(bytes)?.into())
        })
    })
}

/// An `.xls` file is a compound file, and so is an encrypted workbook of any format.
fn open_compound(input: &Input, control: &Control) -> Result<Format> {
    // calamine reads every sheet at once, with room for each cell between the first and the last.
    control.ensure_room((input.size() as usize).saturating_mul(4))?;
    let mut options = XlsOptions::default();
    options.max_cells = memory::holding_bytes(1).max(input.size() as usize * 4) / size_of::<Data>();
    let encrypted = || {
        Error::unsupported(format!("`{}` is encrypted", input.label))
            .hint("open it in Excel, and save a copy without a password")
    };
    let (bytes, again) = (bytes_of(input)?, bytes_of(input)?);
    guarded(input, None, || match Xls::new_with_options(bytes, options) {
        Ok(book) => Ok(Ok(Format::Xls(book.into()))),
        Err(XlsError::Password) => Ok(Err(encrypted())),
        Err(XlsError::CellLimitExceeded { .. }) => Ok(Err(Error::execution(format!(
            "`{}` spans too many cells for the query's memory",
            input.label
        ))
        .hint("save it as .xlsx, whose empty cells take none"))),
        Err(XlsError::Cfb(_)) if matches!(Xlsx::new(again), Err(XlsxError::Password)) => Ok(Err(encrypted())),
        Err(_) => Err(Damaged),
    })?
}

fn other_document(input: &Input) -> Error {
    refusal(&input.label, "an office document other than an Excel workbook", "save its table as .xlsx or CSV")
}

fn bytes_of(input: &Input) -> Result<Bytes> {
    Ok(BufReader::new(Interruptible(input.stored().map_err(|error| input.failed(&error))?)))
}

fn borrowed(value: &Data) -> DataRef<'_> {
    match value {
        Data::String(text) | Data::DateTimeIso(text) | Data::DurationIso(text) => DataRef::SharedString(text),
        Data::Int(number) => DataRef::Int(*number),
        Data::Float(number) => DataRef::Float(*number),
        Data::Bool(value) => DataRef::Bool(*value),
        Data::DateTime(days) => DataRef::DateTime(*days),
        Data::Error(error) => DataRef::Error(error.clone()),
        Data::Empty => DataRef::Empty,
    }
}

/// Lets an interrupt, or the end of the query's memory, stop a library in the middle of a long call.
struct Interruptible<R = Stored>(R);

impl<R: Read> Read for Interruptible<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        memory::poll();
        self.0.read(buffer)
    }
}

impl Seek for Interruptible {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        self.0.seek(to)
    }
}
