//! Tells whole numbers that name things, as event ids and ports do, from those that measure them.

use indexmap::IndexSet;

use super::categories::MOST_CATEGORIES;
use super::gather::number;
use super::roles::values;
use crate::types::{Provenance, Table, Value};

/// A shorter run of numbers is as easily read in any order.
const SHORTEST_RUN: usize = 7;
/// Hours, days and ranks stay below this, and neighbouring event ids do not.
const LEAST_CODE: u64 = 1000;

/// Whether the bars for column `x` belong side by side in the query's order, and not along a number line.
pub fn holds_codes(table: &Table, x: usize, measure: usize) -> bool {
    let mut codes = IndexSet::new();
    for code in values(table, x).filter_map(Value::as_long) {
        // Only a `by` key is surely not a measurement, however many values it has.
        if codes.insert(code)
            && codes.len() > MOST_CATEGORIES
            && table.schema[x].provenance != Provenance::Key
        {
            return false;
        }
    }
    let is_ranked = !codes.iter().is_sorted() && is_ranking(table, measure);
    codes.sort_unstable();
    let (Some(first), Some(last)) = (codes.first(), codes.last()) else { return true };
    let Some(step) = codes.iter().zip(codes.iter().skip(1)).map(|(a, b)| a.abs_diff(*b)).min() else {
        return true;
    };
    let (count, span) = (codes.len(), first.abs_diff(*last));
    let is_scale = match step {
        1 if count > MOST_CATEGORIES => span < 4 * count as u64,
        1 => count >= SHORTEST_RUN && span < 2 * count as u64 && last.unsigned_abs() < LEAST_CODE,
        // Bins lie on a grid, as a few round codes may by chance.
        _ => codes.iter().all(|code| code.unsigned_abs() % step == 0) && (count > 3 || *first == 0),
    };
    is_ranked || !is_scale
}

/// Whether the rows were sorted by the measure, as `top` leaves them. A few rows could be so by chance.
fn is_ranking(table: &Table, measure: usize) -> bool {
    let sizes = || values(table, measure).map(number);
    let is_sorted = sizes().is_sorted() || sizes().is_sorted_by(|a, b| a >= b);
    table.row_count() > 3 && is_sorted && sizes().next() != sizes().last()
}
