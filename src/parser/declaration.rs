//! Types, schemas, functions and patterns.

use super::ast::{
    Body, ColumnDeclaration, Function, Parameter, ParameterType, Pattern, PatternRule, Statement,
    StatementKind,
};
use super::completion::{Expected, Role, Scope};
use super::lexer::TokenKind;
use super::recovery::Resume;
use super::state::Parser;
use crate::error::{Error, Result};
use crate::types::Type;

impl Parser<'_> {
    pub fn scalar_type(&mut self) -> Result<Type> {
        self.offer(Expected::Type);
        if self.token.kind != TokenKind::Word {
            return Err(self.expected("a type such as `string` or `long`"));
        }
        let word = self.advance();
        Type::from_name(word.text).ok_or_else(|| {
            let names = Type::ALL.map(Type::name);
            Error::parse(format!("no type `{}`", word.text))
                .at(word.span)
                .hint(format!("the types are {}", names.join(", ")))
                .suggest(word.text, names)
        })
    }

    fn column_declaration(&mut self) -> Result<ColumnDeclaration> {
        Ok(ColumnDeclaration { name: self.name()?, ty: self.required(":", Self::scalar_type)? })
    }

    /// `(a: long, b: string)`.
    pub fn schema(&mut self) -> Result<Vec<ColumnDeclaration>> {
        self.enclosed_list("(", Self::column_declaration)
    }

    /// A schema that may hold a `*`, and whether it does.
    pub fn open_schema(&mut self) -> Result<(Vec<ColumnDeclaration>, bool)> {
        let items = self.enclosed_list("(", |parser| {
            (!parser.eat("*")).then(|| parser.column_declaration()).transpose()
        })?;
        let has_star = items.iter().any(Option::is_none);
        Ok((items.into_iter().flatten().collect(), has_star))
    }

    pub fn parameters(&mut self) -> Result<Vec<Parameter>> {
        self.enclosed_list("(", |parser| {
            let name = parser.name()?;
            parser.expect(":")?;
            let ty = if parser.at("(") {
                ParameterType::Table(parser.open_schema()?.0)
            } else {
                ParameterType::Scalar(parser.scalar_type()?)
            };
            Ok(Parameter {
                name,
                ty,
                default: parser.clause("=", |parser| parser.in_role(Role::Value, Self::expression))?,
            })
        })
    }

    /// Whether a function starts here, rather than an expression in brackets.
    pub fn at_function(&self) -> bool {
        let open = if self.at("view") { self.peek() } else { self.token };
        open.text == "(" && {
            let first = self.after(open);
            first.text == ")" || self.is_name_before(first, ":")
        }
    }

    pub fn function(&mut self) -> Result<Function> {
        let is_view = self.eat_unoffered("view");
        let start = self.start();
        let parameters = self.parameters()?;
        let parameters_span = self.span_from(start);
        let start = self.start();
        let body = self.within(|| Scope::Parameters(parameters.clone()), Self::braced_body)?;
        Ok(Function { is_view, parameters, body, parameters_span, body_span: self.span_from(start) })
    }

    fn braced_body(&mut self) -> Result<Body> {
        self.enclosed("{", |parser| {
            let body = parser.in_role(Role::ValueOrTable, Self::body)?;
            while parser.eat(";") {}
            Ok(body)
        })
    }

    /// Declarations, then one expression.
    pub fn body(&mut self) -> Result<Body> {
        let mut statements = Vec::new();
        loop {
            let start = self.start();
            let statement = self.within(
                || Scope::Statements(statements.clone()),
                |parser| parser.recovering(Resume::Semicolon, Self::query_statement),
            );
            match statement {
                Ok(Statement { kind: StatementKind::Query(result), .. }) => {
                    return Ok(Body { statements, result });
                }
                other => statements.push(other.unwrap_or_else(|_| self.error_statement(start))),
            }
            self.expect(";")?;
            while self.eat(";") {}
        }
    }

    /// What follows `declare pattern`.
    pub fn pattern(&mut self) -> Result<Pattern> {
        let (name, mut rules) = (self.name()?, Vec::new());
        if self.eat("=") {
            self.schema()?;
            if self.at("[") {
                self.enclosed("[", Self::column_declaration)?;
            }
            self.enclosed("{", |parser| {
                while !parser.at("}") {
                    rules.push(parser.pattern_rule()?);
                    parser.eat(";");
                }
                Ok(())
            })?;
        }
        Ok(Pattern { name, rules })
    }

    fn pattern_rule(&mut self) -> Result<PatternRule> {
        let arguments = self.enclosed_list("(", Self::string)?;
        let path = self.clause(".", Self::name)?.map(|name| name.text);
        Ok(PatternRule { arguments, path, body: self.required("=", Self::braced_body)? })
    }
}
