//! Spares a projection that reads many keys of one bag, as a mapping does, from looking for those that a batch lacks.

use foldhash::{HashMap, HashSet};

use crate::plan::{Expr, ExprKind};
use crate::runtime::stack::descend;
use crate::source::Step;
use crate::types::{Batch, Type, Value};

/// Listing a batch's keys costs about as much as this many searches.
const LEAST_KEYS: usize = 8;

/// The columns that are searched for many keys.
pub struct Bags(Vec<usize>);

/// The keys that each of those columns has in one batch.
pub struct Keys(HashMap<usize, HashSet<String>>);

impl Bags {
    pub fn searched_by<'e>(exprs: impl Iterator<Item = &'e Expr>) -> Bags {
        let (mut counts, mut pending) = (HashMap::<usize, usize>::default(), Vec::from_iter(exprs));
        while let Some(expr) = pending.pop() {
            match first_key(expr) {
                Some((column, _)) => *counts.entry(column).or_default() += 1,
                None => pending.extend(expr.arguments.iter().filter(|argument| argument.reads_columns)),
            }
        }
        Bags(counts.into_iter().filter(|(_, count)| *count >= LEAST_KEYS).map(|(column, _)| column).collect())
    }

    pub fn keys_in(&self, batch: &Batch) -> Keys {
        let keys = |column: usize| {
            let outlines = batch.columns()[column].outlines().used_values();
            let entries = outlines.iter().filter_map(Value::as_bag).flat_map(|bag| bag.iter());
            HashSet::from_iter(entries.map(|(key, _)| key)).into_iter().map(String::from).collect()
        };
        Keys(self.0.iter().map(|&column| (column, keys(column))).collect())
    }
}

impl Keys {
    /// The same values, with each absent key looked up in a constant null. `None` if it reads no such key.
    pub fn simplified(&self, expr: &Expr) -> Option<Expr> {
        let arguments = match first_key(expr) {
            _ if self.0.is_empty() || !expr.reads_columns => return None,
            Some((column, key)) => {
                (!self.0.get(&column)?.contains(key)).then(|| vec![Expr::null(Type::Dynamic)])?
            }
            None => {
                let simpler = Vec::from_iter(expr.arguments.iter().map(|it| descend(|| self.simplified(it))));
                simpler.iter().flatten().next()?;
                simpler
                    .into_iter()
                    .zip(&expr.arguments)
                    .map(|(new, old)| new.unwrap_or(old.clone()))
                    .collect()
            }
        };
        Some(Expr::new(expr.kind.clone(), arguments, expr.ty))
    }
}

fn first_key(expr: &Expr) -> Option<(usize, &str)> {
    match (&expr.kind, expr.as_column_path()?) {
        (ExprKind::Path { .. }, (column, [Step::Key(key), ..])) if expr.arguments[0].ty == Type::Dynamic => {
            Some((column, key))
        }
        _ => None,
    }
}
