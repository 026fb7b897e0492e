//! Running a query whose columns no rows have named.
//!
//! `bag_unpack` and `pivot` name their columns from their input, so without rows their schema stays open, as it does
//! for binding without data. A further column that the query reads is a null of no type. It takes whichever type each
//! use needs, and is dynamic if it reaches the result.

use indexmap::IndexSet;

use super::Planner;
use super::builtins::{Operand, Prepared};
use crate::error::{Error, Result};
use crate::functions::{Function, Nature};
use crate::plan::{Expr, Plan};
use crate::types::Type;

/// The types to try, after those that the other operands suggest.
const LIKELIEST: [Type; 3] = [Type::Dynamic, Type::String, Type::Long];

impl Planner<'_> {
    /// Whether this is a null of no type, and not a value that binding without data cannot know.
    pub(super) fn is_untyped_null(&self, ty: Type) -> bool {
        ty == Type::Unknown && !self.only_binds()
    }

    /// Gives an untyped null this type, and leaves anything else as it is.
    pub(super) fn typed_as(&self, expr: Expr, ty: Type) -> Expr {
        if self.is_untyped_null(expr.ty) { Expr::null(ty) } else { expr }
    }

    /// The same rows, with no further columns and a type for each.
    pub(super) fn closed(&self, plan: &Plan) -> Plan {
        if !plan.schema.types().any(|ty| self.is_untyped_null(ty)) {
            return plan.clone();
        }
        let named = plan.columns().into_iter().zip(plan.schema.iter()).filter(|(_, it)| !it.is_wildcard());
        plan.project(named.map(|((name, expr), _)| (name, self.typed_as(expr, Type::Dynamic))).collect())
    }

    /// Gives the untyped nulls among the operands a type that fits. A result that is only such a null stays untyped.
    pub(super) fn prepare_with_nulls(
        &mut self,
        function: &'static Function,
        operands: &[Operand],
    ) -> Result<Prepared> {
        let others =
            operands.iter().map(|it| it.expr.ty).filter(|ty| ![Type::Unknown, Type::Bool].contains(ty));
        // A timespan is most often added to a datetime, or bins one.
        let suggested = others.clone().map(|ty| if ty == Type::Timespan { Type::Datetime } else { ty });
        let (mut fits, mut misfit) = (Vec::<(Type, Prepared)>::new(), None);
        for ty in IndexSet::<Type>::from_iter(suggested.chain(LIKELIEST).chain(Type::ALL)) {
            let typed = operands.iter().map(|it| it.with(self.typed_as(it.expr.clone(), ty))).collect();
            match self.prepare(function, typed) {
                Ok(prepared) => fits.push((ty, prepared)),
                Err(error) => _ = misfit.get_or_insert(error),
            }
        }
        // `max` and `arg_max` pass on a value of any type, where `sum` makes a number out of nothing.
        let stays_null = match function.nature {
            Nature::Aggregate => fits.iter().any(|(ty, _)| *ty == Type::String),
            _ => others.count() == 0,
        };
        let mut fits = fits.into_iter().map(|(_, prepared)| prepared);
        let mut prepared = fits.next().ok_or_else(|| misfit.unwrap_or_else(Error::undecided))?;
        if stays_null {
            let result = prepared.resolved.result;
            prepared.forget_differing_types(fits);
            if !prepared.resolved.outputs.is_empty() {
                prepared.resolved.result = result;
            }
        }
        Ok(prepared)
    }
}
