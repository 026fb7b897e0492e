//! What may be written at the cursor, the likeliest first.

use std::ops::Range;

use super::context::Context;
use super::prefix::{Form, Prefix, Quote};
use super::{Assistant, Completion};
use crate::error::inert;
use crate::formats::ReadOptions;
use crate::parser::{Expected, Role, SOURCE_ONLY_OPERATORS, SOURCE_OPERATORS, grammar, tokenize};
use crate::planner::{Catalog, Declared};
use crate::reference::{self, Kind, Topic};
use crate::types::{Field, Type, quote_name};

pub(super) struct Candidate {
    pub name: String,
    kind: &'static str,
    signature: String,
    /// A name that the user chose, which may need quoting.
    is_identifier: bool,
}

impl Candidate {
    fn word(name: impl Into<String>, kind: &'static str) -> Candidate {
        Candidate { name: name.into(), kind, signature: String::new(), is_identifier: false }
    }

    fn identifier(name: &str, kind: &'static str, detail: &str) -> Candidate {
        let signature =
            format!("{}{}", quote_name(name), detail.split_whitespace().collect::<Vec<_>>().join(" "));
        Candidate {
            name: name.to_owned(),
            kind,
            signature: inert(&signature).into_owned(),
            is_identifier: true,
        }
    }

    fn topic(name: impl Into<String>, topic: &Topic) -> Candidate {
        let signature = topic.usage.lines().next().unwrap_or_default().to_owned();
        Candidate { signature, ..Candidate::word(name, topic.kind.name()) }
    }

    /// `None` if the user has begun a bracketed name, and this cannot be one.
    pub fn written(self, form: Form) -> Option<Completion> {
        let text = match (self.is_identifier, form) {
            (true, Form::Bracketed(quote)) => quote.bracket(&self.name)?,
            (true, _) => quote_name(&self.name).into_owned(),
            (false, Form::Bracketed(_)) => return None,
            (false, _) => self.name,
        };
        Some(Completion { text, kind: self.kind, signature: self.signature })
    }
}

fn words(names: &[&str], kind: &'static str) -> Vec<Candidate> {
    names.iter().map(|name| Candidate::word(*name, kind)).collect()
}

fn columns(fields: &[Field]) -> Vec<Candidate> {
    fields
        .iter()
        .filter(|field| !field.is_wildcard())
        .map(|field| Candidate::identifier(&field.name, field.ty.name(), &format!(": {}", field.ty)))
        .collect()
}

/// The operators that most queries use, the commonest first.
#[rustfmt::skip]
const COMMON_OPERATORS: &[&str] = &[
    "where", "project", "summarize", "extend", "take", "sort", "top", "count", "join", "distinct", "render",
    "mv-expand", "parse", "project-away", "union", "make-series",
    "has", "contains", "and", "or", "in", "startswith", "endswith", "between",
];

/// Common operators, then all else by name, and then the other spellings.
fn built_in(kind: Kind) -> Vec<Candidate> {
    let topics = reference::topics().iter().filter(|topic| topic.kind == kind);
    let mut names: Vec<_> = topics.flat_map(|topic| topic.names().map(move |name| (name, topic))).collect();
    let is_operator = matches!(kind, Kind::Operator | Kind::Infix);
    let rarity = |name| {
        COMMON_OPERATORS.iter().position(|common| is_operator && *common == name).unwrap_or(usize::MAX)
    };
    names.sort_by_key(|&(name, topic)| (rarity(name), name != topic.name, name));
    names.into_iter().map(|(name, topic)| Candidate::topic(name, topic)).collect()
}

fn operators(starts_query: bool) -> Vec<Candidate> {
    let fits = |candidate: &Candidate| match starts_query {
        true => SOURCE_OPERATORS.contains(&candidate.name.as_str()),
        false => !reference::find(&candidate.name).any(|topic| SOURCE_ONLY_OPERATORS.contains(&topic.name)),
    };
    built_in(Kind::Operator).into_iter().filter(fits).collect()
}

fn word_operators() -> Vec<Candidate> {
    let mut candidates = built_in(Kind::Infix);
    candidates.retain(|it| it.name.starts_with(char::is_alphabetic));
    let negated = (candidates.iter())
        .filter(|it| !matches!(it.name.as_str(), "and" | "or" | "has_any" | "has_all" | "matches regex"))
        .map(|it| Candidate::word(format!("!{}", it.name), it.kind));
    candidates.extend(negated.collect::<Vec<_>>());
    candidates
}

