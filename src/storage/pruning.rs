//! Which of an extent's rows a scan's predicates leave: by the columns' ranges, their term indexes, and a search.

use polars_arrow::bitmap::Bitmap;

use super::manifest::Extent;
use super::terms::Sought;
use crate::error::Result;
use crate::functions::Place;
use crate::runtime::Control;
use crate::source::{Demand, Predicate, RuntimeFilter, Test};
use crate::types::{Column, Schema, Type};

pub struct Pruning {
    /// A row must pass one predicate of each list.
    predicates: Vec<Vec<Predicate>>,
    /// The lists in which every predicate needs some text, and whether to search for the rows that have it.
    searches: Vec<(Vec<Sought>, bool)>,
    /// Those that were not yet set.
    awaited: Vec<RuntimeFilter>,
}

pub enum Left {
    Nothing,
    Rows(Bitmap),
    Everything,
}

impl Pruning {
    pub fn new(demand: &Demand, schema: &Schema) -> Pruning {
        let single = demand.predicates.iter().flat_map(Predicate::current).map(|predicate| vec![predicate]);
        let predicates = Vec::from_iter(single.chain(demand.alternatives.iter().cloned()));
        let search = |any: &Vec<Predicate>| {
            let sought = any.iter().map(|it| Sought::new(it, schema[it.column].ty)).collect::<Option<_>>()?;
            // The engine is as quick with one string, but would try every column, or write each bag as JSON.
            let is_costly = |it: &Predicate| {
                it.test.reads_text()
                    && it.path.is_empty()
                    && (any.len() > 2 || schema[it.column].ty == Type::Dynamic)
            };
            Some((sought, any.iter().any(is_costly)))
        };
        let awaited = demand.predicates.iter().filter_map(|predicate| match &predicate.test {
            Test::Runtime(filter) if filter.get().is_none() => Some(filter.clone()),
            _ => None,
        });
        Pruning {
            searches: predicates.iter().filter_map(search).collect(),
            predicates,
            awaited: awaited.collect(),
        }
    }

    pub fn is_outdated(&self) -> bool {
        self.awaited.iter().any(|filter| filter.get().is_some())
    }

    pub fn is_in_range(&self, extent: &Extent) -> bool {
        let may_pass = |predicate: &Predicate| extent.parts[predicate.column].range.may_pass(predicate);
        self.predicates.iter().all(|any| any.iter().any(may_pass))
    }

    /// `index` gives a column's term index, if it has one, and `read` the column.
    pub fn rows_left(
        &self,
        extent: &Extent,
        index: impl Fn(usize) -> Option<Column>,
        read: impl Fn(usize) -> Result<Column>,
        control: &Control,
    ) -> Result<Left> {
        let may_be_there = |sought: &&Sought| {
            // Comparing codes costs no more than getting the index.
            let is_quick = sought.is_equality && extent.parts[sought.column].dictionary.is_some();
            is_quick
                || sought.place != Place::Term
                || index(sought.column).is_none_or(|index| sought.may_be_in(&index))
        };
        let mut costly = Vec::new();
        for (any, is_costly) in &self.searches {
            let possible = Vec::from_iter(any.iter().filter(may_be_there));
            if possible.is_empty() {
                return Ok(Left::Nothing);
            }
            costly.extend(is_costly.then_some(possible));
        }
        let mut left = Left::Everything;
        for possible in costly {
            let mut found = Bitmap::new_zeroed(extent.rows);
            for sought in possible {
                found = &found | &sought.rows(&read(sought.column)?, control)?;
            }
            if let Left::Rows(earlier) = &left {
                found = &found & earlier;
            }
            if found.set_bits() == 0 {
                return Ok(Left::Nothing);
            }
            left = Left::Rows(found);
        }
        Ok(left)
    }
}
