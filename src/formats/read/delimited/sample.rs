//! The first records of a delimited file, and which of them is its header.

use std::cmp::Reverse;

use super::identifier::is_identifier;
use super::split::{Dialect, Fields, Marks};
use crate::formats::read::evidence::{form, forms_of};
use crate::formats::read::grid::Slot;

const SAMPLE_RECORDS: usize = 100;
const MOST_NOTES: usize = 10;

pub(super) struct Record {
    pub start: usize,
    pub end: usize,
    pub cells: Vec<String>,
    filled: usize,
}

impl Record {
    fn has_only_names(&self) -> bool {
        self.cells.iter().all(|cell| forms_of(cell) == 0)
    }

    /// As in `Owner:,ana`.
    fn is_labelled(&self) -> bool {
        self.cells.first().is_some_and(|cell| cell.trim_end().ends_with(':'))
    }

    fn starts_with(&self, prefix: &str) -> bool {
        self.cells.first().is_some_and(|cell| cell.starts_with(prefix))
    }
}

/// The first records of a file, as one dialect splits them.
pub(super) struct Sample {
    pub dialect: Dialect,
    pub records: Vec<Record>,
}

impl Sample {
    pub fn new(head: &[u8], start: usize, dialect: Dialect) -> Sample {
        let marks = Marks::new(head, dialect);
        let mut fields = Fields::new(head, &marks, dialect);
        fields.at = start;
        let (mut records, mut cells, mut start) = (Vec::new(), Vec::new(), start);
        let mut scratch = String::new();
        while (!fields.is_over() || !cells.is_empty())
            && records.len() < SAMPLE_RECORDS
            && let Ok(field) = fields.next(0)
        {
            let written = String::from_utf8_lossy(&head[field.slot.start as usize..field.slot.end as usize]);
            let whole = Slot::new(0, 0, written.len(), field.slot.spelling);
            cells.push(whole.cell(&written, &mut scratch).text().to_owned());
            if field.ends_record {
                let filled = cells.iter().filter(|cell| !cell.trim().is_empty()).count();
                let end = fields.at.min(head.len());
                records.push(Record { start, end, cells: std::mem::take(&mut cells), filled });
                start = end;
            }
        }
        Sample { dialect, records }
    }

    /// The same records without the spaces after delimiters, if the header has them throughout.
    pub fn unspaced(self, head: &[u8], start: usize) -> Sample {
        let is_spaced = |record: &Record| record.cells.iter().skip(1).all(|cell| cell.starts_with(' '));
        match self.records.iter().find(|record| record.filled > 1) {
            Some(record) if is_spaced(record) => {
                Sample::new(head, start, Dialect { is_spaced: true, ..self.dialect })
            }
            _ => self,
        }
    }

    /// How many records have as many fields as the header, then how many fields that is.
    pub fn fit(&self) -> (usize, usize) {
        let Some(header) = self.header().filter(|&header| self.records[header].cells.len() > 1) else {
            return (0, 0);
        };
        let width = self.records[header].cells.len();
        (self.records[header..].iter().filter(|record| record.cells.len() == width).count(), width)
    }

    pub fn first_filled(&self) -> Option<usize> {
        self.records.iter().position(|record| record.filled > 0)
    }

    /// The first record that is not blank, a comment, a title or a note above the table.
    pub fn header(&self) -> Option<usize> {
        let mut body: Vec<&Record> = self.records.iter().filter(|record| record.filled > 0).collect();
        let late = body.len() / 2;
        body[late..].sort_by_key(|record| Reverse(record.filled));
        let typical = *body.get(late + (body.len() - late).saturating_sub(1) / 2)?;
        let is_comment = |record: &Record| {
            record.starts_with("#TYPE ")
                || record.starts_with("#") && record.cells.len() != typical.cells.len()
        };
        let is_content = |record: &Record| record.filled > 0 && !is_comment(record);
        let first = self.records.iter().position(is_content)?;
        let is_full = |record: &Record| {
            is_content(record) && !record.is_labelled() && 3 * record.filled > 2 * typical.filled
        };
        let full = self.records.iter().position(is_full).unwrap_or(first);
        let header = &self.records[full];
        let has_values_below = !self.records[full + 1..].iter().all(Record::has_only_names);
        let is_above_table = |index: usize| {
            let record = &self.records[index];
            let is_set_apart = self.records[index..full].iter().any(|record| record.filled == 0);
            let is_title = record.filled == 1
                && (record.cells[0].trim().contains(' ') || record.cells.len() > 2 && index == first);
            !is_content(record)
                || is_set_apart
                || 2 * record.filled <= header.filled && (has_values_below || is_title)
        };
        Some(if header.has_only_names() && (first..full).all(is_above_table) { full } else { first })
    }

