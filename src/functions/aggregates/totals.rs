//! Counts, sums and averages.

use super::fold::{State, fold, fold_numbers, fold_rows, long_runs};
use crate::functions::{Body, Function, Naming, prepare};
use crate::types::{Column, ColumnBuilder, Decimal, DecimalSum, Type, Value};

pub fn functions() -> Vec<Function> {
    vec![
        Function::aggregate("count", "The number of rows, or of those that meet a condition.")
            .example("range n from 1 to 8 step 1 | summarize count()", "8")
            .form("() -> long", count())
            .form("(when condition: bool) -> long", count())
            .form(
                "(value: any) -> long",
                prepare(|call| Ok(if call.settings.is_adxlite { count_present() } else { count() })),
            ),
        Function::aggregate("cnt", "An old name of `count`.")
            .example("range n from 1 to 8 step 1 | summarize cnt()", "8")
            .form("() -> long", count()),
        Function::aggregate("countif", "The number of rows that meet a condition.")
            .naming(Naming::Prefixed("countif"))
            .example("range n from 1 to 8 step 1 | summarize countif(n > 5)", "3")
            .form("(condition: bool) -> long", count_true()),
        Function::aggregate("sum", "The total, ignoring nulls. No rows give 0.")
            .example("range n from 1 to 4 step 1 | summarize sum(n)", "10")
            .form("(value: real|long|decimal|timespan) -> same", total(false)),
        Function::aggregate("sumif", "`sum` over the rows that meet a condition.")
            .example("range n from 1 to 4 step 1 | summarize sumif(n, n > 2)", "7")
            .form("(value: real|long|decimal|timespan, when condition: bool) -> same", total(false)),
        Function::aggregate("avg", "The mean, ignoring nulls. For numbers, no rows give NaN.")
            .example("range n from 1 to 4 step 1 | summarize avg(n)", "2.5")
            .form("(value: real|long) -> real", total(true))
            .form("(value: decimal|timespan|datetime) -> same", total(true)),
        Function::aggregate("avgif", "`avg` over the rows that meet a condition.")
            .example("range n from 1 to 4 step 1 | summarize avgif(n, n > 2)", "3.5")
            .form("(value: real|long, when condition: bool) -> real", total(true))
            .form("(value: decimal|timespan|datetime, when condition: bool) -> same", total(true)),
    ]
}

#[derive(Clone)]
struct Count(i64);

impl State for Count {
    fn merge(&mut self, later: Count) {
        self.0 = self.0.wrapping_add(later.0);
    }

    fn finish(self, out: &mut ColumnBuilder) {
        out.push(self.0);
    }
}

fn count() -> Body {
    fold(Count(0), |counts: &mut [Count], groups: &[u32], _: &[Column]| {
        if let Some(runs) = long_runs(groups, counts.len()) {
            runs.into_iter().for_each(|(group, rows)| counts[group].0 += rows.len() as i64);
        } else if counts.len() <= 256 && groups.len() > 4096 {
            // With few groups, each increment would wait for the one before. Four tallies take turns.
            let (mut tallies, (fours, rest)) = ([[0u32; 256]; 4], groups.as_chunks::<4>());
            for four in fours {
                tallies.iter_mut().zip(four).for_each(|(tally, &group)| tally[group as usize % 256] += 1);
            }
            rest.iter().for_each(|&group| counts[group as usize].0 += 1);
            for tally in tallies {
                counts.iter_mut().zip(tally).for_each(|(count, rows)| count.0 += i64::from(rows));
            }
        } else {
            groups.iter().for_each(|&group| counts[group as usize].0 += 1);
        }
        Ok(())
    })
}

fn count_true() -> Body {
    fold(Count(0), |counts: &mut [Count], groups: &[u32], arguments: &[Column]| {
        let truth = arguments[0].truth();
        match counts {
            [only] => only.0 += truth.set_bits() as i64,
            _ => crate::types::set_rows(&truth)
                .iter()
                .for_each(|&row| counts[groups[row as usize] as usize].0 += 1),
        }
        Ok(())
    })
}

