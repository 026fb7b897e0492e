//! JSON: a record per line, an array of records, records in an envelope, and query responses.

mod detect;
mod framing;
pub(super) mod presumed;
mod records;
mod response;
mod structure;
mod syntax;

pub(super) use self::detect::{is_document, is_log, starts_records};
use self::framing::Framer;
use self::response::Response;
use super::grid::{Grid, Wanted};
use super::input::{Chunk, Flaw, Input};
use super::reader::{Opened, Opening};
use super::survey::Survey;
use super::text_file::{Cut, Naming, Records, TextFile};
use crate::types::{Field, replace_lone_surrogates};

pub(super) fn open(mut opening: Opening) -> Opened {
    replace_lone_surrogates(&mut opening.head);
    let Opening { ref input, ref head, declared, control, .. } = opening;
    let is_declared = |key: &str| declared.is_some_and(|schema| schema.position(key).is_some());
    if Response::starts(head) && !is_declared("tables") && !is_declared("Tables") {
        let whole = Chunk::at_start(input.whole(control)?);
        let Response { fields, rows } =
            Response::read(&whole.bytes).map_err(|flaw| input.locate(&whole, flaw))?;
        let input = Input::of_text(&input.label, rows);
        return Ok(Box::new(TextFile::new(Opening { input, ..opening }, Rows(fields))));
    }
    let envelope_key = framing::envelope_key(head).filter(|key| !is_declared(key));
    let fields = if envelope_key.is_some() { response::envelope_fields(head) } else { Vec::new() };
    let is_cli_output = memchr::memmem::find(head, b"\"PrimaryResult\"").is_some();
    let objects = Objects { envelope_key, fields, is_cli_output };
    let file = TextFile::new(opening, objects.clone());
    if is_cli_output
        && file.find_map(control, |grid| (!records::is_cli_output(grid)).then_some(()))?.is_some()
    {
        return Ok(Box::new(file.with_records(Objects { is_cli_output: false, ..objects })));
    }
    Ok(Box::new(file))
}

#[derive(Clone)]
struct Objects {
    envelope_key: Option<String>,
    /// Those that the envelope declares.
    fields: Vec<Field>,
    is_cli_output: bool,
}

impl Records for Objects {
    fn survey(&self) -> Survey {
        Survey::of_keys(&self.fields)
    }

    fn cutter(&self) -> Cut {
        cutter(self.envelope_key.clone())
    }

    fn split<'t>(&self, text: &'t str, wanted: &Wanted) -> Result<Grid<'t>, Flaw> {
        records::split_objects(text, wanted, self.is_cli_output)
    }

    fn check(&self, text: &str) -> Result<(), Flaw> {
        records::check_objects(text)
    }

    fn naming(&self) -> Naming {
        Naming::ByKey
    }
}

/// The rows of a query response.
struct Rows(Vec<Field>);

impl Records for Rows {
    fn survey(&self) -> Survey {
        Survey::of_types(self.0.iter().map(|field| (&*field.name, field.ty)))
    }

    fn cutter(&self) -> Cut {
        cutter(None)
    }

    fn split<'t>(&self, text: &'t str, _: &Wanted) -> Result<Grid<'t>, Flaw> {
        records::split_rows(text, self.0.len())
    }

    fn naming(&self) -> Naming {
        Naming::Declared
    }
}

fn cutter(envelope_key: Option<String>) -> Cut {
    let mut framer = Framer::new(envelope_key);
    Box::new(move |text, is_last| framer.whole_records(text, is_last))
}
