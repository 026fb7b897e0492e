//! Finding a rule's mistakes without data.

use super::{Request, Session};
use crate::error::{Error, ErrorKind, Missing, Result, Span};
use crate::parser::ast::{Statement, StatementKind};
use crate::parser::{self, Parsed};
use crate::planner::{Analysis, MAX_STEPS, Purpose};
use crate::workspace::rules::{Rule, RuleKind};

/// How much a check knows of the place where the rules will run.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Strictness {
    /// Nothing, so any table or function may exist.
    Open,
    /// Its tables and functions.
    Names,
    /// Also that it is Kusto, which has none of kqlite's extensions.
    Kusto,
}

#[derive(PartialEq, Eq)]
pub struct Diagnostic {
    /// The line and the column in the rule's file.
    pub position: (usize, usize),
    /// Otherwise it is a warning.
    pub is_error: bool,
    pub message: String,
    pub hint: Option<String>,
}

impl Diagnostic {
    pub fn new(error: &Error, position: (usize, usize), is_error: bool) -> Diagnostic {
        Diagnostic { position, is_error, message: error.summary(), hint: error.hint_text().map(String::from) }
    }
}

impl Session {
    /// Checks a script's syntax, names and types against schemas alone. It runs nothing, and opens no `file()`.
    pub fn analyze(&self, text: &str, request: Request) -> Result<Analysis> {
        request
            .control
            .guard(|| self.analyze_parsed(text, parser::parse_recovering(text), Purpose::Explain, request))
    }

    fn analyze_parsed(
        &self,
        text: &str,
        parsed: Parsed,
        purpose: Purpose,
        request: Request,
    ) -> Result<Analysis> {
        let (script, database) =
            (self.script(text.into(), request), self.database().snapshot(request.control));
        let mut analysis =
            script.analyze(&database, &self.open_files(), &parsed.statements, MAX_STEPS, purpose)?;
        analysis.extensions.extend(parsed.extensions);
        analysis.errors.extend(parsed.errors);
        analysis.errors.sort_by_key(|error| error.span().map(|span| span.start));
        Ok(analysis)
    }

    /// Every independent mistake, in the order of the file.
    pub fn check(&self, rule: &Rule, strictness: Strictness, request: Request) -> Vec<Diagnostic> {
        if let Err(error) = rule.check_literal() {
            return vec![Diagnostic::new(&error, rule.query.position(0), false)];
        }
        let (before, after) = match &rule.kind {
            RuleKind::Function(parameters) => (format!("let checked = ({parameters}) {{"), "\n};"),
            _ => Default::default(),
        };
        let text = format!("{before}{}{after}", rule.kql());
        let purpose = if strictness == Strictness::Open { Purpose::CheckOpen } else { Purpose::Check };
        let analysis = request.control.guard(|| {
            let mut parsed = parser::parse_recovering(&text);
            if parsed.errors.is_empty() {
                parsed.extensions.extend(missing_semicolons(&text, &parsed.statements, &rule.kind));
            }
            let no_query = no_query().at(Span::new(text.len(), text.len()));
            match rule.kind {
                RuleKind::Deployed if parsed.statements.is_empty() => parsed.errors.push(no_query),
                RuleKind::Function(_) => {}
                _ => parsed.extensions.extend(only_declares(&parsed.statements).then_some(no_query)),
            }
            self.analyze_parsed(&text, parsed, purpose, request)
        });
        let Analysis { errors, warnings, extensions, stopped_by, .. } =
            analysis.unwrap_or_else(|error| Analysis { stopped_by: Some(error), ..Analysis::default() });

        let is_mistake = |error: &Error| {
            let may_exist = error.missing() == Some(Missing::Function) && strictness == Strictness::Open;
            // What kqlite cannot run may be right where it is deployed.
            !may_exist && error.kind() != ErrorKind::Unsupported
        };
        let errors = errors.iter().chain(&stopped_by).map(|error| (error, is_mistake(error)));
        let extensions = extensions.iter().filter(|_| strictness == Strictness::Kusto).map(|it| (it, true));
        let all = errors.chain(extensions).chain(warnings.iter().map(|warning| (warning, false)));
        let offset = |error: &Error| error.span().map_or(0, |span| span.start.saturating_sub(before.len()));
        let mut all = Vec::from_iter(all);
        all.sort_by_key(|(error, is_error)| (offset(error), !is_error));
        // A function's body is bound for each call, and all that is wrong in a stored one is at its call.
        all.dedup_by_key(|(error, is_error)| (error.span(), *is_error));
        let diagnostic =
            |(error, is_error)| Diagnostic::new(error, rule.query.position(offset(error)), is_error);
        all.into_iter().map(diagnostic).collect()
    }
}

pub(super) fn only_declares(statements: &[Statement]) -> bool {
    let has_result = |it: &Statement| matches!(it.kind, StatementKind::Query(_) | StatementKind::Command(_));
    !statements.is_empty() && !statements.iter().any(has_result)
}

pub(super) fn no_query() -> Error {
    Error::translation("this rule has no query")
        .hint("end it with one; a file of definitions belongs in a library")
}

/// A deployed rule is sent whole. Of a script, an editor sends one query or command at a time.
fn missing_semicolons(text: &str, statements: &[Statement], kind: &RuleKind) -> Vec<Error> {
    let lacks = |pair: &&[Statement]| {
        let between = text.get(pair[0].span.end..pair[1].span.start).unwrap_or(";");
        let is_sent_alone = *kind == RuleKind::Script && !only_declares(&pair[..1]);
        !is_sent_alone && parser::tokenize(between).all(|token| token.text != ";")
    };
    let error = |pair: &[Statement]| {
        Error::parse("in Kusto, a blank line does not end a statement")
            .at(pair[1].span)
            .hint("end the one before with `;`")
    };
    statements.windows(2).filter(lacks).map(error).collect()
}
