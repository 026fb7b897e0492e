//! What a built-in does, and the one driver that runs row functions over columns.

use std::ops::RangeBounds;
use std::sync::Arc;

use super::Call;
use crate::error::{Error, Result};
use crate::functions::Accumulator;
use crate::runtime::Control;
use crate::types::{Column, ColumnBuilder, Layout, Type, Value};

/// The largest string or dynamic value that a function may make.
pub const MAX_VALUE_BYTES: usize = 256 << 20;

const FETCH_AHEAD: usize = 4;

pub type RowFunction = dyn Fn(&[Value], &mut ColumnBuilder) -> Result<()> + Send + Sync;
pub type NewAccumulator = Arc<dyn Fn() -> Box<dyn Accumulator> + Send + Sync>;
type ColumnFunction = dyn Fn(&[Column], &Context) -> Result<Column> + Send + Sync;
type Preparation = dyn Fn(&mut Call) -> Result<Body> + Send + Sync;

#[derive(Clone)]
pub enum Body {
    Scalar(Kernel),
    Aggregate(NewAccumulator),
    /// The first argument, cast to the result's type.
    Convert,
    Prepare(Arc<Preparation>),
}

#[derive(Clone)]
pub enum Kernel {
    /// Adds at most one row to the builder. Adding none means null.
    Row(Arc<RowFunction>),
    Columns(Arc<ColumnFunction>),
    /// A column kernel, and its meaning for one row, which spares `scan` a batch for each.
    Both(Arc<ColumnFunction>, Arc<RowFunction>),
}

pub struct Context<'a> {
    pub rows: usize,
    /// The result's type.
    pub ty: Type,
    pub control: &'a Control,
}

/// A whole-column kernel. Its arguments come in any layout.
pub fn columns(kernel: impl Fn(&[Column], &Context) -> Result<Column> + Send + Sync + 'static) -> Body {
    Body::Scalar(Kernel::Columns(Arc::new(kernel)))
}

/// A body made once per call, while planning, from the constants and the types of the arguments.
pub fn prepare(make: impl Fn(&mut Call) -> Result<Body> + Send + Sync + 'static) -> Body {
    Body::Prepare(Arc::new(make))
}

impl Body {
    /// Gives a column kernel a row function that means the same.
    pub fn or_by_row(self, row: Body) -> Body {
        match (self, row) {
            (Body::Scalar(Kernel::Columns(kernel)), Body::Scalar(Kernel::Row(function))) => {
                Body::Scalar(Kernel::Both(kernel, function))
            }
            (body, _) => body,
        }
    }
}

impl Kernel {
    pub fn row_form(&self) -> Option<&RowFunction> {
        match self {
            Kernel::Row(function) | Kernel::Both(_, function) => Some(&**function),
            Kernel::Columns(_) => None,
        }
    }

    pub fn run(&self, arguments: &[Column], context: &Context) -> Result<Column> {
        match self {
            Kernel::Columns(kernel) | Kernel::Both(kernel, _) => kernel(arguments, context),
            Kernel::Row(function) => run_rows(&mut &**function, arguments, context),
        }
    }
}

/// A row function with scratch space, such as a regex's cache, of which each batch gets its own copy.
pub fn with_scratch<S: Clone + Send + Sync + 'static>(
    scratch: S,
    function: impl Fn(&mut S, &mut ColumnBuilder, &[Value]) -> Result<()> + Send + Sync + 'static,
) -> Body {
    columns(move |arguments, context| {
        let mut scratch = scratch.clone();
        run_rows(&mut |values, out| function(&mut scratch, out, values), arguments, context)
    })
}

/// A row function made from the arguments at `positions`: once if they are constant, and otherwise
/// whenever they differ from the row before. No `const` parameter may come before them.
pub fn specialised(
    positions: impl RangeBounds<usize> + Clone + Send + Sync + 'static,
    make: impl Fn(&[Value]) -> Result<Body> + Clone + Send + Sync + 'static,
) -> Body {
    prepare(move |call| {
        let positions: Vec<usize> = (0..call.arguments.len()).filter(|at| positions.contains(at)).collect();
        if positions.iter().all(|&at| call.is_constant(at)) {
            return make(&positions.iter().map(|&at| call.constant(at)).collect::<Vec<_>>());
        }
        let make = make.clone();
        let scratch = (Vec::new(), Vec::new(), None);
        Ok(with_scratch(scratch, move |(key, last_key, body), out, values| {
            key.clear();
            positions.iter().for_each(|&at| values[at].write_key(key));
            if key != last_key {
                *body = Some(make(&positions.iter().map(|&at| values[at]).collect::<Vec<_>>())?);
                std::mem::swap(key, last_key);
            }
            match body {
                Some(Body::Scalar(Kernel::Row(function))) => function(values, out),
                _ => Err(Error::internal("only a row function can be specialised")),
            }
        }))
    })
}

/// Refuses to make a value of this many bytes if that is past [`MAX_VALUE_BYTES`].
pub fn ensure_value_fits(bytes: usize) -> Result<()> {
    if bytes > MAX_VALUE_BYTES {
        return Err(Error::execution(format!("a value grew past {} MiB", MAX_VALUE_BYTES >> 20)));
    }
    Ok(())
}

fn run_rows<'a>(
    function: &mut dyn FnMut(&[Value], &mut ColumnBuilder) -> Result<()>,
    arguments: &'a [Column],
    context: &Context,
) -> Result<Column> {
    let mut out = ColumnBuilder::with_capacity(context.ty, context.rows);
    let mut values: Vec<Value> =
        arguments.iter().map(|column| column.iter().next().unwrap_or_default()).collect();
    let varying = arguments.iter().enumerate().filter(|(_, column)| !column.is_constant());
    let flat_texts = |column: &'a Column| {
        column.texts().filter(|texts| matches!(column.layout(), Layout::Flat) && texts.validity().is_none())
    };
    let varying: Vec<_> = varying.map(|(index, column)| (index, column, flat_texts(column))).collect();
    let (is_sized, mut checked_bytes) = (!matches!(context.ty, Type::String | Type::Dynamic), 0);
    let cancellation = context.control.cancellation();
    for row in 0..context.rows {
        for &(index, column, texts) in &varying {
            if let Some(texts) = texts {
                values[index] = Value::String(texts.value(row));
            } else {
                column.fetch(row + FETCH_AHEAD);
                values[index] = column.get(row);
            }
        }
        function(&values, &mut out)?;
        if out.len() == row {
            out.push_null();
        }
        let new_bytes = if is_sized { 0 } else { out.heap_bytes() - checked_bytes };
        if new_bytes > 1 << 20 || row % 64 == 63 || cancellation.is_cancelled() {
            ensure_value_fits(new_bytes)?;
            checked_bytes = out.heap_bytes();
            context.control.ensure_room(checked_bytes)?;
        }
    }
    Ok(out.finish())
}