    /// Whether the records above a header may be a table of their own, which must not be dropped. Notes are
    /// few, or labelled, or each about something else.
    pub fn may_be_table_above(&self, header: usize) -> bool {
        let is_row =
            |record: &&Record| record.filled > 1 && !record.is_labelled() && !record.starts_with("#");
        let rows: Vec<&Record> = self.records[..header].iter().filter(is_row).collect();
        let has_values_below = !self.records[header + 1..].iter().all(Record::has_only_names);
        let is_dated = |record: &&Record| forms_of(&record.cells[1]) & form::DATETIME != 0;
        let dates = rows.iter().copied().filter(is_dated).count();
        let are_varied = rows.len() <= MOST_NOTES && (1..rows.len().saturating_sub(1)).contains(&dates);
        rows.len() > 1 + usize::from(has_values_below) && !are_varied
    }

    /// Whether the first record has only names, and a later one a number such as `1,5`.
    pub fn has_decimal_commas(&self) -> bool {
        let Some([header, rows @ ..]) = self.header().map(|header| &self.records[header..]) else {
            return false;
        };
        let is_fraction = |cell: &String| cell.contains(',') && forms_of(cell) & form::COMMA_NUMBER != 0;
        header.has_only_names() && rows.iter().flat_map(|row| &row.cells).any(is_fraction)
    }

    /// Whether a record is as much like a pivot table's header, such as `host,200,404`, as like its rows.
    pub fn may_head_pivot(&self, index: usize) -> bool {
        let cells = &self.records[index].cells;
        let keys = cells.iter().skip_while(|cell| forms_of(cell) == 0).map(|cell| cell.trim().parse().ok());
        keys.collect::<Option<Vec<u32>>>()
            .is_some_and(|keys| (2..cells.len()).contains(&keys.len()) && keys.is_sorted_by(|a, b| a < b))
    }

    /// Whether a would-be header has the same kinds of value as the record below it.
    pub fn is_data(&self, index: usize) -> bool {
        let cells = &self.records[index].cells;
        let values: Vec<&String> = cells.iter().filter(|cell| forms_of(cell) != 0).collect();
        // Years, and the 0, 1, 2 that pandas writes, do name columns.
        let numbers: Option<Vec<u16>> = values.iter().map(|cell| cell.trim().parse().ok()).collect();
        let is_series = numbers.is_some_and(|numbers| {
            matches!(numbers[..], [0, _, ..] | [1900..2200, ..]) && numbers.is_sorted_by(|a, b| a < b)
        });
        let below = self.records[index + 1..].iter().find(|record| record.filled > 0);
        let agrees =
            |(cell, below): (&String, &String)| forms_of(below) == 0 || forms_of(below) & forms_of(cell) != 0;
        // A pivot table has addresses in its header, but none beneath them.
        let heads_identifiers = |(column, cell): (usize, &String)| {
            let mut beneath = self.records[index + 1..].iter().filter_map(|record| record.cells.get(column));
            is_identifier(cell)
                && (cells.len() == 1 || below.is_none() || beneath.any(|cell| is_identifier(cell)))
        };
        cells.iter().enumerate().any(heads_identifiers)
            || !values.is_empty()
                && !is_series
                && below.is_none_or(|below| cells.iter().zip(&below.cells).all(agrees))
    }
}
