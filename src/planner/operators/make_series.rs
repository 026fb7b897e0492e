//! `make-series`: a `summarize` by the keys and the bin's number, whose rows are then laid out as arrays.

use std::sync::Arc;

use super::word;
use crate::engine::{Grid, SeriesLayout, Transform};
use crate::error::{Error, Result};
use crate::functions::{Kernel, Nature};
use crate::parser::ast;
use crate::parser::grammar;
use crate::plan::{Call, Expr, Plan};
use crate::planner::columns::{Item, ItemName};
use crate::planner::{Planner, Row};
use crate::types::{Field, Scalar, Type, Value};

/// The axis's bounds and step, all fit for its type.
struct Bounds {
    ty: Type,
    from: Option<Scalar>,
    to: Option<Scalar>,
    step: Scalar,
    reads_clock: bool,
}

impl Planner<'_> {
    pub(super) fn make_series(
        &mut self,
        input: &Plan,
        series: &ast::MakeSeries,
        operator: &ast::Operator,
    ) -> Result<Plan> {
        let [kind] = self.properties(operator, &grammar::MAKE_SERIES)?;
        let is_nonempty = word(&kind) == "nonempty";
        let axis =
            self.scalar(&series.on.expr, Row::of(input)).map(|axis| self.typed_as(axis, Type::Datetime))?;
        let bounds = self.bounds(axis.ty, series)?;
        let axis = self.cast(axis, bounds.ty)?;
        let (grid, first, end) = bounds.grid(series.is_range_form)?;

        // The older form takes whole bins, so only their numbers bound it.
        let mut rows = input.clone();
        let mut period = Vec::new();
        for (test, bound) in [(">=", bounds.from), ("<", bounds.to)] {
            if let Some(bound) = bound.filter(|_| !series.is_range_form) {
                let bound = Expr::constant(bound).on_clock(bounds.reads_clock);
                period.push(self.apply(test, vec![axis.clone(), bound])?);
            }
        }
        period.iter().for_each(|condition| rows = self.restrict(&rows, condition.clone()));
        if period.iter().any(|condition| condition.reads_clock) {
            self.watch_periods(input, period);
        }

        let (rows, mut keys) = self.group_keys(&rows, &series.by)?;
        let key_count = keys.len();
        let natural = ItemName::Natural(self.natural_name(&series.on.expr));
        let name = series.on.names.first().cloned().map_or(natural, ItemName::Written);
        keys.push(Item { name, expr: bin_number(grid, axis) });
        let aggregates: Vec<ast::Named> = series.aggregates.iter().map(|(named, _)| named.clone()).collect();
        let bins = self.summarize_by(&rows, Row::of(input), keys, &[], &aggregates)?;

        let (keys, rest) = bins.schema.split_at(key_count);
        let (axis, results) = rest.split_at(1);
        if results.len() != aggregates.len() {
            return Err(Error::translation("each aggregate of `make-series` must have one result")
                .hint("write one aggregate for each series"));
        }
        let defaults = results.iter().zip(&series.aggregates).map(|(result, (named, default))| {
            self.empty_bin(result, default.as_ref()).map_err(|error| error.at(named.expr.span))
        });
        let layout =
            SeriesLayout { grid, first, end, defaults: defaults.collect::<Result<_>>()?, is_nonempty };
        layout.check().map_err(|error| error.at(series.step.span))?;
        let arrays = results.iter().chain(axis).map(|field| Field { ty: Type::Dynamic, ..field.clone() });
        let schema = keys.iter().cloned().chain(arrays).collect();
        Ok(Transform::plan("make-series", schema, &[&bins], move |inputs, control| {
            layout.arrange(&inputs[0], control)
        }))
    }

    fn bounds(&mut self, axis: Type, series: &ast::MakeSeries) -> Result<Bounds> {
        let is_time = matches!(axis, Type::Datetime | Type::Timespan);
        if !is_time && !axis.is_number() {
            return Err(Error::translation(format!("the axis of `make-series` cannot be {axis:#}"))
                .at(series.on.expr.span)
                .hint("convert it with `todatetime`, `totimespan`, `tolong` or `toreal`"));
        }
        let (mut is_whole, mut reads_clock) = (axis.is_integer(), false);
        let mut constant = |word: &str, expr: &ast::Expr, time: Type| {
            let bound = self.scalar(expr, Row::default())?;
            reads_clock |= bound.reads_clock;
            let value = self.value_of(&bound, expr)?;
            let value = if value.ty() == Type::Dynamic { Scalar::of(value.value()) } else { value };
            is_whole &= value.ty().is_integer();
            let problem = match is_time {
                _ if value.value().is_null() => "is null".to_owned(),
                true if value.ty() != time => format!("must be {time:#}, not {:#}", value.ty()),
                false if !value.ty().is_number() => format!("must be a number, not {:#}", value.ty()),
                _ => return Ok(value),
            };
            Err(Error::translation(format!("the `{word}` of `make-series` {problem}")).at(expr.span))
        };
        let from = series.from.as_ref().map(|from| constant("from", from, axis)).transpose()?;
        let to = series.to.as_ref().map(|to| constant("to", to, axis)).transpose()?;
        let step = constant("step", &series.step, Type::Timespan)?;
        if !step.value().to_real().is_some_and(|step| step > 0.0 && step.is_finite()) {
            return Err(
                Error::translation("the `step` of `make-series` must be positive").at(series.step.span)
            );
        }
        let number = if is_whole { Type::Long } else { Type::Real };
        let ty = if is_time { axis } else { number };
        Ok(Bounds {
            ty,
            from: from.map(|from| from.convert(ty)),
            to: to.map(|to| to.convert(ty)),
            step,
            reads_clock,
        })
    }

    /// The value of a bin without rows. Its type is that of the array's items.
    fn empty_bin(&mut self, result: &Field, default: Option<&ast::Expr>) -> Result<Scalar> {
        let ty = if result.ty == Type::Int { Type::Long } else { result.ty };
        if matches!(ty, Type::String | Type::Guid | Type::Dynamic) {
            return Err(Error::translation(format!("`make-series` cannot make a series of {ty} values"))
                .hint("aggregate to a number, or use `summarize` with `make_list`"));
        }
        let Some(written) = default else { return Ok(Scalar::new(ty, 0i64)) };
        let default = self.constant(written)?;
        match default.value() {
            Value::Real(real) if ty == Type::Long && real.fract() != 0.0 => Ok(Scalar::of(real)),
            value if value.is_null() || value.ty() == ty || value.ty().is_number() => {
                Ok(Scalar::new(ty, value))
            }
            value => Err(Error::translation(format!("the default must be {ty:#}, not {:#}", value.ty()))
                .at(written.span)),
        }
    }
}

