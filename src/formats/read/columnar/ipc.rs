//! Arrow IPC, as a file or a stream: each record batch as a task that reads only the wanted columns' buffers.

use std::collections::HashMap;
use std::io::Read;
use std::ops::Range;
use std::sync::Arc;

use arrow_array::ArrayRef;
use arrow_buffer::{Buffer, MutableBuffer};
use arrow_ipc::reader::{read_dictionary, read_footer_length, read_record_batch};
use arrow_ipc::{MessageHeader, MetadataVersion, convert, root_as_footer, root_as_message};
use arrow_schema::{DataType, Field, SchemaRef, UnionMode};

use super::scan::{Decoded, Scan};
use crate::error::Result;
use crate::formats::arrow::bridge;
use crate::formats::read::input::guard::{Damaged, guarded, read_claimed, require};
use crate::formats::read::input::{Input, Stored};
use crate::runtime::memory::claim;
use crate::stream::{Emit, Stream, Task};

const FILE_MAGIC: &[u8] = b"ARROW1";
const TAIL_BYTES: usize = 10;
const ALIGNMENT: usize = 64;
/// Neither LZ4 nor zstd packs data more tightly.
const MOST_EXPANSION: usize = 1 << 16;

type Dictionaries = HashMap<i64, ArrayRef>;

pub(super) struct IpcFile {
    schema: SchemaRef,
    messages: Messages,
}

/// Where the messages after the schema start.
#[derive(Clone)]
enum Messages {
    /// As a file's footer lists them, dictionaries first.
    Listed(std::vec::IntoIter<u64>),
    /// In a stream, each follows the one before.
    From(u64),
}

struct Message {
    metadata: Vec<u8>,
    body: Range<u64>,
}

impl IpcFile {
    pub fn open(input: &Input) -> Result<IpcFile> {
        let stored = input.stored().map_err(|error| input.failed(&error))?;
        let typed = |schema: Option<arrow_ipc::Schema>, messages| {
            let schema = schema.filter(|it| it.endianness().equals_to_target_endianness()).ok_or(Damaged)?;
            Ok(IpcFile { schema: convert::try_fb_to_schema(schema)?.into(), messages })
        };
        guarded(input, None, || {
            if read_claimed(&stored, 0, FILE_MAGIC.len())? != FILE_MAGIC {
                let first = Message::at(&stored, 0)?.ok_or(Damaged)?;
                return typed(
                    root_as_message(&first.metadata)?.header_as_schema(),
                    Messages::From(first.body.end),
                );
            }
            let end = stored.size().checked_sub(TAIL_BYTES as u64).ok_or(Damaged)?;
            let length = read_footer_length(read_claimed(&stored, end, TAIL_BYTES)?[..].try_into()?)?;
            let footer = read_claimed(&stored, end.checked_sub(length as u64).ok_or(Damaged)?, length)?;
            let footer = root_as_footer(&footer)?;
            let blocks =
                footer.dictionaries().into_iter().flatten().chain(footer.recordBatches().ok_or(Damaged)?);
            let starts = Vec::from_iter(blocks.map(|block| block.offset() as u64));
            typed(footer.schema(), Messages::Listed(starts.into_iter()))
        })
    }

    pub fn fields(&self) -> impl Iterator<Item = (&str, Option<&Field>)> {
        self.schema.fields().iter().map(|field| (field.name().as_str(), Some(&**field)))
    }

    pub fn scan<'a>(&'a self, scan: Arc<Scan<'a>>) -> Result<Stream<'a>> {
        let input = scan.input.clone();
        let stored = input.stored().map_err(|error| input.failed(&error))?;
        let (mut messages, mut dictionaries) = (self.messages.clone(), Arc::<Dictionaries>::default());
        let mut next_task = move || {
            while let Some(mut message) = messages.next(&stored)? {
                if root_as_message(&message.metadata)?.header_type() == MessageHeader::RecordBatch {
                    let (scan, stored, dictionaries) = (scan.clone(), stored.clone(), dictionaries.clone());
                    let bytes = (message.body.end - message.body.start) as usize;
                    let read =
                        move |emit: Emit| self.read_batch(&scan, &stored, message, &dictionaries, emit);
                    return Ok(Some(Task::new(read).holding(bytes)));
                }
                let body = message.read_buffers(&stored, None)?;
                let header = root_as_message(&message.metadata)?;
                let batch = header.header_as_dictionary_batch().ok_or(Damaged)?;
                read_dictionary(
                    &body,
                    batch,
                    &self.schema,
                    Arc::make_mut(&mut dictionaries),
                    &header.version(),
                )?;
            }
            Ok(None)
        };
        Ok(Stream::new(std::iter::from_fn(move || guarded(&input, None, &mut next_task).transpose())))
    }

    fn read_batch(
        &self,
        scan: &Scan,
        stored: &Stored,
        mut message: Message,
        dictionaries: &Dictionaries,
        emit: Emit,
    ) -> Result<()> {
        let (fields, batch) = guarded(&scan.input, None, || {
            let wanted = self.buffers_of(&message, &scan.wanted)?;
            let body = message.read_buffers(stored, Some(&wanted))?;
            let header = root_as_message(&message.metadata)?;
            let batch = header.header_as_record_batch().ok_or(Damaged)?;
            // `count` reads no column, so the first one must bear the number of rows out.
            let first = batch.nodes().and_then(|nodes| nodes.iter().next());
            require(batch.length() >= 0 && first.is_none_or(|first| first.length() == batch.length()))?;
            let (schema, version) = (self.schema.clone(), header.version());
            let batch = read_record_batch(&body, batch, schema, dictionaries, Some(&scan.wanted), &version)?;
            let fields = scan.wanted.iter().map(|&index| bridge::field_from_file(self.schema.field(index)));
            Ok((fields.collect::<Option<Vec<_>>>().ok_or(Damaged)?, batch))
        })?;
        let decoded =
            Decoded { first_row: 0, rows: batch.num_rows(), fields: &fields, arrays: batch.columns() };
        (scan.deliver)(decoded, emit)
    }

