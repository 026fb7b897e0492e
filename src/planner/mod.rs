//! Syntax tree and catalog to typed plan. Every error about a name or a type arises here.

mod analysis;
mod blind_spots;
mod build;
mod builtins;
mod catalog;
mod clock;
mod columns;
mod files;
mod graph;
mod ingestion_time;
mod invocation;
mod kept;
mod lints;
mod lists;
mod names;
mod operators;
mod options;
mod outline;
mod plugins;
mod recovery;
mod repeatable;
mod rewrite;
mod scalar;
mod scope;
mod statement;
mod tables;
mod terms;
mod untyped;
mod watchlists;

use std::rc::Rc;

pub use analysis::{Analysis, Purpose, Symbol};
pub use blind_spots::Coverage;
pub use catalog::{Catalog, Data};
pub use clock::Latest;
pub use files::Destination;
pub use graph::names_graph_tables;
pub use kept::Declaration;
pub use outline::Declared;
pub use plugins::{PLUGINS, Plugin, REFUSED as REFUSED_PLUGINS};
use scope::Scope;
pub use statement::needs_cluster;

use crate::error::{Error, Result, SourceText};
use crate::functions::Settings;
use crate::parser::ast;
use crate::plan::graph::GraphPlan;
use crate::plan::{Expr, Plan};
use crate::render::Render;
use crate::runtime::Control;
use crate::types::{Datetime, Scalar, Schema, Table};
use crate::workspace::Workspace;

pub const MAX_STEPS: usize = 3_000_000;
/// For completion, and for finding a failed query's other errors, where nobody will wait.
pub const QUICK_STEPS: usize = 50_000;

/// One result of a query. `fork` and `facet` give several.
pub struct Planned {
    pub name: Option<String>,
    pub plan: Plan,
    pub render: Option<Render>,
}

type Preview<'a> = dyn Fn(&crate::formats::FileSpec) -> Option<Schema> + 'a;

/// Plans one query, after the declarations that precede it.
pub struct Planner<'a> {
    catalog: &'a dyn Catalog,
    /// `None` to bind against schemas alone. Whatever data would decide is then unknown.
    data: Option<&'a dyn Data>,
    control: &'a Control,
    pub settings: Settings,
    /// Lets completion learn the columns of a `file()` without data.
    pub preview: Option<&'a Preview<'a>>,
    workspace: Option<Workspace>,
    clock: clock::Clock,
    /// Every table that the query has named so far.
    pub blind_spots: blind_spots::BlindSpots,
    /// The call of `file()` whose rows a command or a `let` gives a name to. It is only ever compared.
    destination: Option<(*const ast::Call, Destination)>,
    scope: Scope,
    kept: kept::KeptNames,
    /// The text that the spans in hand refer to.
    source: SourceText,
    /// How many pipelines enclose the expression in hand.
    pipelines: usize,
    /// The `render` that ended the latest inner pipeline to have one, and that pipeline's columns.
    inner_render: Option<(Schema, Render)>,
    /// The subqueries that enclose the expression in hand, from the outside in.
    subqueries: Vec<operators::OpenSubquery>,
    /// The names that unnamed columns have been given, such as `Column1`.
    numbered_names: std::collections::HashSet<std::sync::Arc<str>>,
    calls: usize,
    /// Bounds the work of expanding functions. At 0, nothing more is bound.
    pub steps_left: usize,
    recovery: recovery::Recovery,
    analyzed: Option<analysis::Analyzed>,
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
    pub fn new(
        catalog: &'a dyn Catalog,
        data: Option<&'a dyn Data>,
        control: &'a Control,
        is_adxlite: bool,
    ) -> Planner<'a> {
        Planner {
            catalog,
            data,
            control,
            settings: Settings { now: Datetime::now(), is_adxlite, ..Settings::default() },
            preview: None,
            workspace: None,
            clock: Default::default(),
            blind_spots: Default::default(),
            destination: None,
            scope: Scope::default(),
            kept: Default::default(),
            source: "".into(),
            pipelines: 0,
            inner_render: None,
            subqueries: Vec::new(),
            numbered_names: Default::default(),
            calls: 0,
            steps_left: MAX_STEPS,
            recovery: Default::default(),
            analyzed: None,
        }
    }

    /// Whether nothing may be run, so that errors are recorded and binding goes on.
    fn only_binds(&self) -> bool {
        self.data.is_none() || self.clock.is_seeking
    }

    /// Runs part of the query now, because the rest of the plan depends on its rows. `None` without data.
    fn run(&self, plan: &Plan) -> Result<Option<Table>> {
        let Some(data) = self.data.filter(|_| !self.only_binds()) else { return Ok(None) };
        match plan.subtable.and_then(|depth| self.subqueries.get(depth)) {
            Some(subquery) => Err(subquery.abandon()),
            None => data.run(plan).map(Some),
        }
    }

    /// For a result that may depend on the type of a column that is never read.
    fn depend_on_all_types(&self) {
        self.data.inspect(|data| data.files().check_all_types());
    }

    /// The first cell of a plan that has one column.
    fn first_cell(&mut self, plan: &Plan) -> Result<Expr> {
        self.watch_columns(plan, &plan.column(0))?;
        let ty = plan.schema[0].ty;
        let cell = |table: Table| Expr::constant(Scalar::new(ty, table.cells(0).next()));
        Ok(self.run(plan)?.map_or_else(|| Expr::unknown(ty), cell))
    }

    /// Tests turn the rewrites and constant folding off, to show that they change no answer.
    fn optimizes(&self) -> bool {
        self.settings.options.get("query_optimize").and_then(|value| value.value().as_bool()) != Some(false)
    }

    /// Bounds the work of expanding functions, and the size of what they expand to.
    fn check_size(&mut self, size: usize, most: usize) -> Result<()> {
        self.steps_left = if size > most { 0 } else { self.steps_left.saturating_sub(1) };
        if self.steps_left == 0 {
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
