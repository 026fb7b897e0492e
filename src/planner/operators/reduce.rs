//! `reduce`.

use super::properties::word;
use crate::engine::{OTHERS, Reducer};
use crate::error::{Error, Result};
use crate::functions::{Kernel, Nature};
use crate::keys::Direction;
use crate::parser::ast;
use crate::parser::grammar;
use crate::plan::{Call, Expr, Plan};
use crate::planner::build::overlay;
use crate::planner::{Planner, Row};
use crate::types::{Scalar, Type};

impl Planner<'_> {
    pub(super) fn reduce(&mut self, input: &Plan, by: &ast::Expr, operator: &ast::Operator) -> Result<Plan> {
        let [kind, threshold, characters] = self.properties(operator, &grammar::REDUCE)?;
        let keeps_rows = word(&kind) == "source";
        let threshold = threshold.map_or(Some(0.1), |threshold| threshold.value().as_real());
        let reducer = Reducer {
            threshold: (threshold.filter(|threshold| (0.0..=1.0).contains(threshold)))
                .ok_or_else(|| Error::translation("`threshold` must be a number from 0 to 1"))?,
            separators: characters.map(|characters| characters.value().to_string()).unwrap_or_default(),
        };
        let text = self.scalar(by, Row::of(input)).map(|text| self.typed_as(text, Type::String))?;
        if text.ty != Type::String {
            return Err(Error::translation(format!("`reduce` needs a string, and this is {:#}", text.ty))
                .at(by.span)
                .hint("convert it with `tostring`"));
        }
        let kernel = Kernel::Columns(std::sync::Arc::new(move |texts, context| {
            reducer.patterns(&texts[0], context.control)
        }));
        let call = Call::internal("reduce", kernel, Nature::Window);
        let pattern = ("Pattern".into(), Expr::new(call.into(), vec![text.clone()], Type::String));
        if keeps_rows {
            return Ok(input.project(overlay(input.columns(), [pattern])));
        }
        let rows = input.project(vec![pattern, ("".into(), text)]);
        let is_other = self.apply("==", vec![rows.column(0), Expr::constant(Scalar::of(OTHERS))])?;
        let shown = self.apply("iff", vec![is_other, Expr::constant(Scalar::of("")), rows.column(1)])?;
        let measures = vec![
            self.aggregate_named("count", Vec::new(), "Count")?,
            self.aggregate_named("take_any", vec![shown], "Representative")?,
        ];
        let groups = rows.aggregate(rows.columns()[..1].to_vec(), measures);
        Ok(groups
            .sort(vec![(groups.column(1), Direction { descending: true, nulls_first: false })])
            .serialized(false))
    }
}
