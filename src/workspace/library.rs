//! `--library`: the tables, functions, watchlists and feeds that a workspace has besides the built-in ones.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use indexmap::IndexMap;

use super::Workspace;
use super::definitions::{self, FunctionDefinition};
use super::documents::{Document, Format, Map, Unreadable, documents};
use crate::error::{Error, Result, Span};
use crate::parser::ast::{self, CommandKind, StatementKind};
use crate::parser::{parse_function, parse_recovering};
use crate::runtime::{Control, parallel};
use crate::types::{Field, Schema, Table};

/// A file of YAML or JSON that has none of these defines nothing.
const KEYS: [&str; 7] = ["query", "columns", "properties", "functions", "body", "searchkey", "externaldata"];

/// A workspace's export defines this too, but over a table that is seldom exported with it.
pub const GET_WATCHLIST: &str = "_GetWatchlist";

#[derive(Default)]
pub struct Library {
    tables: IndexMap<String, Schema>,
    /// In one file's part of a library, the tables that it only adds columns to.
    merged: HashSet<String>,
    functions: IndexMap<String, Arc<Function>>,
    watchlists: HashMap<String, Watchlist>,
    files_by_url: HashMap<String, PathBuf>,
}

/// It is parsed when it is first called, so a mistake in it troubles only its callers.
pub struct Function {
    /// `(parameters) { body }`.
    pub text: Arc<str>,
    syntax: OnceLock<Result<Arc<ast::Function>>>,
    is_let: bool,
}

#[derive(Default)]
pub struct Watchlist {
    pub content: Option<WatchlistContent>,
    /// The column that `SearchKey` repeats.
    pub key: Option<String>,
    /// Filled when a query first names it.
    pub rows: OnceLock<Result<Table>>,
}

pub enum WatchlistContent {
    File(PathBuf),
    Csv(Arc<str>),
}

impl Library {
    /// A later definition replaces an earlier one. A file in a folder that cannot be read gets a notice.
    pub fn load(roots: &[PathBuf], control: &Control) -> Result<Library> {
        let mut library = Library::default();
        for root in roots {
            let read = |document: Result<Document, Unreadable>| {
                let (document, mut part) = (document?, Library::default());
                let outcome = part.read(&document, control);
                outcome.map(|()| part).map_err(|error| Unreadable { path: document.path, error })
            };
            let mut is_empty = true;
            for part in parallel::map(documents(root), read) {
                match part {
                    Ok(part) => is_empty &= library.absorb(part) == 0,
                    Err(Unreadable { path, error }) if path == *root => return Err(located(&path, &error)),
                    Err(Unreadable { path, error }) => control.notify(format!(
                        "The library left out a file ({}); mend it if its definitions matter.",
                        located(&path, &error).message()
                    )),
                }
            }
            control.check()?;
            if is_empty {
                return Err(Error::execution(format!("the library `{}` defines nothing", root.display()))
                    .hint(
                        "give it `.create` scripts, parser YAML, an exported schema or a watchlist's CSV",
                    ));
            }
        }
        Ok(library)
    }

    pub fn table_names(&self) -> impl Iterator<Item = &str> {
        self.tables.keys().map(String::as_str)
    }

    pub fn schema(&self, table: &str) -> Option<&Schema> {
        self.tables.get(table)
    }

    pub fn function_names(&self) -> impl Iterator<Item = &str> {
        self.functions.keys().map(String::as_str)
    }

    pub fn function(&self, name: &str) -> Option<&Function> {
        self.functions.get(name).filter(|_| name != GET_WATCHLIST).map(|function| &**function)
    }

    pub fn watchlist(&self, alias: &str) -> Option<&Watchlist> {
        self.watchlists.get(alias)
    }

    /// The file that stands for a URL. An access key after `?` or `;` need not be in the library.
    pub fn file_for(&self, url: &str) -> Option<&Path> {
        let mut spellings = [url].into_iter().chain(url.split(['?', ';']).next());
        spellings.find_map(|url| self.files_by_url.get(url)).map(PathBuf::as_path)
    }

