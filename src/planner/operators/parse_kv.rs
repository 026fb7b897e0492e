//! `parse-kv`.

use super::literal::schema;
use crate::engine::{PairSyntax, Quoting, key_values};
use crate::error::{Error, Result};
use crate::functions::{Nature, compile_regex};
use crate::parser::ast;
use crate::parser::grammar;
use crate::plan::{Call, Expr, Plan};
use crate::planner::build::overlay;
use crate::planner::{Planner, Row};
use crate::source::Step;
use crate::types::Type;

impl Planner<'_> {
    pub(super) fn parse_kv(
        &mut self,
        input: &Plan,
        text: &ast::Expr,
        keys: &[ast::ColumnDeclaration],
        operator: &ast::Operator,
    ) -> Result<Plan> {
        let keys = schema(keys)?;
        let text = self.scalar(text, Row::of(input))?;
        let kernel = key_values(self.pair_syntax(operator)?, keys.names().map(Into::into).zip(0..).collect());
        let call = Call::internal("parse-kv", kernel, Nature::Pure);
        let values = Expr::new(call.into(), vec![self.cast(text, Type::String)?], Type::Dynamic);
        let parsed = input.append([("".into(), values)]);
        let mut added = Vec::with_capacity(keys.len());
        for (key, index) in keys.iter().zip(0..) {
            let value = self.path(parsed.column(input.schema.len()), Step::Index(index))?;
            added.push((
                key.name.clone(),
                match key.ty {
                    Type::Dynamic => self
                        .cast(value, Type::String)
                        .and_then(|text| self.apply("parse_json", vec![text]))?,
                    ty => self.cast(value, ty)?,
                },
            ));
        }
        Ok(parsed.project(overlay(input.columns(), added)))
    }

    fn pair_syntax(&mut self, operator: &ast::Operator) -> Result<PairSyntax> {
        let (mut between_pairs, mut after_key, mut regex) = (None, None, None);
        let (mut quoting, mut is_greedy) = (Quoting::default(), false);
        for (name, value) in
            operator.properties.iter().filter_map(|it| Some((&it.name.text, it.values.first()?)))
        {
            let constant = self.constant(value)?;
            let text = constant.value().to_string();
            let wrong =
                |expected: &str| Error::translation(format!("`{name}` must be {expected}")).at(value.span);
            match (name.as_str(), &text.chars().collect::<Vec<_>>()[..]) {
                ("quote", &[mark]) => quoting.marks.push((mark, mark)),
                ("quote", &[opening, closing]) => quoting.marks.push((opening, closing)),
                ("quote", _) => return Err(wrong("one character, or an opening and a closing one")),
                ("escape", &[mark]) => quoting.escapes.push(mark),
                ("escape", _) => return Err(wrong("one character")),
                ("greedy", _) => {
                    is_greedy = constant.value().to_bool().ok_or_else(|| wrong("true or false"))?
                }
                ("regex", _) => {
                    let compiled = compile_regex(&text).map_err(|error| error.at(value.span))?;
                    if compiled.captures_len() != 3 {
                        return Err(wrong("a regular expression with two groups: the key, then the value"));
                    }
                    regex = Some(compiled);
                }
                ("pair_delimiter", [_, ..]) => between_pairs = Some(text),
                ("kv_delimiter", [_, ..]) => after_key = Some(text),
                (_, []) => return Err(wrong("at least one character")),
                _ => {
                    return Err(Error::translation(format!("`parse-kv` has no property `{name}`"))
                        .suggest(name, grammar::PARSE_KV.map(|spec| spec.name)));
                }
            }
        }
        match (between_pairs, after_key, regex) {
            (Some(between_pairs), Some(after_key), None) => {
                Ok(PairSyntax::Delimited { between_pairs, after_key, is_greedy, quoting })
            }
            (None, None, None) if !is_greedy => Ok(PairSyntax::Words(quoting)),
            (None, None, Some(regex)) if operator.properties.len() == 1 => Ok(PairSyntax::Regex(regex)),
            (.., Some(_)) => Err(Error::translation("`regex` cannot be combined with other properties")),
            _ => Err(Error::translation("this `parse-kv` needs both `pair_delimiter` and `kv_delimiter`")),
        }
    }
}