/// The rest of each command whose first words are `written`.
fn command_endings(written: &str) -> Vec<Candidate> {
    let start = written.split_whitespace().collect::<Vec<_>>().join(" ") + " ";
    let commands = reference::topics().iter().filter(|topic| topic.kind == Kind::Command);
    commands
        .flat_map(|topic| topic.names().map(move |name| (name, topic)))
        .filter_map(|(name, topic)| Some(Candidate::topic(name.strip_prefix(&start)?, topic)))
        .collect()
}

/// Names come first, and then the grammar's own words.
fn rank(expected: &Expected) -> u8 {
    match expected {
        Expected::Keyword(_) | Expected::Statement => 1,
        Expected::Properties(_) => 2,
        Expected::Infix => 3,
        _ => 0,
    }
}

fn properties<'n>(names: impl IntoIterator<Item = &'n str>) -> Vec<Candidate> {
    names.into_iter().map(|name| Candidate::word(format!("{name}="), "property")).collect()
}

fn joined<const N: usize>(groups: [Vec<Candidate>; N]) -> Vec<Candidate> {
    groups.into_iter().flatten().collect()
}

impl Assistant<'_> {
    /// `before` is the text up to `prefix`, the word that is being typed.
    pub(super) fn candidates(&mut self, context: &Context, before: &str, prefix: &str) -> Vec<Candidate> {
        let starts_line = before.trim_end_matches([' ', '\t']).ends_with('\n');
        if prefix.starts_with('.') && (starts_line || context.expects(&Expected::Statement)) {
            return built_in(Kind::Command);
        }
        let mut expected: Vec<&Expected> = context.expected.iter().collect();
        expected.sort_by_key(|expected| rank(expected));
        expected.dedup();
        let mut candidates =
            context.command.map(|start| command_endings(&before[start..])).unwrap_or_default();
        candidates
            .extend(expected.into_iter().flat_map(|expected| self.candidates_for(expected, context, before)));
        candidates
    }

    fn candidates_for(&mut self, expected: &Expected, context: &Context, before: &str) -> Vec<Candidate> {
        match expected {
            Expected::Keyword(word) => words(&[word], "keyword"),
            Expected::Properties(specs) => {
                properties(specs.iter().filter(|it| !it.is_legacy).map(|it| it.name))
            }
            Expected::Statement => built_in(Kind::Statement),
            Expected::Operator => operators(false),
            Expected::Operand => self.operands(context),
            Expected::Unknown if !context.keyword.is_empty() => {
                joined([self.operands(context), word_operators()])
            }
            Expected::Infix if context.role != Role::Table => word_operators(),
            Expected::Column => columns(&context.columns),
            Expected::Member(path) => match &path[..] {
                [side] if side == "$right" => columns(context.right.as_deref().unwrap_or_default()),
                [side] if side == "$left" => columns(&context.columns),
                // A step of `scan` and an element of a graph have the row's columns.
                [name]
                    if (context.keyword == "scan" || context.keyword.starts_with("graph-"))
                        && context.columns.position(name).is_none() =>
                {
                    columns(&context.columns)
                }
                _ => self.keys(path, before),
            },
            Expected::Type => words(&Type::ALL.map(Type::name), "type"),
            Expected::Chart => words(grammar::CHARTS, "chart"),
            Expected::Plugin => built_in(Kind::Plugin),
            Expected::UserFunction => self.user_functions(),
            Expected::StoredTable => self.stored_tables(),
            Expected::StoredFunction => self.stored_functions(),
            Expected::Declaration => {
                self.kept_names().map(|name| Candidate::identifier(name, "value", "")).collect()
            }
            Expected::HelpTopic => {
                let kinds =
                    [Kind::Operator, Kind::Function, Kind::TableFunction, Kind::Aggregate, Kind::Plugin];
                let others = [Kind::GraphFunction, Kind::Statement, Kind::Infix, Kind::Command];
                let built_in = kinds.into_iter().chain(others).flat_map(built_in).collect();
                joined([self.tables(), self.user_functions(), built_in])
            }
            Expected::Pipeline | Expected::Unknown | Expected::Infix | Expected::Index(_) => Vec::new(),
        }
    }

    /// `path` starts with a column, and `before` is the text that may name its table.
    fn keys(&self, path: &[String], before: &str) -> Vec<Candidate> {
        let Some((column, path)) = path.split_first() else { return Vec::new() };
        let is_named =
            |table: &str| tokenize(before).any(|token| token.text.trim_matches(['\'', '"']) == table);
        let keys = self.samples.keys(column, path, is_named);
        keys.iter().map(|(key, ty)| Candidate::identifier(key, ty.name(), &format!(": {ty}"))).collect()
    }

    /// Completes the unfinished string in `Column['`.
    pub(super) fn quoted_keys(
        &self,
        path: &[String],
        before: &str,
        prefix: &Prefix,
        quote: Quote,
    ) -> (Range<usize>, Vec<Completion>) {
        let lowered = prefix.text.to_lowercase();
        let keys =
            self.keys(path, before).into_iter().filter(|key| key.name.to_lowercase().starts_with(&lowered));
        let start = prefix.span.start + usize::from(quote.is_verbatim) + quote.mark.len_utf8();
        let item = |Candidate { name, kind, signature, .. }| {
            Some(Completion { text: quote.escape(&name)?, kind, signature })
        };
        (start..prefix.span.end, keys.filter_map(item).collect())
    }

    fn operands(&mut self, context: &Context) -> Vec<Candidate> {
        match (context.file_call(), context.role, context.expects(&Expected::Pipeline)) {
            (Some(call), ..) if call.is_named => Vec::new(),
            (Some(call), ..) if call.position > 0 => properties(ReadOptions::NAMES),
            (_, Role::Table, true) => self.sources(),
            (_, Role::Table, false) => self.tables(),
            (_, Role::ValueOrTable, true) => joined([
                columns(&context.columns),
                self.declared(|_| true),
                self.sources(),
                self.values(context),
            ]),
            _ => self.values(context),
        }
    }

    fn values(&mut self, context: &Context) -> Vec<Candidate> {
        let sides = context.right.as_ref().map(|right| {
            let shared: Vec<Field> = context
                .columns
                .iter()
                .filter(|field| right.position(&field.name).is_some())
                .cloned()
                .collect();
            joined([
                columns(&shared),
                columns(&context.columns),
                columns(right),
                words(&["$left", "$right"], "keyword"),
            ])
        });
        sides.unwrap_or_else(|| {
            joined([
                columns(&context.columns),
                self.declared(|meaning| !matches!(meaning, Declared::Table(_))),
                self.stored_functions(),
                if context.allows_aggregates() { built_in(Kind::Aggregate) } else { Vec::new() },
                if context.keyword.starts_with("graph-") {
                    built_in(Kind::GraphFunction)
                } else {
                    Vec::new()
                },
                built_in(Kind::Function),
                words(&["true", "false"], "keyword"),
            ])
        })
    }

    /// Whatever can start a query.
    fn sources(&mut self) -> Vec<Candidate> {
        joined([self.tables(), operators(true)])
    }

    fn tables(&mut self) -> Vec<Candidate> {
        let declared = self.declared(|meaning| !matches!(meaning, Declared::Value(_)));
        joined([declared, self.stored_tables(), self.stored_functions(), built_in(Kind::TableFunction)])
    }

    fn user_functions(&mut self) -> Vec<Candidate> {
        joined([
            self.declared(|meaning| matches!(meaning, Declared::Function { .. })),
            self.stored_functions(),
        ])
    }

    fn stored_tables(&self) -> Vec<Candidate> {
        let mut names = self.planner.table_names().unwrap_or_default();
        names.sort();
        names.iter().map(|name| Candidate::identifier(name, "table", "")).collect()
    }

    fn stored_functions(&self) -> Vec<Candidate> {
        let candidate =
            |name: &String| Some(Candidate::identifier(name, "function", &self.function_parameters(name)?));
        self.names.function_names().unwrap_or_default().iter().filter_map(candidate).collect()
    }

    /// The `let` names and parameters that are `wanted`.
    fn declared(&mut self, wanted: fn(&Declared) -> bool) -> Vec<Candidate> {
        let names = self.planner.declared_names();
        let candidate = |name: &String| {
            Some(match self.planner.meaning_of(name).filter(wanted)? {
                Declared::Value(ty) => Candidate::identifier(name, "value", &format!(": {ty}")),
                Declared::Table(_) => Candidate::identifier(name, "table", ""),
                Declared::Function { parameters, .. } => Candidate::identifier(name, "function", &parameters),
                Declared::Unknown => Candidate::identifier(name, "value", ""),
            })
        };
        // Oldest first, so that each `let` finds those before it already planned.
        let mut candidates: Vec<Candidate> = names.iter().rev().filter_map(candidate).collect();
        candidates.reverse();
        candidates
    }
}