    /// Returns the number of definitions.
    fn absorb(&mut self, other: Library) -> usize {
        let Library { tables, merged, functions, watchlists, files_by_url } = other;
        let count = tables.len() + functions.len() + watchlists.len() + files_by_url.len();
        for (name, schema) in tables {
            self.define_table(&name, &schema, merged.contains(&name));
        }
        for (name, function) in functions {
            let clashes =
                |known: &Arc<Function>| known.is_let && function.is_let && known.text != function.text;
            let is_ambiguous = self.functions.get(&name).is_some_and(clashes);
            let function = if is_ambiguous { Function::ambiguous(&name) } else { function };
            self.functions.insert(name, function);
        }
        self.files_by_url.extend(files_by_url);
        // A watchlist's rows and its key may be in different files.
        for (alias, Watchlist { content, key, .. }) in watchlists {
            let known = self.watchlists.entry(alias).or_default();
            (known.content, known.key) = (content.or(known.content.take()), key.or(known.key.take()));
        }
        count
    }

    fn read(&mut self, document: &Document, control: &Control) -> Result<()> {
        match document.format {
            Format::Kql | Format::Text => document
                .script()?
                .map_or(Ok(()), |script| self.read_script(&script.text, document, control))?,
            Format::Yaml | Format::Json => {
                document.tree(&KEYS)?.search(0, &mut |map, _| self.read_map(map, document))
            }
            Format::Csv => {
                let content = Some(WatchlistContent::File(absolute(&document.path)));
                self.watchlists.insert(document.stem(), Watchlist { content, ..Watchlist::default() });
            }
            Format::Markdown => {}
        }
        Ok(())
    }

    /// Returns whether there is nothing more to find inside it.
    fn read_map(&mut self, map: &Map, document: &Document) -> bool {
        let listed = map.maps(&["functions"]).into_iter().filter_map(definitions::listed_function);
        for FunctionDefinition { names, parameters, body } in listed.chain(definitions::function(map)) {
            let body = body.text.trim();
            let body = body.strip_prefix('{').and_then(|inner| inner.strip_suffix('}')).unwrap_or(body);
            let function = Function::new(format!("({parameters}) {{ {body}\n}}"));
            self.functions.extend(names.into_iter().map(|name| (name, function.clone())));
        }
        let urls = map.map("externaldata").into_iter().flat_map(|urls| &urls.0);
        for (url, file) in urls.filter_map(|(url, file)| Some((url, file.as_text()?))) {
            self.files_by_url.insert(url.to_string(), absolute(&document.path.with_file_name(&*file.text)));
        }
        if let Some((alias, watchlist)) = watchlist(map, &document.path) {
            self.watchlists.insert(alias, watchlist);
        }
        definitions::table(map).map(|(name, schema)| self.tables.insert(name, schema)).is_some()
    }

    /// A script of commands and `let`s defines what they name. One with a query is a function named after its file.
    fn read_script(&mut self, script: &str, document: &Document, control: &Control) -> Result<()> {
        let parsed = parse_recovering(script);
        let has = |test: fn(&StatementKind) -> bool| parsed.statements.iter().any(|it| test(&it.kind));
        let has_query = has(|kind| matches!(kind, StatementKind::Query(_)));
        if has_query && !has(|kind| matches!(kind, StatementKind::Command(_))) && parsed.errors.is_empty() {
            // A rule in a file named after its table is no definition of that table.
            if Workspace::having(&document.stem()).next().is_none() {
                self.functions.insert(document.stem(), Function::new(format!("() {{ {script}\n}}")));
            }
            return Ok(());
        }
        parsed.errors.into_iter().next().map_or(Ok(()), Err)?;
        let text = |span: Span| script.get(span.start..span.end).unwrap_or_default();
        let written = |function: &ast::Function| {
            format!("{} {}", text(function.parameters_span), text(function.body_span))
        };
        for statement in &parsed.statements {
            match &statement.kind {
                StatementKind::Let { name, value } => {
                    self.functions.insert(name.text.clone(), Function::of_let(format!("() {{ {} }}", text(value.span))));
                }
                StatementKind::LetFunction { name, function } => {
                    self.functions.insert(name.text.clone(), Function::of_let(written(function)));
                }
                StatementKind::Command(command) => match &command.kind {
                    CommandKind::DefineFunction { name, function, .. } => {
                        self.functions.insert(name.text.clone(), Function::new(written(function)));
                    }
                    CommandKind::CreateTables { tables, merge } => {
                        for (name, columns) in tables {
                            if *merge && !self.tables.contains_key(&name.text) {
                                self.merged.insert(name.text.clone());
                            }
                            let fields = columns.iter().map(|it| Field::new(&*it.name.text, it.ty));
                            self.define_table(&name.text, &fields.collect(), *merge);
                        }
                    }
                    _ => control.notify(format!(
                        "The library takes only tables and functions from `{}`; run its other commands as a query if \
                         they matter.",
                        document.path.display()
                    )),
                },
                _ => {}
            }
        }
        Ok(())
    }

