//! Evaluates an expression over a batch: once for constants, and once per distinct value where it can.

use polars_arrow::bitmap::Bitmap;

use crate::error::{Error, Result};
use crate::functions::{Context, Nature};
use crate::plan::{Expr, ExprKind};
use crate::runtime::Control;
use crate::runtime::stack::descend;
use crate::types::{Batch, Column, Scalar};

pub fn evaluate(expr: &Expr, batch: &Batch, control: &Control) -> Result<Column> {
    let rows = batch.rows();
    match &expr.kind {
        ExprKind::Column(index) => return Ok(batch.columns()[*index].clone()),
        ExprKind::Constant(value) => return Ok(value.repeat(rows)),
        ExprKind::Unknown => return Ok(Column::nulls(expr.ty, rows)),
        _ if rows == 0 => return Ok(Column::nulls(expr.ty, 0)),
        ExprKind::And => return connect(&expr.arguments, false, batch, control),
        ExprKind::Or => return connect(&expr.arguments, true, batch, control),
        _ => {}
    }
    let arguments = expr
        .arguments
        .iter()
        .map(|argument| descend(|| evaluate(argument, batch, control)))
        .collect::<Result<Vec<_>>>()?;
    control.check()?;
    if expr.as_call().is_some_and(|call| call.nature != Nature::Pure) {
        return apply(expr, &arguments, rows, control);
    }
    if arguments.iter().all(Column::is_constant) {
        let once: Vec<Column> = arguments.iter().map(|column| column.slice(0, 1)).collect();
        return Ok(apply(expr, &once, 1, control)?.first_repeated(rows));
    }
    let mut varying = expr.arguments.iter().enumerate().filter(|(_, argument)| !argument.is_invariant());
    if let (Some((only, _)), None) = (varying.next(), varying.next()) {
        // An error may come from a value that no row uses, so it is left for the rows to meet.
        let per_value = expr.memo.per_value(&arguments[only], |values| {
            let over_values = |(index, column): (usize, &Column)| match index == only {
                true => values.clone(),
                false => column.first_repeated(values.len()),
            };
            apply(
                expr,
                &arguments.iter().enumerate().map(over_values).collect::<Vec<_>>(),
                values.len(),
                control,
            )
            .ok()
        });
        if let Some(results) = per_value {
            return Ok(arguments[only].with_results(&results));
        }
    } else if let Some((combined, codes)) = super::combine::combinations(&arguments, rows)
        && let Ok(results) = apply(expr, &combined, combined[0].len(), control)
    {
        return Ok(results.take(&codes.into()));
    }
    apply(expr, &arguments, rows, control)
}

/// The value of an expression that reads no column.
pub fn evaluate_constant(expr: &Expr, control: &Control) -> Result<Scalar> {
    match expr.as_constant() {
        Some(value) => Ok(value.clone()),
        None if expr.is_unknown => Err(Error::undecided()),
        None => Ok(Scalar::new(expr.ty, evaluate(expr, &Batch::new(Vec::new(), 1), control)?.get(0))),
    }
}

pub(super) fn apply(expr: &Expr, arguments: &[Column], rows: usize, control: &Control) -> Result<Column> {
    let context = Context { rows, ty: expr.ty, control };
    match expr.kernel() {
        Some(kernel) => kernel.run(arguments, &context).map_err(|error| expr.blame(error)),
        None => Ok(arguments[0].convert(expr.ty)),
    }
}

/// `or` is settled by a true term and `and` by a false one. Otherwise a null term makes it null.
fn connect(terms: &[Expr], settling: bool, batch: &Batch, control: &Control) -> Result<Column> {
    let mut settled = Bitmap::new_zeroed(batch.rows());
    let mut known: Option<Bitmap> = None;
    for term in terms {
        control.check()?;
        let column = descend(|| evaluate(term, batch, control))?;
        let (truth, validity) = (column.truth(), column.validity());
        let settles = match &validity {
            _ if settling => truth,
            Some(validity) => &!&truth & validity,
            None => !&truth,
        };
        settled = &settled | &settles;
        known = polars_arrow::compute::utils::combine_validities_and(known.as_ref(), validity.as_ref());
        if settled.unset_bits() == 0 {
            break;
        }
    }
    let validity = known.map(|known| &known | &settled);
    Ok(Column::from_bits(if settling { settled } else { !&settled }, validity))
}
