//! The tables of Sentinel and Defender, and the mappings from raw exports to them. Both are plain KQL.

mod definitions;
mod documents;
pub mod library;
pub mod rules;

use std::sync::LazyLock;

use indexmap::IndexMap;

pub use self::documents::{Unreadable, read_text};
use crate::error::{Error, Result};
use crate::parser::ast::{CommandKind, Statement, StatementKind};
use crate::parser::parse_script;
use crate::types::{Field, Schema, Type};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Workspace {
    Defender,
    Sentinel,
}

/// Each table's command, which is parsed only when a query names it.
type Commands = LazyLock<IndexMap<&'static str, &'static str>>;

static DEFENDER: Commands = LazyLock::new(|| commands(include_str!("defender.kql")));
static SENTINEL: Commands = LazyLock::new(|| commands(include_str!("sentinel.kql")));
static AZURE_MONITOR: Commands = LazyLock::new(|| commands(include_str!("azure_monitor.kql")));

/// Every table in Log Analytics has these, though not every reference lists them.
const STANDARD_COLUMNS: [(&str, Type); 7] = [
    ("SourceSystem", Type::String),
    ("TenantId", Type::String),
    ("Type", Type::String),
    ("_BilledSize", Type::Real),
    ("_IsBillable", Type::String),
    ("_ItemId", Type::String),
    ("_TimeReceived", Type::Datetime),
];

/// Custom tables have these as well.
const RESOURCE_COLUMNS: [(&str, Type); 2] =
    [("_ResourceId", Type::String), ("_SubscriptionId", Type::String)];

/// Each is a script of `let` statements, with a scope of its own.
const MAPPINGS: [&str; 8] = [
    include_str!("mappings/azure_activity.kql"),
    include_str!("mappings/cef.kql"),
    include_str!("mappings/cloudtrail.kql"),
    include_str!("mappings/entra.kql"),
    include_str!("mappings/event_log.kql"),
    include_str!("mappings/iis.kql"),
    include_str!("mappings/microsoft365.kql"),
    include_str!("mappings/syslog.kql"),
];

/// Sentinel's column for the time of a row, and Defender's.
pub const TIME_COLUMNS: [&str; 2] = ["TimeGenerated", "Timestamp"];

fn commands(script: &'static str) -> IndexMap<&'static str, &'static str> {
    let named = |line: &'static str| Some((line.strip_prefix(".create table ")?.split_once(' ')?.0, line));
    script.lines().filter_map(named).collect()
}

impl Workspace {
    pub const ALL: [Workspace; 2] = [Workspace::Defender, Workspace::Sentinel];

    pub fn named(name: &str) -> Option<Workspace> {
        Workspace::ALL.into_iter().find(|workspace| workspace.name().eq_ignore_ascii_case(name))
    }

    pub fn name(self) -> &'static str {
        match self {
            Workspace::Defender => "defender",
            Workspace::Sentinel => "sentinel",
        }
    }

    /// Those that have a table of this name.
    pub fn having(table: &str) -> impl Iterator<Item = Workspace> {
        Workspace::ALL.into_iter().filter(move |workspace| workspace.command(table).is_some())
    }

    /// Those that security queries use most, which are all that `*` stands for.
    pub fn table_names(self) -> impl Iterator<Item = &'static str> {
        self.commands().keys().copied()
    }

    /// The other tables that a workspace may have.
    pub fn further_table_names(self) -> impl Iterator<Item = &'static str> {
        self.further_commands().into_iter().flat_map(|commands| commands.keys().copied())
    }

    /// A table's own columns, and then those that the service adds.
    pub fn with_standard_columns(self, table: &str, schema: &Schema) -> Schema {
        let is_added =
            |(name, _): &(&str, Type)| self == Workspace::Sentinel && schema.position(name).is_none();
        let of_resource = RESOURCE_COLUMNS.into_iter().filter(|_| table.ends_with("_CL"));
        let added = STANDARD_COLUMNS
            .into_iter()
            .chain(of_resource)
            .filter(is_added)
            .map(|(name, ty)| Field::new(name, ty));
        schema.iter().cloned().chain(added).collect()
    }

    pub fn schema(self, table: &str) -> Result<Option<Schema>> {
        let Some(command) = self.command(table) else { return Ok(None) };
        if let [Statement { kind: StatementKind::Command(command), .. }] = &parse_script(command)?[..]
            && let CommandKind::CreateTables { tables, .. } = &command.kind
            && let [(_, columns)] = &tables[..]
        {
            let own = columns.iter().map(|it| Field::new(&*it.name.text, it.ty)).collect();
            return Ok(Some(self.with_standard_columns(table, &own)));
        }
        Err(Error::internal(format!("`{table}` has no definition")))
    }

    fn command(self, table: &str) -> Option<&'static str> {
        self.commands().get(table).or_else(|| self.further_commands()?.get(table)).copied()
    }

    fn further_commands(self) -> Option<&'static IndexMap<&'static str, &'static str>> {
        (self == Workspace::Sentinel).then(|| &*AZURE_MONITOR)
    }

    fn commands(self) -> &'static IndexMap<&'static str, &'static str> {
        match self {
            Workspace::Defender => &DEFENDER,
            Workspace::Sentinel => &SENTINEL,
        }
    }
}

/// Of both products.
pub fn shipped_tables() -> impl Iterator<Item = &'static str> {
    Workspace::ALL.into_iter().flat_map(Workspace::table_names)
}

/// How the name of each mapping to `table` begins.
pub fn mapping_prefix(table: &str) -> String {
    format!("{table}_from_")
}

/// The name of each mapping that ships with kqlite, and the script that defines it.
pub fn mappings() -> impl Iterator<Item = (&'static str, &'static str)> {
    MAPPINGS.into_iter().flat_map(|script| {
        let names = script.lines().filter_map(|line| Some(line.strip_prefix("let ")?.split_once(' ')?.0));
        names.filter(|name| name.contains("_from_")).map(move |name| (name, script))
    })
}