    /// Which of a record batch's buffers belong to the `wanted` columns.
    fn buffers_of(&self, message: &Message, wanted: &[usize]) -> Result<Vec<usize>, Damaged> {
        let header = root_as_message(&message.metadata)?;
        let batch = header.header_as_record_batch().ok_or(Damaged)?;
        let total = batch.buffers().map_or(0, |buffers| buffers.len());
        let mut variadic = batch.variadicBufferCounts().into_iter().flatten();
        let (mut buffers, mut start) = (Vec::new(), 0usize);
        for (index, field) in self.schema.fields().iter().enumerate() {
            let end = start.saturating_add(buffer_count(field.data_type(), header.version(), &mut variadic));
            require(end <= total)?;
            buffers.extend((start..end).filter(|_| wanted.binary_search(&index).is_ok()));
            start = end;
        }
        Ok(buffers)
    }
}

/// `variadic` gives the number of data buffers of each column of views.
fn buffer_count(
    dtype: &DataType,
    version: MetadataVersion,
    variadic: &mut dyn Iterator<Item = i64>,
) -> usize {
    use DataType::*;
    let (own, children): (usize, Vec<&Field>) = match dtype {
        Null => (0, vec![]),
        Utf8 | LargeUtf8 | Binary | LargeBinary => (3, vec![]),
        Utf8View | BinaryView => (2usize.saturating_add(variadic.next().unwrap_or(0) as usize), vec![]),
        FixedSizeList(item, _) => (1, vec![item]),
        List(item) | LargeList(item) | Map(item, _) => (2, vec![item]),
        ListView(item) | LargeListView(item) => (3, vec![item]),
        Struct(fields) => (1, fields.iter().map(AsRef::as_ref).collect()),
        RunEndEncoded(ends, values) => (0, vec![ends, values]),
        Union(fields, mode) => (
            1 + usize::from(*mode == UnionMode::Dense) + usize::from(version < MetadataVersion::V5),
            fields.iter().map(|(_, field)| &**field).collect(),
        ),
        _ => (2, vec![]),
    };
    children
        .iter()
        .map(|child| buffer_count(child.data_type(), version, variadic))
        .fold(own, usize::saturating_add)
}

impl Messages {
    fn next(&mut self, stored: &Stored) -> Result<Option<Message>, Damaged> {
        match self {
            Messages::Listed(starts) => {
                starts.next().map(|start| Message::at(stored, start)?.ok_or(Damaged)).transpose()
            }
            Messages::From(start) => {
                Ok(Message::at(stored, *start)?.inspect(|message| *start = message.body.end))
            }
        }
    }
}

impl Message {
    /// `None` at the end of a stream, which need not be marked.
    fn at(stored: &Stored, mut start: u64) -> Result<Option<Message>, Damaged> {
        if start == stored.size() {
            return Ok(None);
        }
        let mut next_word = || {
            let word = i32::from_le_bytes(read_claimed(stored, start, 4)?[..].try_into()?);
            start += 4;
            Ok::<_, Damaged>(word)
        };
        // Early writers put no -1 before the length.
        let length = match next_word()? {
            -1 => next_word()?,
            length => length,
        };
        if length == 0 {
            return Ok(None);
        }
        let metadata = read_claimed(stored, start, length.try_into()?)?;
        let start = start + metadata.len() as u64;
        let body = start..start + u64::try_from(root_as_message(&metadata)?.bodyLength())?;
        require(body.end <= stored.size())?;
        Ok(Some(Message { metadata, body }))
    }

    /// Reads the `wanted` buffers, or all, into a new body, and points the metadata at their places in it.
    fn read_buffers(&mut self, stored: &Stored, wanted: Option<&[usize]>) -> Result<Buffer, Damaged> {
        let header = root_as_message(&self.metadata)?;
        let batch = header.header_as_record_batch().or_else(|| header.header_as_dictionary_batch()?.data());
        let (batch, all) = batch.and_then(|batch| Some((batch, batch.buffers()?))).ok_or(Damaged)?;
        let is_packed = batch.compression().is_some();
        let table = all.bytes().as_ptr().addr() - self.metadata.as_ptr().addr();
        let (mut places, mut size) = (Vec::new(), 0);
        for index in wanted.map_or_else(|| (0..all.len()).collect(), Vec::from) {
            let (offset, length) =
                (u64::try_from(all.get(index).offset())?, usize::try_from(all.get(index).length())?);
            require(offset + length as u64 <= self.body.end - self.body.start)?;
            places.push((index, offset, size..size + length));
            size = (size + length).next_multiple_of(ALIGNMENT);
        }
        claim(size);
        let (mut body, mut unpacked_size) = (MutableBuffer::from_len_zeroed(size), 0usize);
        for (index, offset, place) in places {
            let entry = &mut self.metadata[table + index * size_of::<arrow_ipc::Buffer>()..][..8];
            entry.copy_from_slice(&(place.start as u64).to_le_bytes());
            let bytes = &mut body[place];
            stored.at(self.body.start + offset).read_exact(bytes)?;
            if let Some(prefix) = bytes.first_chunk().filter(|_| is_packed) {
                let claimed = i64::from_le_bytes(*prefix).max(0) as usize;
                require(claimed / MOST_EXPANSION <= bytes.len())?;
                unpacked_size = unpacked_size.saturating_add(claimed);
            }
        }
        claim(unpacked_size);
        Ok(body.into())
    }
}