    fn define_table(&mut self, name: &str, schema: &Schema, merges: bool) {
        let known = self.tables.get(name).filter(|_| merges).cloned().unwrap_or_default();
        let added = schema.iter().filter(|field| known.position(&field.name).is_none());
        self.tables.insert(name.to_owned(), known.iter().chain(added).cloned().collect());
    }
}

impl Function {
    pub fn new(text: String) -> Arc<Function> {
        Arc::new(Function { text: text.into(), syntax: OnceLock::new(), is_let: false })
    }

    fn of_let(text: String) -> Arc<Function> {
        Arc::new(Function { text: text.into(), syntax: OnceLock::new(), is_let: true })
    }

    /// Each file's functions mean their own file's `let`, so neither of two may simply win.
    fn ambiguous(name: &str) -> Arc<Function> {
        let error = Error::translation(format!("two files of the library have a different `let {name}`"));
        let syntax = Err(error.hint("rename one, or move it into the function that uses it")).into();
        Arc::new(Function { text: "".into(), syntax, is_let: true })
    }

    pub fn syntax(&self) -> Result<Arc<ast::Function>> {
        self.syntax.get_or_init(|| parse_function(&self.text).map(Arc::new)).clone()
    }
}

/// An ARM resource, whose name ends with the alias, or a description that gives the alias itself.
fn watchlist(resource: &Map, path: &Path) -> Option<(String, Watchlist)> {
    let properties = resource.map("properties").unwrap_or(resource);
    let key = Some(properties.text(&["itemsSearchKey"])?.to_owned());
    let name = properties.text(&["watchlistAlias"]).or(resource.text(&["name"]))?;
    let alias = name.rsplit('/').next()?.trim_end_matches(['\'', ')', ']']);
    let content = properties.embedded(&["rawContent"]).map(|csv| WatchlistContent::Csv(csv.text.clone()));
    let content = content.or_else(|| only_csv(path.parent()?, alias).map(WatchlistContent::File));
    Some((alias.to_owned(), Watchlist { content, key, ..Watchlist::default() }))
}

/// Where a watchlist has a folder of its own, its rows may have any name, such as `data.csv`.
fn only_csv(folder: &Path, alias: &str) -> Option<PathBuf> {
    let folder = absolute(&folder.join("."));
    let is_own = folder.file_name()?.eq_ignore_ascii_case(alias);
    let all = if is_own { documents(&folder) } else { Vec::new() };
    let mut files = all.into_iter().flatten().filter(|document| document.format == Format::Csv);
    files.next().filter(|_| files.next().is_none()).map(|document| document.path)
}

/// A session may change its working folder after it has loaded the library.
fn absolute(path: &Path) -> PathBuf {
    std::path::absolute(path).unwrap_or_else(|_| path.into())
}

fn located(path: &Path, error: &Error) -> Error {
    let place = error.position().map(|(line, column)| format!("{}:{line}:{column}: ", path.display()));
    error.prefixed(&place.unwrap_or_default())
}
