//! Management commands, which start with a dot.

use std::sync::Arc;

use super::ast::{Body, Command, CommandKind, Expr, Name, Property, StoreMode, TableAspect};
use super::completion::{Expected, Role, Scope};
use super::grammar::EXPORT_FORMATS;
use super::keywords::COMMAND_VERBS;
use super::lexer::TokenKind;
use super::state::Parser;
use crate::error::{Error, Result};

impl Parser<'_> {
    pub fn command(&mut self) -> Result<Command> {
        let (start, verb) = (self.start(), self.command_verb().unwrap_or(""));
        let word = self.take_text(1 + verb.len());
        if !COMMAND_VERBS.contains(&verb) {
            return Err(Error::parse(format!("no command `{}`", word.text))
                .at(word.span)
                .hint("`.help commands` lists them")
                .suggest(verb, COMMAND_VERBS.iter().copied()));
        }
        // Every command here finishes before it returns.
        self.eat_unoffered("async");
        let mut properties = Vec::new();
        let kind = match self.command_kind(verb, &mut properties)? {
            Some(kind) => kind,
            None => self.cluster_command(start)?,
        };
        let command = Command { kind, properties };
        Ok(match self.clause("|", Self::operators)? {
            Some(operators) => Command {
                kind: CommandKind::Piped { command: Box::new(command), operators },
                properties: Vec::new(),
            },
            None => command,
        })
    }

    /// `None` for a command that we do not run.
    fn command_kind(&mut self, verb: &str, properties: &mut Vec<Property>) -> Result<Option<CommandKind>> {
        let noun = if self.at_break() { "" } else { self.token.text };
        Ok(Some(match (verb, noun) {
            ("create" | "create-merge", "table" | "tables") => return self.create_tables(verb, properties),
            ("create" | "alter" | "create-or-alter", "function") => {
                return self.define_function(verb, properties);
            }
            ("set", _) => return self.store(StoreMode::Set, properties),
            ("append", _) => return self.store(StoreMode::Append, properties),
            ("set-or-append", _) => return self.store(StoreMode::SetOrAppend, properties),
            ("set-or-replace", _) => return self.store(StoreMode::SetOrReplace, properties),
            ("ingest", _) => self.ingest(properties)?,
            ("rename", "table") => CommandKind::RenameTables(vec![(
                self.required("table", Self::table_name)?,
                self.required("to", Self::name)?,
                false,
            )]),
            ("rename", "tables") => CommandKind::RenameTables(self.required("tables", |parser| {
                parser.list(|parser| {
                    parser.name().and_then(|new| {
                        Ok((parser.required("=", Self::table_name)?, new, parser.eat("ifexists")))
                    })
                })
            })?),
            ("clear", "table") => {
                let table = self.required("table", Self::table_name)?;
                return Ok(self.eat("data").then_some(CommandKind::ClearTable(table)));
            }
            ("delete", "table") => {
                let table = self.required("table", Self::table_name)?;
                if !self.eat("records") {
                    return Ok(None);
                }
                CommandKind::DeleteRecords { table, query: self.command_input(properties)? }
            }
            ("clear", "declarations") => {
                self.advance();
                CommandKind::ClearDeclarations
            }
            ("drop", "table" | "tables" | "function" | "functions" | "declaration" | "declarations") => {
                return self.drop_entities();
            }
            ("show", "table" | "tables" | "function" | "functions" | "declarations") => return self.show(),
            ("show", "queryplan") => {
                self.advance();
                CommandKind::ShowQueryPlan(self.command_input(properties)?)
            }
            ("export", _) => return self.export(properties),
            ("open", _) => CommandKind::Open(self.file_path()?),
            ("save", _) => CommandKind::Save(self.file_path()?),
            ("help", _) => CommandKind::Help(self.help_topic()?),
            _ => return Ok(None),
        }))
    }

    /// Names the command by its words up to the first that we could not use, and skips the rest.
    fn cluster_command(&mut self, start: usize) -> Result<CommandKind> {
        if self.token.kind == TokenKind::Word && !self.at_break() {
            self.hyphenated_word();
        }
        let span = self.span_from(start);
        let text = self.text[start..span.end].split_whitespace().collect::<Vec<_>>().join(" ");
        self.skip_until(Self::at_statement_end)?;
        Ok(CommandKind::Unsupported(Name { text, span }))
    }

    fn command_input(&mut self, properties: &mut Vec<Property>) -> Result<Body> {
        properties.extend(self.with_clause(&[])?);
        self.required("<|", |parser| parser.in_role(Role::Table, Self::body))
    }

    fn table_name(&mut self) -> Result<Name> {
        self.name_of(Expected::StoredTable)
    }

    fn file_path(&mut self) -> Result<Expr> {
        self.within(|| Scope::Path, Self::expression)
    }

    /// Whether a further word turns the command into another, as in `.drop table T ingestion mapping`.
    fn at_further_word(&self) -> bool {
        self.token.kind == TokenKind::Word && !self.at("with") && !self.at_break()
    }

    fn create_tables(&mut self, verb: &str, properties: &mut Vec<Property>) -> Result<Option<CommandKind>> {
        self.advance();
        let first = if verb == "create" { self.name()? } else { self.table_name()? };
        if self.at_further_word() {
            return Ok(None);
        }
        let mut tables = vec![(first, self.schema()?)];
        while self.eat(",") {
            tables.push((self.name()?, self.schema()?));
        }
        properties.extend(self.with_clause(&[])?);
        Ok(Some(CommandKind::CreateTables { tables, merge: verb == "create-merge" }))
    }

    fn define_function(&mut self, verb: &str, properties: &mut Vec<Property>) -> Result<Option<CommandKind>> {
        self.advance();
        let if_not_exists = self.eat("ifnotexists");
        properties.extend(self.with_clause(&[])?);
        let name = if verb == "create" { self.name()? } else { self.name_of(Expected::StoredFunction)? };
        if self.at_further_word() {
            return Ok(None);
        }
        let function = Arc::new(self.function()?);
        let (may_create, may_alter) = (verb != "alter", verb != "create");
        Ok(Some(CommandKind::DefineFunction { name, function, may_create, may_alter, if_not_exists }))
    }

    fn store(&mut self, mode: StoreMode, properties: &mut Vec<Property>) -> Result<Option<CommandKind>> {
        let table = if mode == StoreMode::Set { self.name()? } else { self.table_name()? };
        let is_other_entity = matches!(
            table.text.as_str(),
            "access"
                | "cluster"
                | "database"
                | "external"
                | "function"
                | "materialized"
                | "stored_query_result"
                | "table"
        );
        if is_other_entity && !self.at("<|") && !self.at("with") {
            return Ok(None);
        }
        Ok(Some(CommandKind::Store { table, mode, query: self.command_input(properties)? }))
    }

    fn ingest(&mut self, properties: &mut Vec<Property>) -> Result<CommandKind> {
        let is_inline = self.eat("inline");
        self.expect("into")?;
        self.eat("table");
        let table = self.table_name()?;
        if is_inline {
            properties.extend(self.with_clause(&[])?);
            let data = if self.at("[") { self.bracketed_rows()? } else { self.inline_text()? };
            return Ok(CommandKind::IngestInline { table, data });
        }
        let paths = self.paths()?;
        properties.extend(self.with_clause(&[])?);
        Ok(CommandKind::IngestFiles { table, paths })
    }

    fn paths(&mut self) -> Result<Vec<Expr>> {
        let paths = |parser: &mut Self| parser.list(Self::file_path);
        if self.at("(") { self.enclosed("(", paths) } else { paths(self) }
    }

    /// The raw lines after `<|`, up to a blank line or a command that is outside double quotes.
    fn inline_text(&mut self) -> Result<String> {
        if !self.at("<|") {
            return Err(self.expected("`<|`"));
        }
        let rest = self.rest()[2..].trim_start();
        let (mut length, mut is_quoted) = (0, false);
        for line in rest.split_inclusive('\n') {
            let word = line.split_whitespace().next();
            let is_command =
                |word: &str| word.strip_prefix('.').is_some_and(|verb| COMMAND_VERBS.contains(&verb));
            if !is_quoted && word.is_none_or(is_command) {
                break;
            }
            is_quoted ^= line.matches('"').count() % 2 == 1;
            length += line.len();
        }
        let data = rest[..length].trim_end_matches(['\r', '\n']);
        let start = if data.is_empty() { self.token.span.end } else { self.text.len() - rest.len() };
        self.seek(start + data.len());
        Ok(data.to_owned())
    }

    /// `[1,a] [2,"b]"]`, as lines.
    fn bracketed_rows(&mut self) -> Result<String> {
        let mut rows = Vec::new();
        while self.at("[") && (rows.is_empty() || !self.at_break()) {
            let (row, mut is_quoted) = (&self.rest()[1..], false);
            let end = row.find(|c| {
                is_quoted ^= c == '"';
                c == ']' && !is_quoted
            });
            let Some(length) = end else {
                return self.enclosed("[", |parser| {
                    parser.seek(parser.text.len());
                    Ok(String::new())
                });
            };
            rows.push(&row[..length]);
            self.seek(self.start() + length + 2);
        }
        Ok(rows.join("\n"))
    }

    fn drop_entities(&mut self) -> Result<Option<CommandKind>> {
        let noun = self.advance().text;
        let name = |parser: &mut Self| match noun {
            "table" | "tables" => parser.table_name(),
            "function" | "functions" => parser.name_of(Expected::StoredFunction),
            // An option's name may have dots in it.
            _ => {
                parser.offer(Expected::Declaration);
                parser.option_name()
            }
        };
        let names = if noun.ends_with('s') { self.enclosed_list("(", name)? } else { vec![name(self)?] };
        let if_exists = self.eat("ifexists");
        Ok((!self.at_further_word()).then(|| match noun {
            "table" | "tables" => CommandKind::DropTables { tables: names, if_exists },
            "declaration" | "declarations" => CommandKind::DropDeclarations { names, if_exists },
            _ => CommandKind::DropFunctions { names, if_exists },
        }))
    }

    fn show(&mut self) -> Result<Option<CommandKind>> {
        let kind = match self.advance().text {
            "tables" => CommandKind::ShowTables { details: self.eat("details") },
            "declarations" => CommandKind::ShowDeclarations,
            "functions" => CommandKind::ShowFunctions(None),
            "function" => CommandKind::ShowFunctions(Some(self.name_of(Expected::StoredFunction)?)),
            _ if self.at("*") => return Ok(None),
            _ => CommandKind::ShowTable { table: self.table_name()?, aspect: self.table_aspect()? },
        };
        Ok(self.at_operator_end().then_some(kind))
    }

    fn table_aspect(&mut self) -> Result<TableAspect> {
        Ok(if self.eat("details") {
            TableAspect::Details
        } else if self.eat("cslschema") {
            TableAspect::CslSchema
        } else if self.eat("schema") {
            let format = self.clause("as", |parser| {
                parser.eat_one_of(&["json", "csl"]).ok_or_else(|| parser.expected("`json` or `csl`"))
            })?;
            if format.is_some_and(|format| format.text == "csl") {
                TableAspect::CslSchema
            } else {
                TableAspect::Schema
            }
        } else {
            TableAspect::Columns
        })
    }

    fn export(&mut self, properties: &mut Vec<Property>) -> Result<Option<CommandKind>> {
        let compressed = self.eat("compressed");
        self.expect("to")?;
        if self.at("table") || self.at("sql") {
            return Ok(None);
        }
        EXPORT_FORMATS.iter().for_each(|format| self.offer(Expected::Keyword(format)));
        let (format, paths) = (self.name()?, self.paths()?);
        Ok(Some(CommandKind::Export { format, compressed, paths, query: self.command_input(properties)? }))
    }

    /// A function, an operator such as `mv-expand` or `!has`, or a command such as `.set`.
    fn help_topic(&mut self) -> Result<Option<Name>> {
        if self.token.starts_line {
            return Ok(None);
        }
        self.offer(Expected::HelpTopic);
        if self.at_statement_end() || self.at("|") {
            return Ok(None);
        }
        if self.token.kind == TokenKind::String {
            let start = self.start();
            return Ok(Some(Name { text: self.string()?, span: self.span_from(start) }));
        }
        let line = self.rest().split(['\n', ';', '|', '/']).next().unwrap_or("");
        Ok(Some(self.take_text(line.trim_end().len())))
    }
}
