//! What may be written at a place, the likeliest first.

use super::place::{Expected, Place};
use super::typed::Form;
use super::{Assistant, Completion};
use crate::error::inert;
use crate::formats::ReadOptions;
use crate::planner::{Catalog, Declared};
use crate::reference::grammar::{self, Operand};
use crate::reference::{self, Kind, Topic};
use crate::types::{Field, Type, quote_name};

pub(super) struct Offer {
    pub name: String,
    kind: &'static str,
    signature: String,
    /// A name that the user chose, which may need quoting.
    is_users: bool,
}

impl Offer {
    fn word(name: impl Into<String>, kind: &'static str) -> Offer {
        Offer { name: name.into(), kind, signature: String::new(), is_users: false }
    }

    fn users(name: &str, kind: &'static str, detail: &str) -> Offer {
        let signature =
            format!("{}{}", quote_name(name), detail.split_whitespace().collect::<Vec<_>>().join(" "));
        Offer { name: name.to_owned(), kind, signature: inert(&signature).into_owned(), is_users: true }
    }

    fn topic(name: impl Into<String>, topic: &Topic) -> Offer {
        let signature = topic.usage.lines().next().unwrap_or_default().to_owned();
        Offer { signature, ..Offer::word(name, topic.kind.name()) }
    }

    /// `None` if the user has begun a bracketed name, and this cannot be one.
    pub fn written(self, form: Form) -> Option<Completion> {
        let text = match (self.is_users, form) {
            (true, Form::Bracketed(quote)) => quote.bracket(&self.name)?,
            (true, _) => quote_name(&self.name).into_owned(),
            (false, Form::Bracketed(_)) => return None,
            (false, _) => self.name,
        };
        Some(Completion { text, kind: self.kind, signature: self.signature })
    }
}

fn words(names: &[&str], kind: &'static str) -> Vec<Offer> {
    names.iter().map(|name| Offer::word(*name, kind)).collect()
}

fn columns(fields: &[Field]) -> Vec<Offer> {
    fields
        .iter()
        .map(|field| Offer::users(&field.name, field.ty.name(), &format!(": {}", field.ty)))
        .collect()
}

/// By name, and then the other spellings.
fn built_in(kind: Kind) -> Vec<Offer> {
    let topics = reference::topics().iter().filter(|topic| topic.kind == kind);
    let mut names: Vec<_> = topics.flat_map(|topic| topic.names().map(move |name| (name, topic))).collect();
    names.sort_by_key(|(name, topic)| (*name != topic.name, *name));
    names.into_iter().map(|(name, topic)| Offer::topic(name, topic)).collect()
}

fn operators(starts_query: bool) -> Vec<Offer> {
    let fits = |name: &str| match starts_query {
        true => grammar::SOURCES.contains(&name),
        false => !matches!(name, "datatable" | "externaldata" | "external_data" | "find" | "print" | "range"),
    };
    built_in(Kind::Operator).into_iter().filter(|offer| fits(&offer.name)).collect()
}

fn word_operators() -> Vec<Offer> {
    let mut offers = built_in(Kind::Infix);
    offers.retain(|offer| offer.name.starts_with(char::is_alphabetic));
    let negated = offers
        .iter()
        .filter(|offer| {
            !matches!(offer.name.as_str(), "and" | "or" | "has_any" | "has_all" | "matches regex")
        })
        .map(|offer| Offer::word(format!("!{}", offer.name), offer.kind));
    offers.extend(negated.collect::<Vec<_>>());
    offers
}

fn properties<'n>(names: impl IntoIterator<Item = &'n str>) -> Vec<Offer> {
    names.into_iter().map(|name| Offer::word(format!("{name}="), "property")).collect()
}

fn joined<const N: usize>(groups: [Vec<Offer>; N]) -> Vec<Offer> {
    groups.into_iter().flatten().collect()
}

