//! Hands arrays between polars-arrow, which our columns are made of, and arrow-rs, which reads and writes files.
//! They go through Arrow's C data interface, so nothing is copied.
#![expect(unsafe_code, reason = "the two libraries declare the same C structures as types of their own")]

use std::mem::transmute;

use arrow_array::ffi::{FFI_ArrowArray, FFI_ArrowSchema, from_ffi};
use arrow_array::{ArrayRef, make_array};
use arrow_schema::ArrowError;
use polars_arrow::array::{Array, Utf8Array};
use polars_arrow::datatypes::Field;
use polars_arrow::ffi;
use polars_arrow::offset::OffsetsBuffer;

/// `None` for a type that polars-arrow lacks.
pub fn field_from_file(field: &arrow_schema::Field) -> Option<Field> {
    field_from_c(FFI_ArrowSchema::try_from(field).ok()?)
}

fn field_from_c(schema: FFI_ArrowSchema) -> Option<Field> {
    // SAFETY: both are `struct ArrowSchema`, and this one was just exported.
    unsafe { ffi::import_field_from_c(&transmute::<FFI_ArrowSchema, ffi::ArrowSchema>(schema)).ok() }
}

pub fn array_from_file(array: &ArrayRef) -> Option<Box<dyn Array>> {
    let dtype = field_from_c(FFI_ArrowSchema::try_from(array.data_type()).ok()?)?.dtype;
    let exported = FFI_ArrowArray::new(&array.to_data());
    // SAFETY: both are `struct ArrowArray`, and `dtype` is that of the valid array that was just exported.
    unsafe { ffi::import_array_from_c(transmute::<FFI_ArrowArray, ffi::ArrowArray>(exported), dtype).ok() }
}

pub fn field_for_file(field: &Field) -> Result<arrow_schema::Field, ArrowError> {
    arrow_schema::Field::try_from(&field_to_c(field))
}

fn field_to_c(field: &Field) -> FFI_ArrowSchema {
    // SAFETY: both are `struct ArrowSchema`.
    unsafe { transmute::<ffi::ArrowSchema, FFI_ArrowSchema>(ffi::export_field_to_c(field)) }
}

pub fn array_for_file(array: Box<dyn Array>) -> Result<ArrayRef, ArrowError> {
    let schema = field_to_c(&Field::new("".into(), array.dtype().clone(), true));
    let exported = ffi::export_array_to_c(exportable(array));
    // SAFETY: both are `struct ArrowArray`, and `schema` is that of the valid array that was just exported.
    unsafe { from_ffi(transmute::<ffi::ArrowArray, FFI_ArrowArray>(exported), &schema).map(make_array) }
}

/// Every array that is exported must pass through here. polars-arrow exports a slice of strings with its
/// offset applied twice, so that the consumer reads out of bounds; a copy of the offsets starts at zero.
pub fn exportable(array: Box<dyn Array>) -> Box<dyn Array> {
    let Some(texts) = array.as_any().downcast_ref::<Utf8Array<i64>>() else { return array };
    if texts.offsets().buffer().offset() == 0 {
        return array;
    }
    let (dtype, offsets, bytes, validity) = texts.clone().into_inner();
    // SAFETY: these are the parts of a valid array. Checking the text again would cost as much as copying it.
    unsafe {
        let offsets = OffsetsBuffer::new_unchecked(offsets.as_slice().to_vec().into());
        Utf8Array::new_unchecked(dtype, offsets, bytes, validity).boxed()
    }
}
