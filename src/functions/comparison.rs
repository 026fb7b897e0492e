//! `==`, the orderings and `in`. The planner makes their negations, and `between`, out of these.

use std::convert::identity;

use polars_arrow::bitmap::Bitmap;
use polars_arrow::compute::utils::{combine_validities_and, combine_validities_or};

use super::vector::{constant, numbers};
use super::{Body, Call, Function, Pushdown, columns, prepare, row};
use crate::error::{Error, Result};
use crate::keys::{ABSENT, Groups};
use crate::source::{Comparison, Test};
use crate::types::{Column, ColumnBuilder, Decimal, Native, Scalar, Type, Value, pack_bits, vectorized};

const PAIR: &str = "(a: any, b: any) -> bool";
/// A source tries each item on each extent, or sends each to SQLite as a parameter.
const MOST_PUSHED_ITEMS: usize = 256;

pub fn functions() -> Vec<Function> {
    let comparing = |name, about, comparison| {
        Function::operator(name, about)
            .pushdown(Pushdown::Comparison(comparison))
            .form(PAIR, prepare(move |call| compare(call, comparison)))
    };
    vec![
        comparing(
            "==",
            "Equal; `!=` is its opposite. A null equals no value, and two nulls give null.",
            Comparison::Equal,
        )
        .cost(2)
        .example("long(null) == 4", "false"),
        comparing("<", "Less than, or null when a side is null.", Comparison::Less)
            .example("59m < 1h", "true"),
        comparing("<=", "At most.", Comparison::LessOrEqual).example("3 <= 2.5", "false"),
        comparing(">", "Greater than.", Comparison::Greater).example("3 > 2.5", "true"),
        comparing(">=", "At least.", Comparison::GreaterOrEqual).example("60m >= 1h", "true"),
        Function::operator(
            "in",
            "Equal to an item of a list, an array or a table's first column; `!in` is its opposite.",
        )
        .cost(2)
        .any_item("==")
        .example("443 in (22, dynamic([80, 443]))", "true")
        .form("(value: any, const items: dynamic) -> bool", prepare(membership)),
    ]
}

fn compare(call: &mut Call, comparison: Comparison) -> Result<Body> {
    let (left, right) = (call.ty(0), call.ty(1));
    let is_lenient = comparison == Comparison::Equal || call.settings.is_adxlite;
    let ty = match (left, right) {
        (Type::Dynamic, Type::Dynamic) if comparison == Comparison::Equal && !call.settings.is_adxlite => {
            return Err(Error::translation("cannot compare two dynamic values for equality")
                .hint("convert both sides, as with `tostring` or `tolong`"));
        }
        (Type::Dynamic, Type::Dynamic) => Some(Type::Dynamic),
        // A dynamic 2.5 is more than 2, so it must not be cut to an integer.
        (Type::Dynamic, other) | (other, Type::Dynamic) if other.is_integer() => Some(Type::Dynamic),
        (Type::String, Type::String) => is_lenient.then_some(Type::String),
        (Type::String, other) | (other, Type::String) if other != Type::Dynamic => {
            is_lenient.then_some(other)
        }
        (Type::Bool, other) | (other, Type::Bool) if other.is_number() => Some(other),
        _ => left.common(right),
    };
    let Some(mut ty) = ty else {
        let hint = if left == right {
            "order strings with `strcmp`"
        } else {
            "convert one side, as with `tolong` or `todatetime`"
        };
        return Err(Error::translation(format!("cannot compare {left} with {right}")).hint(hint));
    };
    // A small constant narrows to an int column, which saves widening every row.
    let fits_int = |index| {
        call.ty(index) == Type::Int
            || call.constant(index).as_long().is_some_and(|n| i32::try_from(n).is_ok())
    };
    if ty == Type::Long && (left == Type::Int || right == Type::Int) && fits_int(0) && fits_int(1) {
        ty = Type::Int;
    }
    if ty != Type::Dynamic {
        call.convert(0, ty);
        call.convert(1, ty);
    }
    Ok(match ty {
        Type::Int => compare_numbers(comparison, identity::<i32>),
        Type::Long | Type::Datetime | Type::Timespan => compare_numbers(comparison, identity::<i64>),
        Type::Real => compare_numbers(comparison, identity::<f64>),
        Type::Decimal => compare_numbers(comparison, Decimal::from_bits),
        Type::String
            if comparison == Comparison::Equal
                && let Some(fixed) = (0..2).find(|&side| call.is_constant(side)) =>
        {
            super::matching::equal_to(call.constant(fixed).as_str(), 1 - fixed)
                .or_by_row(row(|a: &str, b: &str| a == b))
        }
        Type::String => row(move |a: &str, b: &str| match comparison {
            Comparison::Equal => a == b,
            _ => comparison.holds(a.cmp(b)),
        }),
        _ => row(move |a: Value, b: Value| compare_values(a, b, comparison)),
    })
}

