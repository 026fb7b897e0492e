//! Conditions on every column at once: `* has 'x'`, and the terms of `search` and `find`.

use super::recovery::Handled;
use super::{Planner, Row};
use crate::error::{Error, ErrorKind, Result};
use crate::parser::ast::{self, ExprKind as Syntax};
use crate::plan::{Expr, ExprKind};
use crate::types::{Scalar, Schema, Type};

/// Whether a value's text could hold `sought`. Most searches then need not spell out numbers and times.
fn may_spell(ty: Type, sought: &str) -> bool {
    let (characters, most_dots) = match ty {
        Type::String | Type::Dynamic | Type::Unknown => return true,
        Type::Int | Type::Long => ("-", 0),
        Type::Timespan => ("-:.", 2),
        Type::Real | Type::Decimal => ("aefinty-+.", 1),
        Type::Bool => ("aeflrstu", 0),
        Type::Datetime => ("tz-:.", 1),
        Type::Guid => ("abcdef-", 0),
    };
    let may_have = |c: char| c.is_ascii_digit() || c == '*' || characters.contains(c.to_ascii_lowercase());
    sought.chars().filter(char::is_ascii).all(may_have) && sought.matches('.').count() <= most_dots
}

impl Planner<'_> {
    /// A condition for each subject. Passes over those whose names or types do not fit, unless that is all.
    pub(super) fn where_possible<S>(
        &mut self,
        subjects: impl IntoIterator<Item = S>,
        bind: impl Fn(&mut Self, S) -> Result<Expr>,
    ) -> Result<Vec<Option<Expr>>> {
        self.depend_on_all_types();
        let (mut conditions, mut misfit) = (Vec::new(), None);
        for subject in subjects {
            conditions.push(match self.handling(Handled::Misfits, |planner| bind(planner, subject)) {
                Err(error) if error.kind() == ErrorKind::Translation => {
                    misfit.get_or_insert(error);
                    None
                }
                other => Some(other?),
            });
        }
        misfit.filter(|_| conditions.iter().all(Option::is_none)).map_or(Ok(conditions), Err)
    }

    /// `* operator right`.
    pub(super) fn test_every_column(&mut self, test: &ast::Expr, schema: &Schema, row: Row) -> Result<Expr> {
        let tests = match &test.kind {
            Syntax::Binary { operator, negated: false, right, .. } => {
                let right = self.scalar(right, row)?;
                let is_literal =
                    crate::functions::scalar(operator).is_some_and(|function| function.finds_text);
                let sought = right.as_constant().filter(|_| is_literal).map_or("", |it| it.value().as_str());
                let columns = schema.types().enumerate().filter(|(_, ty)| may_spell(*ty, sought));
                self.where_possible(columns, |planner, (index, ty)| {
                    planner.apply(operator, vec![Expr::column(index, ty), right.clone()])
                })?
            }
            Syntax::List { operator, negated: false, items, .. } => {
                self.where_possible(schema.names(), |planner, name| {
                    let column = ast::Expr { kind: Syntax::Name(name.into()), span: test.span };
                    planner.list_test(operator, &column, items, Row { hook: None, ..row })
                })?
            }
            _ => {
                return Err(Error::translation("a test of `*` cannot be negated in this way")
                    .hint("write `not(* has ...)`"));
            }
        };
        let tests: Vec<Expr> = tests.into_iter().flatten().collect();
        if tests.iter().any(|test| !test.ty.may_be(Type::Bool)) {
            return Err(Error::translation("`*` can only be tested, as in `* has 'term'`"));
        }
        self.any_of(tests)
    }

    /// Whether one of the `columns` has the term, in which `*` stands for any text.
    pub(super) fn has_term(&mut self, columns: Vec<Expr>, term: &str, minds_case: bool) -> Result<Expr> {
        let (core, open_start, open_end) =
            (term.trim_matches('*'), term.starts_with('*'), term.ends_with('*'));
        let (operator, sought) = if core.contains('*') {
            let edge = |is_open| if is_open { "" } else { r"(?-u:\b)" };
            let parts: Vec<String> = core.split('*').map(regex::escape).collect();
            let flags = if minds_case { "" } else { "(?i)" };
            ("matches regex".into(), [flags, edge(open_start), &parts.join(".*"), edge(open_end)].concat())
        } else {
            let operator = match (open_start, open_end) {
                (false, false) => "has",
                (false, true) => "hasprefix",
                (true, false) => "hassuffix",
                (true, true) => "contains",
            };
            ([operator, if minds_case { "_cs" } else { "" }].concat(), core.to_owned())
        };
        let sought = Expr::constant(Scalar::of(sought));
        let columns = columns.into_iter().filter(|column| may_spell(column.ty, core));
        let tests = columns
            .map(|column| self.apply(&operator, vec![column, sought.clone()]))
            .collect::<Result<_>>()?;
        self.any_of(tests)
    }

    fn any_of(&mut self, tests: Vec<Expr>) -> Result<Expr> {
        self.node(ExprKind::Or, tests, Type::Bool)
    }
}
