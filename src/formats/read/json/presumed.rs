//! A log that is presumed to be JSON because it starts so. If the rest is not, it is plain text after all.

use std::sync::OnceLock;

use crate::error::Result;
use crate::formats::read::evidence::Evidence;
use crate::formats::read::lines;
use crate::formats::read::reader::{Opened, Opening, Reach, Reader};
use crate::formats::read::remembered::Chunks;
use crate::formats::read::targets::Targets;
use crate::runtime::Control;
use crate::source::Demand;
use crate::stream::Stream;

struct Presumed {
    json: Box<dyn Reader>,
    lines: Box<dyn Reader>,
    /// Why it is not JSON.
    flaw: OnceLock<String>,
}

pub fn open(opening: Opening) -> Opened {
    let lines = lines::open(opening.clone())?;
    Ok(Box::new(Presumed { json: super::open(opening)?, lines, flaw: OnceLock::new() }))
}

impl Presumed {
    fn reader(&self) -> &dyn Reader {
        if self.flaw.get().is_some() { &*self.lines } else { &*self.json }
    }
}

impl Reader for Presumed {
    fn label(&self) -> &str {
        self.json.label()
    }

    fn columns(&self) -> Vec<(String, Evidence)> {
        self.reader().columns()
    }

    fn scan<'a>(&'a self, targets: Targets<'a>, demand: &Demand, control: &'a Control) -> Result<Stream<'a>> {
        if let Some(flaw) = self.flaw.get() {
            control.notify(format!(
                "{flaw}, so the file is read as lines; take them apart with `parse_json(Line)`."
            ));
        }
        self.reader().scan(targets, demand, control)
    }

    fn declares_types(&self) -> bool {
        self.reader().declares_types()
    }

    fn survey(&self, reach: Reach, control: &Control) -> Result<()> {
        self.reader().survey(reach, control).or_else(|error| {
            control.check()?;
            self.flaw.get_or_init(|| error.message().into());
            Ok(())
        })
    }

    fn is_surveyed(&self) -> bool {
        self.reader().is_surveyed()
    }

    fn has_stopped_scan(&self) -> bool {
        self.flaw.get().is_some() || self.json.has_stopped_scan()
    }

    fn has_failed(&self) -> bool {
        self.json.has_failed()
    }

    fn remember(&mut self, chunks: Chunks) -> bool {
        self.json.remember(chunks)
    }
}
