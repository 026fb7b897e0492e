//! Text to syntax tree, with spans. Knows no tables and no functions.

pub mod ast;
mod clause;
mod command;
mod completion;
mod declaration;
mod diagnostics;
mod expression;
pub mod grammar;
mod graph;
mod keywords;
mod lexer;
mod literal;
mod name;
mod operator;
mod property;
mod recovery;
mod source;
mod state;
mod statement;
mod string;

use crate::error::{Error, Result, SourceText};
use ast::{Expr, Function, Statement};
pub use completion::{CursorContext, Expected, Role, Scope, context_at_end};
pub use keywords::{OPERATOR_KEYWORDS, SOURCE_ONLY_OPERATORS, SOURCE_OPERATORS};
pub use lexer::{Token, TokenKind, tokenize};
use state::Parser;
pub use state::{MAX_BRACKET_DEPTH, MAX_TREE_DEPTH};

/// A text with more errors than this is not KQL, and listing them helps nobody.
const MAX_ERRORS: usize = 1000;

/// A script's tree, which has an error node for each part that could not be read.
#[derive(Debug)]
pub struct Parsed {
    pub statements: Vec<Statement>,
    /// The independent syntax errors, up to 1,000, in the order of the text.
    pub errors: Vec<Error>,
    /// Spellings that kqlite reads and Kusto refuses.
    pub extensions: Vec<Error>,
}

/// Statements end at `;`, before a `.command` that starts a line, and at a blank line where the text
/// before it is complete and the next line does not continue it.
pub fn parse_recovering(text: &str) -> Parsed {
    let mut parser = Parser::new(text);
    let statements = parser.script();
    Parsed { statements, errors: with_source(parser.errors.list, text), extensions: parser.extensions }
}

/// A script's statements, or its first syntax error.
pub fn parse_script(text: &str) -> Result<Vec<Statement>> {
    parse_whole(text, |parser| Ok(parser.script()))
}

/// Whether the text fails to parse only because it ends early.
pub fn is_incomplete(text: &str) -> bool {
    let mut parser = Parser::until_first_error(text);
    parser.script();
    parser.errors.ended_early
}

/// A stored function's text: `(parameters) { body }`.
pub fn parse_function(text: &str) -> Result<Function> {
    parse_whole(text, Parser::function)
}

/// One scalar or tabular expression.
pub fn parse_expression(text: &str) -> Result<Expr> {
    parse_whole(text, Parser::pipeline)
}

fn parse_whole<'a, T>(text: &'a str, rule: fn(&mut Parser<'a>) -> Result<T>) -> Result<T> {
    let mut parser = Parser::until_first_error(text);
    let tree = rule(&mut parser)
        .and_then(|tree| if parser.at_end() { Ok(tree) } else { Err(parser.expected_terminator()) });
    parser.errors.list.pop().map_or(tree, Err).map_err(|error| error.in_source(&SourceText::from(text)))
}

fn with_source(errors: Vec<Error>, text: &str) -> Vec<Error> {
    let source = SourceText::from(text);
    errors.into_iter().map(|error| error.in_source(&source)).collect()
}
