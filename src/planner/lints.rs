//! What a check says of KQL that runs here: the few mistakes that give wrong results quietly, and the extensions that
//! Kusto would refuse.

use super::Planner;
use crate::error::{Error, Span};
use crate::functions;
use crate::parser::ast::{CommandKind, Name, Statement, StatementKind};
use crate::plan::Expr;
use crate::types::{Schema, Type};

const OWN_OPTIONS: [&str; 9] = [
    "dialect",
    "display_rows",
    "file_dayfirst",
    "file_decimal",
    "file_timezone",
    "geoip_database",
    "graph_max_steps",
    "query_optimize",
    "workspace",
];

impl Planner<'_> {
    fn warn(&mut self, span: Span, message: impl Into<String>, hint: impl Into<String>) {
        if let Some(found) = self.findings() {
            found.warnings.push(Error::translation(message).at(span).hint(hint));
        }
    }

    fn refuse(&mut self, span: Span, message: impl Into<String>, hint: impl Into<String>) {
        if let Some(found) = self.findings() {
            found.extensions.push(Error::translation(message).at(span).hint(hint));
        }
    }

    pub(super) fn warn_of_default_join(&mut self, span: Span) {
        self.warn(
            span,
            "a `join` without a kind keeps only one left row for each key",
            "write `kind=inner` to keep them all, or `kind=innerunique` if you mean it",
        );
    }

    pub(super) fn warn_of_fuzzy_leg(&mut self, error: Error) {
        if let Some(span) = error.span() {
            let message = format!("{}, so `isfuzzy` leaves this out", error.summary());
            self.warn(span, message, error.hint_text().unwrap_or("check its spelling"));
        }
    }

    /// `schema` is that of a table in the list of `in` or one of its kin.
    pub(super) fn lint_list_table(&mut self, operator: &str, schema: &Schema, span: Span) {
        let named = Vec::from_iter(schema.iter().filter(|field| !field.is_wildcard()).take(2));
        if let [first, _] = &named[..] {
            let which = if schema.is_open() { String::new() } else { format!(", `{}`", first.name) };
            self.warn(
                span,
                format!("`{operator}` reads only the first of this table's columns{which}"),
                "end the subquery with `| project` and the column that you mean",
            );
        }
    }

    pub(super) fn lint_operands(&mut self, operator: &str, operands: &[Expr], span: Span) {
        let has = |test: fn(Type) -> bool| operands.iter().any(|operand| test(operand.ty));
        if has(|ty| !matches!(ty, Type::String | Type::Dynamic | Type::Unknown))
            && functions::scalar(operator).is_some_and(|function| function.finds_text)
        {
            self.refuse(
                span,
                "in Kusto, this operator takes only strings",
                "convert the other value with `tostring`",
            );
        }
        if ["+", "-", "*", "/", "%"].contains(&operator)
            && has(|ty| ty == Type::Dynamic)
            && has(Type::is_integer)
        {
            self.warn(
                span,
                "beside an integer, a dynamic value becomes an integer and loses any fraction",
                "convert it with `toreal`, or with `tolong` if you mean it",
            );
        }
    }

    pub(super) fn lint_statement(&mut self, statement: &Statement) {
        use CommandKind::*;
        let is_own = match &statement.kind {
            StatementKind::Set { name, value } => {
                let text = value.as_ref().and_then(|value| self.source.get(value.span.start..value.span.end));
                OWN_OPTIONS.contains(&&*name.text)
                    || name.text == "query_now"
                        && text.is_some_and(|text| text.to_lowercase().contains("latest"))
            }
            StatementKind::Command(command) => matches!(
                command.kind,
                Open(_) | Save(_) | Help(_) | ShowDeclarations | DropDeclarations { .. } | ClearDeclarations
            ),
            _ => false,
        };
        if is_own {
            let hint = "take it out of the rule; the command has `--workspace` and `--now`";
            self.refuse(statement.span, "only kqlite has this statement", hint);
        }
    }

    pub(super) fn lint_builtin(&mut self, name: &Name) {
        match &*name.text {
            "file" => {
                self.refuse(name.span, "only kqlite has `file`", "name a table, and load it with `--table`")
            }
            "dynamic" => {
                self.refuse(name.span, "in Kusto, `dynamic` holds only literals", "use `parse_json`")
            }
            _ => {}
        }
    }

    pub(super) fn lint_external_path(&mut self, path: &str, span: Span) {
        if !path.contains("://") {
            self.refuse(
                span,
                "Kusto cannot read a local file",
                "give its URL, and map that to the file in a library",
            );
        }
    }

    pub(super) fn refuse_dynamic_argument(&mut self, function: &str, span: Span) {
        let message = format!("in Kusto, `{function}` takes no dynamic value here");
        self.refuse(span, message, "convert it with `tolong`, `toreal`, `todatetime` or `totimespan`");
    }

    pub(super) fn lint_join_key(&mut self, left: Type, right: Type, span: Span) {
        if left.is_number()
            && right.is_number()
            && left != right
            && !(left.is_integer() && right.is_integer())
        {
            let message = format!("Kusto cannot join {left:#} to {right:#}");
            self.refuse(span, message, "convert one of them with `extend` before the join");
        }
    }

    pub(super) fn refuse_chained_column(&mut self, span: Span) {
        self.refuse(
            span,
            "in Kusto, this cannot use a column that the same `extend` makes",
            "start a second `extend`",
        );
    }
}
