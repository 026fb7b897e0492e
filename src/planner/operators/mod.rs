//! Tabular operators, each planned from its syntax and its input.

mod expand;
mod join;
mod literal;
mod make_series;
mod ordering;
mod parse;
mod parse_kv;
mod projection;
mod properties;
mod reduce;
mod scan;
mod search;
mod selection;
mod several;
mod subquery;
mod summarize;
mod top_nested;
mod union;

pub(super) use literal::schema;
pub(super) use properties::{choice, word};
pub(super) use several::may_give_several;

use super::recovery::fallback;
use super::scope::Meaning;
use super::tables::as_table;
use super::{Binding, Planner, Row};
use crate::error::{Error, Result};
use crate::parser::ast::{self, OperatorKind as Kind};
use crate::parser::grammar;
use crate::plan::{Op, Plan};
pub(super) use subquery::OpenSubquery;

impl Planner<'_> {
    pub(super) fn pipeline(
        &mut self,
        input: Option<&ast::Expr>,
        operators: &[ast::Operator],
    ) -> Result<Plan> {
        as_table(self.table_or_graph(input, operators)?)
    }

    pub(super) fn table_or_graph(
        &mut self,
        input: Option<&ast::Expr>,
        operators: &[ast::Operator],
    ) -> Result<Binding> {
        let (operators, _, render) = self.ending(operators)?;
        self.pipelines += 1;
        let result = self.piped(input, operators);
        self.pipelines -= 1;
        if let (Ok(Binding::Table(plan)), Some(render)) = (&result, render) {
            self.inner_render = Some((plan.schema.clone(), render));
        }
        result
    }

    fn piped(&mut self, input: Option<&ast::Expr>, operators: &[ast::Operator]) -> Result<Binding> {
        match (input, operators) {
            (Some(expr), _) => {
                let source = match self.bind_source(expr)? {
                    source if matches!(source, Binding::Graph(_)) || source.is_unknown() => source,
                    other => Binding::Table(as_table(other).map_err(|error| error.at(expr.span))?),
                };
                self.stages(source, self.source_name(expr), operators)
            }
            (None, [first, rest @ ..]) => {
                let plan = self.attempt(first.keyword.span, |planner| {
                    let plan = planner.first_operator(first)?;
                    planner.resolve_ingestion_time(&plan)
                })?;
                self.stages(plan.map_or_else(|| fallback(None, first), Binding::Table), None, rest)
            }
            (None, []) => Err(Error::translation("there is nothing to render")),
        }
    }

    /// `name` is what `union`, `search` and `find` would call the input.
    pub(super) fn operators(
        &mut self,
        plan: Plan,
        name: Option<String>,
        operators: &[ast::Operator],
    ) -> Result<Plan> {
        as_table(self.stages(Binding::Table(plan), name, operators)?)
    }

    fn stages(
        &mut self,
        mut input: Binding,
        mut name: Option<String>,
        operators: &[ast::Operator],
    ) -> Result<Binding> {
        for operator in operators {
            let output = self.attempt(operator.keyword.span, |planner| {
                let output = planner.stage(input.clone(), name.take(), operator)?;
                if let Binding::Table(plan) = &output {
                    planner.check_size(plan.size, super::scalar::MOST_OPERATORS)?;
                }
                Ok(output)
            });
            input = output?.unwrap_or_else(|| fallback(Some(&input), operator));
            if let Kind::As(alias) = &operator.kind {
                name = Some(alias.text.clone());
            }
        }
        Ok(input)
    }

    fn stage(&mut self, input: Binding, name: Option<String>, operator: &ast::Operator) -> Result<Binding> {
        match (input, &operator.kind) {
            (Binding::Graph(graph), _) => self.graph_operator(&graph, operator, false),
            (edges, Kind::MakeGraph(syntax)) => self.make_graph(&as_table(edges)?, syntax, operator),
            (
                input,
                Kind::GraphMarkComponents
                | Kind::GraphMatch(_)
                | Kind::GraphShortestPaths(_)
                | Kind::GraphToTable(_),
            ) => {
                Err(if input.is_unknown() { Error::undecided() } else { super::graph::not_a_graph(operator) })
            }
            (table, _) => {
                let output = self.operator(&as_table(table)?, name, operator)?;
                if !reads_what_it_types(&operator.kind) || matches!(output.op, Op::Take { count: 0, .. }) {
                    self.depend_on_all_types();
                }
                self.resolve_ingestion_time(&output).map(Binding::Table)
            }
        }
    }

    fn first_operator(&mut self, operator: &ast::Operator) -> Result<Plan> {
        match &operator.kind {
            Kind::Print(list) => self.print(list),
            Kind::Range { name, from, to, step } => self.range(name, from, to, step),
            Kind::Datatable { columns, cells } => self.datatable(columns, cells),
            Kind::Externaldata { columns, paths } => {
                self.externaldata(literal::schema(columns)?, paths, &operator.properties)
            }
            Kind::Union(tables) => self.union(None, tables, operator),
            Kind::Evaluate { .. } => self.only_result(None, operator),
            Kind::Search { tables, predicate } => self.search(None, tables, predicate, operator),
            Kind::Find { tables, predicate, project } => {
                self.find(tables, predicate, project.as_ref(), operator)
            }
            _ => Err(unsupported(operator)),
        }
    }

    fn operator(&mut self, input: &Plan, name: Option<String>, operator: &ast::Operator) -> Result<Plan> {
        match &operator.kind {
            Kind::Where(condition) => {
                let condition = self.condition(condition, Row::in_order(input))?;
                if condition.reads_ingestion_time && !self.only_binds() {
                    return self.filter_by_ingestion_time(input, &condition);
                }
                self.watch_filter(input, &condition)?;
                Ok(self.filter(input, condition))
            }
            Kind::Project(list) => self.project(input, list),
            Kind::Extend(list) => self.extend(input, list),
            Kind::Serialize(list) => self.extend(&input.clone().serialized(true), list),
            Kind::ProjectAway(patterns) => self.project_matching(input, patterns, false),
            Kind::ProjectKeep(patterns) => self.project_matching(input, patterns, true),
            Kind::ProjectRename(renames) => self.project_rename(input, renames),
            Kind::ProjectReorder(patterns) => self.project_reorder(input, patterns),
            Kind::ProjectByNames(names) => self.project_by_names(input, names),
            Kind::Summarize { aggregates, by } => self.summarize(input, aggregates, by),
            Kind::MakeSeries(series) => self.make_series(input, series, operator),
            Kind::Distinct(keys) => self.distinct(input, keys),
            Kind::Count(name) => self.count_rows(input, name.as_ref().map_or("Count", |name| &name.text)),
            Kind::Take(count) => Ok(input.take(self.count(count)?)),
            Kind::Sort(keys) => self.sort(input, keys),
            Kind::Top { count, by } => Ok(self.sort(input, by)?.take(self.count(count)?)),
            Kind::Join { right, on } => self.join(input, right, on, operator),
            Kind::Lookup { right, on } => self.lookup(input, right, on, operator),
            Kind::Union(tables) => self.union(Some((name, input.clone())), tables, operator),
            Kind::Parse { filters, text, pattern } => self.parse(input, text, pattern, *filters, operator),
            Kind::Evaluate { .. } | Kind::Fork(_) | Kind::Facet { .. } => {
                self.only_result(Some(input), operator)
            }
            Kind::MvExpand { items, limit } => self.mv_expand(input, items, limit.as_ref(), operator),
            Kind::MvApply { items, limit, body } => {
                self.mv_apply(input, items, limit.as_ref(), body, operator)
            }
            Kind::Partition { key, body } => self.partition(input, key, body),
            Kind::Search { tables, predicate } => {
                self.search(Some((name, input.clone())), tables, predicate, operator)
            }
            Kind::ParseKv { text, keys } => self.parse_kv(input, text, keys, operator),
            Kind::Scan { declarations, steps } => self.scan(input, declarations, steps, operator),
            Kind::TopNested(levels) => self.top_nested(input, levels),
            Kind::TopHitters { count, of, by } => self.top_hitters(input, count, of, by.as_ref()),
            Kind::Sample(count) => self.sample(input, count),
            Kind::SampleDistinct { count, of } => self.sample_distinct(input, count, of),
            Kind::Consume => self
                .properties(operator, &grammar::CONSUME)
                .map(|_| Plan::new(Default::default(), Op::Consume(input.clone()))),
            Kind::Reduce(by) => self.reduce(input, by, operator),
            Kind::Getschema => Ok(literal::getschema(&self.closed(input))),
            Kind::As(name) => {
                self.define(&name.text, Meaning::Known(Binding::Table(input.clone())));
                Ok(input.clone())
            }
            Kind::Invoke(call) => {
                let entry = match self.scope.find(&call.name.text) {
                    Some(entry) => Some(entry),
                    None => self.stored_function(&call.name.text, call.name.span)?,
                };
                let entry = entry.ok_or_else(|| self.unknown_function(&call.name))?;
                as_table(self.invoke(&entry, Some(input.clone()), &call.arguments, Row::default())?)
            }
            Kind::Render(_) => Err(Error::translation("`render` must be the last operator of a query")
                .hint("nothing can follow it; move it to the end")),
            Kind::Find { .. }
            | Kind::Print(_)
            | Kind::Range { .. }
            | Kind::Datatable { .. }
            | Kind::Externaldata { .. } => Err(Error::translation(format!(
                "`{}` begins a query, so it cannot follow `|`",
                operator.keyword.text
            ))),
            _ => Err(unsupported(operator)),
        }
    }
}

/// Whether the operator's result depends only on the types of the columns that it reads. That of `getschema` does not.
fn reads_what_it_types(operator: &Kind) -> bool {
    use Kind::*;
    match operator {
        Evaluate { call, .. } => call.name.text == "bag_unpack",
        Where(_)
        | Project(_)
        | Extend(_)
        | Serialize(_)
        | ProjectAway(_)
        | ProjectKeep(_)
        | ProjectRename(_)
        | ProjectReorder(_)
        | Summarize { .. }
        | MakeSeries(_)
        | Distinct(_)
        | Count(_)
        | Take(_)
        | Sort(_)
        | Top { .. }
        | Join { .. }
        | Lookup { .. }
        | Parse { .. }
        | ParseKv { .. }
        | MvExpand { .. }
        | MvApply { .. }
        | Partition { .. }
        | TopNested(_)
        | TopHitters { .. }
        | As(_)
        | Invoke(_) => true,
        _ => false,
    }
}

fn unsupported(operator: &ast::Operator) -> Error {
    // The parser has reported it.
    if matches!(operator.kind, Kind::Error) {
        return Error::undecided();
    }
    Error::unsupported(format!("`{}` is not supported", operator.keyword.text))
        .hint(super::tables::ONE_DATABASE)
}
