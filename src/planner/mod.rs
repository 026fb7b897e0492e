//! Syntax tree and catalog to typed plan. Every error about a name or a type arises here.

mod build;
mod builtins;
mod columns;
mod graph;
mod invocation;
mod kept;
mod lists;
mod names;
mod operators;
mod outline;
mod plugins;
mod repeatable;
mod rewrite;
mod scalar;
mod scope;
mod statement;
mod tables;
mod terms;

use std::rc::Rc;
use std::sync::Arc;

pub use graph::names_graph_tables;
pub use kept::Declaration;
pub use outline::Declared;
pub use plugins::{PLUGINS, Plugin, REFUSED as REFUSED_PLUGINS};
use scope::Scope;
pub use statement::needs_cluster;

use crate::error::{Error, Result};
use crate::formats::OpenFiles;
use crate::functions::Settings;
use crate::parser::ast;
use crate::plan::graph::GraphPlan;
use crate::plan::{Expr, Plan};
use crate::render::Render;
use crate::runtime::Control;
use crate::source::Source;
use crate::types::{Datetime, Scalar, Schema, Table, Type};

/// The names that a query may use without declaring them.
pub trait Catalog {
    /// In the order that a wildcard takes them.
    fn table_names(&self) -> Result<Vec<String>>;
    fn table(&self, name: &str) -> Result<Option<Arc<dyn Source>>>;
    fn function_names(&self) -> Result<Vec<String>>;

    /// The functions that a wildcard takes for tables.
    fn view_names(&self) -> Result<Vec<String>>;
    /// A stored function's text: `(parameters) { body }`.
    fn function(&self, name: &str) -> Result<Option<String>>;
    fn parameter(&self, name: &str, ty: Type) -> Result<Option<Scalar>>;
    fn files(&self) -> &OpenFiles;
}

/// One result of a query. `fork` and `facet` give several.
pub struct Planned {
    pub name: Option<String>,
    pub plan: Plan,
    pub render: Option<Render>,
}

/// Plans one query, after the declarations that precede it.
pub struct Planner<'a> {
    catalog: &'a dyn Catalog,
    control: &'a Control,
    pub settings: Settings,
    /// For completion: no data is read, so whatever a subquery or a file would decide is empty.
    pub is_dry: bool,
    scope: Scope,
    kept: kept::KeptNames,
    /// The text that the spans in hand refer to.
    source: Arc<str>,
    /// How many pipelines enclose the expression in hand.
    pipelines: usize,
    /// The `render` that ended the latest inner pipeline to have one, and that pipeline's columns.
    inner_render: Option<(Schema, Render)>,
    /// The subqueries that enclose the expression in hand, from the outside in.
    subqueries: Vec<operators::OpenSubquery>,
    calls: usize,
    steps: usize,
}

/// What an expression turns out to be.
#[derive(Clone)]
enum Binding {
    Scalar(Expr),
    Table(Plan),
    Graph(Rc<GraphPlan>),
}

/// Gets the first look at each node of an expression, so an operator can give it a meaning of its own.
type Hook<'r> = dyn Fn(&mut Planner, &ast::Expr) -> Result<Option<Expr>> + 'r;

/// The columns that an expression may name.
#[derive(Clone, Copy, Default)]
struct Row<'r> {
    schema: Option<&'r Schema>,
    /// Where the columns come from, if those that hold one value may stand for it.
    input: Option<&'r Plan>,
    allows_windows: bool,
    hook: Option<&'r Hook<'r>>,
    name_hook: Option<&'r names::NameHook<'r>>,
}

impl<'r> Row<'r> {
    fn of(input: &'r Plan) -> Row<'r> {
        Row { schema: Some(&input.schema), ..Row::default() }
    }

    /// For an operator that evaluates in row order: `extend`, `project` and `where`.
    fn in_order(input: &'r Plan) -> Row<'r> {
        Row { input: Some(input), allows_windows: input.is_serialized, ..Row::of(input) }
    }
}

impl<'a> Planner<'a> {
    pub fn new(catalog: &'a dyn Catalog, control: &'a Control, is_adxlite: bool) -> Planner<'a> {
        Planner {
            catalog,
            control,
            settings: Settings { now: Datetime::now(), is_adxlite, ..Settings::default() },
            is_dry: false,
            scope: Scope::default(),
            kept: Default::default(),
            source: "".into(),
            pipelines: 0,
            inner_render: None,
            subqueries: Vec::new(),
            calls: 0,
            steps: 0,
        }
    }

    /// Runs part of the query now, because the rest of the plan depends on its rows.
    fn run(&self, plan: &Plan) -> Result<Table> {
        if self.is_dry {
            Ok(Table::new(plan.schema.clone(), Vec::new()))
        } else if let Some(subquery) = plan.subtable.and_then(|depth| self.subqueries.get(depth)) {
            Err(subquery.abandon())
        } else {
            crate::engine::run(plan, self.control)
        }
    }

    /// Tests turn the rewrites and constant folding off, to show that they change no answer.
    fn optimizes(&self) -> bool {
        self.settings.options.get("query_optimize").and_then(|value| value.value().as_bool()) != Some(false)
    }

    /// Bounds the work of expanding functions, and the size of what they expand to.
    fn check_size(&mut self, size: usize, most: usize) -> Result<()> {
        // Completion must give up sooner than a query.
        let most_steps = if self.is_dry { 50_000 } else { 3_000_000 };
        self.steps += 1;
        if size > most || self.steps > most_steps {
            return Err(Error::translation(
                "the query is too large once its `let` statements and functions are expanded",
            )
            .hint(
                "wrap a table that is used repeatedly in `materialize`, or keep a repeated value in a column",
            ));
        }
        self.control.check()
    }
}