impl Assistant<'_> {
    pub(super) fn offers(&mut self, place: &Place, typed: &str) -> Vec<Offer> {
        let grammar = place.grammar();
        let subject = place.tokens.iter().nth_back(1).map_or("", |token| token.text);
        let call = place.calls.last().copied().unwrap_or("");
        let is_literal = |call: &&str| Type::from_name(call).is_some();
        let takes_properties = place.is_nested == (place.keyword == "render");
        match (subject, place.previous()) {
            _ if place.calls.iter().any(is_literal) => Vec::new(),
            (_, last)
                if call == "typeof"
                    || (last == ":" && !matches!(place.keyword, "search" | "find" | "scan")) =>
            {
                words(&Type::ALL.map(Type::name), "type")
            }
            _ if let Some(command) = place.command => self.command_arguments(command, place),
            (_, "") if typed.starts_with('.') && place.expected == Expected::Statement => {
                built_in(Kind::Command)
            }
            ("$left", ".") => columns(&place.columns),
            ("$right", ".") => columns(place.right.as_deref().unwrap_or_default()),
            (_, ".") if place.keyword == "scan" || place.keyword.starts_with("graph-") => {
                columns(&place.columns)
            }
            (_, ".") => Vec::new(),
            (name, "=") if takes_properties && let Some(values) = grammar.values_of(name) => match values {
                [] if place.keyword == "render" => columns(&place.columns),
                [] if place.keyword == "set" => self.values(place),
                _ => words(values, "keyword"),
            },
            (_, "" | ",") if place.keyword == "render" && place.is_nested => joined([
                properties(grammar.properties.iter().map(|(name, _)| *name)),
                columns(&place.columns),
            ]),
            (_, ",") if call == "file" => properties(ReadOptions::NAMES),
            (_, "=") if call == "file" => Vec::new(),
            (_, "nulls") if matches!(place.keyword, "sort" | "top") => words(&["first", "last"], "keyword"),
            (_, "to") if place.keyword.starts_with("mv-") => words(&["typeof"], "keyword"),
            (_, "matches") => words(&["regex"], "operator"),
            _ if place.is_after_value() => after_value(place),
            _ if place.is_at_operator() => self.operands(place),
            _ if matches!(place.keyword, "datatable" | "externaldata" | "parse-kv") && call.is_empty() => {
                Vec::new()
            }
            (_, last) => match place.expected {
                Expected::Operator => operators(false),
                Expected::Statement if last.is_empty() => joined([self.sources(), built_in(Kind::Statement)]),
                Expected::Statement => Vec::new(),
                Expected::Table => self.sources(),
                Expected::Body if last.is_empty() => joined([
                    self.declared(|_| true),
                    self.sources(),
                    words(&["let"], "statement"),
                    self.values(place),
                ]),
                Expected::ValueOrTable if matches!(last, "" | ",") => joined([
                    columns(&place.columns),
                    self.declared(|_| true),
                    self.sources(),
                    self.values(place),
                ]),
                _ => self.values(place),
            },
        }
    }

    /// Where an operator takes an operand, outside any brackets.
    fn operands(&mut self, place: &Place) -> Vec<Offer> {
        let (grammar, is_first) = (place.grammar(), place.tokens.is_empty());
        let operands = match (place.keyword, grammar.operand) {
            ("render", _) if is_first => return words(grammar::CHARTS, "chart"),
            ("evaluate", _) => built_in(Kind::Plugin),
            ("invoke", _) => self.own_functions(),
            _ if place.wants_table() => self.tables(),
            ("summarize", _) if is_first => joined([self.values(place), words(&["by"], "keyword")]),
            ("facet", _) | (_, Operand::Nothing) if is_first && place.keyword != "range" => {
                let count = if grammar.clauses.first() == Some(&"by") { 1 } else { 2 };
                grammar.clauses.iter().take(count).map(|clause| Offer::word(*clause, "keyword")).collect()
            }
            (_, Operand::Nothing) if is_first || place.keyword == "render" => Vec::new(),
            (_, Operand::Column) => columns(&place.columns),
            _ => self.values(place),
        };
        joined([operands, properties(grammar.properties.iter().filter(|_| is_first).map(|(name, _)| *name))])
    }

    fn command_arguments(&mut self, command: &str, place: &Place) -> Vec<Offer> {
        let written: Vec<&str> = command.split_whitespace().collect();
        let prefix = written.join(" ") + " ";
        let commands = reference::topics().iter().filter(|topic| topic.kind == Kind::Command);
        let next_words = commands
            .flat_map(|topic| topic.names().map(move |name| (name, topic)))
            .filter_map(|(name, topic)| Some(Offer::topic(name.strip_prefix(&prefix)?, topic)));
        let arguments = match written[..] {
            [".help"] => {
                let kinds =
                    [Kind::Operator, Kind::Function, Kind::TableFunction, Kind::Aggregate, Kind::Plugin];
                let others = [Kind::GraphFunction, Kind::Statement, Kind::Infix, Kind::Command];
                let built_in = kinds.into_iter().chain(others).flat_map(built_in).collect();
                joined([self.tables(), self.own_functions(), built_in])
            }
            [".create", "table"] => Vec::new(),
            [".append" | ".set-or-append" | ".set-or-replace"] | [.., "table"] => self.stored_tables(),
            [".drop", noun, ..] if place.is_nested && !place.is_after_value() => match noun {
                _ if noun.starts_with("table") => self.stored_tables(),
                _ if noun.starts_with("declaration") => self.kept_names(),
                _ => self.stored_functions(),
            },
            [".drop", "declaration"] => self.kept_names(),
            [".alter" | ".create-or-alter" | ".drop" | ".show", "function"] => self.stored_functions(),
            [".export"] => words(&["to", "compressed to"], "keyword"),
            [".export", .., "to"] => words(grammar::EXPORT_FORMATS, "keyword"),
            [".show", "tables"] => words(&["details"], "keyword"),
            [".show", "table", _] => words(&["cslschema", "schema as json", "details"], "keyword"),
            [".clear", "table", _] => words(&["data"], "keyword"),
            [".delete", "table", _] => words(&["records"], "keyword"),
            _ => Vec::new(),
        };
        next_words.chain(arguments).collect()
    }

    fn values(&mut self, place: &Place) -> Vec<Offer> {
        let sides = place.right.as_ref().map(|right| {
            let shared: Vec<Field> =
                place.columns.iter().filter(|field| right.position(&field.name).is_some()).cloned().collect();
            joined([
                columns(&shared),
                columns(&place.columns),
                columns(right),
                words(&["$left", "$right"], "keyword"),
            ])
        });
        sides.unwrap_or_else(|| {
            joined([
                columns(&place.columns),
                self.declared(|meaning| !matches!(meaning, Declared::Table(_))),
                self.stored_functions(),
                if place.allows_aggregates() { built_in(Kind::Aggregate) } else { Vec::new() },
                if place.keyword.starts_with("graph-") { built_in(Kind::GraphFunction) } else { Vec::new() },
                built_in(Kind::Function),
                words(&["true", "false"], "keyword"),
            ])
        })
    }

    /// Whatever can start a query.
    fn sources(&mut self) -> Vec<Offer> {
        joined([self.tables(), operators(true)])
    }

    fn tables(&mut self) -> Vec<Offer> {
        let declared = self.declared(|meaning| !matches!(meaning, Declared::Value(_)));
        joined([declared, self.stored_tables(), self.stored_functions(), built_in(Kind::TableFunction)])
    }

    fn own_functions(&mut self) -> Vec<Offer> {
        joined([
            self.declared(|meaning| matches!(meaning, Declared::Function { .. })),
            self.stored_functions(),
        ])
    }

    fn stored_tables(&self) -> Vec<Offer> {
        let mut names = self.names.table_names().unwrap_or_default();
        names.sort();
        names.iter().map(|name| Offer::users(name, "table", "")).collect()
    }

    fn stored_functions(&self) -> Vec<Offer> {
        let offer = |name: &String| {
            Some(Offer::users(name, "function", self.names.database.function(name).ok()??.parameters()))
        };
        self.names.function_names().unwrap_or_default().iter().filter_map(offer).collect()
    }

    fn kept_names(&self) -> Vec<Offer> {
        self.kept.names().map(|name| Offer::users(name, "value", "")).collect()
    }

    /// The `let` names and parameters that are `wanted`.
    fn declared(&mut self, wanted: fn(&Declared) -> bool) -> Vec<Offer> {
        let names = self.planner.declared_names();
        let offer = |name: &String| {
            Some(match self.planner.meaning_of(name).filter(wanted)? {
                Declared::Value(ty) => Offer::users(name, "value", &format!(": {ty}")),
                Declared::Table(_) => Offer::users(name, "table", ""),
                Declared::Function { parameters, .. } => Offer::users(name, "function", &parameters),
                Declared::Unknown => Offer::users(name, "value", ""),
            })
        };
        // Oldest first, so that each `let` finds those before it already planned.
        let mut offers: Vec<Offer> = names.iter().rev().filter_map(offer).collect();
        offers.reverse();
        offers
    }
}

fn after_value(place: &Place) -> Vec<Offer> {
    let grammar = place.grammar();
    let passed =
        grammar.clauses.iter().position(|clause| *clause == place.clause).map_or(0, |index| index + 1);
    let clauses = match place.clause {
        _ if !place.is_at_operator() => &[],
        // Each key of a sort has its own direction.
        "asc" | "desc" => &grammar.clauses[grammar.clauses.iter().position(|it| *it == "asc").unwrap_or(0)..],
        _ => &grammar.clauses[passed..],
    };
    let is_in_expression = match place.is_at_operator() {
        true => grammar.operand == Operand::Value || matches!(place.clause, "where" | "by"),
        false => !place.wants_table(),
    };
    joined([words(clauses, "keyword"), if is_in_expression { word_operators() } else { Vec::new() }])
}
