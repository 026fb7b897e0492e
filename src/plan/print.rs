//! A plan as text, for `.show queryplan`.
//!
//! Like a query, it reads from the source downward, an operator to a line. An operator's further inputs are
//! indented below it.

use std::sync::{Arc, OnceLock};

use foldhash::HashMap;

use super::graph::Selection;
use super::{Aggregation, Expr, ExprKind, Op, PatternPart, Plan};
use crate::error::Result;
use crate::runtime::Control;
use crate::runtime::stack::descend;
use crate::source::Step;
use crate::types::{Scalar, Schema, Table, Type, Value, quote_name};

/// A longer constant, such as the list that a table gave to `in`, is cut short.
const MOST_CONSTANT_CHARS: usize = 80;

impl Plan {
    pub fn lines(&self, control: &Control) -> Result<Vec<String>> {
        let mut printer = Printer { lines: Vec::new(), materialized: HashMap::default(), control };
        printer.plan(self, 0)?;
        Ok(printer.lines)
    }
}

struct Printer<'c> {
    lines: Vec<String>,
    /// The number of each materialized table so far. Its input is printed only once, as it runs only once.
    materialized: HashMap<*const OnceLock<Table>, usize>,
    control: &'c Control,
}

impl Printer<'_> {
    fn plan(&mut self, plan: &Plan, depth: usize) -> Result<()> {
        let mut text = describe(plan);
        let (before, below) = match &plan.op {
            Op::Materialize { rows, .. } => {
                let next = self.materialized.len() + 1;
                let number = *self.materialized.entry(Arc::as_ptr(rows)).or_insert(next);
                text += &format!(" #{number}");
                (&[][..], if number == next { plan.inputs() } else { &[] })
            }
            Op::Union(legs) => (&[][..], &legs[..]),
            _ => plan.inputs().split_at(plan.inputs().len().min(1)),
        };
        before.iter().try_for_each(|input| descend(|| self.plan(input, depth)))?;
        self.push(depth, &text)?;
        for (position, input) in below.iter().enumerate() {
            if below.len() > 1 {
                self.push(depth + 1, &format!("Input {}", before.len() + position + 1))?;
            }
            descend(|| self.plan(input, depth + 1 + usize::from(below.len() > 1)))?;
        }
        Ok(())
    }

    fn push(&mut self, depth: usize, text: &str) -> Result<()> {
        self.control.ensure_room(2 * depth + text.len())?;
        self.lines.push("  ".repeat(depth) + text);
        Ok(())
    }
}

/// One operator, without its inputs.
fn describe(plan: &Plan) -> String {
    let own = names(&plan.schema);
    let input = plan.inputs().first().map(|input| names(&input.schema)).unwrap_or_default();
    let show = |it: &Expr| expr(it, &input);
    let set = |(name, it): (&String, &Expr)| match it.as_column() {
        Some(index) if input[index] == *name => name.clone(),
        _ => format!("{name} = {}", show(it)),
    };
    let added = || own[input.len()..].join(", ");
    let equal =
        |left: &Expr, right: &Expr, theirs: &[String]| format!("{} == {}", show(left), expr(right, theirs));
    match &plan.op {
        Op::Scan { name: Some(name), .. } => format!("Scan {name} ({})", own.join(", ")),
        Op::Scan { name: None, .. } => format!("Values ({})", own.join(", ")),
        Op::Subtable(_) => "Subtable".into(),
        Op::Filter { conditions, .. } => format!("Filter {}", list(conditions.iter().map(show))),
        Op::Project { columns, .. } => format!("Project {}", list(own.iter().zip(columns).map(set))),
        Op::Aggregate { keys, aggregations, .. } => {
            let mut results = own[keys.len()..].iter().cloned();
            let calls = list(aggregations.iter().map(|it| {
                format!("{} = {}", list(results.by_ref().take(it.width)), aggregation(it, &input))
            }));
            let by = list(own.iter().zip(keys).map(set));
            match (aggregations.is_empty(), keys.is_empty()) {
                (_, true) => format!("Aggregate {calls}"),
                (true, false) => format!("Aggregate by {by}"),
                (false, false) => format!("Aggregate {calls} by {by}"),
            }
        }
        Op::Sort { keys, .. } => {
            let keys = keys.iter().map(|(key, direction)| {
                let order = if direction.descending { "desc" } else { "asc" };
                let nulls = match (direction.descending, direction.nulls_first) {
                    (true, true) => " nulls first",
                    (false, false) => " nulls last",
                    _ => "",
                };
                format!("{} {order}{nulls}", show(key))
            });
            format!("Sort {}", list(keys))
        }
        Op::Take { count, .. } => format!("Take {count}"),
        Op::Join(join) => {
            let kind = if join.is_innerunique { "innerunique".into() } else { format!("{:?}", join.kind) };
            let theirs = names(&join.right.schema);
            let keys = list(join.keys.iter().map(|(left, right)| equal(left, right, &theirs)));
            format!("Join {} on {keys}", kind.to_lowercase())
        }
        Op::Expand { expansion, .. } => {
            format!("Expand {} into {}", list(expansion.items.iter().map(|(item, _)| show(item))), added())
        }
        Op::Parse { text, pattern, filters, .. } => {
            let mut captures = own[input.len()..].iter();
            let parts = pattern.parts.iter().map(|part| match part {
                PatternPart::Text(text) => constant(&Scalar::of(text)),
                PatternPart::Skip => "*".into(),
                PatternPart::Capture(ty) => format!("{}:{ty}", captures.next().map_or("", String::as_str)),
            });
            let verb = if *filters { "ParseWhere" } else { "Parse" };
            format!("{verb} {} with {}", show(text), parts.collect::<Vec<_>>().join(" "))
        }
        Op::Sequences { steps, .. } => format!("Sequences steps={} into {}", steps.steps.len(), added()),
        Op::Transform { name, .. } => format!("Transform {name} ({})", own.join(", ")),
        Op::Union(_) => "Union".into(),
        Op::Materialize { .. } => "Materialize".into(),
        Op::Apply { .. } => "Apply".into(),
        Op::Partition { key, .. } => format!("Partition by {}", show(key)),
        Op::Unpack { bags, .. } => format!("Unpack {} into {}", input[*bags], added()),
        Op::FirstDistinct { count, .. } => format!("FirstDistinct {count}"),
        Op::IngestionTime { .. } => "IngestionTime".into(),
        Op::Consume(_) => "Consume".into(),
        Op::IpLookup(lookup) => {
            let theirs = names(&lookup.table.schema);
            let mut keys = lookup.keys[0].iter().zip(&lookup.keys[1]);
            let address =
                keys.next().map(|(ours, network)| format!("{} in {}", show(ours), expr(network, &theirs)));
            let keys = keys.map(|(left, right)| equal(left, right, &theirs));
            format!("IpLookup on {}", list(address.into_iter().chain(keys)))
        }
        Op::GraphNodes(_) => format!("GraphNodes ({})", own.join(", ")),
        Op::GraphMatch(matches) => {
            let verb = match matches.selection {
                Selection::Every => "GraphMatch",
                Selection::Shortest { .. } => "GraphShortestPaths",
            };
            format!("{verb} hops={} ({})", matches.hops.len(), own.join(", "))
        }
    }
}

