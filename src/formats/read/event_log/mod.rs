//! Windows event logs. A log is a header and chunks of 64 KiB, each of which is read without the others.

mod event;
mod losses;

use std::io::Read;
use std::sync::Arc;

use evtx::{EvtxChunkData, EvtxFileHeader, ParserSettings};

use self::event::{COLUMNS, Rows};
use self::losses::{Losses, Tally};
use super::evidence::Evidence;
use super::input::Input;
use super::input::guard::catching;
use super::reader::{Opened, Opening, Reader};
use super::targets::Targets;
use crate::error::{Error, Result};
use crate::runtime::Control;
use crate::source::Demand;
use crate::stream::{Emit, Stream, Task};

const HEADER_BYTES: usize = 4096;
const CHUNK_BYTES: usize = 64 << 10;
const RECORD_MARK: &[u8] = b"**\0\0";
const MOST_CHUNKS_PER_TASK: usize = 16;
/// A record's header and trailer alone take 28 bytes.
const MOST_CHUNK_RECORDS: u64 = CHUNK_BYTES as u64 / 28;

pub(super) fn is_event_log(head: &[u8]) -> bool {
    head.starts_with(b"ElfFile\0")
}

pub(super) fn open(Opening { input, .. }: Opening) -> Opened {
    let start = input.start(HEADER_BYTES)?;
    let header = EvtxFileHeader::from_bytes(&start).ok().filter(|_| start.len() == HEADER_BYTES);
    let Some(header) = header else {
        return Err(Error::execution(format!(
            "`{}` does not start as a Windows event log does",
            input.label
        ))
        .hint("export it again, as with `wevtutil epl`"));
    };
    Ok(Box::new(EventLog { input, least_chunks: header.chunk_count.into() }))
}

struct EventLog {
    input: Input,
    /// As the header says. A dirty log, one that was copied while Windows had it open, may have more.
    least_chunks: usize,
}

impl Reader for EventLog {
    fn label(&self) -> &str {
        &self.input.label
    }

    fn columns(&self) -> Vec<(String, Evidence)> {
        COLUMNS.iter().map(|column| (column.name.into(), Evidence::of_type(column.ty))).collect()
    }

    fn scan<'a>(&'a self, targets: Targets<'a>, _: &Demand, control: &'a Control) -> Result<Stream<'a>> {
        let failed = |error| self.input.failed(&error);
        let mut bytes = self.input.bytes().map_err(failed)?;
        bytes.read_exact(&mut [0; HEADER_BYTES]).map_err(failed)?;
        let (targets, tally) = (Arc::new(targets), Arc::new(Tally::new(&self.input.label, control)));
        let task_bytes = (control.batch_rows / 64).clamp(1, MOST_CHUNKS_PER_TASK) * CHUNK_BYTES;
        let mut next_chunk = 0;
        let mut next_task = move || {
            let mut chunks = Vec::with_capacity(task_bytes);
            if bytes.by_ref().take(task_bytes as u64).read_to_end(&mut chunks).map_err(failed)? == 0 {
                tally.add(Losses {
                    chunks: self.least_chunks.saturating_sub(next_chunk),
                    ..Losses::default()
                });
                return Ok(None);
            }
            let (first, targets, tally) = (next_chunk, targets.clone(), tally.clone());
            next_chunk += chunks.len().div_ceil(CHUNK_BYTES);
            let read = move |emit: Emit| self.read(&chunks, first, &targets, &tally, control, emit);
            Ok(Some(Task::new(read).holding(task_bytes)))
        };
        Ok(Stream::new(std::iter::from_fn(move || next_task().transpose())))
    }
}

impl EventLog {
    /// `first` is the number of the first of the `chunks`.
    fn read(
        &self,
        chunks: &[u8],
        first: usize,
        targets: &Targets,
        tally: &Tally,
        control: &Control,
        emit: Emit,
    ) -> Result<()> {
        let mut rows = Rows::new(&targets.wanted());
        for (chunk, number) in chunks.chunks(CHUNK_BYTES).zip(first..) {
            control.check()?;
            // Windows sets room aside before it needs it, and that may hold whatever was on the disk.
            if number < self.least_chunks || memchr::memmem::find(chunk, RECORD_MARK).is_some() {
                tally.add(read_chunk(chunk, &mut rows)?);
            }
        }
        let (count, mut columns) = rows.finish();
        let batch = targets.batch(count, control, |index, target| {
            let converted = columns[index].take().map(|column| target.reading.convert(&target.key, column));
            converted
                .transpose()
                .map_err(|message| Error::execution(format!("`{}`: {message}", self.input.label)))
        })?;
        batch.split(control.batch_rows).try_for_each(emit)
    }
}

fn read_chunk(bytes: &[u8], rows: &mut Rows) -> Result<Losses> {
    let (before, mut failed, mut claimed, mut is_intact) = (rows.len(), 0, None, true);
    let outcome = catching(|| {
        let mut chunk = EvtxChunkData::new(bytes.into(), false)?;
        let others =
            chunk.header.last_event_record_number.checked_sub(chunk.header.first_event_record_number);
        claimed = others.filter(|&others| others < MOST_CHUNK_RECORDS).map(|others| others as usize + 1);
        is_intact = chunk.validate_checksum();
        let (settings, mut next_id) = (ParserSettings::new().indent(false).recover_records(true), None);
        for record in chunk.parse(settings.into())?.iter() {
            if let Ok(record) = &record {
                // A dirty chunk's header may lag behind its records. Others in its free space are of an earlier use.
                if record.recovered && Some(record.event_record_id) != next_id {
                    continue;
                }
                next_id = record.event_record_id.checked_add(1);
            }
            let event = record.and_then(|record| record.into_xml()).ok();
            failed += usize::from(event.and_then(|event| rows.push(&event)).is_none());
        }
        Ok(())
    })?;
    let read = rows.len() - before;
    // One error may stand for several records, so the chunk's own count is the better one.
    let records = claimed.map_or(0, |claimed| claimed.saturating_sub(read)).max(failed);
    Ok(Losses {
        records,
        chunks: usize::from(outcome.is_err() && records == 0),
        doubtful_records: if is_intact { 0 } else { read },
    })
}
