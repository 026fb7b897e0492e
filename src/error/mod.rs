//! The one error type: what is wrong, where in the query, and what to do next.

mod report;

use std::fmt;
use std::ops::Deref;
use std::sync::Arc;

use report::Place;

pub use report::{inert, line_and_column};

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// A range of bytes in a query's text.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Span {
    pub start: usize,
    pub end: usize,
}

impl Span {
    pub fn new(start: usize, end: usize) -> Span {
        Span { start, end }
    }

    pub fn to(self, last: Span) -> Span {
        Span::new(self.start, last.end)
    }
}

/// The text that spans refer to. A stored function's own text also records the call that led to it.
#[derive(Clone, Debug, Default)]
pub struct SourceText {
    text: Arc<str>,
    call: Option<Arc<CallSite>>,
}

#[derive(Debug)]
struct CallSite {
    function: String,
    span: Span,
    caller: SourceText,
}

impl SourceText {
    /// The text of a stored `function` that this text calls at `span`.
    pub fn calling(&self, function: &str, span: Span, text: Arc<str>) -> SourceText {
        let call = CallSite { function: function.into(), span, caller: self.clone() };
        SourceText { text, call: Some(Arc::new(call)) }
    }

    pub fn is_stored_function(&self) -> bool {
        self.call.is_some()
    }

    /// Innermost first.
    fn calls(&self) -> impl Iterator<Item = &CallSite> {
        std::iter::successors(self.call.as_deref(), |call| call.caller.call.as_deref())
    }
}

impl From<&str> for SourceText {
    fn from(text: &str) -> SourceText {
        SourceText { text: text.into(), call: None }
    }
}

impl Deref for SourceText {
    type Target = str;

    fn deref(&self) -> &str {
        &self.text
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ErrorKind {
    /// The text is not KQL.
    Parse,
    /// Valid KQL that we do not run.
    Unsupported,
    TableNotFound,
    /// Data does not fit a table's columns.
    Schema,
    /// A wrong name or type in a query.
    Translation,
    /// Bad data, a failed read or write, or a limit.
    Execution,
    /// Another program's table or view that SQLite cannot compute here.
    Unreadable,
    Interrupted,
    /// A file's columns are not what its start suggested, so the statement must be planned again.
    Replan,
    /// Binding without data met something that only data could decide. It is never reported.
    Undecided,
    /// A fault of ours.
    Internal,
}

impl ErrorKind {
    /// The class that Python raises, which is also what the kernel calls the error.
    pub fn exception_name(self) -> &'static str {
        match self {
            ErrorKind::Parse => "KqlParseError",
            ErrorKind::Unsupported => "KqlUnsupportedError",
            ErrorKind::TableNotFound => "TableNotFoundError",
            ErrorKind::Schema => "SchemaError",
            ErrorKind::Translation => "TranslationError",
            ErrorKind::Execution
            | ErrorKind::Unreadable
            | ErrorKind::Replan
            | ErrorKind::Undecided
            | ErrorKind::Internal => "ExecutionError",
            ErrorKind::Interrupted => "KeyboardInterrupt",
        }
    }
}

/// What a name failed to resolve to. `isfuzzy` forgives these errors, and no others.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Missing {
    Table,
    Function,
    Column,
    /// Another cluster, database or workspace.
    Remote,
}

#[derive(Clone, Debug)]
pub struct Error(Box<Details>);

#[derive(Clone, Debug)]
struct Details {
    kind: ErrorKind,
    missing: Option<Missing>,
    message: String,
    hint: Option<String>,
    span: Option<Span>,
    source: Option<SourceText>,
    /// Other mistakes in the same query, which are reported after this one.
    others: Vec<Error>,
}

impl Error {
    pub fn new(kind: ErrorKind, message: impl Into<String>) -> Error {
        Error(Box::new(Details {
            kind,
            missing: (kind == ErrorKind::TableNotFound).then_some(Missing::Table),
            message: message.into(),
            hint: None,
            span: None,
            source: None,
            others: Vec::new(),
        }))
    }

    pub fn parse(message: impl Into<String>) -> Error {
        Error::new(ErrorKind::Parse, message)
    }

    pub fn unsupported(message: impl Into<String>) -> Error {
        Error::new(ErrorKind::Unsupported, message)
    }

    pub fn table_not_found(name: &str) -> Error {
        Error::new(ErrorKind::TableNotFound, format!("no table `{name}`"))
    }

    pub fn schema(message: impl Into<String>) -> Error {
        Error::new(ErrorKind::Schema, message)
    }

