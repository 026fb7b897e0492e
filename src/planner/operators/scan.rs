//! `scan`. What reads only the current row becomes a column, computed a batch at a time, so the
//! row-by-row work is only what depends on a sequence.

use std::cell::RefCell;
use std::sync::Arc;

use indexmap::IndexSet;

use super::properties::choice;
use crate::error::{Error, Result};
use crate::parser::ast::{self, ExprKind as Syntax, ParameterType};
use crate::parser::grammar;
use crate::plan::{Expr, Op, Plan, Step, StepOutput, Steps, Term};
use crate::planner::names::Namer;
use crate::planner::{Planner, Row};
use crate::types::{Field, Scalar, Schema, Type};

const OUTPUTS: [(&str, StepOutput); 3] =
    [("all", StepOutput::All), ("last", StepOutput::Last), ("none", StepOutput::None)];
/// Each step holds a row for every step, so the state grows with the square of this.
const MOST_STEPS: usize = 256;
/// Terms are evaluated for each row, which leaves no time to watch the stack.
const MOST_DEPTH: usize = 200;

/// Splits expressions into terms and new columns.
struct Splitter {
    width: usize,
    /// What the columns from `width` on stand for in a bound expression.
    state: RefCell<Vec<Term>>,
    computed: RefCell<Vec<Expr>>,
}

impl Splitter {
    fn reference(&self, term: Term, ty: Type) -> Expr {
        let mut state = self.state.borrow_mut();
        state.push(term);
        Expr::column(self.width + state.len() - 1, ty)
    }

    fn term(&self, expr: &Expr) -> Result<Term> {
        if expr.depth > MOST_DEPTH {
            return Err(Error::translation(format!(
                "an expression in `scan` can be at most {MOST_DEPTH} levels deep"
            ))
            .hint("compute part of it in an `extend` before the `scan`"));
        }
        Ok(self.stateful(expr).unwrap_or_else(|| self.stateless(expr)))
    }

    fn stateful(&self, expr: &Expr) -> Option<Term> {
        if let Some(index) = expr.as_column() {
            return Some(self.state.borrow()[index.checked_sub(self.width)?].clone());
        }
        let terms: Vec<_> = expr.arguments.iter().map(|argument| self.stateful(argument)).collect();
        terms.iter().any(Option::is_some).then(|| {
            let terms = terms
                .into_iter()
                .zip(&expr.arguments)
                .map(|(term, it)| term.unwrap_or_else(|| self.stateless(it)));
            Term::Apply(expr.clone(), terms.collect())
        })
    }

    fn stateless(&self, expr: &Expr) -> Term {
        expr.as_constant()
            .cloned()
            .map(Term::Constant)
            .or(expr.as_column().map(Term::Current))
            .unwrap_or_else(|| {
                let mut computed = self.computed.borrow_mut();
                computed.push(expr.clone());
                Term::Current(self.width + computed.len() - 1)
            })
    }
}

