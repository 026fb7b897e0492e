//! `search` and `find`: one condition over several tables, which need not share its columns.

use std::cell::RefCell;
use std::collections::{HashMap, HashSet};

use super::properties::word;
use crate::error::{Error, ErrorKind, Result};
use crate::parser::ast::{self, ExprKind as Syntax};
use crate::parser::grammar;
use crate::plan::{Expr, ExprKind, Plan};
use crate::planner::build::NamedExpr;
use crate::planner::names::Namer;
use crate::planner::{Planner, Row};
use crate::types::{Dynamic, Field, Scalar, Type};

struct Search {
    names: Vec<String>,
    tables: Vec<Plan>,
    minds_case: bool,
    /// The names that the condition has used so far.
    mentioned: RefCell<HashSet<String>>,
}

impl Search {
    fn new(sources: Vec<(Option<String>, Plan)>, keyword: &str, kind: Option<Scalar>) -> Result<Search> {
        let named = |(index, (name, table)): (usize, (Option<String>, Plan))| {
            (name.unwrap_or_else(|| format!("{keyword}_arg{index}")), table)
        };
        let (names, tables) = sources.into_iter().enumerate().map(named).unzip();
        Ok(Search {
            names,
            tables,
            minds_case: word(&kind) == "case_sensitive",
            mentioned: RefCell::default(),
        })
    }
}

fn label(column: &str, table: &str) -> NamedExpr {
    (column.into(), Expr::constant(Scalar::of(table)))
}

impl Planner<'_> {
    pub(super) fn search(
        &mut self,
        piped: Option<(Option<String>, Plan)>,
        tables: &[ast::Expr],
        predicate: &ast::Expr,
        operator: &ast::Operator,
    ) -> Result<Plan> {
        let [kind] = self.properties(operator, &grammar::SEARCH)?;
        let sources = match (piped, tables) {
            (None, _) => self.searched(tables)?,
            (Some(input), []) => vec![input],
            (Some(_), [first, ..]) => {
                return Err(Error::translation("`search` reads either its input or the tables after `in`")
                    .at(first.span));
            }
        };
        let search = Search::new(sources, "search", kind)?;
        let conditions = self.conditions(predicate, &search)?;
        let leg = |((name, table), condition): ((&String, &Plan), Option<Expr>)| {
            let found = condition.map_or_else(|| table.take(0), |condition| self.filter(table, condition));
            let label = found.schema.position("$table").is_none().then(|| label("$table", name));
            found.project(label.into_iter().chain(found.columns()).collect())
        };
        let legs: Vec<Plan> = search.names.iter().zip(&search.tables).zip(conditions).map(leg).collect();
        self.unite(&legs, false)
    }

    pub(super) fn find(
        &mut self,
        tables: &[ast::Expr],
        predicate: &ast::Expr,
        project: Option<&ast::FindProjection>,
        operator: &ast::Operator,
    ) -> Result<Plan> {
        let [kind, source, _] = self.properties(operator, &grammar::FIND)?;
        let search = Search::new(self.searched(tables)?, "find", kind)?;
        let mut conditions = self.conditions(predicate, &search)?;
        if conditions.iter().all(Option::is_none) {
            conditions.fill(Some(Expr::constant(Scalar::of(false))));
        }
        for (table, condition) in search.tables.iter().zip(&conditions) {
            condition.as_ref().map_or(Ok(()), |condition| self.watch_filter(table, condition))?;
        }
        let found = search.names.iter().zip(&search.tables).zip(conditions);
        let (names, found): (Vec<_>, Vec<_>) = found
            .filter_map(|((name, table), condition)| Some((name, self.filter(table, condition?))))
            .unzip();

        let listed = project.map(|project| listed_fields(project, &search.tables)).transpose()?;
        let shown: HashSet<String> = match &listed {
            Some(fields) => fields.iter().map(|field| field.name.to_string()).collect(),
            None => shared_names(&found).chain(search.mentioned.take()).collect(),
        };
        let has_rest = found.iter().any(|table| table.schema.names().any(|name| !shown.contains(name)));
        let is_taken = |field: &&Field| shown.contains(&*field.name);
        let mut namer = Namer::beside(
            &search.tables.iter().flat_map(|it| it.schema.iter()).filter(is_taken).cloned().collect(),
        );
        let source = namer.unique(Some(&source.map_or("source_".into(), |name| name.value().to_string())));
        let pack =
            project.map_or(has_rest, |project| project.packs_rest).then(|| namer.unique(Some("pack_")));

        let mut legs = Vec::with_capacity(found.len());
        for (table, name) in found.iter().zip(names) {
            let (own, rest): (Vec<_>, Vec<_>) =
                table.columns().into_iter().partition(|(name, _)| shown.contains(&**name));
            let mut columns = vec![label(&source, name)];
            match &listed {
                None => columns.extend(own),
                Some(fields) => {
                    for Field { name, ty, .. } in fields {
                        let column =
                            table.schema.position(name).map_or(Expr::null(*ty), |index| table.column(index));
                        columns.push((name.clone(), self.cast(column, *ty)?));
                    }
                }
            }
            if let Some(pack) = &pack {
                columns.push((pack.clone(), self.bag_of(rest)?));
            }
            legs.push(table.project(columns));
        }
        let united = self.unite(&legs, false)?;
        let is_open = listed.is_none() && found.iter().any(|table| table.schema.is_open());
        let united = if is_open { united.opened() } else { united };
        let mut columns = united.columns();
        columns.sort_by_key(|(name, _)| Some(name) == pack.as_ref());
        Ok(united.project(columns))
    }

    fn bag_of(&mut self, columns: Vec<NamedExpr>) -> Result<Expr> {
        if columns.is_empty() {
            return Ok(Expr::constant(Scalar::of(Dynamic::write_bag(|_| {}))));
        }
        let entries =
            columns.into_iter().flat_map(|(name, value)| [Expr::constant(Scalar::of(&*name)), value]);
        self.apply("bag_pack", entries.collect())
    }

    /// The listed tables, or else every table and view.
    fn searched(&mut self, tables: &[ast::Expr]) -> Result<Vec<(Option<String>, Plan)>> {
        let everything = [ast::Expr { kind: Syntax::Star, span: Default::default() }];
        let sources = self.sources(if tables.is_empty() { &everything } else { tables }, false)?;
        if sources.is_empty() {
            return Err(Error::new(ErrorKind::TableNotFound, "there is no table to search")
                .hint("`.show tables` lists the tables"));
        }
        Ok(sources)
    }

    /// The condition for each table. `None` where no row can meet it, for want of a column.
    fn conditions(&mut self, predicate: &ast::Expr, search: &Search) -> Result<Vec<Option<Expr>>> {
        match &predicate.kind {
            Syntax::And(terms) | Syntax::Or(terms) => {
                let mut by_table = vec![Vec::new(); search.tables.len()];
                for term in terms {
                    by_table
                        .iter_mut()
                        .zip(self.conditions(term, search)?)
                        .for_each(|(all, one)| all.extend(one));
                }
                let (kind, least) = if matches!(predicate.kind, Syntax::And(_)) {
                    (ExprKind::And, terms.len())
                } else {
                    (ExprKind::Or, 1)
                };
                let connect = |terms: Vec<Expr>| {
                    (terms.len() >= least).then(|| self.node(kind.clone(), terms, Type::Bool)).transpose()
                };
                by_table.into_iter().map(connect).collect()
            }
            Syntax::Call(call) if let ("not", [only]) = (call.name.text.as_str(), &call.arguments[..]) => {
                let conditions = self.conditions(&only.expr, search)?.into_iter();
                conditions
                    .map(|condition| condition.map(|it| self.negated_if(true, it)).transpose())
                    .collect()
            }
            _ => self.where_possible(&search.tables, |planner, table| {
                planner.simple_condition(predicate, table, search)
            }),
        }
    }

    fn simple_condition(&mut self, predicate: &ast::Expr, table: &Plan, search: &Search) -> Result<Expr> {
        let note_names = |_: &mut Planner, expr: &ast::Expr| {
            if let Syntax::Name(name) = &expr.kind {
                search.mentioned.borrow_mut().insert(name.clone());
            }
            Ok(None)
        };
        let row = Row { hook: Some(&note_names), ..Row::of(table) };
        let every_column = || table.columns().into_iter().map(|(_, column)| column).collect();
        match &predicate.kind {
            Syntax::Star => Ok(Expr::constant(Scalar::of(true))),
            Syntax::Binary { operator: ":", left, right, .. } => {
                let columns = if matches!(left.kind, Syntax::Star) {
                    every_column()
                } else {
                    vec![self.scalar(left, row)?]
                };
                let term = self.constant(right)?;
                self.has_term(columns, &term.value().to_string(), search.minds_case)
            }
            Syntax::Binary { operator, negated, left, right }
                if search.minds_case
                    && let Some(strict) = crate::functions::scalar(&format!("{operator}_cs")) =>
            {
                let kind = Syntax::Binary {
                    operator: strict.name,
                    negated: *negated,
                    left: left.clone(),
                    right: right.clone(),
                };
                self.condition(&ast::Expr { kind, span: predicate.span }, row)
            }
            _ => match self.scalar(predicate, row)? {
                term if term.ty == Type::String && term.is_invariant() => {
                    let term = crate::engine::evaluate_constant(&term, self.control)?;
                    self.has_term(every_column(), term.value().as_str(), search.minds_case)
                }
                condition if condition.ty.may_be(Type::Bool) => Ok(condition),
                other => Err(Error::translation(format!(
                    "a search needs a term or a condition, and this is {:#}",
                    other.ty
                ))
                .at(predicate.span)
                .hint("write a term in quotes")),
            },
        }
    }
}

