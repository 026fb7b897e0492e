//! Shorthand for the plan nodes that operators are assembled from.

use std::sync::Arc;

use foldhash::HashMap;

use crate::keys::Direction;
use crate::parser::ast::Name;
use crate::plan::{Aggregation, Expr, Op, Plan};
use crate::types::{Field, Provenance, Schema, Table, Type};

pub(super) type NamedExpr = (Arc<str>, Expr);

fn field((name, expr): &NamedExpr) -> Field {
    Field::new(name.clone(), expr.ty)
}

impl Plan {
    /// For binding without data.
    pub(super) fn without_rows(schema: Schema) -> Plan {
        Plan::scan(Arc::new(Table::new(schema, Vec::new())))
    }

    /// A table of which nothing is known, so that any column may be named and its rows may be in order.
    pub(super) fn open() -> Plan {
        Plan::without_rows(vec![Field::wildcard()].into()).serialized(true)
    }

    /// For binding without data: the `names` that it lacks become columns of unknown type.
    pub(super) fn assuming<'n>(&self, names: impl Iterator<Item = &'n Name>) -> Plan {
        let absent = names.filter(|name| self.schema.position(&name.text).is_none());
        let added =
            Vec::from_iter(absent.map(|name| (name.text.as_str().into(), Expr::unknown(Type::Unknown))));
        if added.is_empty() { self.clone() } else { self.project(overlay(self.columns(), added)) }
    }

    /// These columns, and further ones that only data could name.
    pub(super) fn opened(&self) -> Plan {
        if self.schema.is_open() {
            self.clone()
        } else {
            self.append([(Field::wildcard().name, Expr::unknown(Type::Unknown))])
        }
    }

    /// Each column under its own name.
    pub(super) fn columns(&self) -> Vec<NamedExpr> {
        (0..self.schema.len()).map(|index| (self.schema[index].name.clone(), self.column(index))).collect()
    }

    pub(super) fn project(&self, columns: Vec<NamedExpr>) -> Plan {
        let provenances = self.provenances(columns.iter().map(|(_, expr)| expr));
        let schema = columns
            .iter()
            .zip(provenances)
            .map(|(column, from)| field(column).with_provenance(from))
            .collect();
        let is_unmoved = columns.iter().enumerate().all(|(index, (_, expr))| expr.as_column() == Some(index));
        if is_unmoved && schema == self.schema {
            return self.clone();
        }
        Plan::new(
            schema,
            Op::Project { input: self.clone(), columns: columns.into_iter().map(|(_, expr)| expr).collect() },
        )
    }

    /// Of the columns that replace this plan's. One computed from keys alone is a key if it takes a key's
    /// place, as in `extend Status = Status / 100`. Beside its keys, it may be a reference line to draw.
    pub(super) fn provenances<'e>(&self, exprs: impl Iterator<Item = &'e Expr> + Clone) -> Vec<Provenance> {
        if self.schema.iter().all(|field| field.provenance == Provenance::Plain) {
            return vec![Provenance::Plain; exprs.count()];
        }
        let mut stays = vec![false; self.schema.len()];
        exprs.clone().filter_map(Expr::as_column).for_each(|index| stays[index] = true);
        let provenance = |expr: &Expr| {
            if let Some(index) = expr.as_column() {
                return self.schema[index].provenance;
            }
            let mut is_read = vec![false; self.schema.len()];
            expr.mark_columns(&mut is_read);
            let mut read = (0..is_read.len()).filter(|&index| is_read[index]);
            let reads = |provenance| read.clone().any(|index| self.schema[index].provenance == provenance);
            if reads(Provenance::Aggregate) {
                Provenance::Aggregate
            } else if reads(Provenance::Plain) || read.all(|index| stays[index]) {
                Provenance::Plain
            } else {
                Provenance::Key
            }
        };
        exprs.map(provenance).collect()
    }

    pub(super) fn select(&self, indexes: impl IntoIterator<Item = usize>) -> Plan {
        self.project(
            indexes.into_iter().map(|index| (self.schema[index].name.clone(), self.column(index))).collect(),
        )
    }

    /// Adds columns at the end, whatever their names.
    pub(super) fn append(&self, added: impl IntoIterator<Item = NamedExpr>) -> Plan {
        self.project(self.columns().into_iter().chain(added).collect())
    }

    pub(super) fn take(&self, count: usize) -> Plan {
        Plan::new(self.schema.clone(), Op::Take { input: self.clone(), count })
    }

    pub(super) fn materialize(&self) -> Plan {
        Plan::new(self.schema.clone(), Op::Materialize { input: self.clone(), rows: Arc::default() })
    }

    pub(super) fn sort(&self, keys: Vec<(Expr, Direction)>) -> Plan {
        Plan::new(self.schema.clone(), Op::Sort { input: self.clone(), keys })
    }

    /// Each aggregation comes with the fields of its results.
    pub(super) fn aggregate(
        &self,
        keys: Vec<NamedExpr>,
        aggregations: Vec<(Aggregation, Vec<Field>)>,
    ) -> Plan {
        let (aggregations, results): (Vec<_>, Vec<_>) = aggregations.into_iter().unzip();
        let key_fields = keys.iter().map(|key| field(key).with_provenance(Provenance::Key));
        let schema = key_fields.chain(results.into_iter().flatten()).collect();
        let keys = keys.into_iter().map(|(_, key)| key).collect();
        Plan::new(schema, Op::Aggregate { input: self.clone(), keys, aggregations, seeds: None })
    }
}

/// Sets columns as `extend` does: one with a name that exists takes that column's place.
pub(super) fn overlay(
    mut columns: Vec<NamedExpr>,
    added: impl IntoIterator<Item = NamedExpr>,
) -> Vec<NamedExpr> {
    let mut places: HashMap<_, _> =
        columns.iter().enumerate().rev().map(|(place, (name, _))| (name.clone(), place)).collect();
    for (name, expr) in added {
        let end = columns.len();
        match columns.get_mut(*places.entry(name.clone()).or_insert(end)) {
            Some(column) => column.1 = expr,
            None => columns.push((name, expr)),
        }
    }
    columns
}
