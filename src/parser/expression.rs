//! Scalar expressions, from `or` down to names and calls.

use super::ast::{Call, Expr, ExprKind, Name, Named};
use super::completion::{Expected, Role, Scope};
use super::grammar;
use super::keywords::{LIST_OPERATORS, RESERVED, STRING_OPERATORS};
use super::lexer::{TokenKind, is_word_char, length_while};
use super::literal::negated;
use super::recovery::Resume;
use super::state::Parser;
use crate::error::Result;

/// From the loosest binding to the tightest.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Precedence {
    Logic,
    Equality,
    Order,
    Sum,
    Product,
    Text,
}

struct Infix {
    operator: &'static str,
    negated: bool,
    precedence: Precedence,
}

impl Parser<'_> {
    /// An expression with no `|` outside brackets. One with a syntax error becomes an error node.
    pub fn expression(&mut self) -> Result<Expr> {
        let start = self.start();
        let expr = self.recovering(Resume::Comma, |parser| {
            parser.chain("or", ExprKind::Or, |parser| {
                parser.chain("and", ExprKind::And, |parser| parser.binary(Precedence::Logic))
            })
        });
        expr.or_else(|_| Ok(self.node(start, ExprKind::Error)))
    }

    fn chain(
        &mut self,
        word: &str,
        kind: fn(Vec<Expr>) -> ExprKind,
        term: fn(&mut Self) -> Result<Expr>,
    ) -> Result<Expr> {
        self.subtree(|parser| {
            let first = term(parser)?;
            if !parser.at(word) {
                return Ok(first);
            }
            let (start, mut terms) = (first.span.start, vec![first]);
            while parser.eat_unoffered(word) {
                terms.push(term(parser)?);
            }
            parser.deepen()?;
            Ok(parser.node(start, kind(terms)))
        })
    }

    /// Operands joined by operators that bind tighter than `outer`.
    fn binary(&mut self, outer: Precedence) -> Result<Expr> {
        self.subtree(|parser| {
            let start = parser.start();
            let mut left = parser.unary()?;
            while let Some(infix) = parser.infix().filter(|infix| infix.precedence > outer) {
                parser.advance();
                let kind = parser.right_side(Box::new(left), infix)?;
                parser.deepen()?;
                left = parser.node(start, kind);
            }
            parser.offer(Expected::Infix);
            Ok(left)
        })
    }

    fn infix(&self) -> Option<Infix> {
        let (spelling, negated) = match self.token.text {
            "" | "," | ")" | "]" | "|" => return None,
            "!=" | "<>" => ("==", true),
            "!~" => ("=~", true),
            "containscs" => ("contains_cs", false),
            "notcontainscs" => ("contains_cs", true),
            "notcontains" => ("contains", true),
            "notlike" => ("like", true),
            "notlikecs" => ("likecs", true),
            "matches" => ("matches regex", false),
            "!has_any" | "!has_all" | "!like" | "!likecs" => return None,
            // This belongs to `make-series`.
            "in" if self.peek().text == "range" => return None,
            text => text.strip_prefix('!').map_or((text, false), |positive| (positive, true)),
        };
        let levels: [(&[&str], _); 7] = [
            (&["==", "between"], Precedence::Equality),
            (LIST_OPERATORS, Precedence::Equality),
            (&["<", "<=", ">", ">="], Precedence::Order),
            (&["+", "-"], Precedence::Sum),
            (&["*", "/", "%"], Precedence::Product),
            (&["matches regex", ":"], Precedence::Text),
            (STRING_OPERATORS, Precedence::Text),
        ];
        levels.into_iter().find_map(|(operators, precedence)| {
            let operator = operators.iter().find(|operator| **operator == spelling)?;
            Some(Infix { operator, negated, precedence })
        })
    }

    fn right_side(
        &mut self,
        left: Box<Expr>,
        Infix { operator, negated, precedence }: Infix,
    ) -> Result<ExprKind> {
        if operator == "between" {
            let (low, high) = self.enclosed("(", |parser| {
                Ok((parser.expression()?, parser.required("..", Self::expression)?))
            })?;
            return Ok(ExprKind::Between { negated, value: left, low: Box::new(low), high: Box::new(high) });
        }
        if LIST_OPERATORS.contains(&operator) {
            let items = self.enclosed("(", |parser| {
                parser.in_role(Role::ValueOrTable, |parser| parser.list(Self::pipeline))
            })?;
            return Ok(ExprKind::List { operator, negated, value: left, items });
        }
        if operator == "matches regex" {
            self.expect("regex")?;
        }
        Ok(ExprKind::Binary { operator, negated, left, right: Box::new(self.binary(precedence)?) })
    }

    /// An operand with its signs and its path.
    pub fn unary(&mut self) -> Result<Expr> {
        self.subtree(|parser| {
            let mut signs = Vec::new();
            while (parser.at("-") || parser.at("+")) && !parser.at_signed_number() {
                signs.push(parser.advance());
            }
            let mut operand = parser.primary().and_then(|root| parser.path(root, false))?;
            for sign in signs.into_iter().rev() {
                let kind = if sign.text == "+" {
                    operand.kind
                } else if let ExprKind::Literal(value) = &operand.kind
                    && let Some(negative) = negated(value)
                {
                    ExprKind::Literal(negative)
                } else {
                    parser.deepen()?;
                    ExprKind::Negate(Box::new(operand))
                };
                operand = parser.node(sign.span.start, kind);
            }
            Ok(operand)
        })
    }

    /// An item of a list of tables, where `*` is a wildcard and not a product.
    pub fn table_reference(&mut self) -> Result<Expr> {
        match self.wildcard() {
            Some(pattern) => Ok(Expr { kind: ExprKind::Wildcard(pattern.text), span: pattern.span }),
            None => self.in_role(Role::Table, |parser| {
                parser.subtree(|parser| parser.primary().and_then(|root| parser.path(root, true)))
            }),
        }
    }

    /// A table that is an operator's operand, as on the right of a `join`.
    pub fn table_operand(&mut self) -> Result<Expr> {
        self.in_role(Role::Table, Self::unary)
    }

    /// A column with its path, where a `(` after it does not make a call.
    pub fn column_path(&mut self) -> Result<Expr> {
        self.subtree(|parser| parser.column_expression().and_then(|root| parser.path(root, false)))
    }

    fn path(&mut self, mut root: Expr, allows_wildcard: bool) -> Result<Expr> {
        let start = root.span.start;
        while (self.at(".") || self.at("[")) && !self.at_break() {
            let target = Box::new(root);
            self.eat(".");
            self.offer_members(&target);
            let kind = if self.at("[") {
                ExprKind::Index { target, index: Box::new(self.enclosed("[", Self::expression)?) }
            } else if allows_wildcard && let Some(name) = self.wildcard() {
                ExprKind::Member { target, name }
            } else {
                let name = self.member_name()?;
                if self.at_arguments() {
                    ExprKind::MemberCall { target, call: self.call(name)? }
                } else {
                    ExprKind::Member { target, name }
                }
            };
            self.deepen()?;
            root = self.node(start, kind);
        }
        Ok(root)
    }

    /// After a dot, `1` and `5m` are names too.
    fn member_name(&mut self) -> Result<Name> {
        match self.token.kind {
            TokenKind::Long | TokenKind::Real | TokenKind::Timespan => {
                Ok(self.take_text(length_while(self.rest(), is_word_char)))
            }
            _ => self.name(),
        }
    }

    fn primary(&mut self) -> Result<Expr> {
        self.offer(Expected::Operand);
        if let Some(literal) = self.literal()? {
            return Ok(literal);
        }
        let start = self.start();
        let kind = match self.token.text {
            "(" => self.enclosed("(", Self::pipeline)?.kind,
            "*" => self.expect("*").map(|()| ExprKind::Star)?,
            "typeof" if self.peek().text == "(" => self.type_literal()?,
            "{" if let Some(length) = self.placeholder_length() => {
                ExprKind::Name(self.take_text(length).text)
            }
            "entity_group" if self.peek().text == "[" => {
                let name = self.take_token();
                ExprKind::Call(Call { name, arguments: self.enclosed_list("[", Self::named)? })
            }
            _ if self.at_table_literal() => {
                let operators = vec![self.operator_by(Self::source_kind)?];
                self.deepen()?;
                ExprKind::Pipeline { input: None, operators }
            }
            word if word == "[" || self.token.kind == TokenKind::Word && !RESERVED.contains(&word) => {
                self.name_or_call()?
            }
            _ => return Err(self.expected("an expression")),
        };
        Ok(self.node(start, kind))
    }

    /// A dashboard's `{Parameter}`, which is valid syntax and an unknown name.
    fn placeholder_length(&self) -> Option<usize> {
        let length = 1 + length_while(&self.rest()[1..], is_word_char);
        (length > 1 && self.rest()[length..].starts_with('}')).then_some(length + 1)
    }

    fn name_or_call(&mut self) -> Result<ExprKind> {
        let name = self.name()?;
        // As in `toscalar kind=nooptimization (...)` and `T datascope=all`.
        if self.at("datascope") || self.at("kind") && matches!(name.text.as_str(), "toscalar" | "totable") {
            self.properties(&grammar::IGNORED)?;
        }
        if !self.at_arguments() {
            return Ok(ExprKind::Name(name.text));
        }
        let call = self.call(name)?;
        self.deepen()?;
        Ok(ExprKind::Call(call))
    }

    fn at_arguments(&self) -> bool {
        self.at("(") && !self.at_break()
    }

    pub fn call(&mut self, name: Name) -> Result<Call> {
        let mut positions = 0..;
        let argument = |parser: &mut Self| {
            let (names, position) = (parser.assigned_names()?, positions.next().unwrap_or_default());
            let is_named = !names.is_empty();
            let scope = || Scope::Argument { function: name.text.clone(), position, is_named };
            Ok(Named { names, expr: parser.within(scope, Self::pipeline)? })
        };
        let arguments = self.enclosed("(", |parser| parser.optional_list(argument))?;
        Ok(Call { name, arguments })
    }

    /// `typeof(long)`. A whole schema, which only cluster plugins take, becomes a call without arguments.
    fn type_literal(&mut self) -> Result<ExprKind> {
        let name = self.take_token();
        let inside = self.peek();
        if inside.text != "*" && self.after(inside).text == ")" || self.is_cursor(inside) {
            return self.literal_argument("typeof", Self::scalar_type).map(ExprKind::Type);
        }
        self.skip_brackets("(")?;
        Ok(ExprKind::Call(Call { name, arguments: Vec::new() }))
    }
}
