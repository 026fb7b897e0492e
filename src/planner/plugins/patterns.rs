//! The plugins that find combinations of values: `basket`, `autocluster` and `diffpatterns`.

use std::ops::RangeInclusive;

use super::Invocation;
use crate::engine::{Autocluster, Basket, Diffpatterns, Dimensions, Transform};
use crate::error::Result;
use crate::parser::ast;
use crate::plan::Plan;
use crate::planner::Planner;
use crate::planner::names::Namer;
use crate::types::{Field, Scalar, Schema, Type};

const SIZES: [(&str, Type); 2] = [("Count", Type::Long), ("Percent", Type::Real)];
const DIFFERENCES: [(&str, Type); 5] = [
    ("CountA", Type::Long),
    ("CountB", Type::Long),
    ("PercentA", Type::Real),
    ("PercentB", Type::Real),
    ("PercentDiffAB", Type::Real),
];
const THRESHOLDS: RangeInclusive<f64> = 0.015..=1.0;

pub(super) fn basket(planner: &mut Planner, invocation: &Invocation) -> Result<Plan> {
    let input = invocation.input()?;
    let ([threshold, weight, most], wildcards) =
        invocation.options(["Threshold", "WeightColumn", "MaxDimensions"])?;
    let basket = Basket {
        threshold: invocation.share(planner, threshold, "threshold", THRESHOLDS)?.unwrap_or(0.05),
        most_dimensions: most.map_or(Ok(5), |expr| planner.count(expr))?,
        dimensions: invocation.dimensions(planner, weight, wildcards)?,
    };
    let schema = segments(&SIZES, input);
    Ok(Transform::plan("basket", schema, &[input], move |inputs, control| basket.run(&inputs[0], control)))
}

pub(super) fn autocluster(planner: &mut Planner, invocation: &Invocation) -> Result<Plan> {
    let input = invocation.input()?;
    let ([size_weight, weight, seeds], wildcards) =
        invocation.options(["SizeWeight", "WeightColumn", "NumSeeds"])?;
    let search = Autocluster {
        size_weight: invocation.share(planner, size_weight, "size weight", 0.0..=1.0)?.unwrap_or(0.5),
        seeds: seeds.map_or(Ok(25), |expr| planner.count(expr))?.max(1),
        dimensions: invocation.dimensions(planner, weight, wildcards)?,
    };
    let schema = segments(&SIZES, input);
    Ok(Transform::plan("autocluster", schema, &[input], move |inputs, control| {
        search.run(&inputs[0], control)
    }))
}

pub(super) fn diffpatterns(planner: &mut Planner, invocation: &Invocation) -> Result<Plan> {
    let input = invocation.input()?;
    let parameters =
        ["SplitColumn", "SplitValueA", "SplitValueB", "WeightColumn", "Threshold", "MaxDimensions"];
    let ([Some(split), Some(a), Some(b), weight, threshold, most], wildcards) =
        invocation.options(parameters)?
    else {
        return Err(invocation.misuse("needs a column, and two of its values"));
    };
    let (split, _) = planner.argument_column(input, split)?;
    let [a, b] = [a, b].map(|label| planner.constant(label).map(|label| label.convert(Type::String)));
    let search = Diffpatterns {
        split: input.schema.position(&split).unwrap_or_default(),
        labels: [a?, b?],
        threshold: invocation.share(planner, threshold, "threshold", THRESHOLDS)?.unwrap_or(0.05),
        most_dimensions: most.map_or(Ok(usize::MAX), |expr| planner.count(expr))?,
        dimensions: invocation.dimensions(planner, weight, wildcards)?,
    };
    let schema = segments(&DIFFERENCES, input);
    Ok(Transform::plan("diffpatterns", schema, &[input], move |inputs, control| {
        search.run(&inputs[0], control)
    }))
}

/// A pattern's number, the plugin's `own` columns, and then the input's.
fn segments(own: &[(&str, Type)], input: &Plan) -> Schema {
    let own = [("SegmentId", Type::Long)].into_iter().chain(own.iter().copied());
    let mut namer = Namer::default();
    let fields = own.chain(input.schema.names().zip(input.schema.types()));
    fields.map(|(name, ty)| Field::new(namer.unique(Some(name)), ty)).collect()
}

impl<'i> Invocation<'i> {
    /// The arguments that have names, and the wildcards after them. A `'~'` is an argument left out.
    fn options<const N: usize>(
        &self,
        names: [&str; N],
    ) -> Result<([Option<&'i ast::Expr>; N], Vec<&'i ast::Expr>)> {
        let is_given = |expr: &&ast::Expr| !matches!(&expr.kind, ast::ExprKind::Literal(it) if it.value().as_str() == "~");
        let (named, wildcards) = self.call.arguments.split_at(self.call.arguments.len().min(N));
        let named = self.matched(named, names)?.map(|expr| expr.filter(is_given));
        Ok((named, wildcards.iter().map(|argument| &argument.expr).filter(is_given).collect()))
    }

    fn share(
        &self,
        planner: &mut Planner,
        expr: Option<&ast::Expr>,
        what: &str,
        range: RangeInclusive<f64>,
    ) -> Result<Option<f64>> {
        let Some(expr) = expr else { return Ok(None) };
        let share = planner.constant(expr)?.value().as_real().filter(|share| range.contains(share));
        let complaint = || format!("needs a {what} from {} to {}", range.start(), range.end());
        share.map(Some).ok_or_else(|| self.misuse(&complaint()).at(expr.span))
    }

    fn dimensions(
        &self,
        planner: &mut Planner,
        weight: Option<&ast::Expr>,
        wildcards: Vec<&ast::Expr>,
    ) -> Result<Dimensions> {
        let input = self.input()?;
        let weight = weight.map(|expr| planner.argument_column(input, expr)).transpose()?;
        if weight.as_ref().is_some_and(|(_, column)| !(column.ty.is_number() || column.ty == Type::Unknown)) {
            return Err(self.misuse("needs a column of numbers for its weights"));
        }
        let wildcards =
            wildcards.into_iter().map(|expr| planner.constant(expr)).collect::<Result<Vec<_>>>()?;
        let wildcard =
            |ty| wildcards.iter().find(|it| it.ty() == ty).cloned().unwrap_or_else(|| Scalar::null(ty));
        Ok(Dimensions {
            weight: weight.and_then(|(_, column)| column.as_column()),
            wildcards: input.schema.types().map(wildcard).collect(),
        })
    }
}
