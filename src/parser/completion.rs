//! What the parser expected at an editor's cursor, and what encloses the cursor.
//!
//! The text before the cursor is parsed as usual. Each rule that looks for something at its end records
//! that, until one fails there. Each rule that the cursor is in then adds its [`Scope`] as it returns.

use super::ast::{Expr, ExprKind, Operator, Parameter, Statement};
use super::grammar::PropertySpec;
use super::lexer::{Token, TokenKind};
use super::state::Parser;
use crate::error::Result;
use crate::types::Type;

#[derive(Debug, Default)]
pub struct CursorContext {
    pub expected: Vec<Expected>,
    /// Innermost first.
    pub scopes: Vec<Scope>,
    /// Whether a rule has failed at the cursor. What the rules around it look for cannot come next.
    is_final: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Expected {
    Keyword(&'static str),
    Properties(&'static [PropertySpec]),
    Statement,
    /// The start of a pipeline, which may be an operator such as `print`.
    Pipeline,
    /// A tabular operator.
    Operator,
    /// A value or a table, as the innermost [`Role`] says.
    Operand,
    /// An operator between two values.
    Infix,
    Column,
    /// What follows a dot. The path before it is a name and then keys, without any indexes into arrays.
    Member(Vec<String>),
    /// A key in brackets after such a path.
    Index(Vec<String>),
    Type,
    Chart,
    Plugin,
    /// A `let` function or a stored one.
    UserFunction,
    StoredTable,
    StoredFunction,
    /// A name that the session keeps.
    Declaration,
    HelpTopic,
    /// The cursor is in text that was skipped after a syntax error.
    Unknown,
}

/// What an expression stands for. The syntax is the same for each.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Role {
    #[default]
    Table,
    Value,
    ValueOrTable,
}

#[derive(Debug)]
pub enum Scope {
    /// The earlier statements of a script or a body.
    Statements(Vec<Statement>),
    Parameters(Vec<Parameter>),
    /// A management command, with the offset of its dot.
    Command(usize),
    /// What comes before a pipeline's first `|`.
    Input(Expr),
    /// The operators that the rows have passed through.
    After(Vec<Operator>),
    /// An operator's keyword as written, or `set`.
    Operator(String),
    /// The keys of a join with this table.
    JoinKeys(Expr),
    Aggregates,
    Argument {
        function: String,
        position: usize,
        is_named: bool,
    },
    /// Where a string names a file.
    Path,
    Role(Role),
}

/// The context at the end of `text`, which is everything before the word that is being typed.
pub fn context_at_end(text: &str) -> CursorContext {
    let mut parser = Parser::new(text);
    parser.completion = Some(CursorContext::default());
    let mut statements = parser.script();
    let follows_semicolon = statements.last().is_none_or(|last| last.span.end < parser.consumed);
    if follows_semicolon || parser.is_cursor_at_break() {
        parser.completion = Some(CursorContext::default());
        parser.statement();
    } else {
        statements.pop();
    }
    let mut context = parser.completion.unwrap_or_default();
    context.scopes.push(Scope::Statements(statements));
    context
}

fn key_path(mut expr: &Expr) -> Option<Vec<String>> {
    let mut path = Vec::new();
    loop {
        expr = match &expr.kind {
            ExprKind::Name(name) => return Some(path.into_iter().chain([name.clone()]).rev().collect()),
            ExprKind::Member { target, name } => {
                path.push(name.text.clone());
                target
            }
            ExprKind::Index { target, index } => {
                if let ExprKind::Literal(key) = &index.kind
                    && key.ty() == Type::String
                {
                    path.push(key.value().as_str().to_owned());
                }
                target
            }
            _ => return None,
        };
    }
}

impl Parser<'_> {
    pub fn is_cursor(&self, token: Token) -> bool {
        self.completion.is_some() && token.kind == TokenKind::End
    }

    pub fn at_cursor(&self) -> bool {
        self.is_cursor(self.token)
    }

    /// The cursor counts as a word, since one is being typed there.
    pub fn is_word(&self, token: Token) -> bool {
        token.kind == TokenKind::Word || self.is_cursor(token)
    }

    /// Records that `expected` may come next, if the cursor is here.
    pub fn offer(&mut self, expected: Expected) {
        if let Some(context) = &mut self.completion
            && self.token.kind == TokenKind::End
            && !context.is_final
        {
            context.expected.push(expected);
        }
    }

    /// Like [`Parser::offer`], and leaves out whatever is looked for later.
    pub fn offer_only(&mut self, expected: Expected) {
        self.offer(expected);
        self.stop_offering();
    }

    /// Offers what lies inside `target`, if the cursor follows its dot or its opening bracket.
    pub fn offer_members(&mut self, target: &Expr) {
        if self.at_cursor() {
            key_path(target).into_iter().for_each(|path| self.offer(Expected::Member(path)));
        } else if self.completion.is_some() && self.at("[") && self.is_cursor(self.peek()) {
            self.completion
                .iter_mut()
                .for_each(|it| it.expected.extend(key_path(target).map(Expected::Index)));
        }
    }

    pub fn stop_offering(&mut self) {
        if let Some(context) = &mut self.completion {
            context.is_final |= self.token.kind == TokenKind::End;
        }
    }

    /// Runs `rule`, and records `scope` if the rule reached the cursor.
    #[inline]
    pub fn within<T>(&mut self, scope: impl FnOnce() -> Scope, rule: impl FnOnce(&mut Self) -> T) -> T {
        let result = rule(self);
        if let Some(context) = &mut self.completion
            && self.token.kind == TokenKind::End
        {
            context.scopes.push(scope());
        }
        result
    }

    pub fn in_role<T>(&mut self, role: Role, rule: impl FnOnce(&mut Self) -> T) -> T {
        self.within(|| Scope::Role(role), rule)
    }

    /// The brackets of a form that is written like a call, such as `typeof(long)`.
    pub fn literal_argument<T>(
        &mut self,
        function: &str,
        rule: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        let scope = || Scope::Argument { function: function.into(), position: 0, is_named: false };
        self.enclosed("(", |parser| parser.within(scope, rule))
    }

    /// After a blank line, a word starts a new statement unless the one before it lacks an operand.
    fn is_cursor_at_break(&self) -> bool {
        let is_optional = |it: &Expected| {
            matches!(it, Expected::Keyword(_) | Expected::Properties(_) | Expected::Infix | Expected::Unknown)
        };
        self.token.follows_blank_line
            && self.completion.as_ref().is_some_and(|context| {
                context.expected.iter().all(is_optional) && (!context.is_final || self.at_margin())
            })
    }
}
