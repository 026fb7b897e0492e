//! The arguments that the plugins over a timeline share, and the plan that they all become.

use super::Invocation;
use crate::engine::Transform;
use crate::engine::timeline::{Analysis, Bins, Events, Timeline, ticks, whole_ticks};
use crate::error::{Error, Result};
use crate::parser::ast;
use crate::plan::{Expr, Plan};
use crate::planner::build::NamedExpr;
use crate::planner::names::Namer;
use crate::planner::operators::choice;
use crate::planner::{Planner, Row};
use crate::types::{Field, Type, Value};

/// A plugin's input, as far as its arguments have been read.
pub(super) struct Study {
    pub input: Plan,
    pub time: Field,
    time_expr: Expr,
    pub id: Expr,
    pub extras: Vec<Expr>,
    timeline: Timeline,
}

impl Planner<'_> {
    /// A column that a plugin is given, with its name.
    pub(super) fn argument_column(&mut self, input: &Plan, expr: &ast::Expr) -> Result<NamedExpr> {
        let bound = self.scalar(expr, Row::of(input))?;
        let name = bound.as_column().map(|index| input.schema[index].name.clone());
        Ok((
            name.ok_or_else(|| Error::translation("this must be a column of the input").at(expr.span))?,
            bound,
        ))
    }
}

impl Study {
    /// Without an `id`, all the rows have the same one.
    pub fn new(
        planner: &mut Planner,
        invocation: &Invocation,
        id: Option<&ast::Expr>,
        time: &ast::Expr,
    ) -> Result<Study> {
        let input = invocation.input()?.clone();
        let id = id.map_or(Ok(Expr::null(Type::Bool)), |id| planner.scalar(id, Row::of(&input)))?;
        let (name, time_expr) = planner.argument_column(&input, time)?;
        let time_expr = planner.typed_as(time_expr, Type::Datetime);
        let ty = time_expr.ty;
        if !(ty.is_number() || matches!(ty, Type::Datetime | Type::Timespan)) {
            let complaint =
                format!("needs a timeline of datetimes, timespans or numbers, and `{name}` is {ty:#}");
            return Err(invocation.misuse(&complaint).at(time.span));
        }
        let timeline = Timeline { ty, start: None, end: None, bins: Bins::Fixed { origin: 0, size: 1 } };
        Ok(Study { input, time: Field::new(name, ty), time_expr, id, extras: Vec::new(), timeline })
    }

    /// The type of a difference between two points.
    pub fn length_type(&self) -> Type {
        match self.time.ty {
            Type::Datetime => Type::Timespan,
            Type::Int => Type::Long,
            ty => ty,
        }
    }

    fn measure(&self, value: Value, ty: Type) -> Result<i64> {
        let is_whole = value.as_real().is_none_or(|real| real.fract() == 0.0);
        let fits =
            value.ty() == ty || (value.ty().is_number() && ty.is_number() && (is_whole || !ty.is_integer()));
        ticks(value, self.time.ty)?.filter(|_| fits).ok_or_else(|| {
            Error::translation(format!("this must be {ty:#}, to suit the timeline `{}`", self.time.name))
        })
    }

    pub fn length_of(&self, value: Value) -> Result<i64> {
        let length = self.measure(value, self.length_type())?;
        if value.as_real().is_some_and(|real| whole_ticks(real).is_none()) {
            return Err(Error::translation("a length on a timeline may have at most six decimals")
                .hint("round it, or multiply the timeline into a smaller unit"));
        }
        if length < 0 { Err(Error::translation("this cannot be negative")) } else { Ok(length) }
    }

    fn constant(planner: &mut Planner, expr: &ast::Expr, read: impl Fn(Value) -> Result<i64>) -> Result<i64> {
        let value = planner.constant(expr)?;
        read(value.value()).map_err(|error| error.at(expr.span))
    }

    pub fn point(&self, planner: &mut Planner, expr: &ast::Expr) -> Result<i64> {
        Study::constant(planner, expr, |value| self.measure(value, self.time.ty))
    }

    pub fn length(&self, planner: &mut Planner, expr: &ast::Expr) -> Result<i64> {
        Study::constant(planner, expr, |value| self.length_of(value))
    }

    /// Bins that are counted from the start, if one is set yet, and else as `bin` counts them.
    pub fn bins(&self, planner: &mut Planner, size: &ast::Expr) -> Result<Bins> {
        let written = planner.constant(size)?;
        match written.ty() {
            Type::String if self.time.ty == Type::Datetime => {
                let choices = [("week", Bins::Weeks), ("month", Bins::Months(1)), ("year", Bins::Months(12))];
                choice("bin", Some(&written), &choices)
            }
            _ => match self.length(planner, size)? {
                0 => Err(Error::translation("a bin must be more than zero")),
                size => Ok(Bins::Fixed { origin: self.timeline.start.unwrap_or(0), size }),
            },
        }
        .map_err(|error| error.at(size.span))
    }

    pub fn binned(mut self, planner: &mut Planner, size: &ast::Expr) -> Result<Study> {
        self.timeline.bins = self.bins(planner, size)?;
        Ok(self)
    }

    pub fn between(mut self, planner: &mut Planner, start: &ast::Expr, end: &ast::Expr) -> Result<Study> {
        (self.timeline.start, self.timeline.end) =
            (Some(self.point(planner, start)?), Some(self.point(planner, end)?));
        Ok(self)
    }

    /// The result has the `leading` columns, the dimensions, and then the `trailing` columns.
    pub fn plan(
        self,
        planner: &mut Planner,
        dimensions: &[&ast::Expr],
        [leading, trailing]: [&[Field]; 2],
        analysis: impl Analysis,
    ) -> Result<Plan> {
        let mut read = vec![self.time_expr, self.id];
        let mut namer = Namer::default();
        let mut unique = |name: Option<&str>, ty| Field::new(namer.unique(name), ty);
        let mut fields: Vec<Field> =
            leading.iter().map(|field| unique(Some(&field.name), field.ty)).collect();
        for dimension in dimensions {
            let expr = planner.scalar(dimension, Row::of(&self.input))?;
            fields.push(unique(planner.natural_name(dimension).as_deref(), expr.ty));
            read.push(expr);
        }
        fields.extend(trailing.iter().map(|field| unique(Some(&field.name), field.ty)));
        let types: Vec<Type> = leading.iter().chain(trailing).map(|field| field.ty).collect();
        let input =
            self.input.project(read.into_iter().chain(self.extras).map(|expr| ("".into(), expr)).collect());
        let (timeline, dimensions) = (self.timeline, dimensions.len());
        Ok(Transform::plan("timeline", fields.into(), &[&input], move |inputs, control| {
            analysis(Events::read(&inputs[0], dimensions, timeline, control)?, &types)
        }))
    }
}
