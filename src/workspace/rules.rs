//! Detection rules and hunting queries, as people keep them.

use std::collections::HashSet;
use std::path::PathBuf;

use super::definitions::{self, FunctionDefinition};
use super::documents::{Document, Embedded, Format, Map, Node, Unreadable, documents, fenced_queries};
use crate::error::{Error, Result};
use crate::runtime::parallel;

/// Sentinel fills these in from the time range of a hunt, which is a day unless the analyst changes it.
const TIME_PLACEHOLDERS: [(&str, &str); 2] = [("{{StartTimeISO}}", "ago(1d)"), ("{{EndTimeISO}}", "now()")];

pub struct Rule {
    pub path: PathBuf,
    pub name: String,
    pub severity: Option<Severity>,
    pub description: String,
    pub tactics: Vec<String>,
    pub query: Embedded,
    pub kind: RuleKind,
}

#[derive(PartialEq, Eq)]
pub enum RuleKind {
    /// From a file of KQL or Markdown, where an editor takes a blank line to end a query.
    Script,
    /// From YAML or JSON, which is sent to the service whole.
    Deployed,
    /// The body of a saved function, which has these parameters.
    Function(String),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Severity {
    Informational,
    Low,
    Medium,
    High,
    Critical,
}

impl Severity {
    fn named(name: &str) -> Option<Severity> {
        use Severity::*;
        let all = [Informational, Low, Medium, High, Critical];
        all.into_iter().find(|severity| format!("{severity:?}").eq_ignore_ascii_case(name))
    }
}

/// The rules in these files and below these folders, in order. A file that several of them lead to is read once.
pub fn read_rules(roots: &[PathBuf]) -> Vec<Result<Rule, Unreadable>> {
    let read = |document: Result<Document, Unreadable>| {
        let rules = document.and_then(|document| {
            rules_in(&document).map_err(|error| Unreadable { path: document.path, error })
        });
        rules.map_or_else(|unreadable| vec![Err(unreadable)], |rules| rules.into_iter().map(Ok).collect())
    };
    let (mut all, mut seen) = (Vec::new(), HashSet::new());
    for root in roots {
        let (mut found, known) = (documents(root), all.len());
        let count = found.len();
        found.retain(|document| document.as_ref().map_or(true, |it| seen.insert(it.path.clone())));
        let is_new = found.len() == count;
        all.extend(parallel::map(found, read).into_iter().flatten());
        // A check that has looked at nothing must not pass. A named file may be one of many that a commit changed.
        if all.len() == known && is_new && root.is_dir() {
            let error = Error::execution("there is no rule in this folder")
                .hint("rules are read from .kql, .csl, .kusto, .txt, .yaml, .json and .md files");
            all.push(Err(Unreadable { path: root.clone(), error }));
        }
    }
    all
}

fn rules_in(document: &Document) -> Result<Vec<Rule>> {
    let script = |name: String, query| Rule::new(document, name, query, RuleKind::Script);
    Ok(match document.format {
        Format::Kql | Format::Text => {
            Vec::from_iter(document.script()?.map(|it| script(document.stem(), it)))
        }
        Format::Markdown => {
            let queries = fenced_queries(&document.text()?);
            let has_several = queries.len() > 1;
            let name = |headings: Vec<String>| match &headings[..] {
                [] => document.stem(),
                [title, .., section] if has_several => format!("{title}: {section}"),
                [title, ..] => title.clone(),
            };
            queries.into_iter().map(|(headings, query)| script(name(headings), query)).collect()
        }
        Format::Yaml | Format::Json => {
            let mut rules = Vec::new();
            document.tree(&["query"])?.search(0, &mut |map, depth| {
                let rule = described_rule(document, map, depth == 0);
                rule.map(|rule| rules.push(rule)).is_some()
            });
            rules
        }
        Format::Csv => Vec::new(),
    })
}

/// Sentinel's YAML, the properties of an ARM resource, what its API returns, or a Defender custom detection.
fn described_rule(document: &Document, map: &Map, is_root: bool) -> Option<Rule> {
    if let Some(FunctionDefinition { names, parameters, body }) = definitions::function(map) {
        return Some(Rule::new(document, names.first()?.clone(), body, RuleKind::Function(parameters)));
    }
    let is_scheduled = map.get("queryFrequency").is_some() && map.get("triggerOperator").is_some();
    // A rule whose key is misspelt, or that has a list there, must not pass for another kind of file.
    let lacking = map.embedded(&["queryFrequency"]).filter(|_| is_scheduled).map(Embedded::emptied);
    let query =
        map.map("queryCondition").unwrap_or(map).embedded(&["query", "queryText"]).cloned().or(lacking)?;
    let name = map.text(&["displayName", "name", "title"]);
    // Workbooks and data connectors also hold queries, with placeholders that only they fill.
    let is_of_workbook = map.text(&["queryType"]).is_some_and(|kind| kind.parse::<u32>().is_ok());
    if is_of_workbook || !(name.is_some() || is_root || is_scheduled || map.get("severity").is_some()) {
        return None;
    }
    let alert = map.map("detectionAction").and_then(|action| action.map("alertTemplate")).unwrap_or(map);
    let tactics = map.get("tactics").map(Node::children).unwrap_or_default();
    Some(Rule {
        severity: alert.text(&["severity"]).and_then(Severity::named),
        // Sentinel's own rules put quotes around a block of text.
        description: alert.text(&["description"]).unwrap_or("").trim_matches('\'').to_owned(),
        tactics: tactics.into_iter().filter_map(|it| Some(it.as_text()?.text.to_string())).collect(),
        ..Rule::new(document, name.map_or_else(|| document.stem(), String::from), query, RuleKind::Deployed)
    })
}

impl Rule {
    fn new(document: &Document, name: String, query: Embedded, kind: RuleKind) -> Rule {
        let (severity, description, tactics) = Default::default();
        Rule { path: document.path.clone(), name, severity, description, tactics, query, kind }
    }

    /// Stands for whatever a file that cannot be read may hold.
    pub fn unreadable(path: PathBuf) -> Rule {
        let document = Document { path, format: Format::Kql };
        Rule::new(&document, document.stem(), Embedded::whole("".into()), RuleKind::Script)
    }

    /// The query as the service would run it. Every character keeps its offset.
    pub fn kql(&self) -> String {
        let mut text = self.query.text.to_string();
        for (placeholder, time) in TIME_PLACEHOLDERS {
            for quote in ['\'', '"'] {
                let literal = format!("{quote}{placeholder}{quote}");
                text = text.replace(&literal, &format!("{time:0$}", literal.len()));
            }
        }
        text
    }

    /// Fails if an ARM template works the query out as it is deployed, as in `[concat(...)]`.
    pub fn check_literal(&self) -> Result<()> {
        let inner = self.query.text.trim().strip_prefix('[').and_then(|rest| rest.strip_suffix(']'));
        if self.kind != RuleKind::Script && inner.is_some_and(|inner| inner.starts_with(char::is_alphabetic))
        {
            return Err(Error::unsupported(
                "this query is an ARM expression, which kqlite does not evaluate",
            )
            .hint("write the query itself, or export the rule after it is deployed"));
        }
        Ok(())
    }
}
