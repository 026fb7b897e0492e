//! The Arrow type that each column of a Parquet file is decoded to.

use std::ops::Range;
use std::sync::Arc;

use arrow_schema::{DataType, Field, FieldRef, TimeUnit};
use parquet::arrow::{ProjectionMask, parquet_to_arrow_schema, parquet_to_arrow_schema_by_columns};
use parquet::basic::{ConvertedType, Encoding, LogicalType, Type as Physical};
use parquet::file::metadata::{ColumnChunkMetaData, FileMetaData, RowGroupMetaData};
use parquet::schema::types::{ColumnDescPtr, SchemaDescriptor, Type as ParquetType};

use crate::formats::arrow::{EXTENSION_KEY, TYPE_KEY, UUID_EXTENSION};
use crate::formats::read::input::guard::{Damaged, require};
use crate::source::{Path, Step};
use crate::types::{MAX_JSON_DEPTH, Type};

pub(super) struct ParquetColumn {
    /// A schema of this column alone, so that no other can make it unreadable.
    pub schema: SchemaDescriptor,
    /// Its leaves among those of the file.
    leaves: Range<usize>,
    /// `None` if it has no Arrow type that we read.
    pub field: Option<Field>,
}

pub(super) fn columns(file: &FileMetaData) -> Result<Vec<ParquetColumn>, Damaged> {
    let (all, notes) = (file.schema_descr(), file.key_value_metadata());
    // A level of lists takes two of Parquet's.
    require(all.columns().iter().all(|leaf| leaf.path().parts().len() <= 2 * MAX_JSON_DEPTH + 1))?;
    let roots = all.root_schema().get_fields();
    let together = parquet_to_arrow_schema(all, notes).ok().filter(|it| it.fields().len() == roots.len());
    let alone = |index: usize, notes| {
        let schema = parquet_to_arrow_schema_by_columns(all, ProjectionMask::roots(all, [index]), notes);
        schema.ok()?.fields().first().cloned()
    };
    let mut next_leaf = 0;
    let columns = roots.iter().enumerate().map(|(index, root)| {
        let group = ParquetType::group_type_builder("").with_fields(vec![root.clone()]).build()?;
        let schema = SchemaDescriptor::new(group.into());
        let leaves = next_leaf..next_leaf + schema.num_columns();
        next_leaf = leaves.end;
        let field = match &together {
            Some(together) => together.fields().get(index).cloned(),
            None => alone(index, notes).or_else(|| alone(index, None)),
        };
        let mut descriptors = schema.columns().iter();
        let field = field.filter(|_| !has_variant(root));
        let field =
            field.and_then(|field| map_leaves(&field, &mut |leaf| Some(plain(leaf, descriptors.next()?))));
        Ok(ParquetColumn { schema, leaves, field })
    });
    columns.collect()
}

impl ParquetColumn {
    pub fn name(&self) -> &str {
        self.schema.root_schema().get_fields().first().map_or("", |root| root.name())
    }

    pub fn chunks<'g>(&self, group: &'g RowGroupMetaData) -> &'g [ColumnChunkMetaData] {
        group.columns().get(self.leaves.clone()).unwrap_or_default()
    }

    /// The positions among its leaves of those that reading `paths` needs, or of all.
    pub fn leaves_at(&self, paths: Option<&Vec<Path>>) -> Vec<usize> {
        let mut is_needed = Vec::new();
        match (&self.field, paths) {
            (Some(field), Some(paths)) => {
                mark_leaves(field, &Vec::from_iter(paths.iter().map(|path| &path[..])), &mut is_needed)
            }
            _ => is_needed.resize(self.leaves.len(), true),
        }
        (0..is_needed.len()).filter(|&leaf| is_needed[leaf]).collect()
    }

    /// Strings that a row group stores as codes stay codes.
    pub fn field_in(&self, group: &RowGroupMetaData) -> Option<Field> {
        let mut chunks = self.chunks(group).iter();
        map_leaves(self.field.as_ref()?, &mut |leaf| {
            let is_text = matches!(leaf.data_type(), DataType::LargeUtf8 | DataType::LargeBinary);
            let coded = || DataType::Dictionary(DataType::UInt32.into(), leaf.data_type().clone().into());
            let keeps_codes = is_coded(chunks.next()?) && is_text && leaf.extension_type_name().is_none();
            Some(if keeps_codes { leaf.clone().with_data_type(coded()) } else { leaf.clone() })
        })
    }
}