impl Planner<'_> {
    pub(super) fn scan(
        &mut self,
        input: &Plan,
        declarations: &[ast::Parameter],
        written: &[ast::ScanStep],
        operator: &ast::Operator,
    ) -> Result<Plan> {
        let [match_id] = self.properties(operator, &grammar::SCAN)?;
        let mut namer = Namer::beside(&input.schema);
        let (declared, mut defaults) = self.variables(declarations, &mut namer)?;
        // A column that a step sets is a variable too, and starts from the row's own value.
        let targets = written.iter().flat_map(|step| &step.assignments);
        let overwritten: IndexSet<usize> =
            targets.filter_map(|(name, _)| input.schema.position(&name.text)).collect();
        let unset: Vec<Term> = (defaults.iter().cloned().map(Term::Constant))
            .chain(overwritten.iter().map(|&column| Term::Current(column)))
            .collect();
        defaults.extend(overwritten.iter().map(|&column| Scalar::null(input.schema[column].ty)));
        let variables: Schema =
            declared.iter().chain(overwritten.iter().map(|&column| &input.schema[column])).cloned().collect();
        let match_id =
            match_id.map(|name| ast::Name { text: name.value().to_string(), span: operator.keyword.span });
        let match_id = match_id.map(|name| namer.claim(&name)).transpose()?;
        check_steps(written)?;

        let splitter =
            Splitter { width: input.schema.len(), state: RefCell::default(), computed: RefCell::default() };
        let readable: Schema = input.schema.iter().chain(declared.iter()).cloned().collect();
        let hook = |planner: &mut Planner, expr: &ast::Expr| {
            let (target, name) = match &expr.kind {
                // The current row has no value for a variable until its step has matched.
                Syntax::Name(name) => {
                    return Ok(declared.position(name).map(|index| Expr::constant(defaults[index].clone())));
                }
                Syntax::Member { target, name } => (target, name.clone()),
                Syntax::Index { target, index } if let Syntax::Literal(key) = &index.kind => {
                    (target, ast::Name { text: key.value().to_string(), span: index.span })
                }
                _ => return Ok(None),
            };
            let is_target =
                |step: &ast::ScanStep| matches!(&target.kind, Syntax::Name(name) if *name == step.name.text);
            let Some(step) = written.iter().position(is_target) else { return Ok(None) };
            let column = planner.position(&readable, &name)?;
            let term = match variables.position(&name.text) {
                Some(index) => Term::Variable { step, index },
                None => Term::Matched { step, column },
            };
            Ok(Some(splitter.reference(term, readable[column].ty)))
        };
        let row = Row { hook: Some(&hook), ..Row::of(input) };
        let mut steps = Vec::with_capacity(written.len());
        for step in written {
            let output = step.output.as_ref().map(|word| Scalar::of(&word.text));
            let condition = splitter.term(&self.condition(&step.condition, row)?)?;
            let mut assignments = unset.clone();
            for (name, value) in &step.assignments {
                let index = variables.position(&name.text).ok_or_else(|| undeclared(name, &variables))?;
                let bound = self.scalar(value, row)?;
                assignments[index] = splitter.term(&self.assigned(bound, &variables[index], value)?)?;
            }
            steps.push(Step {
                is_optional: step.is_optional,
                output: choice("output", output.as_ref(), &OUTPUTS)?,
                condition,
                assignments,
            });
        }

        let widened = input.append(splitter.computed.take().into_iter().map(|expr| ("".into(), expr)));
        let added =
            variables.iter().cloned().chain([Field::new(match_id.clone().unwrap_or_default(), Type::Long)]);
        let (first_added, schema) =
            (widened.schema.len(), widened.schema.iter().cloned().chain(added).collect());
        let scanned = Plan::new(
            schema,
            Op::Sequences {
                input: widened,
                steps: Arc::new(Steps { steps, defaults }),
                is_partitioned: false,
            },
        );
        let first_overwritten = first_added + declared.len();
        let kept = (0..input.schema.len()).map(|column| {
            overwritten.get_index_of(&column).map_or(column, |index| first_overwritten + index)
        });
        let match_id = match_id.map(|_| first_added + variables.len());
        Ok(scanned.select(kept.chain(first_added..first_overwritten).chain(match_id)))
    }

    /// The declared variables, and their defaults.
    fn variables(
        &mut self,
        declarations: &[ast::Parameter],
        namer: &mut Namer,
    ) -> Result<(Schema, Vec<Scalar>)> {
        let (mut fields, mut defaults) = (Vec::new(), Vec::new());
        for ast::Parameter { name, ty, default } in declarations {
            let ParameterType::Scalar(ty) = ty else {
                return Err(Error::translation("a variable cannot be a table").at(name.span));
            };
            let field = Field::new(namer.claim(name)?, *ty);
            defaults.push(match default {
                Some(written) => {
                    let value = Expr::constant(self.constant(written)?);
                    crate::engine::evaluate_constant(&self.assigned(value, &field, written)?, self.control)?
                }
                None => Scalar::null(*ty),
            });
            fields.push(field);
        }
        Ok((fields.into(), defaults))
    }

    fn assigned(&mut self, value: Expr, variable: &Field, written: &ast::Expr) -> Result<Expr> {
        let Field { name, ty, .. } = variable;
        if value.ty.common(*ty).is_none() {
            return Err(Error::translation(format!("`{name}` is {ty:#}, and this is {:#}", value.ty))
                .at(written.span)
                .hint(format!("convert it with `to{ty}`")));
        }
        self.cast(value, *ty)
    }
}

fn check_steps(steps: &[ast::ScanStep]) -> Result<()> {
    for (index, ast::ScanStep { name, .. }) in steps.iter().enumerate() {
        if index == MOST_STEPS {
            return Err(
                Error::translation(format!("`scan` can have at most {MOST_STEPS} steps")).at(name.span)
            );
        }
        if steps[..index].iter().any(|earlier| earlier.name.text == name.text) {
            return Err(Error::translation(format!("there is already a step `{}`", name.text)).at(name.span));
        }
    }
    Ok(())
}

fn undeclared(name: &ast::Name, variables: &Schema) -> Error {
    Error::translation(format!("`{}` is not declared, so a step cannot set it", name.text))
        .at(name.span)
        .hint(format!("add it to `declare ({}: type)`", name.text))
        .suggest(&name.text, variables.names())
}
