//! Typed scalar expressions over one input's columns.

use std::ops::Deref;
use std::sync::Arc;

use crate::error::{Error, ErrorKind, SourceText, Span};
use crate::functions::{Kernel, Nature, Properties, Pushdown};
use crate::runtime::stack::descend;
use crate::source::Step;
use crate::types::{DictionaryMemo, Scalar, Type};

/// Cheap to clone.
#[derive(Clone)]
pub struct Expr(Arc<Node>);

pub struct Node {
    pub kind: ExprKind,
    pub arguments: Vec<Expr>,
    pub ty: Type,
    /// The nodes that would be evaluated, counting a shared one each time.
    pub size: usize,
    pub depth: usize,
    pub reads_columns: bool,
    pub is_volatile: bool,
    pub is_windowed: bool,
    /// Whether it depends on an [`ExprKind::Unknown`].
    pub is_unknown: bool,
    /// Whether it calls a function that some values make fail. See [`Properties::can_fail`].
    pub can_fail: bool,
    /// Whether it depends on `now()`. A constant remembers that it was folded from such a call.
    pub reads_clock: bool,
    /// Whether it calls `ingestion_time()`, which has yet to be replaced with a column.
    pub reads_ingestion_time: bool,
    /// This node's results over its argument's dictionary.
    pub memo: DictionaryMemo,
}

#[derive(Clone)]
pub enum ExprKind {
    Column(usize),
    Constant(Scalar),
    /// Without data, a value that data would decide, such as that of `toscalar`. In a plan that runs, a null of no type.
    Unknown,
    Cast,
    And,
    Or,
    /// Constant steps into a dynamic value, or into JSON text. What is found is cast to the node's type.
    Path {
        steps: Vec<Step>,
        kernel: Kernel,
    },
    Call(Arc<Call>),
}

/// A built-in, prepared for one use. The node's arguments are those that are not `const`.
#[derive(Clone)]
pub struct Call {
    /// Only for printing. What the call allows is in `properties`.
    pub name: &'static str,
    pub kernel: Kernel,
    pub nature: Nature,
    pub properties: Properties,
    /// The `const` arguments, each with its position in the call.
    pub constants: Vec<(usize, Scalar)>,
    /// Set if the kernel makes only this item of the function's result.
    pub item: Option<i64>,
    pub origin: Option<Origin>,
}

impl Call {
    /// A call of a kernel that has no entry in the registry.
    pub fn internal(name: &'static str, kernel: Kernel, nature: Nature) -> Call {
        Call {
            name,
            kernel,
            nature,
            properties: Properties::default(),
            constants: Vec::new(),
            item: None,
            origin: None,
        }
    }
}

impl From<Call> for ExprKind {
    fn from(call: Call) -> ExprKind {
        ExprKind::Call(Arc::new(call))
    }
}

/// Where a call was written, for an error that it meets while running.
#[derive(Clone)]
pub struct Origin {
    pub span: Span,
    pub source: SourceText,
}

impl Expr {
    pub fn new(kind: ExprKind, arguments: Vec<Expr>, ty: Type) -> Expr {
        let reads_clock = matches!(&kind, ExprKind::Call(call) if call.properties.reads_clock)
            || arguments.iter().any(|argument| argument.reads_clock);
        Expr::with_clock(kind, arguments, ty, reads_clock)
    }

    /// For a constant that may have been worked out from `now()`.
    pub fn on_clock(self, reads_clock: bool) -> Expr {
        if reads_clock {
            Expr::with_clock(self.kind.clone(), self.arguments.clone(), self.ty, true)
        } else {
            self
        }
    }

    fn with_clock(kind: ExprKind, arguments: Vec<Expr>, ty: Type, reads_clock: bool) -> Expr {
        let (nature, can_fail) = match &kind {
            ExprKind::Call(call) => (call.nature, call.properties.can_fail),
            _ => (Nature::Pure, false),
        };
        Expr(Arc::new(Node {
            size: arguments.iter().fold(1, |size, argument| argument.size.saturating_add(size)),
            depth: 1 + arguments.iter().map(|argument| argument.depth).max().unwrap_or(0),
            reads_columns: matches!(kind, ExprKind::Column(_))
                || arguments.iter().any(|argument| argument.reads_columns),
            is_volatile: nature == Nature::Volatile || arguments.iter().any(|argument| argument.is_volatile),
            is_windowed: nature == Nature::Window || arguments.iter().any(|argument| argument.is_windowed),
            is_unknown: matches!(kind, ExprKind::Unknown)
                || arguments.iter().any(|argument| argument.is_unknown),
            can_fail: can_fail || arguments.iter().any(|argument| argument.can_fail),
            reads_clock,
            reads_ingestion_time: matches!(&kind, ExprKind::Call(call) if call.properties.reads_ingestion_time)
                || arguments.iter().any(|argument| argument.reads_ingestion_time),
            memo: DictionaryMemo::default(),
            kind,
            arguments,
            ty,
        }))
    }

