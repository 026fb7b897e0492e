//! `parse` and `parse-where`.

use std::sync::Arc;

use super::properties::word;
use crate::error::{Error, Result};
use crate::parser::ast;
use crate::parser::grammar;
use crate::plan::{Op, Pattern, PatternKind, PatternPart, Plan};
use crate::planner::build::overlay;
use crate::planner::{Binding, Planner, Row};
use crate::types::{Field, Type};

impl Planner<'_> {
    pub(super) fn parse(
        &mut self,
        input: &Plan,
        text: &ast::Expr,
        pattern: &[ast::PatternPart],
        filters: bool,
        operator: &ast::Operator,
    ) -> Result<Plan> {
        let [kind, flags] = self.properties(operator, &grammar::PARSE)?;
        let kind = match word(&kind) {
            "regex" => PatternKind::Regex(flags.map(|flags| flags.value().to_string()).unwrap_or_default()),
            "relaxed" => PatternKind::Relaxed,
            _ => PatternKind::Simple,
        };
        let text = self.scalar(text, Row::of(input))?;
        let text = self.cast(text, Type::String)?;
        let (mut parts, mut captures) = (Vec::new(), Vec::new());
        for (index, part) in pattern.iter().enumerate() {
            let literal = match part {
                ast::PatternPart::Star => {
                    parts.push(PatternPart::Skip);
                    continue;
                }
                ast::PatternPart::Text(expr) => self.constant(expr)?.value().to_string(),
                ast::PatternPart::Capture { name, ty: None }
                    if let Some(text) = self.delimiter(name, pattern, index)? =>
                {
                    text
                }
                ast::PatternPart::Capture { name, ty } => {
                    if matches!(parts.last(), Some(PatternPart::Capture(Type::String))) {
                        return Err(
                            Error::translation("two columns need some text between them").at(name.span)
                        );
                    }
                    parts.push(PatternPart::Capture(ty.unwrap_or(Type::String)));
                    captures.push(Field::new(name.text.as_str(), ty.unwrap_or(Type::String)));
                    continue;
                }
            };
            match parts.last_mut() {
                Some(PatternPart::Text(before)) => before.push_str(&literal),
                _ => parts.push(PatternPart::Text(literal)),
            }
        }
        if filters {
            self.watch_columns(input, &text)?;
        }
        let schema = input.schema.iter().cloned().chain(captures).collect();
        let parsed = Plan::new(
            schema,
            Op::Parse { input: input.clone(), text, pattern: Arc::new(Pattern { parts, kind }), filters },
        );
        Ok(parsed.project(overlay(input.columns(), parsed.columns().split_off(input.schema.len()))))
    }

    /// The text of a `let` string that stands where a delimiter must: that is, beside no other text.
    fn delimiter(
        &mut self,
        name: &ast::Name,
        pattern: &[ast::PatternPart],
        index: usize,
    ) -> Result<Option<String>> {
        let is_text = |index: Option<usize>| {
            matches!(index.and_then(|index| pattern.get(index)), Some(ast::PatternPart::Text(_)))
        };
        let Some(entry) = self
            .scope
            .find(&name.text)
            .filter(|_| !is_text(index.checked_sub(1)) && !is_text(Some(index + 1)))
        else {
            return Ok(None);
        };
        Ok(match self.resolve(&entry)? {
            Binding::Scalar(expr) if expr.is_invariant() && expr.ty == Type::String => {
                Some(crate::engine::evaluate_constant(&expr, self.control)?.value().to_string())
            }
            _ => None,
        })
    }
}
