//! Functions, operators, plugins and commands in one shape, and that shape as Markdown.

use std::sync::LazyLock;

use super::operators::{Entry, OPERATORS, STATEMENTS};
use super::{commands, plugins, special};
use crate::error::inert;
use crate::functions::{self, Function, Nature};
use crate::planner::{PLUGINS, Plugin, REFUSED_PLUGINS};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Operator,
    Statement,
    Command,
    Plugin,
    Function,
    /// A function that gives a table.
    TableFunction,
    /// A function of the nodes and edges in a graph pattern.
    GraphFunction,
    Aggregate,
    /// A binary operator, such as `has`.
    Infix,
    RefusedFunction,
    RefusedPlugin,
}

impl Kind {
    pub fn name(self) -> &'static str {
        match self {
            Kind::Operator | Kind::Infix => "operator",
            Kind::Statement => "statement",
            Kind::Command => "command",
            Kind::Plugin => "plugin",
            Kind::Function | Kind::TableFunction | Kind::GraphFunction => "function",
            Kind::Aggregate => "aggregate",
            Kind::RefusedFunction | Kind::RefusedPlugin => "refused",
        }
    }
}

pub struct Topic {
    pub kind: Kind,
    /// Its section in the manual.
    pub family: &'static str,
    pub name: &'static str,
    pub aliases: Vec<&'static str>,
    /// A line for each form.
    pub usage: String,
    pub about: String,
    /// Queries, each followed by its answer as a comment.
    pub examples: Vec<String>,
}

static TOPICS: LazyLock<Vec<Topic>> = LazyLock::new(|| {
    let written = [
        (Kind::Operator, "Operators", OPERATORS),
        (Kind::Statement, "Statements", STATEMENTS),
        (Kind::Command, "Commands", commands::COMMANDS),
        (Kind::TableFunction, "Functions that give tables", special::TABLE_FUNCTIONS),
        (Kind::Function, "Functions of tables and columns", special::QUERY_FUNCTIONS),
        (Kind::GraphFunction, "In graph patterns", special::GRAPH_FUNCTIONS),
        (Kind::Function, "Literals", special::LITERALS),
        (Kind::Infix, "Logical operators", special::CONNECTIVES),
    ];
    let mut topics = Vec::new();
    for (kind, family, entries) in written {
        topics.extend(entries.iter().map(|entry| Topic::of_entry(kind, family, entry)));
    }
    for (family, functions) in functions::families() {
        topics.extend(functions.iter().map(|function| Topic::of_function(family, function)));
    }
    let elsewhere = "kqlite is local and has one database; load an export with `file('path')`";
    topics.push(Topic::bare(Kind::RefusedFunction, "The environment", "cluster", elsewhere));
    topics.extend(PLUGINS.iter().map(Topic::of_plugin));
    for (names, why, instead) in REFUSED_PLUGINS {
        let about = format!("It {why}. Instead, {instead}.");
        topics.extend(names.iter().map(|name| Topic::bare(Kind::RefusedPlugin, "Plugins", name, &about)));
    }
    topics
});

pub fn topics() -> &'static [Topic] {
    &TOPICS
}

/// A few names have several topics: `count` is an operator and an aggregate.
pub fn find(name: &str) -> impl Iterator<Item = &'static Topic> {
    topics().iter().filter(move |topic| topic.names().any(|other| other == name))
}

impl Topic {
    fn bare(kind: Kind, family: &'static str, name: &'static str, about: &str) -> Topic {
        let (aliases, usage, examples) = Default::default();
        Topic { kind, family, name, aliases, usage, about: about.to_owned(), examples }
    }

    fn of_entry(kind: Kind, family: &'static str, entry: &Entry) -> Topic {
        Topic {
            aliases: entry.aliases.to_vec(),
            usage: entry.syntax.to_owned(),
            examples: vec![answered(entry.example, entry.output)],
            ..Topic::bare(kind, family, entry.keyword, entry.description)
        }
    }

    fn of_plugin(plugin: &Plugin) -> Topic {
        let examples = plugins::EXAMPLES.iter().filter(|(name, ..)| *name == plugin.name);
        Topic {
            examples: examples.map(|(_, query, output)| answered(query, output)).collect(),
            usage: plugin.usage.to_owned(),
            ..Topic::bare(Kind::Plugin, "Plugins", plugin.name, plugin.description)
        }
    }

    fn of_function(family: &'static str, function: &Function) -> Topic {
        let kind = match function.nature {
            Nature::Refused => Kind::RefusedFunction,
            Nature::Aggregate => Kind::Aggregate,
            _ if family.ends_with(" operators") => Kind::Infix,
            _ => Kind::Function,
        };
        let usage = |usage: String| match kind {
            Kind::Infix => infix_usage(function.name, &usage),
            // `when` matters only to the function's body.
            _ => usage.replace("when ", ""),
        };
        let example = |(kql, answer): &(&str, &str)| match functions::is_whole_query(kql) {
            true => answered(kql, answer),
            false => answered(&format!("print {kql}"), answer),
        };
        Topic {
            aliases: function.aliases.clone(),
            usage: function.usages().map(usage).collect::<Vec<_>>().join("\n"),
            examples: function.examples.iter().map(example).collect(),
            ..Topic::bare(kind, family, function.name, function.about)
        }
    }

    pub fn names(&self) -> impl Iterator<Item = &'static str> {
        std::iter::once(self.name).chain(self.aliases.iter().copied())
    }

    pub fn markdown(&self) -> String {
        let mut parts = vec![format!("### `{}`", self.name)];
        if self.usage.is_empty() {
            parts.push(format!("kqlite refuses it. {}", self.sentence()));
        } else {
            parts.extend([fenced("text", &self.usage), self.about.clone()]);
        }
        if !self.aliases.is_empty() {
            parts.push(format!("Also written `{}`.", self.aliases.join("`, `")));
        }
        if !self.examples.is_empty() {
            parts.push(fenced("kql", &self.examples.join("\n\n")));
        }
        parts.join("\n\n")
    }

    /// A refusal's reason is written as an error's hint, with no capital and no full stop.
    pub(super) fn sentence(&self) -> String {
        let mut letters = self.about.trim_end_matches('.').chars();
        letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).chain(['.']).collect()
    }
}

fn answered(query: &str, answer: &str) -> String {
    answer.lines().fold(query.to_owned(), |text, line| text + "\n// " + line)
}

/// Turns `has(text: text, sought: text) -> bool` into `text has text -> bool`.
fn infix_usage(name: &str, usage: &str) -> String {
    let (list, result) = usage[name.len() + 1..].rsplit_once(')').unwrap_or_default();
    let types = list.split(", ").map(|parameter| match parameter.split_once(": ").unwrap_or_default() {
        (name, "dynamic") if name.starts_with("const ") => "(item, ...)",
        (_, ty) => ty,
    });
    match types.collect::<Vec<_>>()[..] {
        [only] => format!("{name} {only}{result}"),
        ref both => format!("{}{result}", both.join(&format!(" {name} "))),
    }
}

/// A block of code that `text` cannot break out of, in a page or on a terminal.
pub fn fenced(language: &str, text: &str) -> String {
    let longest_run = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest_run.max(2) + 1);
    let lines: Vec<_> = text.lines().map(|line| inert(&line.replace('\t', "    ")).into_owned()).collect();
    format!("{fence}{language}\n{}\n{fence}", lines.join("\n"))
}