    pub fn column(index: usize, ty: Type) -> Expr {
        Expr::new(ExprKind::Column(index), Vec::new(), ty)
    }

    pub fn constant(value: Scalar) -> Expr {
        let ty = value.ty();
        Expr::new(ExprKind::Constant(value), Vec::new(), ty)
    }

    pub fn null(ty: Type) -> Expr {
        if ty == Type::Unknown { Expr::unknown(ty) } else { Expr::constant(Scalar::null(ty)) }
    }

    pub fn unknown(ty: Type) -> Expr {
        Expr::new(ExprKind::Unknown, Vec::new(), ty)
    }

    pub fn as_column(&self) -> Option<usize> {
        if let ExprKind::Column(index) = self.kind { Some(index) } else { None }
    }

    pub fn as_constant(&self) -> Option<&Scalar> {
        if let ExprKind::Constant(value) = &self.kind { Some(value) } else { None }
    }

    pub fn as_call(&self) -> Option<&Call> {
        if let ExprKind::Call(call) = &self.kind { Some(call) } else { None }
    }

    pub fn kernel(&self) -> Option<&Kernel> {
        match &self.kind {
            ExprKind::Call(call) => Some(&call.kernel),
            ExprKind::Path { kernel, .. } => Some(kernel),
            _ => None,
        }
    }

    /// What this node's function lets be pushed down.
    pub fn pushdown(&self) -> Option<&Pushdown> {
        self.as_call()?.properties.pushdown.as_ref()
    }

    /// The column and the steps into it, if this node is a column or a constant path in one.
    pub fn as_column_path(&self) -> Option<(usize, &[Step])> {
        match &self.kind {
            ExprKind::Path { steps, .. } => Some((self.arguments[0].as_column()?, steps)),
            _ => Some((self.as_column()?, &[])),
        }
    }

    /// Points an error that this node met while running at where the node was written.
    pub fn blame(&self, error: Error) -> Error {
        match self.as_call().and_then(|call| call.origin.as_ref()) {
            Some(origin) if error.kind() != ErrorKind::Interrupted => {
                error.at(origin.span).in_source(&origin.source)
            }
            _ => error,
        }
    }

    /// The same for every row.
    pub fn is_invariant(&self) -> bool {
        !(self.reads_columns || self.is_volatile || self.is_windowed)
    }

    /// The conditions that must all hold for this one to.
    pub fn conjuncts(&self) -> Vec<Expr> {
        let (mut conjuncts, mut pending) = (Vec::new(), vec![self]);
        while let Some(condition) = pending.pop() {
            match condition.kind {
                ExprKind::And => pending.extend(condition.arguments.iter().rev()),
                _ => conjuncts.push(condition.clone()),
            }
        }
        conjuncts
    }

    pub fn mark_columns(&self, used: &mut [bool]) {
        match self.kind {
            ExprKind::Column(index) => used[index] = true,
            _ if self.reads_columns => {
                self.arguments.iter().for_each(|argument| descend(|| argument.mark_columns(used)))
            }
            _ => {}
        }
    }

    /// Puts `replace(index)` for each column. `None` if it declines one.
    pub fn substitute(&self, replace: &impl Fn(usize) -> Option<Expr>) -> Option<Expr> {
        match self.kind {
            ExprKind::Column(index) => replace(index),
            _ if !self.reads_columns => Some(self.clone()),
            _ => {
                let arguments =
                    self.arguments.iter().map(|argument| descend(|| argument.substitute(replace)));
                Some(Expr::new(self.kind.clone(), arguments.collect::<Option<_>>()?, self.ty))
            }
        }
    }
}

impl Drop for Node {
    fn drop(&mut self) {
        descend(|| self.arguments.clear());
    }
}

impl Deref for Expr {
    type Target = Node;

    fn deref(&self) -> &Node {
        &self.0
    }
}