fn count_present() -> Body {
    fold_rows(Count(0), |count, values| count.0 += i64::from(!values[0].is_null()))
}

trait Sum: Copy + Send + Sync + 'static {
    type Term;
    fn add(&mut self, term: Self::Term);
    fn merge(&mut self, later: Self);
    fn total(self) -> Value<'static>;
    /// `ty` is the result's type.
    fn mean(self, count: i64, ty: Type) -> Value<'static>;
}

/// Wide enough that a mean of longs or ticks is exact. A sum wraps around, as `+` does.
impl Sum for i128 {
    type Term = i64;

    fn add(&mut self, term: i64) {
        self.merge(term.into());
    }

    fn merge(&mut self, later: i128) {
        *self = self.wrapping_add(later);
    }

    fn total(self) -> Value<'static> {
        Value::Long(self as i64)
    }

    fn mean(self, count: i64, ty: Type) -> Value<'static> {
        match ty {
            Type::Real => Value::Real(self as f64 / count as f64),
            _ => self.checked_div(count.into()).map_or(Value::Null, Sum::total),
        }
    }
}

impl Sum for f64 {
    type Term = f64;

    fn add(&mut self, term: f64) {
        *self += term;
    }

    fn merge(&mut self, later: f64) {
        *self += later;
    }

    fn total(self) -> Value<'static> {
        Value::Real(self)
    }

    fn mean(self, count: i64, _: Type) -> Value<'static> {
        Value::Real(self / count as f64)
    }
}

impl Sum for DecimalSum {
    type Term = i128;

    #[inline(always)]
    fn add(&mut self, bits: i128) {
        DecimalSum::add(self, Decimal::from_bits(bits));
    }

    fn merge(&mut self, later: DecimalSum) {
        DecimalSum::merge(self, later);
    }

    fn total(self) -> Value<'static> {
        DecimalSum::total(self).map_or(Value::Null, Value::Decimal)
    }

    fn mean(self, count: i64, _: Type) -> Value<'static> {
        DecimalSum::total(self)
            .and_then(|sum| sum.checked_div(count.into()))
            .map_or(Value::Null, Value::Decimal)
    }
}

#[derive(Clone)]
struct Total<S> {
    sum: S,
    count: i64,
    is_mean: bool,
    is_null_when_empty: bool,
}

impl<S: Sum> Total<S> {
    #[inline(always)]
    fn add(&mut self, term: S::Term) {
        self.sum.add(term);
        self.count += 1;
    }
}

impl<S: Sum> State for Total<S> {
    fn merge(&mut self, later: Self) {
        self.sum.merge(later.sum);
        self.count += later.count;
    }

    fn finish(self, out: &mut ColumnBuilder) {
        out.push(match self.count {
            0 if self.is_null_when_empty => Value::Null,
            count if self.is_mean => self.sum.mean(count, out.ty()),
            _ => self.sum.total(),
        });
    }
}

fn total(is_mean: bool) -> Body {
    prepare(move |call| {
        let is_null_when_empty = call.settings.is_adxlite;
        Ok(match call.ty(0) {
            Type::Real => fold_numbers(Total { sum: 0.0, count: 0, is_mean, is_null_when_empty }, Total::add),
            // Eight bytes a group keep a large grouping in the cache.
            Type::Long | Type::Timespan if !is_mean && !is_null_when_empty => {
                fold_numbers(Count(0), |sum, value: i64| sum.0 = sum.0.wrapping_add(value))
            }
            Type::Decimal => fold_numbers(
                Total { sum: DecimalSum::default(), count: 0, is_mean, is_null_when_empty },
                Total::add,
            ),
            _ => fold_numbers(Total { sum: 0i128, count: 0, is_mean, is_null_when_empty }, Total::add),
        })
    })
}