impl Bounds {
    /// The bins, the number of the first, and that of the one after the last.
    fn grid(&self, is_range_form: bool) -> Result<(Grid, Option<i64>, Option<i64>)> {
        let origin = self.from.as_ref().filter(|_| !is_range_form).map_or(Value::Long(0), Scalar::value);
        let step = self.step.value();
        let grid = match self.ty {
            Type::Real => {
                origin.to_real().zip(step.to_real()).map(|(origin, step)| Grid::Real { origin, step })
            }
            ty => origin.to_long().zip(step.to_long()).map(|(origin, step)| Grid::Whole { ty, origin, step }),
        };
        let too_far = || Error::translation("the bounds of `make-series` are too far apart");
        let grid = grid.ok_or_else(too_far)?;
        let locate = |bound: &Option<Scalar>| {
            bound.as_ref().map(|bound| grid.locate(bound.value()).ok_or_else(too_far)).transpose()
        };
        let end = |(bin, is_start): (i64, bool)| bin.saturating_add(i64::from(is_range_form || !is_start));
        Ok((grid, locate(&self.from)?.map(|(bin, _)| bin), locate(&self.to)?.map(end)))
    }
}

fn bin_number(grid: Grid, axis: Expr) -> Expr {
    let kernel = Kernel::Columns(Arc::new(move |arguments, _| grid.bins(&arguments[0])));
    let call = Call::internal("make-series", kernel, Nature::Pure);
    Expr::new(call.into(), vec![axis], Type::Long)
}
