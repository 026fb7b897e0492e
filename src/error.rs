//! The one error type: what is wrong, where in the query, and what to do next.

use std::borrow::Cow;
use std::fmt;
use std::sync::Arc;

use unicode_width::UnicodeWidthStr;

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
    Interrupted,
    /// A file's columns are not what its start suggested, so the statement must be planned again.
    Replan,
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
            ErrorKind::Execution | ErrorKind::Replan | ErrorKind::Internal => "ExecutionError",
            ErrorKind::Interrupted => "KeyboardInterrupt",
        }
    }
}

#[derive(Clone, Debug)]
pub struct Error(Box<Details>);

#[derive(Clone, Debug)]
struct Details {
    kind: ErrorKind,
    message: String,
    hint: Option<String>,
    span: Option<Span>,
    source: Option<Arc<str>>,
}

impl Error {
    pub fn new(kind: ErrorKind, message: impl Into<String>) -> Error {
        Error(Box::new(Details { kind, message: message.into(), hint: None, span: None, source: None }))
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

    /// The same kind and hint, with `prefix` before the message and no place in the query.
    pub fn prefixed(&self, prefix: &str) -> Error {
        let prefix = if self.kind() == ErrorKind::Interrupted { "" } else { prefix };
        let mut error = Error::new(self.kind(), format!("{prefix}{}", self.message()));
        error.0.hint.clone_from(&self.0.hint);
        error
    }

    /// Hints at the candidate that `name` most likely meant, if one is close.
    pub fn suggest<'a>(self, name: &str, candidates: impl IntoIterator<Item = &'a str>) -> Error {
        let name = name.to_lowercase();
        let allowed = name.chars().count().div_ceil(4).min(3);
        let closest = candidates
            .into_iter()
            .filter(|candidate| candidate.len().abs_diff(name.len()) <= 4 && candidate.len() < 256)
            .map(|candidate| (strsim::osa_distance(&name, &candidate.to_lowercase()), candidate))
            .min_by_key(|(distance, _)| *distance);
        match closest {
            Some((distance, candidate)) if distance <= allowed && distance < name.len() => {
                self.hint(format!("did you mean `{candidate}`?"))
            }
            _ => self,
        }
    }

    /// Names the text that the span refers to. The first call wins, as a stored function has its own text.
    pub fn in_source(mut self, source: &Arc<str>) -> Error {
        if self.0.span.is_some() {
            self.0.source.get_or_insert_with(|| source.clone());
        }
        self
    }

    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    pub fn message(&self) -> &str {
        &self.0.message
    }

    pub fn hint_text(&self) -> Option<&str> {
        self.0.hint.as_deref()
    }

    pub fn span(&self) -> Option<Span> {
        self.0.span
    }

    /// The line and column, both counted from 1.
    pub fn position(&self) -> Option<(usize, usize)> {
        let before = self.0.source.as_ref()?.get(..self.0.span?.start)?;
        let line = before.rsplit('\n').next()?;
        Some((before.matches('\n').count() + 1, line.chars().count() + 1))
    }

    /// The offending line in three parts: before, at and after the span. Long parts are cut.
    fn excerpt(&self) -> Option<[String; 3]> {
        const CONTEXT: usize = 70;
        let (source, span) = (self.0.source.as_ref()?, self.0.span?);
        let before = source.get(..span.start)?.rsplit('\n').next()?;
        let rest = source.get(span.start..)?.lines().next().unwrap_or("");
        let (marked, after) =
            rest.split_at_checked(span.end.saturating_sub(span.start)).unwrap_or((rest, ""));
        let head = |text: &str| match text.char_indices().nth(CONTEXT) {
            Some((cut, _)) => format!("{}…", &text[..cut]),
            None => text.to_owned(),
        };
        let before = match before.char_indices().nth_back(CONTEXT) {
            Some((cut, _)) => format!("…{}", &before[cut..]),
            None => before.to_owned(),
        };
        Some([before, head(marked), head(after)].map(|part| inert(&part.replace('\t', "    ")).into_owned()))
    }
}

/// The whole report, safe to print on a terminal.
impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "error: {}", inert(self.message()))?;
        let mut hints = self.hint_text().unwrap_or("").lines().map(inert);
        if let (Some((line, _)), Some([before, marked, after])) = (self.position(), self.excerpt()) {
            let margin = " ".repeat(line.to_string().len());
            let carets = " ".repeat(before.width()) + &"^".repeat(marked.width().max(1));
            write!(f, "\n{margin} |\n{line} | {before}{marked}{after}\n{margin} | {carets}")?;
            if let Some(hint) = hints.next() {
                write!(f, " {hint}")?;
            }
        } else if let Some(hint) = hints.next() {
            write!(f, "\n  {hint}")?;
        }
        hints.try_for_each(|hint| write!(f, "\n  {hint}"))
    }
}

impl std::error::Error for Error {}

/// Spells out the characters that a terminal would act on, or that reorder the text around them.
pub fn inert(text: &str) -> Cow<'_, str> {
    let is_active =
        |c: char| c.is_control() || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    if !text.contains(is_active) {
        return Cow::Borrowed(text);
    }
    let mut safe = String::with_capacity(text.len() + 8);
    for c in text.chars() {
        if is_active(c) { safe.extend(c.escape_default()) } else { safe.push(c) }
    }
    Cow::Owned(safe)
}
