//! Calls: to the registry's functions, and to the few that are about the query itself.

use super::scope::Meaning;
use super::{Binding, Planner, Row, Symbol};
use crate::error::{Error, Missing, Result, Span};
use crate::functions::{self, Argument, Body, Function, Nature, ResolvedCall};
use crate::parser::ast::{self, ExprKind as Syntax};
use crate::plan::{Call, Expr, Origin, Plan};
use crate::source::Step;
use crate::types::{Dynamic, Field, Scalar, Schema, Type};
use crate::workspace::library::GET_WATCHLIST;

/// The functions that the planner answers itself.
const INTRINSICS: [&str; 10] = [
    "toscalar",
    "totable",
    "materialize",
    "table",
    "file",
    "column_ifexists",
    "columnifexists",
    "iscolumnexists",
    "column_names_of",
    "database",
];

/// An argument on its way to a built-in.
#[derive(Clone)]
pub(super) struct Operand {
    pub expr: Expr,
    name: Option<String>,
    is_bare_name: bool,
    is_type: bool,
    span: Span,
}

impl Operand {
    pub fn plain(expr: Expr) -> Operand {
        Operand { expr, name: None, is_bare_name: false, is_type: false, span: Span::default() }
    }

    /// Another value in this one's place.
    pub fn with(&self, expr: Expr) -> Operand {
        Operand { expr, ..self.clone() }
    }

    pub fn column(schema: &Schema, index: usize) -> Operand {
        Operand {
            name: Some(schema[index].name.to_string()),
            is_bare_name: true,
            ..Operand::plain(Expr::column(index, schema[index].ty))
        }
    }
}

/// A built-in's body, with its arguments cast and put in order.
pub(super) struct Prepared {
    pub resolved: ResolvedCall,
    pub arguments: Vec<Expr>,
    pub condition: Option<Expr>,
}

impl Prepared {
    /// A result keeps its type only if all the `others` agree on it.
    pub fn forget_differing_types(&mut self, others: impl Iterator<Item = Prepared>) {
        for Prepared { resolved: theirs, .. } in others {
            let ResolvedCall { result, outputs, .. } = &mut self.resolved;
            let outputs =
                outputs.iter_mut().zip(theirs.outputs).map(|(ours, theirs)| (&mut ours.ty, theirs.ty));
            for (ours, _) in
                outputs.chain([(result, theirs.result)]).filter(|(ours, theirs)| **ours != *theirs)
            {
                *ours = Type::Unknown;
            }
        }
    }
}

