//! Feeds a Parquet column's pages to the decoder, which allocates whatever they claim to need. So each claim is
//! first checked against the file and the query's memory.

use std::io::{BufRead, BufReader};
use std::sync::Arc;

use arrow_schema::Field;
use bytes::Bytes;
use parquet::arrow::arrow_reader::{ParquetRecordBatchReader, RowGroups};
use parquet::arrow::{ProjectionMask, parquet_to_arrow_field_levels};
use parquet::basic::{Encoding, Type as Physical};
use parquet::column::page::{Page, PageIterator, PageMetadata, PageReader};
use parquet::errors::{ParquetError, Result as ParquetResult};
use parquet::file::metadata::{ColumnChunkMetaData, ParquetMetaData, RowGroupMetaData};
use parquet::file::reader::{ChunkReader, Length};
use parquet::file::serialized_reader::SerializedPageReader;
use parquet::schema::types::ColumnDescPtr;

use super::parquet_schema::ParquetColumn;
use super::thrift::{unpacked_page_size, varint};
use crate::formats::read::input::Stored;
use crate::formats::read::input::guard::{Damaged, read_claimed, require};
use crate::runtime::memory::claim;

/// Enough for a page's header, unless it has long statistics.
const HEADER_BYTES: usize = 512;
/// Some writers understate a chunk's size, so any page may be this large.
const USUAL_PAGE_BYTES: usize = 64 << 20;

pub(super) fn reader(
    stored: &Stored,
    metadata: &ParquetMetaData,
    group: &RowGroupMetaData,
    column: &ParquetColumn,
    field: Field,
    leaves: &[usize],
    batch_rows: usize,
) -> Result<ParquetRecordBatchReader, Damaged> {
    let chunks = column.chunks(group);
    chunks.iter().for_each(|chunk| claim(value_bytes(chunk.column_descr_ptr()).saturating_mul(batch_rows)));
    let mask = ProjectionMask::leaves(&column.schema, leaves.iter().copied());
    let levels = parquet_to_arrow_field_levels(&column.schema, mask, Some(&vec![field].into()))?;
    let source = ColumnInGroup { stored, metadata, group, chunks };
    Ok(ParquetRecordBatchReader::try_new_with_row_groups(&levels, &source, batch_rows, None)?)
}

/// What one value takes while it is decoded, with its levels and without any text.
fn value_bytes(leaf: ColumnDescPtr) -> usize {
    let is_fixed = leaf.physical_type() == Physical::FIXED_LEN_BYTE_ARRAY;
    16 + if is_fixed { leaf.type_length().max(0) as usize } else { 0 }
}

struct ColumnInGroup<'a> {
    stored: &'a Stored,
    metadata: &'a ParquetMetaData,
    group: &'a RowGroupMetaData,
    chunks: &'a [ColumnChunkMetaData],
}

impl RowGroups for ColumnInGroup<'_> {
    fn num_rows(&self) -> usize {
        self.group.num_rows() as usize
    }

    fn column_chunks(&self, leaf: usize) -> ParquetResult<Box<dyn PageIterator>> {
        let chunk = self.chunks.get(leaf).ok_or(Damaged)?;
        let most_page_bytes = USUAL_PAGE_BYTES.max(chunk.uncompressed_size().max(0) as usize);
        let bytes = Arc::new(ChunkBytes { stored: self.stored.clone(), most_page_bytes });
        Ok(Box::new(OneChunk(Some(Box::new(CheckedPages {
            pages: SerializedPageReader::new(bytes, &located(chunk)?, self.num_rows(), None)?,
            leaf: chunk.column_descr_ptr(),
            values_left: chunk.num_values(),
        })))))
    }

    fn row_groups(&self) -> Box<dyn Iterator<Item = &RowGroupMetaData> + '_> {
        Box::new(std::iter::once(self.group))
    }

    fn metadata(&self) -> &ParquetMetaData {
        self.metadata
    }
}

/// Old writers note a dictionary at offset 0 where there is none, and leave its header out of the chunk's size.
/// So the pages may run a little past that size, and end with the chunk's last value.
fn located(chunk: &ColumnChunkMetaData) -> ParquetResult<ColumnChunkMetaData> {
    let builder = chunk.clone().into_builder();
    builder
        .set_dictionary_page_offset(chunk.dictionary_page_offset().filter(|offset| *offset > 0))
        .set_total_compressed_size(chunk.compressed_size().saturating_add(HEADER_BYTES as i64))
        .build()
}

struct OneChunk(Option<Box<dyn PageReader>>);

impl Iterator for OneChunk {
    type Item = ParquetResult<Box<dyn PageReader>>;

    fn next(&mut self) -> Option<Self::Item> {
        self.0.take().map(Ok)
    }
}

impl PageIterator for OneChunk {}

impl From<Damaged> for ParquetError {
    fn from(Damaged: Damaged) -> ParquetError {
        ParquetError::General("damaged".into())
    }
}

struct ChunkBytes {
    stored: Stored,
    most_page_bytes: usize,
}

impl Length for ChunkBytes {
    fn len(&self) -> u64 {
        self.stored.size()
    }
}

impl ChunkReader for ChunkBytes {
    type T = PageHeader;

