//! The names that `let`, parameters and `as` introduce.

use std::cell::{Cell, OnceCell, RefCell};
use std::collections::HashSet;
use std::rc::Rc;
use std::sync::Arc;

use super::{Binding, Destination, Planner, Row};
use crate::error::{Error, Result, SourceText};
use crate::parser::ast;

/// Newest first. A declaration keeps the scope that it was made in.
#[derive(Clone, Default)]
pub struct Scope(Option<Rc<Entry>>, Hidden);

/// Entries of the chain that are passed over, as a kept declaration does not see itself.
type Hidden = Vec<Rc<Entry>>;

pub struct Entry {
    pub name: String,
    pub meaning: Meaning,
    pub is_used: Cell<bool>,
    /// The scope, the text and the pipeline depth at the declaration.
    pub outer: Scope,
    source: SourceText,
    pipelines: usize,
    /// Every name that the entries of this chain have had. Most names are columns, and need no search.
    declared: Rc<RefCell<HashSet<String>>>,
}

pub enum Meaning {
    /// Planned when first used, so an unused `let` reads nothing.
    Let(Arc<ast::Expr>, OnceCell<Binding>),
    Known(Binding),
    /// A kept query parameter, whose value is asked for when first used.
    QueryParameter(Box<ast::Parameter>, OnceCell<Binding>),
    Function(Arc<ast::Function>),
    Pattern(Arc<ast::Pattern>),
}

impl Scope {
    pub fn entries(&self) -> impl Iterator<Item = &Rc<Entry>> {
        std::iter::successors(self.0.as_ref(), |entry| entry.outer.0.as_ref())
            .filter(|entry| !self.1.iter().any(|hidden| Rc::ptr_eq(hidden, entry)))
    }

    /// The entries that were added after `outer`.
    pub fn entries_since<'s>(&'s self, outer: &'s Scope) -> impl Iterator<Item = &'s Rc<Entry>> {
        self.entries().take_while(|entry| !outer.0.as_ref().is_some_and(|newest| Rc::ptr_eq(newest, entry)))
    }

    pub fn without(&self, hidden: Hidden) -> Scope {
        Scope(self.0.clone(), hidden)
    }

    /// Whether `name` is a declared function, which hides a built-in.
    pub fn has_function(&self, name: &str) -> bool {
        self.find(name).is_some_and(|entry| matches!(entry.meaning, Meaning::Function(_)))
    }

    pub fn find(&self, name: &str) -> Option<Rc<Entry>> {
        self.0.as_ref().filter(|newest| newest.declared.borrow().contains(name))?;
        self.entries().find(|entry| entry.name == name).cloned()
    }
}

impl Drop for Entry {
    fn drop(&mut self) {
        crate::runtime::stack::descend(|| self.outer = Scope::default());
    }
}

impl Entry {
    /// A stored function. It expands where it is called, so it sees the names of its `caller`.
    pub fn stored(name: &str, function: Arc<ast::Function>, source: SourceText, caller: Scope) -> Rc<Entry> {
        let meaning = Meaning::Function(function);
        Rc::new(Entry {
            name: name.to_owned(),
            meaning,
            is_used: Cell::default(),
            outer: caller,
            source,
            pipelines: 0,
            declared: Rc::default(),
        })
    }
}

impl Planner<'_> {
    pub(super) fn define(&mut self, name: &str, meaning: Meaning) {
        let (outer, source) = (self.scope.clone(), self.source.clone());
        let declared = outer.0.as_ref().map_or_else(Rc::default, |entry| entry.declared.clone());
        declared.borrow_mut().insert(name.to_owned());
        self.scope.0 = Some(Rc::new(Entry {
            name: name.to_owned(),
            meaning,
            is_used: Cell::default(),
            outer,
            source,
            pipelines: self.pipelines,
            declared,
        }));
    }

    /// Runs `work` with the names and the text that were in force at `entry`'s declaration.
    pub(super) fn at_declaration<T>(
        &mut self,
        entry: &Entry,
        work: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        entry.is_used.set(true);
        let scope = std::mem::replace(&mut self.scope, entry.outer.clone());
        let source = std::mem::replace(&mut self.source, entry.source.clone());
        let outcome = self.with_kept_names(entry, work).map_err(|error| error.in_source(&entry.source));
        (self.scope, self.source) = (scope, source);
        outcome
    }

    /// What a name stands for. A function without parameters may be named without its brackets.
    pub(super) fn resolve(&mut self, entry: &Rc<Entry>) -> Result<Binding> {
        let bound = match &entry.meaning {
            Meaning::Known(bound) => bound.clone(),
            Meaning::Let(expr, planned) => match planned.get() {
                Some(bound) => bound.clone(),
                None => {
                    let pipelines = std::mem::replace(&mut self.pipelines, entry.pipelines);
                    let bound = self.at_declaration(entry, |planner| {
                        let destination = Destination::replacing(&entry.name);
                        planner.loading(expr, destination, |planner| planner.bind(expr, Row::default()))
                    });
                    self.pipelines = pipelines;
                    let bound = bound?;
                    planned.get_or_init(|| bound).clone()
                }
            },
            Meaning::QueryParameter(parameter, given) => match given.get() {
                Some(bound) => bound.clone(),
                None => {
                    let bound = self.at_declaration(entry, |planner| planner.query_parameter(parameter))?;
                    given.get_or_init(|| bound).clone()
                }
            },
            Meaning::Function(_) => return self.invoke(entry, None, &[], Row::default()),
            Meaning::Pattern(_) => {
                return Err(Error::translation(format!("the pattern `{}` needs arguments", entry.name)));
            }
        };
        match bound {
            Binding::Scalar(expr) if expr.reads_columns && entry.pipelines != self.pipelines => {
                Err(Error::translation(format!(
                    "`{}` changes from row to row, so a subquery cannot use it",
                    entry.name
                ))
                .hint("use `join` or `lookup` to bring the two tables together"))
            }
            bound => Ok(bound),
        }
    }
}