impl Planner<'_> {
    pub(super) fn call(&mut self, call: &ast::Call, row: Row) -> Result<Binding> {
        let name = call.name.text.as_str();
        if let Some(entry) = self.scope.find(name)
            && matches!(entry.meaning, Meaning::Function(_) | Meaning::Pattern(_))
        {
            self.refer(call.name.span, Symbol::Declared);
            return match entry.meaning {
                Meaning::Pattern(_) => self.pattern(&entry, &call.arguments, None),
                _ => self.invoke(&entry, None, &call.arguments, row),
            };
        }
        if INTRINSICS.contains(&name) || name == "cluster" {
            self.refer(call.name.span, Symbol::BuiltIn);
            self.lint_builtin(&call.name);
            return self.intrinsic(call, row);
        }
        if let Some(function) = functions::scalar(name) {
            let (result, outputs) = self.builtin(function, call, row)?;
            return Ok(Binding::Scalar(if outputs.len() > 1 {
                self.output(result, &outputs, 0)?
            } else {
                result
            }));
        }
        if let Some(entry) = self.stored_function(name, call.name.span)? {
            self.refer(call.name.span, Symbol::StoredFunction);
            return self.invoke(&entry, None, &call.arguments, row);
        }
        if name == GET_WATCHLIST {
            self.refer(call.name.span, Symbol::BuiltIn);
            return self.watchlist(call).map(Binding::Table);
        }
        match self.scope.find(name).map(|entry| self.resolve(&entry)).transpose()? {
            Some(bound)
                if call.arguments.is_empty()
                    && (matches!(bound, Binding::Table(_)) || bound.is_unknown()) =>
            {
                Ok(bound)
            }
            _ => {
                self.report(self.unknown_function(&call.name))?;
                let mut values = call.arguments.iter().map(|argument| &argument.expr);
                values.try_for_each(|value| match value.kind {
                    Syntax::Star | Syntax::Type(_) => Ok(()),
                    _ => self.bind(value, row).map(drop),
                })?;
                Ok(Binding::unknown())
            }
        }
    }

    pub(super) fn unknown_function(&self, name: &ast::Name) -> Error {
        let text = name.text.as_str();
        if functions::aggregate(text).is_some() {
            return Error::translation(format!("`{text}` is an aggregate, so it needs `summarize`"))
                .at(name.span)
                .hint("use it directly in `summarize`, not inside another aggregate");
        }
        if super::graph::is_pattern_function(text) {
            return Error::translation(format!("`{text}` needs a graph pattern"))
                .at(name.span)
                .hint("use it in `graph-match` or `graph-shortest-paths`");
        }
        let stored = self.catalog.function_names().unwrap_or_default();
        let declared = self.scope.entries().map(|entry| entry.name.as_str());
        let builtin =
            functions::all().flat_map(Function::names).chain(INTRINSICS).map(|name| -> &str { name });
        let candidates = builtin.chain(declared).chain(stored.iter().map(String::as_str));
        let error = Error::translation(format!("no function `{text}`")).for_want_of(Missing::Function);
        let error = error.hint("define it with `let` or `.create function`, or in a library");
        error.at(name.span).suggest(text, candidates)
    }

    /// A scalar built-in's result, and the names of its results if it gives them.
    pub(super) fn builtin(
        &mut self,
        function: &'static Function,
        call: &ast::Call,
        row: Row,
    ) -> Result<(Expr, Vec<Field>)> {
        self.refer(call.name.span, Symbol::BuiltIn);
        self.lint_builtin(&call.name);
        if function.nature == Nature::Window && !row.allows_windows {
            return Err(Error::translation(format!("`{}` needs rows in a known order", function.name))
                .at(call.name.span)
                .hint("use it in `extend`, `project` or `where`, after `sort` or `serialize`"));
        }
        let mut operands = match function.nature {
            Nature::Refused => Vec::new(),
            _ => self.operands(&call.arguments, row, &[])?,
        };
        if function.takes_row {
            operands.resize_with(operands.len().max(1), || Operand::plain(Expr::constant(Scalar::of(false))));
            operands.extend(
                row.schema
                    .iter()
                    .flat_map(|schema| (0..schema.len()).map(|index| Operand::column(schema, index))),
            );
        }
        // What `*` stands for in an open schema is nothing that a value could hold.
        operands.retain(|it| {
            !(self.is_untyped_null(it.expr.ty) && it.name.as_ref().is_some_and(|it| it.starts_with('*')))
        });
        let origin = Origin { span: call.name.span, source: self.source.clone() };
        self.scalar_call(function, operands, Some(origin))
    }

    /// One of the results of a function that has several.
    pub(super) fn output(&mut self, results: Expr, outputs: &[Field], index: usize) -> Result<Expr> {
        let result = self.path(results, Step::Index(index as i64))?;
        self.cast(result, outputs[index].ty)
    }

    /// Calls a scalar built-in or an operator by name.
    pub(super) fn apply(&mut self, name: &str, arguments: Vec<Expr>) -> Result<Expr> {
        self.apply_to(name, arguments.into_iter().map(Operand::plain).collect())
    }

    /// `pack_all(true)` over these columns.
    pub(super) fn pack_filled(&mut self, schema: &Schema) -> Result<Expr> {
        let columns = (0..schema.len()).map(|index| Operand::column(schema, index));
        self.apply_to(
            "pack_all",
            [Operand::plain(Expr::constant(Scalar::of(true)))].into_iter().chain(columns).collect(),
        )
    }

    fn apply_to(&mut self, name: &str, operands: Vec<Operand>) -> Result<Expr> {
        let function = functions::scalar(name)
            .ok_or_else(|| Error::unsupported(format!("`{name}` is not supported here")))?;
        Ok(self.scalar_call(function, operands, None)?.0)
    }

    fn scalar_call(
        &mut self,
        function: &'static Function,
        operands: Vec<Operand>,
        origin: Option<Origin>,
    ) -> Result<(Expr, Vec<Field>)> {
        let Prepared { resolved, mut arguments, .. } = self.prepare(function, operands)?;
        let ty = match &resolved.outputs[..] {
            [] => resolved.result,
            [only] => only.ty,
            _ => Type::Dynamic,
        };
        let result = match resolved.body {
            _ if self.is_untyped_null(ty) => Expr::unknown(ty),
            Body::Scalar(kernel) => self.node(
                Call {
                    properties: resolved.properties,
                    constants: resolved.constants,
                    origin,
                    ..Call::internal(function.name, kernel, function.nature)
                }
                .into(),
                arguments,
                ty,
            )?,
            Body::Convert if !arguments.is_empty() => self.cast(arguments.swap_remove(0), ty)?,
            _ => return Err(Error::internal(format!("`{}` has no scalar body", function.name))),
        };
        Ok((result, resolved.outputs))
    }

    /// `*` stands for the columns that are neither `excluded` nor named by another argument.
    pub(super) fn operands(
        &mut self,
        arguments: &[ast::Named],
        row: Row,
        excluded: &[String],
    ) -> Result<Vec<Operand>> {
        let mut operands = Vec::with_capacity(arguments.len());
        for argument in arguments {
            let span = argument.expr.span;
            match (&argument.expr.kind, row.schema) {
                (Syntax::Type(ty), _) => {
                    operands.push(Operand { is_type: true, span, ..Operand::plain(Expr::null(*ty)) })
                }
                (Syntax::Star, Some(schema)) => {
                    let is_named = |name: &str| {
                        excluded.iter().any(|other| other == name)
                            || arguments
                                .iter()
                                .any(|other| matches!(&other.expr.kind, Syntax::Name(other) if other == name))
                    };
                    let rest = (0..schema.len()).filter(|&index| !is_named(&schema[index].name));
                    operands.extend(rest.map(|index| Operand::column(schema, index)));
                }
                _ => {
                    let name = self.argument_name(argument);
                    operands.push(Operand {
                        expr: self.scalar(&argument.expr, row)?,
                        name,
                        is_bare_name: matches!(argument.expr.kind, Syntax::Name(_)),
                        is_type: false,
                        span,
                    });
                }
            }
        }
        Ok(operands)
    }

    pub(super) fn prepare(
        &mut self,
        function: &'static Function,
        operands: Vec<Operand>,
    ) -> Result<Prepared> {
        if operands.iter().any(|operand| self.is_untyped_null(operand.expr.ty)) {
            return self.prepare_with_nulls(function, &operands);
        }
        if operands.iter().any(|operand| operand.expr.ty == Type::Unknown) {
            return self.prepare_untyped(function, &operands);
        }
        let mut given = Vec::with_capacity(operands.len());
        for Operand { expr, name, is_bare_name, is_type, span } in &operands {
            let constant = expr
                .is_invariant()
                .then(|| crate::engine::evaluate_constant(expr, self.control).ok())
                .flatten();
            given.push(Argument {
                ty: expr.ty,
                constant,
                name: name.clone(),
                is_bare_name: *is_bare_name,
                is_type: *is_type,
                span: *span,
            });
        }
        // Once the types fit, what else a function refuses may be for want of a value.
        let is_undecided = operands.iter().any(|operand| operand.expr.is_unknown) && function.accepts(&given);
        let resolved = function.bind(given, &self.settings);
        let resolved = resolved.map_err(|error| if is_undecided { Error::undecided() } else { error })?;
        // The planner's own calls have no spans.
        if let Some(operand) = resolved.converted_dynamic.map(|position| &operands[position])
            && operand.span != Span::default()
            && !operands.iter().any(|operand| operand.expr.is_unknown)
        {
            self.refuse_dynamic_argument(function.name, operand.span);
        }
        let mut arguments = Vec::with_capacity(resolved.passed.len());
        for (position, argument) in &resolved.passed {
            arguments.push(match operands.get(*position) {
                Some(operand) => self.cast(operand.expr.clone(), argument.ty)?,
                None => argument.constant.clone().map_or(Expr::null(argument.ty), Expr::constant),
            });
        }
        let condition = resolved.condition.and_then(|position| operands.get(position));
        let condition = condition.map(|operand| self.cast(operand.expr.clone(), Type::Bool)).transpose()?;
        Ok(Prepared { resolved, arguments, condition })
    }

    /// Tries each type for the operands that have none. A result keeps a type only if all that fit agree.
    fn prepare_untyped(&mut self, function: &'static Function, operands: &[Operand]) -> Result<Prepared> {
        let is_untyped = |operand: &Operand| operand.expr.ty == Type::Unknown;
        let mut fits = Type::ALL.into_iter().filter_map(|ty| {
            let typed = |it: &Operand| Operand {
                expr: if is_untyped(it) { Expr::unknown(ty) } else { it.expr.clone() },
                ..it.clone()
            };
            self.prepare(function, operands.iter().map(typed).collect()).ok()
        });
        let mut prepared = fits.next().ok_or_else(Error::undecided)?;
        // Several operands were only tried with one type at a time, which proves nothing.
        if operands.iter().filter(|operand| is_untyped(operand)).count() > 1 {
            prepared.resolved.result = Type::Unknown;
            prepared.resolved.outputs.iter_mut().for_each(|output| output.ty = Type::Unknown);
            return Ok(prepared);
        }
        prepared.forget_differing_types(fits);
        Ok(prepared)
    }

    fn intrinsic(&mut self, call: &ast::Call, row: Row) -> Result<Binding> {
        let arguments: Vec<&ast::Expr> = call.arguments.iter().map(|argument| &argument.expr).collect();
        let constant = |value| Ok(Binding::Scalar(Expr::constant(value)));
        let only_binds = self.only_binds();
        let position = |name: &Scalar| {
            let found = row.schema.and_then(|schema| Some((schema, schema.position(name.value().as_str())?)));
            let is_undecided = only_binds && found.is_none() && row.schema.is_some_and(Schema::is_open);
            if is_undecided { Err(Error::undecided()) } else { Ok(found) }
        };
        match (call.name.text.as_str(), &arguments[..]) {
            ("toscalar", [.., query]) => match self.bind(query, Row::default())? {
                Binding::Scalar(expr) if expr.reads_columns || expr.is_unknown => Ok(Binding::Scalar(expr)),
                Binding::Scalar(expr) => constant(crate::engine::evaluate_constant(&expr, self.control)?),
                Binding::Graph(_) => Err(super::graph::not_a_table()),
                Binding::Table(plan) => {
                    self.first_cell(&self.first_column(&plan)?.take(1)).map(Binding::Scalar)
                }
            },
            ("totable", [.., query]) => self.table(query).map(Binding::Table),
            ("materialize", [query]) => Ok(Binding::Table(self.table(query)?.materialize())),
            ("table", [name] | [name, _]) => {
                let text = self.constant(name)?;
                self.table_named(text.value().as_str(), name.span).map(Binding::Table)
            }
            ("file", [_, ..]) => self.file(call).map(Binding::Table),
            ("column_ifexists" | "columnifexists", [name, fallback]) => {
                let name = self.column_name(name, row)?;
                match position(&name)? {
                    Some((schema, index)) => Ok(Binding::Scalar(Expr::column(index, schema[index].ty))),
                    None => {
                        self.blind_spots.absent_column = Some(name.value().to_string());
                        self.scalar(fallback, row).map(Binding::Scalar)
                    }
                }
            }
            ("iscolumnexists", [name]) => {
                constant(Scalar::of(position(&self.column_name(name, row)?)?.is_some()))
            }
            ("column_names_of", [table]) => match &self.table(table).map(|table| self.closed(&table))?.schema
            {
                schema if schema.is_open() => Ok(Binding::Scalar(Expr::unknown(Type::Dynamic))),
                schema => constant(Scalar::of(Dynamic::array(schema.names()))),
            },
            ("cluster" | "database", _) => Err(super::tables::other_database()),
            (name, _) => {
                Err(Error::translation(format!("`{name}` cannot take {} arguments", arguments.len())))
            }
        }
    }

    /// A column's name as a string, or written bare.
    pub(super) fn column_name(&mut self, expr: &ast::Expr, row: Row) -> Result<Scalar> {
        match &expr.kind {
            Syntax::Name(name)
                if self.scope.find(name).is_none()
                    || row.schema.is_some_and(|it| it.position(name).is_some()) =>
            {
                Ok(Scalar::of(name))
            }
            _ => self.constant(expr),
        }
    }

    pub(super) fn first_column(&self, plan: &Plan) -> Result<Plan> {
        if plan.schema.is_empty() {
            Err(Error::translation("this table has no columns"))
        } else {
            Ok(plan.select([0]))
        }
    }
}
