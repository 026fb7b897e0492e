//! An operator's `name = value` properties.

use crate::error::{Error, Result};
use crate::parser::ast;
use crate::parser::grammar::{self, PropertySpec, Values};
use crate::planner::{Planner, Row};
use crate::render::Render;
use crate::types::Scalar;

impl Planner<'_> {
    /// The values of the `known` properties, in that order. Any other property is an error, and so is a
    /// word that a property does not allow.
    pub(in crate::planner) fn properties<const N: usize>(
        &mut self,
        operator: &ast::Operator,
        known: &[PropertySpec; N],
    ) -> Result<[Option<Scalar>; N]> {
        let mut values = [const { None }; N];
        for ast::Property { name, values: written } in &operator.properties {
            let same = |known: &PropertySpec| {
                known.name.replace('_', "").eq_ignore_ascii_case(&name.text.replace('_', ""))
            };
            let position = known.iter().position(same).ok_or_else(|| {
                let error = Error::translation(format!(
                    "`{}` has no property `{}`",
                    operator.keyword.text, name.text
                ));
                error.at(name.span).suggest(&name.text, known.map(|known| known.name))
            })?;
            values[position] = written.first().map(|value| self.word_or_constant(value)).transpose()?;
        }
        for (spec, value) in known.iter().zip(&values) {
            if let (Values::OneOf { words, synonyms }, Some(_)) = (spec.values, value) {
                let choices: Vec<_> = words.iter().chain(synonyms).map(|word| (*word, ())).collect();
                choice(spec.name, value.as_ref(), &choices)?;
            }
        }
        Ok(values)
    }

    pub(in crate::planner) fn render(
        &mut self,
        visualization: &ast::Name,
        properties: &[ast::Property],
    ) -> Result<Render> {
        let mut render = Render { visualization: visualization.text.clone(), properties: Vec::new() };
        for ast::Property { name, values } in properties {
            let names_columns = grammar::find(&grammar::RENDER, &name.text)
                .is_some_and(|spec| matches!(spec.values, Values::Column | Values::Columns));
            let values = values.iter().map(|value| match names_columns {
                true => self.word_or_constant(value),
                false => self.column_name(value, Row::default()),
            });
            render.properties.push((name.text.clone(), values.collect::<Result<_>>()?));
        }
        Ok(render)
    }
}

/// The word that a property is set to, or nothing.
pub(in crate::planner) fn word(value: &Option<Scalar>) -> &str {
    value.as_ref().map_or("", |value| value.value().as_str())
}

/// The choice that a property names, or the first when it is not given.
pub(in crate::planner) fn choice<T: Copy>(
    property: &str,
    value: Option<&Scalar>,
    choices: &[(&str, T)],
) -> Result<T> {
    let word = value.map_or(choices[0].0, |value| value.value().as_str());
    choices.iter().find(|(name, _)| *name == word).map(|(_, choice)| *choice).ok_or_else(|| {
        let names: Vec<&str> = choices.iter().map(|(name, _)| *name).collect();
        let error = Error::translation(format!("`{property}` cannot be `{word}`"))
            .hint(format!("use one of {}", names.join(", ")));
        error.suggest(word, names)
    })
}