/// The columns that every table has, with one type.
fn shared_names(tables: &[Plan]) -> impl Iterator<Item = String> {
    let mut counts: HashMap<(&str, Type), usize> = HashMap::new();
    for field in tables.iter().flat_map(|table| table.schema.iter()) {
        *counts.entry((&field.name, field.ty)).or_default() += 1;
    }
    counts.into_iter().filter(|(_, count)| *count == tables.len()).map(|((name, _), _)| name.to_owned())
}

/// The columns after `project`. One without a written type must have one type in all the tables.
fn listed_fields(project: &ast::FindProjection, tables: &[Plan]) -> Result<Vec<Field>> {
    let fields = || tables.iter().flat_map(|table| table.schema.iter());
    let mut namer = Namer::default();
    let field = |(name, written): &(ast::Name, Option<Type>)| {
        let text = name.text.as_str();
        let mut types = fields().filter(|field| &*field.name == text).map(|field| field.ty);
        let ty = match (written, types.next()) {
            (Some(ty), _) => Ok(*ty),
            (None, Some(ty)) if types.all(|other| other == ty) => Ok(ty),
            (None, Some(_)) => Err(Error::translation(format!("the tables give `{text}` different types"))
                .hint(format!("choose one, as in `{text}: string`"))),
            (None, None) if fields().any(Field::is_wildcard) => Ok(Type::Unknown),
            (None, None) => Err(Error::translation(format!("no table has a column `{text}`"))
                .suggest(text, fields().map(|field| &*field.name))),
        };
        Ok(Field::new(namer.claim(name)?, ty.map_err(|error| error.at(name.span))?))
    };
    project.columns.iter().map(field).collect()
}
