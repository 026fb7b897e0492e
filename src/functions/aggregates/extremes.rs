//! Aggregates that pick a value or a row: the least, the greatest, or any.

use std::cmp::{Ordering, Reverse};
use std::sync::{Arc, LazyLock};

use super::accumulate;
use super::fold::{State, fold_numbers};
use super::winners::{Candidates, Scorer, Winners};
use crate::error::Result;
use crate::functions::{Body, Call, Function, Naming, NewAccumulator, prepare};
use crate::keys::ordered_bits;
use crate::types::{AsValue, Column, ColumnBuilder, Dynamic, Field, Native, Type, Value};

const ROW: &str = "(by: any, other?...: any) -> any";

pub fn functions() -> Vec<Function> {
    let (least, greatest) = (Ordering::Less, Ordering::Greater);
    vec![
        Function::aggregate("min", "The least value, ignoring nulls.")
            .example("datatable(ms: long)[40, 12, 31] | summarize min(ms)", "12")
            .form("(value: any) -> same", extreme(least)),
        Function::aggregate("minif", "`min` over the rows that meet a condition.")
            .example("datatable(ms: long)[40, 12, 31] | summarize minif(ms, ms > 20)", "31")
            .form("(value: any, when condition: bool) -> same", extreme(least)),
        Function::aggregate("max", "The greatest value, ignoring nulls.")
            .example("datatable(host: string)['db', 'web'] | summarize max(host)", r#""web""#)
            .form("(value: any) -> same", extreme(greatest)),
        Function::aggregate("maxif", "`max` over the rows that meet a condition.")
            .example("datatable(ms: long)[40, 12, 31] | summarize maxif(ms, ms < 35)", "31")
            .form("(value: any, when condition: bool) -> same", extreme(greatest)),
        Function::aggregate(
            "arg_max",
            "The first row where a value is greatest. `*` returns all other columns.",
        )
        .example(
            "datatable(ms: long, at: string)[4, 'a', 9, 'b'] | summarize arg_max(ms, *) | project at",
            r#""b""#,
        )
        .form(ROW, prepare(move |call| extreme_row(call, greatest, false))),
        Function::aggregate("arg_min", "The first row where a value is least.")
            .example(
                "datatable(ms: long, at: string)[4, 'a', 9, 'b'] | summarize arg_min(ms, at) | project at",
                r#""a""#,
            )
            .form(ROW, prepare(move |call| extreme_row(call, least, false))),
        Function::aggregate(
            "argmax",
            "An old name of `arg_max`, which puts `max_` before each result's name.",
        )
        .example("print ms = 4, at = 'a' | summarize argmax(ms, at) | project max_ms_at", r#""a""#)
        .form(ROW, prepare(move |call| extreme_row(call, greatest, true))),
        Function::aggregate(
            "argmin",
            "An old name of `arg_min`, which puts `min_` before each result's name.",
        )
        .example("print ms = 4, at = 'a' | summarize argmin(ms, at) | project min_ms_at", r#""a""#)
        .form(ROW, prepare(move |call| extreme_row(call, least, true))),
        Function::aggregate(
            "take_any",
            "Values from one row: the first with the fewest nulls and empty strings.",
        )
        .example("datatable(n: long)[long(null), 6, 7] | summarize take_any(n)", "6")
        .form("(value...: any) -> any", prepare(|call| Ok(any_row(call, "")))),
        Function::aggregate("take_anyif", "`take_any` over the rows that meet a condition.")
            .naming(Naming::Argument)
            .example("datatable(n: long)[5, 6, 7] | summarize take_anyif(n, n > 5)", "6")
            .form(
                "(value: any, when condition: bool) -> same",
                prepare(|call| Ok(winners(Fullest, vec![call.ty(0)]))),
            ),
        Function::aggregate("any", "An old name of `take_any`, which puts `any_` before each result's name.")
            .example("print n = 6 | summarize any(n) | project any_n", "6")
            .form("(value...: any) -> any", prepare(|call| Ok(any_row(call, "any_")))),
        Function::aggregate("anyif", "An old name of `take_anyif`.")
            .example("datatable(n: long)[5, 6, 7] | summarize anyif(n, n > 5)", "6")
            .form(
                "(value: any, when condition: bool) -> same",
                prepare(|call| Ok(winners(Fullest, vec![call.ty(0)]))),
            ),
        Function::aggregate("passthrough", "The value in the group's first row.")
            .naming(Naming::Argument)
            .example("datatable(port: long)[80, 22] | summarize passthrough(port)", "80")
            .form("(value: any) -> same", prepare(|call| Ok(winners(First, vec![call.result])))),
    ]
}

/// The entry and the body that keep each group's first row, of columns with these types. Only `innerunique`
/// uses them, so the entry is not in the registry.
pub fn first_row(types: Vec<Type>) -> (&'static Function, NewAccumulator) {
    static ENTRY: LazyLock<Function> =
        LazyLock::new(|| Function::aggregate("first_row", "The group's first row."));
    (&ENTRY, Arc::new(move || Box::new(super::Erased(Winners::new(First, types.clone())))))
}

fn winners(scorer: impl Scorer + Clone + Sync, types: Vec<Type>) -> Body {
    accumulate(move || Winners::new(scorer.clone(), types.clone()))
}

fn extreme(wanted: Ordering) -> Body {
    prepare(move |call| {
        Ok(match (call.ty(0), wanted) {
            (Type::Long | Type::Datetime | Type::Timespan, Ordering::Less) => extreme_number::<i64, false>(),
            (Type::Long | Type::Datetime | Type::Timespan, _) => extreme_number::<i64, true>(),
            (Type::Real, Ordering::Less) => extreme_number::<f64, false>(),
            (Type::Real, _) => extreme_number::<f64, true>(),
            (ty, _) => best_row(call, wanted, vec![ty])?,
        })
    })
}

fn extreme_number<T: Native + PartialOrd + AsValue, const GREATEST: bool>() -> Body {
    fold_numbers(Extreme::<T, GREATEST>(None), Extreme::add)
}

#[derive(Clone)]
struct Extreme<T, const GREATEST: bool>(Option<T>);

impl<T: Native + PartialOrd, const GREATEST: bool> Extreme<T, GREATEST> {
    /// NaN loses to any number.
    #[inline]
    fn add(&mut self, value: T) {
        let loses = |best: T| {
            (if GREATEST { value > best } else { value < best }) || best.partial_cmp(&best).is_none()
        };
        self.0 = Some(self.0.filter(|best| !loses(*best)).unwrap_or(value));
    }
}

impl<T: Native + PartialOrd + AsValue, const GREATEST: bool> State for Extreme<T, GREATEST> {
    fn merge(&mut self, later: Self) {
        later.0.into_iter().for_each(|value| self.add(value));
    }

    fn finish(self, out: &mut ColumnBuilder) {
        out.push(self.0);
    }
}

fn extreme_row(call: &mut Call, wanted: Ordering, is_prefixed: bool) -> Result<Body> {
    let word = if wanted == Ordering::Less { "min" } else { "max" };
    let prefix = format!("{word}_{}", call.name(0));
    let name = |index: usize| match (index, call.name(index)) {
        (0, name) if is_prefixed || name.is_empty() => prefix.clone(),
        (_, "") => format!("{prefix}_arg{index}"),
        (_, name) if is_prefixed => format!("{prefix}_{name}"),
        (_, name) => name.to_owned(),
    };
    call.outputs = (0..call.arguments.len()).map(|index| Field::new(name(index), call.ty(index))).collect();
    call.carries_arguments = true;
    best_row(call, wanted, call.outputs.iter().map(|field| field.ty).collect())
}

fn best_row(call: &Call, wanted: Ordering, types: Vec<Type>) -> Result<Body> {
    match call.ty(0) {
        Type::Dynamic => Err(call
            .error(0, "dynamic values have no order")
            .hint("convert with `tolong`, `toreal` or `tostring`")),
        Type::String => Ok(winners(ByText(wanted), types)),
        Type::Decimal | Type::Guid => Ok(winners(ByValue(wanted), types)),
        _ => Ok(winners(ByBits(wanted), types)),
    }
}

fn any_row(call: &mut Call, prefix: &str) -> Body {
    let name = |index: usize| match call.name(index) {
        "" if prefix.is_empty() => format!("any_arg{index}"),
        name => format!("{prefix}{name}"),
    };
    call.outputs = (0..call.arguments.len()).map(|index| Field::new(name(index), call.ty(index))).collect();
    winners(Fullest, call.outputs.iter().map(|field| field.ty).collect())
}

#[derive(Clone)]
struct First;

impl Scorer for First {
    type Score = ();

    fn score(&self, _: &[Column], candidates: &mut Candidates<()>) -> Result<()> {
        (0..candidates.rows()).for_each(|row| candidates.offer(row, ()));
        Ok(())
    }
}

#[derive(Clone)]
struct Fullest;

impl Scorer for Fullest {
    type Score = usize;

    fn score(&self, arguments: &[Column], candidates: &mut Candidates<usize>) -> Result<()> {
        for row in 0..candidates.rows() {
            if candidates.best(row) != Some(&arguments.len()) {
                candidates.offer(row, arguments.iter().filter(|column| !column.get(row).is_empty()).count());
            }
        }
        Ok(())
    }
}

/// For types of at most 64 bits. Null and NaN score `None`.
#[derive(Clone)]
struct ByBits(Ordering);

impl Scorer for ByBits {
    type Score = Option<u64>;

    fn score(&self, arguments: &[Column], candidates: &mut Candidates<Option<u64>>) -> Result<()> {
        let flip = if self.0 == Ordering::Less { u64::MAX } else { 0 };
        let (bits, ordered) = ordered_bits(&arguments[0]);
        for (row, bits) in bits.into_iter().enumerate() {
            candidates.offer(
                row,
                ordered.as_ref().is_none_or(|ordered| ordered.get_bit(row)).then_some(bits ^ flip),
            );
        }
        Ok(())
    }
}

#[derive(Clone)]
struct ByText(Ordering);

/// Only one of the two is set, so that the greater score is the wanted end.
type TextScore = (Option<Box<str>>, Option<Reverse<Box<str>>>);

impl Scorer for ByText {
    type Score = TextScore;

    fn score(&self, arguments: &[Column], candidates: &mut Candidates<TextScore>) -> Result<()> {
        // Reading every string first lets the loads from a large dictionary overlap.
        let column = arguments[0].flatten();
        for (row, text) in column.iter().map(Value::as_str).enumerate() {
            match candidates.best(row) {
                Some((Some(best), _)) if text <= &**best => {}
                Some((_, Some(Reverse(best)))) if text >= &**best => {}
                _ if self.0 == Ordering::Greater => candidates.offer(row, (Some(text.into()), None)),
                _ => candidates.offer(row, (None, Some(Reverse(text.into())))),
            }
        }
        Ok(())
    }
}

#[derive(Clone)]
struct ByValue(Ordering);

#[derive(Clone)]
struct Ranked(Dynamic, Ordering);

fn rank(a: Value, b: Value, wanted: Ordering) -> Ordering {
    match a.compare(b) {
        Some(ordering) if wanted == Ordering::Less => ordering.reverse(),
        Some(ordering) => ordering,
        None => b.is_null().cmp(&a.is_null()),
    }
}

impl PartialEq for Ranked {
    fn eq(&self, other: &Ranked) -> bool {
        self.partial_cmp(other) == Some(Ordering::Equal)
    }
}

impl PartialOrd for Ranked {
    fn partial_cmp(&self, other: &Ranked) -> Option<Ordering> {
        Some(rank(self.0.value(), other.0.value(), self.1))
    }
}

impl Scorer for ByValue {
    type Score = Ranked;

    fn score(&self, arguments: &[Column], candidates: &mut Candidates<Ranked>) -> Result<()> {
        for (row, value) in arguments[0].iter().enumerate() {
            if candidates.best(row).is_none_or(|best| rank(value, best.0.value(), self.0).is_gt()) {
                candidates.offer(row, Ranked(Dynamic::new(value), self.0));
            }
        }
        Ok(())
    }
}
