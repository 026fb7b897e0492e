//! The `name = value` options of operators and commands.

use super::ast::{Expr, Name, Property};
use super::completion::Expected;
use super::grammar::{self, PropertySpec, Values};
use super::lexer::{TokenKind, is_word_char, length_while};
use super::state::Parser;
use crate::error::Result;

type Specs = &'static [PropertySpec];

impl Parser<'_> {
    pub fn leading_properties(&mut self, keyword: &str) -> Result<Vec<Property>> {
        self.properties_where(grammar::leading_properties(keyword), |name| {
            grammar::is_leading_property(keyword, name)
        })
    }

    /// Only the names in `specs` count, since `x = 1` may also name a column.
    pub fn properties(&mut self, specs: Specs) -> Result<Vec<Property>> {
        self.properties_where(specs, |name| grammar::find(specs, name).is_some())
    }

    /// For where no `name = expression` can follow. The planner refuses names that are not in `specs`.
    pub fn any_properties(&mut self, specs: Specs) -> Result<Vec<Property>> {
        self.properties_where(specs, |_| true)
    }

    fn properties_where(&mut self, specs: Specs, accepts: impl Fn(&str) -> bool) -> Result<Vec<Property>> {
        let mut properties = Vec::new();
        while self.token.kind == TokenKind::Word {
            let is_hint = self.at("hint")
                && self.peek().text == "."
                && self.is_name_before(self.after(self.peek()), "=");
            if is_hint {
                self.property(specs, Self::option_value)?;
            } else if accepts(self.token.text) && self.peek().text == "=" {
                properties.push(self.property(specs, Self::option_value)?);
            } else {
                break;
            }
        }
        self.offer(Expected::Properties(specs));
        Ok(properties)
    }

    pub fn property(&mut self, specs: Specs, value: fn(&mut Self) -> Result<Expr>) -> Result<Property> {
        let name = self.property_name(specs)?;
        let values = vec![self.required("=", |parser| parser.property_value(specs, &name, value))?];
        Ok(Property { name, values })
    }

    pub fn property_name(&mut self, specs: Specs) -> Result<Name> {
        self.offer(Expected::Properties(specs));
        self.option_name()
    }

    pub fn property_value(
        &mut self,
        specs: Specs,
        name: &Name,
        value: fn(&mut Self) -> Result<Expr>,
    ) -> Result<Expr> {
        if self.at_cursor() {
            match grammar::find(specs, &name.text).map_or(Values::Any, |spec| spec.values) {
                Values::Any => {}
                Values::Column | Values::Columns => self.offer_only(Expected::Column),
                values => {
                    values.words().iter().for_each(|word| self.offer(Expected::Keyword(word)));
                    self.stop_offering();
                }
            }
        }
        value(self)
    }

    /// A name that may have dots in it.
    pub fn option_name(&mut self) -> Result<Name> {
        match length_while(self.rest(), |c| is_word_char(c) || c == '.') {
            length if length > 0 && self.token.kind == TokenKind::Word => Ok(self.take_text(length)),
            _ => self.name(),
        }
    }

    /// A literal or a word, so that `kind=inner (T)` is not a call.
    pub fn option_value(&mut self) -> Result<Expr> {
        match self.literal()? {
            Some(literal) => Ok(literal),
            None => self.name_expression(),
        }
    }

    /// `with (a = 1, b = x, y)`, if it comes next. The commas between properties are optional.
    pub fn with_clause(&mut self, specs: Specs) -> Result<Vec<Property>> {
        if !self.eat("with") {
            return Ok(Vec::new());
        }
        self.enclosed("(", |parser| {
            let mut properties = Vec::new();
            while !parser.at(")") {
                properties.push(parser.listing_property(specs)?);
            }
            Ok(properties)
        })
    }

    fn listing_property(&mut self, specs: Specs) -> Result<Property> {
        let mut property = self.property(specs, Self::expression)?;
        let takes_list = grammar::find(&grammar::RENDER, &property.name.text)
            .is_some_and(|spec| spec.values == Values::Columns);
        while self.eat(",") && takes_list && !self.at(")") && !self.is_name_before(self.token, "=") {
            self.offer(Expected::Properties(specs));
            property.values.push(self.column_expression()?);
        }
        Ok(property)
    }

    /// `render`'s options in both forms: `with (...)`, and the older `kind=stacked with 'title' by a, b`.
    pub fn render_properties(&mut self) -> Result<Vec<Property>> {
        let mut properties = Vec::new();
        loop {
            properties.extend(self.any_properties(&grammar::RENDER)?);
            let span = self.token.span;
            let (name, values) = if self.eat_unoffered("by") {
                ("series", self.list(Self::column_expression)?)
            } else if self.at("with") && self.peek().kind == TokenKind::String {
                ("title", vec![self.required("with", Self::string_expression)?])
            } else {
                properties.extend(self.with_clause(&grammar::RENDER)?);
                return Ok(properties);
            };
            properties.push(Property { name: Name { text: name.into(), span }, values });
        }
    }
}
