//! Expressions: names, operators and paths.

use std::sync::Arc;

use super::{Binding, Planner, Row, Symbol};
use crate::error::{Error, Result, Span};
use crate::functions::paths;
use crate::functions::{Kernel, Nature, Pushdown};
use crate::parser::ast::{self, ExprKind as Syntax};
use crate::plan::{Call, Expr, ExprKind};
use crate::source::Step;
use crate::types::{Batch, Scalar, Type};

const MOST_NODES: usize = 1_000_000;
pub(super) const MOST_OPERATORS: usize = 50_000;

impl Planner<'_> {
    pub(super) fn bind(&mut self, expr: &ast::Expr, row: Row) -> Result<Binding> {
        self.attempt_binding(expr.span, |planner| {
            let bound = crate::runtime::stack::descend(|| planner.bind_node(expr, row))?;
            match &bound {
                Binding::Scalar(expr) => planner.check_size(expr.size, MOST_NODES)?,
                Binding::Table(plan) => planner.check_size(plan.size, MOST_OPERATORS)?,
                Binding::Graph(_) => {}
            }
            Ok(bound)
        })
    }

    pub(super) fn scalar(&mut self, expr: &ast::Expr, row: Row) -> Result<Expr> {
        match self.bind(expr, row)? {
            Binding::Scalar(expr) => Ok(expr),
            Binding::Graph(_) => Err(super::graph::not_a_table().at(expr.span)),
            // A further column hides the table of its name.
            Binding::Table(_)
                if matches!(expr.kind, Syntax::Name(_)) && row.schema.is_some_and(|it| it.is_open()) =>
            {
                Ok(Expr::unknown(Type::Unknown))
            }
            Binding::Table(_) => Err(Error::translation("this is a table, where a value is needed")
                .at(expr.span)
                .hint("`toscalar(...)` gives a table's first cell")),
        }
    }

    pub(super) fn condition(&mut self, expr: &ast::Expr, row: Row) -> Result<Expr> {
        let bound = self.scalar(expr, row)?;
        match bound.ty {
            Type::Bool | Type::Dynamic | Type::Int | Type::Long | Type::Unknown => {
                self.cast(bound, Type::Bool)
            }
            ty => {
                Err(Error::translation(format!("a condition must be a bool, and this is {ty:#}"))
                    .at(expr.span))
            }
        }
    }

    pub(super) fn constant(&mut self, expr: &ast::Expr) -> Result<Scalar> {
        if let Syntax::Literal(value) = &expr.kind {
            return Ok(value.clone());
        }
        let bound = self.scalar(expr, Row::default())?;
        self.value_of(&bound, expr)
    }

    /// Of an `expr` that must be constant, once it is `bound`.
    pub(super) fn value_of(&self, bound: &Expr, expr: &ast::Expr) -> Result<Scalar> {
        if bound.reads_columns {
            return Err(
                Error::translation("this must be a constant, but it changes from row to row").at(expr.span)
            );
        }
        crate::engine::evaluate_constant(bound, self.control)
    }

    /// A property's value, where a bare word stands for itself.
    pub(super) fn word_or_constant(&mut self, expr: &ast::Expr) -> Result<Scalar> {
        match &expr.kind {
            Syntax::Name(word) => Ok(Scalar::of(word)),
            _ => self.constant(expr),
        }
    }

    /// A number of rows or items. No column depends on one, so 0 serves where it is unknown.
    pub(super) fn count(&mut self, expr: &ast::Expr) -> Result<usize> {
        let count = self.attempt(expr.span, |planner| {
            let value = planner.constant(expr)?;
            let count =
                value.value().as_real().and(value.value().to_long()).and_then(|count| count.try_into().ok());
            count.ok_or_else(|| Error::translation("this must be a number, zero or more"))
        });
        Ok(count?.unwrap_or(0))
    }

    fn bind_node(&mut self, expr: &ast::Expr, row: Row) -> Result<Binding> {
        if let Some(special) = row.hook.map(|hook| hook(self, expr)).transpose()?.flatten() {
            return Ok(Binding::Scalar(special));
        }
        Ok(Binding::Scalar(match &expr.kind {
            Syntax::Name(name) => return self.name(name, expr.span, row),
            Syntax::Call(call) => return self.call(call, row),
            Syntax::Pipeline { input, operators } => {
                return self.table_or_graph(input.as_deref(), operators);
            }
            Syntax::Member { .. } | Syntax::Index { .. } | Syntax::MemberCall { .. }
                if self.is_qualified(expr) =>
            {
                return self.qualified(expr, row);
            }
            // The parser has reported it.
            Syntax::Error => return Err(Error::undecided()),
            Syntax::Literal(value) => Expr::constant(value.clone()),
            Syntax::Negate(operand) => {
                let operand = self.scalar(operand, row)?;
                self.apply("-", vec![operand])?
            }
            Syntax::Binary { left: subject, .. } | Syntax::List { value: subject, .. }
                if let (Syntax::Star, Some(schema)) = (&subject.kind, row.schema) =>
            {
                self.test_every_column(expr, schema, row)?
            }
            Syntax::Binary { operator, negated, left, right } => {
                let operands = vec![self.scalar(left, row)?, self.scalar(right, row)?];
                self.lint_operands(operator, &operands, expr.span);
                let result = self.apply(operator, operands)?;
                self.negated_if(*negated, result)?
            }
            Syntax::And(terms) | Syntax::Or(terms) => {
                let terms = terms.iter().map(|term| self.condition(term, row)).collect::<Result<_>>()?;
                self.node(
                    if matches!(expr.kind, Syntax::And(_)) { ExprKind::And } else { ExprKind::Or },
                    terms,
                    Type::Bool,
                )?
            }
            Syntax::List { operator, negated, value, items } => {
                let result = self.list_test(operator, value, items, row)?;
                self.negated_if(*negated, result)?
            }
            Syntax::Between { negated, value, low, high } => {
                let operands = [self.scalar(value, row)?, self.scalar(low, row)?, self.scalar(high, row)?];
                let result = self.between(operands)?;
                self.negated_if(*negated, result)?
            }
            Syntax::Member { target, name } => {
                let target = self.container(target, row)?;
                self.path(target, Step::Key(name.text.as_str().into()))?
            }
            Syntax::Index { target, index } => {
                let target = match &target.kind {
                    Syntax::Call(call)
                        if let Some(function) = crate::functions::scalar(&call.name.text)
                            && function.has_indexed_results
                            && self.scope.find(function.name).is_none() =>
                    {
                        self.builtin(function, call, row).map_err(|error| error.at(target.span))?.0
                    }
                    _ => self.container(target, row)?,
                };
                let key = self.scalar(index, row).map(|key| self.typed_as(key, Type::Dynamic))?;
                if !matches!(key.ty, Type::String | Type::Int | Type::Long | Type::Dynamic | Type::Unknown) {
                    return Err(Error::translation(format!(
                        "an index must be an integer or a string, not {:#}",
                        key.ty
                    ))
                    .at(index.span));
                }
                match key.as_constant().and_then(|key| Step::from_value(key.value())) {
                    Some(step) => self.path(target, step)?,
                    None => {
                        let kind = Call::internal("element", paths::lookup(), Nature::Pure).into();
                        self.node(kind, vec![target, key], Type::Dynamic)?
                    }
                }
            }
            Syntax::MemberCall { call, .. } => {
                return Err(Error::translation("values have no methods")
                    .hint(format!("write `{}(value, ...)`", call.name.text)));
            }
            Syntax::Type(_) => {
                return Err(Error::translation("`typeof` only names a type for a function that takes one"));
            }
            Syntax::Star | Syntax::Wildcard(_) => return Err(Error::translation("`*` cannot stand here")),
        }))
    }

    /// The value is tested twice, so one that must be computed, like `rand()`, is computed first.
    fn between(&mut self, [value, low, mut high]: [Expr; 3]) -> Result<Expr> {
        if (low.ty, high.ty) == (Type::Datetime, Type::Timespan) {
            high = self.apply("+", vec![low.clone(), high])?;
        }
        if value.as_column().is_some() {
            let ends =
                vec![self.apply(">=", vec![value.clone(), low])?, self.apply("<=", vec![value, high])?];
            return self.node(ExprKind::And, ends, Type::Bool);
        }
        let operands = vec![value, low, high];
        let test = self.between([0, 1, 2].map(|index| Expr::column(index, operands[index].ty)))?;
        let kernel = Kernel::Columns(Arc::new(move |columns, context| {
            crate::engine::evaluate(&test, &Batch::new(columns.to_vec(), context.rows), context.control)
        }));
        self.node(Call::internal("between", kernel, Nature::Pure).into(), operands, Type::Bool)
    }

    /// A column comes first, then a `let` or a parameter, then what the database holds.
    fn name(&mut self, name: &str, span: Span, row: Row) -> Result<Binding> {
        if let Some(schema) = row.schema
            && let Some(index) = schema.position(name)
        {
            let ty = schema[index].ty;
            self.refer(span, Symbol::Column(ty));
            // As in Kusto, a regular expression or a list that `extend` has named is still a constant.
            let input = row.input.filter(|_| matches!(ty, Type::String | Type::Dynamic));
            let constant = input.and_then(|input| input.constant_column(index));
            return Ok(Binding::Scalar(constant.unwrap_or_else(|| Expr::column(index, ty))));
        }
        let is_open = row.schema.is_some_and(|schema| schema.is_open());
        match self.named(name, span)? {
            Some(bound) if !(is_open && self.only_binds()) || matches!(bound, Binding::Scalar(_)) => {
                return Ok(bound);
            }
            // A further column may hide the table of this name.
            Some(_) => return Ok(Binding::unknown()),
            None if is_open => {
                self.refer(span, Symbol::Column(Type::Unknown));
                return Ok(Binding::unknown());
            }
            None => {}
        }
        // A partition's key is a constant in its subquery, but only when that is planned for one subtable.
        match self.subqueries.iter().rfind(|subquery| subquery.key.as_deref() == Some(name)) {
            Some(subquery) => Err(subquery.abandon()),
            None => Err(self.unknown_name(name, row)),
        }
    }

    fn container(&mut self, expr: &ast::Expr, row: Row) -> Result<Expr> {
        let target = self.scalar(expr, row).map(|target| self.typed_as(target, Type::Dynamic))?;
        if !target.ty.may_be(Type::Dynamic) {
            let error =
                Error::translation(format!("only a dynamic value has parts, and this is {:#}", target.ty))
                    .at(expr.span);
            return Err(if target.ty == Type::String {
                error.hint("read JSON text with `parse_json(...)` first")
            } else {
                error
            });
        }
        Ok(target)
    }

    pub(super) fn path(&mut self, target: Expr, step: Step) -> Result<Expr> {
        if let Some(call) = item_call(&target, &step).filter(|_| self.optimizes()) {
            return self.node(call.into(), vec![target.arguments[0].clone()], Type::Dynamic);
        }
        let (mut steps, mut root) = match &target.kind {
            _ if !self.optimizes() => (Vec::new(), target),
            ExprKind::Path { steps, .. } => (steps.clone(), target.arguments[0].clone()),
            _ if matches!(target.pushdown(), Some(Pushdown::JsonPaths)) => {
                (Vec::new(), target.arguments[0].clone())
            }
            _ => (Vec::new(), target),
        };
        if root.ty == Type::String && matches!(step, Step::Index(..0)) {
            root = self.apply("parse_json", vec![root])?;
        }
        steps.push(step);
        let kernel = if root.ty == Type::String {
            paths::json_path(steps.clone())
        } else {
            paths::path(steps.clone())
        };
        self.node(ExprKind::Path { steps, kernel }, vec![root], Type::Dynamic)
    }

    pub(super) fn cast(&mut self, expr: Expr, ty: Type) -> Result<Expr> {
        if expr.ty == ty {
            return Ok(expr);
        }
        if self.is_untyped_null(expr.ty) || self.is_untyped_null(ty) {
            return Ok(Expr::null(ty));
        }
        let converts =
            matches!(expr.kind, ExprKind::Path { .. }) || matches!(expr.pushdown(), Some(Pushdown::Cast));
        match converts && expr.ty == Type::Dynamic && self.optimizes() {
            true => self.node(expr.kind.clone(), expr.arguments.clone(), ty),
            false => self.node(ExprKind::Cast, vec![expr], ty),
        }
    }

    pub(super) fn negated_if(&mut self, negated: bool, condition: Expr) -> Result<Expr> {
        if negated { self.apply("not", vec![condition]) } else { Ok(condition) }
    }

    /// Makes a node, folded if it is constant. One that fails is left to fail if a row ever reaches it.
    pub(super) fn node(&mut self, kind: ExprKind, arguments: Vec<Expr>, ty: Type) -> Result<Expr> {
        let is_foldable = arguments.iter().all(|argument| argument.as_constant().is_some());
        let expr = Expr::new(kind, arguments, ty);
        self.clock.is_read |= expr.reads_clock;
        if !(is_foldable && expr.is_invariant() && self.optimizes()) {
            return Ok(expr);
        }
        Ok(crate::engine::evaluate_constant(&expr, self.control)
            .map_or(expr.clone(), |value| Expr::constant(value).on_clock(expr.reads_clock)))
    }
}

/// For `f(...)[index]`, where `f` can make that item alone.
fn item_call(target: &Expr, step: &Step) -> Option<Call> {
    let (call, Pushdown::Item(make), Step::Index(index)) = (target.as_call()?, target.pushdown()?, step)
    else {
        return None;
    };
    let constants: Vec<_> = target.arguments.iter().map(Expr::as_constant).collect();
    let mut item = Call::internal(call.name, make(usize::try_from(*index).ok()?, &constants)?, Nature::Pure);
    item.properties.pushdown = Some(Pushdown::Cast);
    let folded = constants.iter().enumerate().skip(1).filter_map(|(at, it)| Some((at, (*it)?.clone())));
    item.constants = folded.collect();
    item.item = Some(*index);
    Some(item)
}
