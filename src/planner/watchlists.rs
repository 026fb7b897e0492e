//! `_GetWatchlist`: Sentinel's function, over a local table or a library's CSV.

use std::sync::{Arc, LazyLock};

use super::tables::as_table;
use super::{Planner, Row};
use crate::error::{Error, Result};
use crate::file::FileAccess;
use crate::formats::{FileSpec, OpenFiles, ReadOptions, read_inline};
use crate::parser::ast;
use crate::plan::{Expr, Plan};
use crate::runtime::Control;
use crate::source::Demand;
use crate::types::{Field, Table, Type, Value};
use crate::workspace::Workspace;
use crate::workspace::library::{Function, GET_WATCHLIST, WatchlistContent};

const SEARCH_KEY: &str = "SearchKey";
/// Where a workspace logs each change to an item of any watchlist.
const CHANGES: &str = "Watchlist";

static CURRENT_ITEMS: LazyLock<Arc<Function>> = LazyLock::new(|| {
    Function::new(
        "(Changes: (*), name: string) {
            Changes
            | where WatchlistAlias == name and isnotempty(WatchlistItem)
            | extend Item = coalesce(WatchlistItemId, _DTItemId, tostring(WatchlistItem))
            | summarize arg_max(coalesce(_DTTimestamp, TimeGenerated, datetime(1970-01-01)), *) by Item
            | where _DTItemStatus !~ 'Delete'
            | project _DTItemId, LastUpdatedTimeUTC, SearchKey, WatchlistItem
            | evaluate bag_unpack(WatchlistItem, columnsConflict = 'keep_source')
        }"
        .into(),
    )
});

impl Planner<'_> {
    pub(super) fn watchlist(&mut self, call: &ast::Call) -> Result<Plan> {
        let [argument] = &call.arguments[..] else {
            return Err(Error::translation(format!("`{GET_WATCHLIST}` takes the alias of a watchlist")));
        };
        let alias = self.constant(&argument.expr)?.value().to_string();
        let (tables, listed) = (self.catalog.table_names()?, self.catalog.library().watchlist(&alias));
        let key = listed.and_then(|listed| listed.key.as_deref());
        let items = match listed.and_then(|listed| Some((listed.content.as_ref()?, &listed.rows))) {
            _ if tables.contains(&alias) => {
                let rows = self.stored_table(&alias)?.ok_or_else(|| Error::table_not_found(&alias))?;
                self.keyed(&rows, &alias, key)?
            }
            Some((content, rows)) => {
                let rows = rows.get_or_init(|| read_as_text(content)).clone();
                let rows = rows.map_err(|error| error.prefixed(&format!("the watchlist `{alias}`: ")))?;
                self.keyed(&Plan::scan(Arc::new(rows)), &alias, key)?
            }
            None => self.logged_items(call, tables.iter().any(|table| table == CHANGES))?,
        };
        if self.run(&items.take(1))?.is_some_and(|first| first.row_count() == 0) {
            let advice = format!("if that matters, load it as a table, or put `{alias}.csv` in a library");
            self.blind_spots.note(
                format!("The watchlist `{alias}` has no items here"),
                &advice,
                self.control,
            );
        }
        Ok(items)
    }

    fn logged_items(&mut self, call: &ast::Call, is_loaded: bool) -> Result<Plan> {
        let loaded = if is_loaded { self.stored_table(CHANGES)? } else { None };
        let changes = match loaded {
            Some(changes) => changes,
            None => Plan::without_rows(Workspace::Sentinel.schema(CHANGES)?.unwrap_or_default()),
        };
        let function = self.entry_for(GET_WATCHLIST, &CURRENT_ITEMS, call.name.span)?;
        as_table(self.invoke(&function, Some(changes), &call.arguments, Row::default())?)
    }

    /// The items, after the columns that Sentinel adds.
    fn keyed(&mut self, items: &Plan, alias: &str, key: Option<&str>) -> Result<Plan> {
        let position = match key.filter(|_| !items.schema.is_open()) {
            Some(key) => items.schema.position(key).ok_or_else(|| {
                Error::schema(format!("the watchlist `{alias}` lacks its search key, `{key}`"))
            })?,
            None => 0,
        };
        let is_guess = key.is_none() && items.schema.len() > 1 && items.schema.position(SEARCH_KEY).is_none();
        if is_guess && self.source.contains(SEARCH_KEY) {
            self.control.notify(format!(
                "The `{SEARCH_KEY}` of the watchlist `{alias}` is taken from its first column, `{}`; if it is another, \
                 give `itemsSearchKey` in a library.",
                items.schema[0].name
            ));
        }
        let added = [
            ("_DTItemId", Expr::null(Type::String)),
            ("LastUpdatedTimeUTC", Expr::null(Type::Datetime)),
            (SEARCH_KEY, self.cast(items.column(position), Type::String)?),
        ];
        let added = added.into_iter().filter(|(name, _)| items.schema.position(name).is_none());
        Ok(items.project(added.map(|(name, expr)| (name.into(), expr)).chain(items.columns()).collect()))
    }
}

/// Sentinel keeps every value of a watchlist as a string. The rows are kept, so no one query may interrupt this.
fn read_as_text(content: &WatchlistContent) -> Result<Table> {
    let (mut options, control) = (ReadOptions::default(), Control::default());
    options.set("header", Value::Bool(true))?;
    match content {
        WatchlistContent::Csv(text) => {
            let names =
                text.lines().next().unwrap_or("").split(',').map(|name| name.trim().trim_matches('"'));
            read_inline(text, &names.map(|name| Field::new(name, Type::String)).collect(), &options)
        }
        WatchlistContent::File(path) => {
            let files = OpenFiles::new(FileAccess::All);
            let spec = |options| FileSpec::new(vec![path.to_string_lossy().into_owned()], options);
            let set = files.file_set(&spec(options.clone()), &control)?;
            options.text = set.headers()?.into_iter().flat_map(|header| header.names).flatten().collect();
            let source = files.read(&spec(options), &control)?;
            let batches = source.scan(&Demand::everything(source.schema()), &control)?.collect(&control)?;
            Ok(Table::new(source.schema().clone(), batches))
        }
    }
}
