//! The syntax tree. Scalar and tabular expressions share one type, since only names tell them apart.

use std::sync::Arc;

use crate::error::Span;
use crate::types::{Scalar, Type};

#[derive(Clone, Debug)]
pub struct Name {
    pub text: String,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub struct Statement {
    pub kind: StatementKind,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub enum StatementKind {
    Let {
        name: Name,
        value: Arc<Expr>,
    },
    LetFunction {
        name: Name,
        function: Arc<Function>,
    },
    Set {
        name: Name,
        value: Option<Expr>,
    },
    QueryParameters(Vec<Parameter>),
    Pattern(Arc<Pattern>),
    Query(Expr),
    Command(Box<Command>),
    /// Valid KQL that needs a cluster, such as `alias database`. Holds the statement's keywords.
    Unsupported(&'static str),
}

#[derive(Clone, Debug)]
pub struct Function {
    pub is_view: bool,
    pub parameters: Vec<Parameter>,
    pub body: Body,
    /// The parameter list and the body, each with its brackets.
    pub parameters_span: Span,
    pub body_span: Span,
}

/// Declarations, then the expression that uses them.
#[derive(Clone, Debug)]
pub struct Body {
    pub statements: Vec<Statement>,
    pub result: Expr,
}

#[derive(Clone, Debug)]
pub struct Parameter {
    pub name: Name,
    pub ty: ParameterType,
    pub default: Option<Expr>,
}

#[derive(Clone, Debug)]
pub enum ParameterType {
    Scalar(Type),
    /// The columns that the table must have: none for `(*)`.
    Table(Vec<ColumnDeclaration>),
}

#[derive(Clone, Debug)]
pub struct ColumnDeclaration {
    pub name: Name,
    pub ty: Type,
}

/// `declare pattern`. A bare declaration has no rules.
#[derive(Clone, Debug)]
pub struct Pattern {
    pub name: Name,
    pub rules: Vec<PatternRule>,
}

#[derive(Clone, Debug)]
pub struct PatternRule {
    pub arguments: Vec<String>,
    pub path: Option<String>,
    pub body: Body,
}

#[derive(Clone, Debug)]
pub struct Expr {
    pub kind: ExprKind,
    /// Includes any brackets around the expression, which leave no node of their own.
    pub span: Span,
}

#[derive(Clone, Debug)]
pub enum ExprKind {
    Literal(Scalar),
    /// `typeof(long)`.
    Type(Type),
    /// A plain or bracketed name, `$left` and `$right` included.
    Name(String),
    /// `*`, as in `arg_max(t, *)` and `* has 'x'`.
    Star,
    /// `Sec*`, where tables are listed.
    Wildcard(String),
    Negate(Box<Expr>),
    /// `operator` is the current spelling without its `!`: `+`, `<=`, `==`, `=~`, `has_cs`, `matches regex`,
    /// and `:` in a search. `!=` and `<>` are a negated `==`, and `!~` is a negated `=~`.
    Binary {
        operator: &'static str,
        negated: bool,
        left: Box<Expr>,
        right: Box<Expr>,
    },
    /// Chains are flat, so a generated query of thousands of terms is not deep.
    And(Vec<Expr>),
    Or(Vec<Expr>),
    /// `operator` is `in`, `in~`, `has_any` or `has_all`. An item may be an array or a table.
    List {
        operator: &'static str,
        negated: bool,
        value: Box<Expr>,
        items: Vec<Expr>,
    },
    Between {
        negated: bool,
        value: Box<Expr>,
        low: Box<Expr>,
        high: Box<Expr>,
    },
    /// `target.name`.
    Member {
        target: Box<Expr>,
        name: Name,
    },
    /// `target[index]` and `target.[index]`.
    Index {
        target: Box<Expr>,
        index: Box<Expr>,
    },
    /// Also `toscalar`, `materialize`, `table`, `file`, and `dynamic` of anything but a literal.
    Call(Call),
    /// `target.f(x)`, as in `cluster('c').database('d')`.
    MemberCall {
        target: Box<Expr>,
        call: Call,
    },
    /// Without an input, the first operator makes its own rows, as `print` does.
    Pipeline {
        input: Option<Box<Expr>>,
        operators: Vec<Operator>,
    },
    /// Text with a syntax error. A statement that cannot be read is a query of this kind.
    Error,
}

#[derive(Clone, Debug)]
pub struct Call {
    pub name: Name,
    pub arguments: Vec<Named>,
}

/// `expr`, `name = expr` or `(a, b) = expr`.
#[derive(Clone, Debug)]
pub struct Named {
    pub names: Vec<Name>,
    pub expr: Expr,
}

/// `name = value`, as in `kind=inner`, `hint.strategy=shuffle` or `with (title='x')`. A bare word is an
/// [`ExprKind::Name`]. Only `render`'s lists of columns have several values.
#[derive(Clone, Debug)]
pub struct Property {
    pub name: Name,
    pub values: Vec<Expr>,
}

#[derive(Clone, Debug)]
pub struct Operator {
    pub kind: OperatorKind,
    /// As written, such as `order` or `mv-expand`.
    pub keyword: Name,
    /// Those after the keyword and those in a `with (...)` clause. Hints are dropped.
    pub properties: Vec<Property>,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub enum OperatorKind {
    As(Name),
    Consume,
    Count(Option<Name>),
    Datatable {
        columns: Vec<ColumnDeclaration>,
        cells: Vec<Expr>,
    },
    /// `distinct *` has one [`ExprKind::Star`].
    Distinct(Vec<Named>),
    /// `keeps_input` is a leading `*` in the output schema.
    Evaluate {
        call: Call,
        output: Option<Vec<ColumnDeclaration>>,
        keeps_input: bool,
    },
    Extend(Vec<Named>),
    Externaldata {
        columns: Vec<ColumnDeclaration>,
        paths: Vec<Expr>,
    },
    Facet {
        columns: Vec<Name>,
        with: Vec<Operator>,
    },
    Find {
        tables: Vec<Expr>,
        predicate: Expr,
        project: Option<FindProjection>,
    },
    Fork(Vec<(Option<Name>, Vec<Operator>)>),
    Getschema,
    GraphMarkComponents,
    GraphMatch(GraphQuery),
    GraphShortestPaths(GraphQuery),
    GraphToTable(Vec<GraphOutput>),
    Invoke(Call),
    Join {
        right: Expr,
        on: Vec<Expr>,
    },
    Lookup {
        right: Expr,
        on: Vec<Expr>,
    },
    MakeGraph(MakeGraph),
    MakeSeries(Box<MakeSeries>),
    MvApply {
        items: Vec<Expansion>,
        limit: Option<Expr>,
        body: Vec<Operator>,
    },
    MvExpand {
        items: Vec<Expansion>,
        limit: Option<Expr>,
    },
    /// `parse`, or `parse-where` when `filters`.
    Parse {
        filters: bool,
        text: Expr,
        pattern: Vec<PatternPart>,
    },
    ParseKv {
        text: Expr,
        keys: Vec<ColumnDeclaration>,
    },
    Partition {
        key: Expr,
        body: PartitionBody,
    },
    Print(Vec<Named>),
    Project(Vec<Named>),
    ProjectAway(Vec<NamePattern>),
    ProjectByNames(Vec<Expr>),
    ProjectKeep(Vec<NamePattern>),
    /// New name, old name.
    ProjectRename(Vec<(Name, Name)>),
    /// Each with `asc`, `desc`, `granny-asc` or `granny-desc`, if written.
    ProjectReorder(Vec<(NamePattern, Option<Name>)>),
    Range {
        name: Name,
        from: Expr,
        to: Expr,
        step: Expr,
    },
    Reduce(Expr),
    /// The older forms `with 'title'` and `by a, b` become the properties `title` and `series`.
    Render(Name),
    Sample(Expr),
    SampleDistinct {
        count: Expr,
        of: Named,
    },
    Scan {
        declarations: Vec<Parameter>,
        steps: Vec<ScanStep>,
    },
    Search {
        tables: Vec<Expr>,
        predicate: Expr,
    },
    Serialize(Vec<Named>),
    Sort(Vec<SortKey>),
    Summarize {
        aggregates: Vec<Named>,
        by: Vec<Named>,
    },
    Take(Expr),
    Top {
        count: Expr,
        by: Vec<SortKey>,
    },
    TopHitters {
        count: Expr,
        of: Named,
        by: Option<Expr>,
    },
    TopNested(Vec<NestedLevel>),
    Union(Vec<Expr>),
    Where(Expr),
    /// Valid KQL that needs a cluster, such as `macro-expand`.
    Unsupported,
    /// An operator with a syntax error.
    Error,
}

/// A column's name, or a pattern in which `*` matches any text. A bracketed name is never a pattern.
#[derive(Clone, Debug)]
pub struct NamePattern {
    pub name: Name,
    pub is_wildcard: bool,
}

#[derive(Clone, Debug)]
pub struct SortKey {
    pub key: Named,
    pub descending: Option<bool>,
    pub nulls_first: Option<bool>,
}

#[derive(Clone, Debug)]
pub struct Expansion {
    pub item: Named,
    pub to: Option<Type>,
}

#[derive(Clone, Debug)]
pub enum PatternPart {
    Star,
    /// A string literal, or a constant in brackets.
    Text(Expr),
    /// A bare name: a new column, unless the planner finds a `let` string of that name.
    Capture {
        name: Name,
        ty: Option<Type>,
    },
}

#[derive(Clone, Debug)]
pub enum PartitionBody {
    /// `( operators )`, which read the partition.
    Operators(Vec<Operator>),
    /// `{ query }`, which names its own source.
    Query(Expr),
}

#[derive(Clone, Debug)]
pub struct FindProjection {
    pub columns: Vec<(Name, Option<Type>)>,
    pub packs_rest: bool,
}

#[derive(Clone, Debug)]
pub struct NestedLevel {
    pub count: Option<Expr>,
    pub of: Named,
    pub others: Option<Expr>,
    pub by: SortKey,
}

#[derive(Clone, Debug)]
pub struct ScanStep {
    pub name: Name,
    pub is_optional: bool,
    /// `all`, `last` or `none`.
    pub output: Option<Name>,
    pub condition: Expr,
    pub assignments: Vec<(Name, Expr)>,
}

#[derive(Clone, Debug)]
pub struct MakeSeries {
    /// Each with its `default`.
    pub aggregates: Vec<(Named, Option<Expr>)>,
    pub on: Named,
    pub from: Option<Expr>,
    pub to: Option<Expr>,
    pub step: Expr,
    /// The older form `in range(from, to, step)`, whose end is inclusive.
    pub is_range_form: bool,
    pub by: Vec<Named>,
}

#[derive(Clone, Debug)]
pub struct MakeGraph {
    pub source: Name,
    pub target: Name,
    pub is_directed: bool,
    /// Each table of nodes, with its key.
    pub nodes: Vec<(Expr, Name)>,
    pub partitioned_by: Option<(Name, Vec<Operator>)>,
}

#[derive(Clone, Debug)]
pub struct GraphQuery {
    pub paths: Vec<GraphPath>,
    pub condition: Option<Expr>,
    pub project: Vec<Named>,
}

/// Nodes and edges in turn. A node or an edge may go unnamed.
#[derive(Clone, Debug)]
pub struct GraphPath {
    pub start: Option<Name>,
    pub hops: Vec<(GraphEdge, Option<Name>)>,
}

#[derive(Clone, Debug)]
pub struct GraphEdge {
    pub name: Option<Name>,
    pub direction: EdgeDirection,
    /// `*1..3`.
    pub length: Option<(Expr, Expr)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum EdgeDirection {
    Forward,
    Backward,
    Either,
}

#[derive(Clone, Debug)]
pub struct GraphOutput {
    /// `nodes` or `edges`.
    pub kind: Name,
    pub alias: Option<Name>,
    pub properties: Vec<Property>,
}

/// A management command.
#[derive(Clone, Debug)]
pub struct Command {
    pub kind: CommandKind,
    /// The `with (...)` clause.
    pub properties: Vec<Property>,
}

#[derive(Clone, Debug)]
pub enum CommandKind {
    /// `.create table(s)`, or `.create-merge table(s)` when `merge`.
    CreateTables {
        tables: Vec<(Name, Vec<ColumnDeclaration>)>,
        merge: bool,
    },
    /// `.set`, `.append`, `.set-or-append` and `.set-or-replace`.
    Store {
        table: Name,
        mode: StoreMode,
        query: Body,
    },
    /// The data is the text after `<|`, or the bracketed rows, one to a line.
    IngestInline {
        table: Name,
        data: String,
    },
    IngestFiles {
        table: Name,
        paths: Vec<Expr>,
    },
    /// Old name, new name, and whether `ifexists` follows them.
    RenameTables(Vec<(Name, Name, bool)>),
    ClearTable(Name),
    DeleteRecords {
        table: Name,
        query: Body,
    },
    DropTables {
        tables: Vec<Name>,
        if_exists: bool,
    },
    /// `.show tables`, with `details` or not.
    ShowTables {
        details: bool,
    },
    ShowTable {
        table: Name,
        aspect: TableAspect,
    },
    /// `.create function` may only create, `.alter function` only alter, and `.create-or-alter` both.
    DefineFunction {
        name: Name,
        function: Arc<Function>,
        may_create: bool,
        may_alter: bool,
        if_not_exists: bool,
    },
    ShowFunctions(Option<Name>),
    ShowQueryPlan(Body),
    DropFunctions {
        names: Vec<Name>,
        if_exists: bool,
    },
    /// These three concern the `let`, `set` and `declare` statements that the session keeps.
    ShowDeclarations,
    DropDeclarations {
        names: Vec<Name>,
        if_exists: bool,
    },
    ClearDeclarations,
    Export {
        format: Name,
        compressed: bool,
        paths: Vec<Expr>,
        query: Body,
    },
    Open(Expr),
    Save(Expr),
    Help(Option<Name>),
    /// A command whose output is queried, as in `.show tables | count`.
    Piped {
        command: Box<Command>,
        operators: Vec<Operator>,
    },
    /// Any other command, with its first words.
    Unsupported(Name),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StoreMode {
    Set,
    Append,
    SetOrAppend,
    SetOrReplace,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TableAspect {
    Columns,
    Schema,
    CslSchema,
    Details,
}
