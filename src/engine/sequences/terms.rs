//! Evaluates a term for one row. Each node keeps its own buffer, so a row allocates nothing.

use crate::error::Result;
use crate::functions::{Kernel, RowFunction};
use crate::plan::{Expr, ExprKind, Term};
use crate::runtime::Control;
use crate::types::{Column, ColumnBuilder, Scalar, Type, Value};

/// What a sequence holds for one step.
pub struct Record {
    /// `None` until the step has matched, and its variables have their defaults till then.
    pub row: Option<usize>,
    /// One value each.
    pub variables: Vec<ColumnBuilder>,
}

pub struct Surroundings<'s> {
    pub columns: &'s [Column],
    pub row: usize,
    pub records: &'s [Record],
    pub defaults: &'s [Scalar],
    pub control: &'s Control,
}

pub struct Evaluator<'p> {
    term: &'p Term,
    arguments: Vec<Evaluator<'p>>,
    function: Option<&'p RowFunction>,
    result: ColumnBuilder,
}

impl<'p> Evaluator<'p> {
    pub fn new(term: &'p Term) -> Evaluator<'p> {
        let Term::Apply(expr, arguments) = term else {
            return Evaluator {
                term,
                arguments: Vec::new(),
                function: None,
                result: ColumnBuilder::new(Type::Bool),
            };
        };
        let function = expr.kernel().and_then(Kernel::row_form);
        Evaluator {
            term,
            arguments: arguments.iter().map(Evaluator::new).collect(),
            function,
            result: ColumnBuilder::new(expr.ty),
        }
    }

    #[inline]
    pub fn value<'v>(&'v mut self, around: &Surroundings<'v>) -> Result<Value<'v>> {
        Ok(match self.term {
            Term::Constant(value) => value.value(),
            Term::Current(column) => around.columns[*column].get(around.row),
            Term::Matched { step, column } => {
                around.records[*step].row.map_or(Value::Null, |row| around.columns[*column].get(row))
            }
            Term::Variable { step, index } => match &around.records[*step] {
                Record { row: Some(_), variables } => variables[*index].last(),
                _ => around.defaults[*index].value(),
            },
            Term::Apply(expr, _) => return self.apply(expr, around),
        })
    }

    fn apply<'v>(&'v mut self, expr: &Expr, around: &Surroundings<'v>) -> Result<Value<'v>> {
        if let ExprKind::And | ExprKind::Or = expr.kind {
            return self.connect(matches!(expr.kind, ExprKind::Or), around);
        }
        let (mut few, mut many) = ([Value::Null; 6], Vec::new());
        let values = few.get_mut(..self.arguments.len()).unwrap_or_else(|| {
            many.resize(self.arguments.len(), Value::Null);
            &mut many
        });
        for (value, argument) in values.iter_mut().zip(&mut self.arguments) {
            *value = argument.value(around)?;
        }
        self.result.truncate(0);
        match (self.function, &expr.kind) {
            (Some(function), _) => function(values, &mut self.result).map_err(|error| expr.blame(error))?,
            (None, ExprKind::Cast) => self.result.push_cast(expr.arguments[0].ty, values[0]),
            (None, _) => {
                let column = |(argument, value): (&Expr, &Value)| Column::from_values(argument.ty, [value]);
                let columns: Vec<Column> = expr.arguments.iter().zip(&*values).map(column).collect();
                self.result.push(crate::engine::evaluate::apply(expr, &columns, 1, around.control)?.get(0));
            }
        }
        crate::functions::ensure_value_fits(self.result.heap_bytes())?;
        Ok(self.result.last())
    }

    /// `or` is settled by a true term and `and` by a false one.
    fn connect<'v>(&'v mut self, settling: bool, around: &Surroundings<'v>) -> Result<Value<'v>> {
        let mut unsettled = Value::Bool(!settling);
        for argument in &mut self.arguments {
            match argument.value(around)? {
                Value::Bool(value) if value == settling => return Ok(Value::Bool(settling)),
                Value::Null => unsettled = Value::Null,
                _ => {}
            }
        }
        Ok(unsettled)
    }
}