    pub fn translation(message: impl Into<String>) -> Error {
        Error::new(ErrorKind::Translation, message)
    }

    pub fn execution(message: impl Into<String>) -> Error {
        Error::new(ErrorKind::Execution, message)
    }

    pub fn interrupted() -> Error {
        Error::new(ErrorKind::Interrupted, "interrupted")
    }

    pub fn replan() -> Error {
        Error::new(ErrorKind::Replan, "a file's columns are not what its start suggested")
    }

    pub fn undecided() -> Error {
        Error::new(ErrorKind::Undecided, "this depends on data")
    }

    pub fn internal(message: impl fmt::Display) -> Error {
        Error::new(ErrorKind::Internal, format!("internal error: {message}"))
            .hint("this is a fault in kqlite; please report it with the query")
    }

    /// Points at `span`, unless the error already points somewhere more exact.
    pub fn at(mut self, span: Span) -> Error {
        self.0.span.get_or_insert(span);
        self
    }

    pub fn hint(mut self, hint: impl Into<String>) -> Error {
        self.0.hint = Some(hint.into());
        self
    }

    pub fn for_want_of(mut self, missing: Missing) -> Error {
        self.0.missing = Some(missing);
        self
    }

    /// The same kind and hint, with `prefix` before the message and no place in the query.
    pub fn prefixed(&self, prefix: &str) -> Error {
        let prefix = if self.kind() == ErrorKind::Interrupted { "" } else { prefix };
        let mut error = Error::new(self.kind(), format!("{prefix}{}", self.message()));
        error.0.hint.clone_from(&self.0.hint);
        error
    }

    /// Hints at the candidate that `name` most likely meant, if one is close.
    pub fn suggest<'a>(self, name: &str, candidates: impl IntoIterator<Item = &'a str>) -> Error {
        match closest(name, candidates) {
            Some(candidate) => self.hint(format!("did you mean `{candidate}`?")),
            None => self,
        }
    }

    /// Names the text that the span refers to. The first call wins, as a stored function has its own text.
    pub fn in_source(mut self, source: &SourceText) -> Error {
        if self.0.span.is_some() {
            self.0.source.get_or_insert_with(|| source.clone());
        }
        self
    }

    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    pub fn missing(&self) -> Option<Missing> {
        self.0.missing
    }

    pub fn message(&self) -> &str {
        &self.0.message
    }

    pub fn hint_text(&self) -> Option<&str> {
        self.0.hint.as_deref()
    }

    /// Where it is in the query. For an error inside a stored function, that is the outermost call.
    pub fn span(&self) -> Option<Span> {
        self.place_in_query().map(|place| place.span).or(self.0.span)
    }

    /// The line and column of [`Error::span`], both counted from 1.
    pub fn position(&self) -> Option<(usize, usize)> {
        self.place_in_query()?.position()
    }

    /// The message, with the stored function that it arose in, for a report that shows no excerpt.
    pub fn summary(&self) -> String {
        match self.0.source.as_ref().and_then(|source| source.call.as_ref()) {
            Some(call) => format!("{}, in the function `{}`", self.message(), call.function),
            None => self.message().to_owned(),
        }
    }

    /// Whether both point at the same characters, as when a function with a mistake is called twice.
    pub fn has_same_place(&self, other: &Error) -> bool {
        self.0.span == other.0.span && self.0.source.as_deref() == other.0.source.as_deref()
    }

    /// Has the report go on to those of `errors` that are elsewhere.
    pub fn followed_by(mut self, mut errors: Vec<Error>) -> Error {
        errors.retain(|other| !self.has_same_place(other));
        self.0.others = errors;
        self
    }

    fn place(&self) -> Option<Place<'_>> {
        Some(Place { source: self.0.source.as_ref()?, span: self.0.span? })
    }

    fn place_in_query(&self) -> Option<Place<'_>> {
        let place = self.place()?;
        Some(place.source.calls().last().map_or(place, CallSite::place))
    }
}

impl std::error::Error for Error {}

/// The candidate that `name` is most likely a misspelling of, if one is close.
pub fn closest<'a>(name: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let name = name.to_lowercase();
    let allowed = name.chars().count().div_ceil(4).min(3);
    let (distance, candidate) = candidates
        .into_iter()
        .filter(|candidate| candidate.len().abs_diff(name.len()) <= 4 && candidate.len() < 256)
        .map(|candidate| (strsim::osa_distance(&name, &candidate.to_lowercase()), candidate))
        .min_by_key(|(distance, _)| *distance)?;
    (distance <= allowed && distance < name.len()).then_some(candidate)
}
