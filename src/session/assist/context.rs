//! The names and columns in scope at the cursor, which the planner finds from the parser's scopes.

use crate::error::SourceText;
use crate::parser::ast::Operator;
use crate::parser::{Expected, Role, Scope, context_at_end};
use crate::planner::Planner;
use crate::reference::{self, Kind};
use crate::types::Schema;

#[derive(Default)]
pub(super) struct Context {
    pub expected: Vec<Expected>,
    pub role: Role,
    /// The innermost operator in its main spelling, or nothing.
    pub keyword: &'static str,
    /// Where the command starts, if the cursor is in one and outside its query.
    pub command: Option<usize>,
    /// The calls around the cursor, innermost last.
    pub calls: Vec<CallSite>,
    pub columns: Schema,
    /// The right side's columns, in a join's keys.
    pub right: Option<Schema>,
    in_aggregates: bool,
    in_path: bool,
}

pub(super) struct CallSite {
    pub function: String,
    /// Of the argument that the cursor is in.
    pub position: usize,
    pub is_named: bool,
}

impl Context {
    /// The context at the end of `text`. Leaves `planner` with the names that are declared there.
    pub fn at_end(planner: &mut Planner, text: &str) -> Context {
        let (syntax, source) = (context_at_end(text), SourceText::from(text));
        let mut context = Context::default();
        for scope in syntax.scopes.into_iter().rev() {
            context.enter(scope, planner, &source);
        }
        Context { expected: syntax.expected, ..context }
    }

    fn enter(&mut self, scope: Scope, planner: &mut Planner, source: &SourceText) {
        let with_columns = |columns| Context { columns, ..Context::default() };
        match scope {
            // A declaration that fails does not affect the others.
            Scope::Statements(statements) => {
                statements.iter().for_each(|it| _ = planner.assume_run(it, source))
            }
            Scope::Parameters(parameters) => planner.assume_parameters(&parameters),
            Scope::Command(start) => self.command = Some(start),
            Scope::Input(input) => {
                *self = with_columns(planner.columns_of(&input, source).unwrap_or_default())
            }
            Scope::After(operators) => {
                *self = with_columns(columns_after(planner, self.columns.clone(), &operators, source))
            }
            Scope::Operator(written) => {
                let topic =
                    reference::find(&written).find(|it| matches!(it.kind, Kind::Operator | Kind::Statement));
                let keyword = topic.map_or("", |topic| topic.name);
                *self = Context { keyword, role: Role::Value, ..with_columns(self.columns.clone()) };
            }
            Scope::JoinKeys(right) => {
                self.right = Some(planner.columns_of(&right, source).unwrap_or_default())
            }
            Scope::Aggregates => self.in_aggregates = true,
            Scope::Path => self.in_path = true,
            Scope::Role(role) => self.set_role(role),
            Scope::Argument { function, position, is_named } => {
                self.set_role(match function.as_str() {
                    "materialize" | "toscalar" | "totable" | "column_names_of" => Role::Table,
                    _ if reference::find(&function).next().is_some() => Role::Value,
                    _ => Role::ValueOrTable,
                });
                self.calls.push(CallSite { function, position, is_named });
            }
        }
    }

    fn set_role(&mut self, role: Role) {
        if role == Role::Table {
            *self = Context { keyword: self.keyword, ..Context::default() };
        }
        (self.role, self.command) = (role, None);
    }

    pub fn expects(&self, expected: &Expected) -> bool {
        self.expected.contains(expected)
    }

    /// What a string here would be a key of.
    pub fn indexed_path(&self) -> Option<&[String]> {
        self.expected
            .iter()
            .find_map(|it| if let Expected::Index(path) = it { Some(&path[..]) } else { None })
    }

    pub fn allows_aggregates(&self) -> bool {
        (self.in_aggregates || self.calls.first().is_some_and(|call| call.function == "pivot"))
            && self.calls.iter().all(|call| crate::functions::aggregate(&call.function).is_none())
    }

    /// The innermost call, if that is `file(...)`.
    pub fn file_call(&self) -> Option<&CallSite> {
        self.calls.last().filter(|call| call.function == "file")
    }

    /// Whether a string here names a file.
    pub fn takes_path(&self) -> bool {
        self.in_path || self.file_call().is_some_and(|call| !call.is_named)
    }
}

fn columns_after(
    planner: &mut Planner,
    input: Schema,
    operators: &[Operator],
    source: &SourceText,
) -> Schema {
    // A graph has no columns of its own, so it is planned together with the operators that read it.
    let groups = operators.chunk_by(|_, next| next.keyword.text.starts_with("graph-"));
    groups.fold(input, |input, group| planner.columns_after(&input, group, source).unwrap_or(input))
}