/// Adds whether each of a field's leaves lies on one of the `paths`.
fn mark_leaves(field: &Field, paths: &[&[Step]], is_needed: &mut Vec<bool>) {
    /// What is left of a path in a struct's member or a list's item. A map is read whole.
    fn onward<'p>(path: &'p [Step], parent: &DataType, child: &Field) -> Option<&'p [Step]> {
        match (path, parent) {
            ([Step::Index(_) | Step::Items, rest @ ..], DataType::List(_)) => Some(rest),
            ([Step::Key(key), rest @ ..], DataType::Struct(_)) => (**key == **child.name()).then_some(rest),
            _ => Some(&[]),
        }
    }
    let children = match field.data_type() {
        DataType::List(child) | DataType::Map(child, _) => std::slice::from_ref(child),
        DataType::Struct(children) => children,
        _ => return is_needed.push(!paths.is_empty()),
    };
    let within =
        |child: &FieldRef| Vec::from_iter(paths.iter().filter_map(|it| onward(it, field.data_type(), child)));
    let mut onward = Vec::from_iter(children.iter().map(within));
    // Even where the paths find nothing, it takes a leaf to know the length of a list around them.
    if !paths.is_empty() && onward.iter().all(Vec::is_empty) {
        onward.iter_mut().take(1).for_each(|first| first.push(&[]));
    }
    children.iter().zip(onward).for_each(|(child, paths)| mark_leaves(child, &paths, is_needed));
}

/// A writer gives up on its dictionary when that grows large. Not all say whether they did.
fn is_coded(chunk: &ColumnChunkMetaData) -> bool {
    let codings = [Encoding::RLE_DICTIONARY, Encoding::PLAIN_DICTIONARY];
    match chunk.page_encoding_stats_mask() {
        Some(pages) => codings.into_iter().any(|coding| pages.is_only(coding)),
        // Without codes, a string takes four bytes for its length alone.
        None => {
            codings.into_iter().any(|coding| chunk.encodings_mask().is_set(coding))
                && chunk.uncompressed_size() / 4 < chunk.num_values()
        }
    }
}

/// Its fields hold an encoding of their own, which is not the value.
fn has_variant(ty: &ParquetType) -> bool {
    matches!(ty.get_basic_info().logical_type_ref(), Some(LogicalType::Variant { .. }))
        || ty.is_group() && ty.get_fields().iter().any(|field| has_variant(field))
}

/// Changes each leaf, in the file's order. Every kind of list becomes the plain one.
fn map_leaves(field: &Field, change: &mut dyn FnMut(&Field) -> Option<Field>) -> Option<Field> {
    let mut child = |field: &FieldRef| map_leaves(field, change).map(Arc::new);
    let dtype = match field.data_type() {
        DataType::List(item)
        | DataType::LargeList(item)
        | DataType::ListView(item)
        | DataType::LargeListView(item)
        | DataType::FixedSizeList(item, _) => DataType::List(child(item)?),
        DataType::Map(entry, is_sorted) => DataType::Map(child(entry)?, *is_sorted),
        DataType::Struct(fields) => DataType::Struct(fields.iter().map(child).collect::<Option<_>>()?),
        _ => return change(field),
    };
    Some(field.clone().with_data_type(dtype))
}

/// A leaf in the form that becomes a column most cheaply, marked with what Parquet knows and Arrow's type omits.
fn plain(leaf: &Field, stored: &ColumnDescPtr) -> Field {
    let values = match leaf.data_type() {
        DataType::Dictionary(_, values) => values,
        dtype => dtype,
    };
    let dtype = match values {
        // In nanoseconds, the old 96-bit timestamps would overflow outside the years 1677 to 2262.
        _ if stored.physical_type() == Physical::INT96 => DataType::Timestamp(TimeUnit::Microsecond, None),
        DataType::Utf8 | DataType::LargeUtf8 | DataType::Utf8View => DataType::LargeUtf8,
        DataType::Binary | DataType::LargeBinary | DataType::BinaryView => DataType::LargeBinary,
        _ => values.clone(),
    };
    let mut field = Field::new(leaf.name(), dtype, leaf.is_nullable()).with_metadata(leaf.metadata().clone());
    if stored.converted_type() == ConvertedType::JSON {
        field.metadata_mut().insert(TYPE_KEY.to_owned(), Type::Dynamic.name().to_owned());
    } else if stored.logical_type_ref() == Some(&LogicalType::Uuid) {
        field.metadata_mut().insert(EXTENSION_KEY.to_owned(), UUID_EXTENSION.to_owned());
    }
    field
}