fn compare_values(a: Value, b: Value, comparison: Comparison) -> Option<bool> {
    let ordering = match (a, b) {
        (Value::Null, Value::Null) => return None,
        (Value::String(_) | Value::Bool(_), Value::Int(_) | Value::Long(_)) => as_number(a).compare(b),
        (Value::Int(_) | Value::Long(_), Value::String(_) | Value::Bool(_)) => a.compare(as_number(b)),
        _ => a.compare(b),
    };
    match ordering {
        Some(ordering) => Some(comparison.holds(ordering)),
        None => (comparison == Comparison::Equal).then(|| a.ty() == Type::Dynamic && a == b),
    }
}

fn as_number(value: Value) -> Value {
    value.to_long().map_or_else(|| value.convert(Type::Real), Value::Long)
}

/// `read` gives the number that a column's bits stand for.
fn compare_numbers<T: Native, N: PartialOrd>(
    comparison: Comparison,
    read: impl Fn(T) -> N + Copy + Send + Sync + 'static,
) -> Body {
    columns(move |arguments, _| {
        let (left, right, comparison) = match arguments {
            [left, right] if left.is_constant() => (right, left, comparison.mirrored()),
            _ => (&arguments[0], &arguments[1], comparison),
        };
        let mut bits = match comparison {
            Comparison::Less => test_pairs(left, right, |a, b| read(a) < read(b)),
            Comparison::LessOrEqual => test_pairs(left, right, |a, b| read(a) <= read(b)),
            Comparison::Equal => test_pairs(left, right, |a, b| read(a) == read(b)),
            Comparison::GreaterOrEqual => test_pairs(left, right, |a, b| read(a) >= read(b)),
            Comparison::Greater => test_pairs(left, right, |a, b| read(a) > read(b)),
        }?;
        let (left, right) = (left.validity(), right.validity());
        let both = combine_validities_and(left.as_ref(), right.as_ref());
        if comparison != Comparison::Equal {
            return Ok(Column::from_bits(bits, both));
        }
        if let Some(both) = both {
            bits = &bits & &both;
        }
        Ok(Column::from_bits(bits, combine_validities_or(left.as_ref(), right.as_ref())))
    })
    .or_by_row(row(move |a: Value, b: Value| match (T::of(a).map(read), T::of(b).map(read)) {
        (Some(a), Some(b)) => Some(a.partial_cmp(&b).is_some_and(|ordering| comparison.holds(ordering))),
        _ => compare_values(a, b, comparison),
    }))
}

fn test_pairs<T: Native>(left: &Column, right: &Column, test: impl Fn(T, T) -> bool) -> Result<Bitmap> {
    let left = numbers::<T>(left)?;
    if let Some(b) = constant(right) {
        return Ok(pack_bits(left.values(), |a| test(a, b)));
    }
    let right = numbers::<T>(right)?;
    let mut flags = vec![false; left.len()];
    vectorized(
        #[inline(always)]
        || {
            for ((flag, &a), &b) in flags.iter_mut().zip(left.values().iter()).zip(right.values().iter()) {
                *flag = test(a, b);
            }
        },
    );
    Ok(pack_bits(&flags, |flag| flag))
}

/// The items take the value's type. One that cannot keep its value in that type can equal nothing.
fn membership(call: &mut Call) -> Result<Body> {
    let list = call.arguments[1].constant.clone();
    let items: Vec<Value> =
        list.iter().filter_map(|list| list.value().as_array()).flat_map(|array| array.iter()).collect();
    let all_numbers = !items.is_empty() && items.iter().all(|item| item.ty().is_number());
    let ty = match call.ty(0) {
        Type::Dynamic if all_numbers => Type::Decimal,
        Type::Dynamic => Type::String,
        ty => ty,
    };
    call.convert(0, ty);
    // Two nulls are neither equal nor unequal.
    let has_null = ty != Type::String && items.iter().any(|item| item.is_null());
    let keeps_value = |item: &Value| match item.convert(ty) {
        Value::Null => false,
        Value::Real(real) if real.is_nan() => false,
        converted => item.compare(converted).is_none_or(|ordering| ordering.is_eq()),
    };
    let mut members = ColumnBuilder::with_capacity(ty, items.len());
    items.into_iter().filter(keeps_value).for_each(|item| members.push_dynamic(item));
    let members = members.finish();
    if members.len() <= MOST_PUSHED_ITEMS {
        let test = Test::one_of(members.iter().map(|member| Scalar::new(ty, member)).collect());
        call.properties.pushdown = test.map(Pushdown::Predicate);
    }
    let mut groups = Groups::new(&[ty]);
    groups.assign(std::slice::from_ref(&members), members.len());
    let index = groups.into_index();
    Ok(columns(move |arguments, context| {
        let found = pack_bits(&index.find(arguments, context.rows), |id| id != ABSENT);
        Ok(Column::from_bits(found, has_null.then(|| arguments[0].validity()).flatten()))
    }))
}