/// A column with no name, or with the name of an earlier one, is told apart by its position.
fn names(schema: &Schema) -> Vec<String> {
    let mut seen = foldhash::HashSet::default();
    let name = |(index, name)| match name {
        "" => format!("${index}"),
        _ if seen.insert(name) => quote_name(name).into_owned(),
        _ => format!("{}${index}", quote_name(name)),
    };
    schema.names().enumerate().map(name).collect()
}

fn list(items: impl Iterator<Item = String>) -> String {
    items.collect::<Vec<_>>().join(", ")
}

fn aggregation(aggregation: &Aggregation, columns: &[String]) -> String {
    let passed = aggregation.arguments.iter().chain(&aggregation.condition).map(|it| expr(it, columns));
    format!("{}({})", aggregation.function.name, arguments(passed, &aggregation.constants).join(", "))
}

/// Puts the `const` arguments back among the others.
fn arguments(passed: impl Iterator<Item = String>, constants: &[(usize, Scalar)]) -> Vec<String> {
    let mut all: Vec<String> = passed.collect();
    constants.iter().for_each(|(position, value)| all.insert(all.len().min(*position), constant(value)));
    all
}

fn expr(node: &Expr, columns: &[String]) -> String {
    let plain = |it: &Expr| descend(|| expr(it, columns));
    let operand = |it: &Expr| if is_infix(it) { format!("({})", plain(it)) } else { plain(it) };
    let converted =
        |part: String| if node.ty == Type::Dynamic { part } else { format!("to{}({part})", node.ty) };
    let operands = node.arguments.iter().map(operand);
    match &node.kind {
        ExprKind::Column(index) => columns[*index].clone(),
        ExprKind::Constant(value) => constant(value),
        ExprKind::Unknown => "?".into(),
        ExprKind::Cast => format!("to{}({})", node.ty, plain(&node.arguments[0])),
        ExprKind::And => operands.collect::<Vec<_>>().join(" and "),
        ExprKind::Or => operands.collect::<Vec<_>>().join(" or "),
        ExprKind::Path { steps, .. } => {
            let steps = steps.iter().map(|step| match step {
                Step::Key(key) if quote_name(key) == **key => format!(".{key}"),
                Step::Key(key) => quote_name(key).into_owned(),
                Step::Index(index) => format!("[{index}]"),
                Step::Items => "[*]".into(),
            });
            converted(operands.chain(steps).collect())
        }
        ExprKind::Call(call) if is_infix(node) => {
            arguments(operands, &call.constants).join(&format!(" {} ", call.name))
        }
        ExprKind::Call(call) => {
            let arguments = arguments(node.arguments.iter().map(plain), &call.constants).join(", ");
            match call.item {
                Some(index) => converted(format!("{}({arguments})[{index}]", call.name)),
                None => format!("{}({arguments})", call.name),
            }
        }
    }
}

fn is_infix(node: &Expr) -> bool {
    match &node.kind {
        ExprKind::Call(call) => {
            call.properties.is_operator && node.arguments.len() + call.constants.len() == 2
        }
        kind => matches!(kind, ExprKind::And | ExprKind::Or),
    }
}

fn constant(value: &Scalar) -> String {
    let mut text = match (value.ty(), value.value()) {
        (Type::String | Type::Dynamic, value) => value.to_json(),
        (_, Value::Null) => "null".into(),
        (_, value) => value.to_string(),
    };
    if let Some((end, _)) = text.char_indices().nth(MOST_CONSTANT_CHARS) {
        text.replace_range(end.., "...");
    }
    match value.ty() {
        Type::String => text,
        Type::Bool | Type::Int | Type::Long | Type::Real if !value.value().is_null() => text,
        ty => format!("{ty}({text})"),
    }
}