    fn get_read(&self, start: u64) -> ParquetResult<PageHeader> {
        let bytes = BufReader::with_capacity(HEADER_BYTES, self.stored.at(start));
        Ok(PageHeader { bytes, most_page_bytes: Some(self.most_page_bytes) })
    }

    fn get_bytes(&self, start: u64, length: usize) -> ParquetResult<Bytes> {
        Ok(read_claimed(&self.stored, start, length)?.into())
    }
}

/// Checks the page's unpacked size as the header is first read. The decoder also asks for readers that it never uses.
struct PageHeader {
    bytes: BufReader<Stored>,
    most_page_bytes: Option<usize>,
}

impl std::io::Read for PageHeader {
    fn read(&mut self, buffer: &mut [u8]) -> std::io::Result<usize> {
        if let Some(most) = self.most_page_bytes.take() {
            let size = unpacked_page_size(self.bytes.fill_buf()?).ok().filter(|size| *size <= most);
            claim(size.ok_or(std::io::ErrorKind::InvalidData)?);
        }
        self.bytes.read(buffer)
    }
}

struct CheckedPages {
    pages: SerializedPageReader<ChunkBytes>,
    leaf: ColumnDescPtr,
    values_left: i64,
}

impl CheckedPages {
    fn check(&mut self, page: &Page) -> Result<(), Damaged> {
        let count = page.num_values() as usize;
        if page.is_dictionary_page() {
            require(count <= 8 * page.buffer().len())?;
        } else {
            self.values_left = self.values_left.saturating_sub(count as i64);
            require(self.values_left >= 0)?;
        }
        let length_lists = match page.encoding() {
            Encoding::DELTA_LENGTH_BYTE_ARRAY => 1,
            Encoding::DELTA_BYTE_ARRAY => 2,
            _ => 0,
        };
        // Other pages are decoded a batch at a time.
        if page.is_dictionary_page() || length_lists > 0 || self.leaf.max_rep_level() > 0 {
            claim(count.saturating_mul(value_bytes(self.leaf.clone())));
        }
        if length_lists > 0 {
            let mut values = self.values_of(page).ok_or(Damaged)?;
            (0..length_lists).try_for_each(|_| skip_deltas(&mut values, count))?;
        }
        Ok(())
    }

    /// The bytes after the page's levels.
    fn values_of<'p>(&self, page: &'p Page) -> Option<&'p [u8]> {
        match page {
            Page::DataPageV2 { buf, rep_levels_byte_len, def_levels_byte_len, .. } => {
                buf.get(*rep_levels_byte_len as usize + *def_levels_byte_len as usize..)
            }
            Page::DataPage { buf, num_values, rep_level_encoding, def_level_encoding, .. } => {
                let levels = [
                    (self.leaf.max_rep_level(), rep_level_encoding),
                    (self.leaf.max_def_level(), def_level_encoding),
                ];
                levels.into_iter().filter(|(most, _)| *most > 0).try_fold(
                    &buf[..],
                    |rest, (most, encoding)| {
                        rest.get(
                            match encoding {
                                Encoding::RLE => 4 + u32::from_le_bytes(*rest.first_chunk()?) as usize,
                                _ => (*num_values as usize * (most.ilog2() as usize + 1)).div_ceil(8),
                            }..,
                        )
                    },
                )
            }
            Page::DictionaryPage { .. } => None,
        }
    }
}

impl PageReader for CheckedPages {
    fn get_next_page(&mut self) -> ParquetResult<Option<Page>> {
        let page = if self.values_left > 0 { self.pages.get_next_page()? } else { None };
        page.iter().try_for_each(|page| self.check(page))?;
        Ok(page)
    }

    fn peek_next_page(&mut self) -> ParquetResult<Option<PageMetadata>> {
        if self.values_left > 0 { self.pages.peek_next_page() } else { Ok(None) }
    }

    fn skip_next_page(&mut self) -> ParquetResult<()> {
        self.pages.skip_next_page()
    }

    fn at_record_boundary(&mut self) -> ParquetResult<bool> {
        Ok(self.values_left == 0 || self.pages.at_record_boundary()?)
    }
}

impl Iterator for CheckedPages {
    type Item = ParquetResult<Page>;

    fn next(&mut self) -> Option<Self::Item> {
        self.get_next_page().transpose()
    }
}

/// Passes over a DELTA_BINARY_PACKED list, which must have no more than `most` integers.
fn skip_deltas(bytes: &mut &[u8], most: usize) -> Result<(), Damaged> {
    if bytes.is_empty() {
        return Ok(());
    }
    let (block_size, miniblocks, count, _first) =
        (varint(bytes)?, varint(bytes)?, varint(bytes)?, varint(bytes)?);
    let miniblock_size = block_size.checked_div(miniblocks).filter(|size| *size > 0).ok_or(Damaged)?;
    require(count <= most)?;
    let mut left = count.saturating_sub(1);
    while left > 0 {
        let _least_delta = varint(bytes)?;
        for width in bytes.split_off(..miniblocks).ok_or(Damaged)?.iter().take(left.div_ceil(miniblock_size))
        {
            *bytes = bytes.get(miniblock_size.saturating_mul(usize::from(*width)) / 8..).unwrap_or_default();
        }
        left = left.saturating_sub(block_size);
    }
    Ok(())
}
