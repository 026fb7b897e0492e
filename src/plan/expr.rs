//! Typed scalar expressions over one input's columns.

use std::ops::Deref;
use std::sync::Arc;

use crate::error::{Error, ErrorKind, Span};
use crate::functions::paths::Step;
use crate::functions::{Kernel, Nature};
use crate::runtime::stack::descend;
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
    /// This node's results over its argument's dictionary.
    pub memo: DictionaryMemo,
}

#[derive(Clone)]
pub enum ExprKind {
    Column(usize),
    Constant(Scalar),
    Cast,
    And,
    Or,
    /// Constant steps into a dynamic value, or into JSON text. What is found is cast to the node's type.
    Path {
        steps: Vec<Step>,
        kernel: Kernel,
    },
    Call {
        name: &'static str,
        kernel: Kernel,
        nature: Nature,
        origin: Option<Origin>,
    },
}

/// Where a call was written, for an error that it meets while running.
#[derive(Clone)]
pub struct Origin {
    pub span: Span,
    pub source: Arc<str>,
}

impl Expr {
    pub fn new(kind: ExprKind, arguments: Vec<Expr>, ty: Type) -> Expr {
        let nature = if let ExprKind::Call { nature, .. } = kind { nature } else { Nature::Pure };
        Expr(Arc::new(Node {
            size: arguments.iter().fold(1, |size, argument| argument.size.saturating_add(size)),
            depth: 1 + arguments.iter().map(|argument| argument.depth).max().unwrap_or(0),
            reads_columns: matches!(kind, ExprKind::Column(_))
                || arguments.iter().any(|argument| argument.reads_columns),
            is_volatile: nature == Nature::Volatile || arguments.iter().any(|argument| argument.is_volatile),
            is_windowed: nature == Nature::Window || arguments.iter().any(|argument| argument.is_windowed),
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
        Expr::constant(Scalar::null(ty))
    }

    pub fn as_column(&self) -> Option<usize> {
        if let ExprKind::Column(index) = self.kind { Some(index) } else { None }
    }

    pub fn as_constant(&self) -> Option<&Scalar> {
        if let ExprKind::Constant(value) = &self.kind { Some(value) } else { None }
    }

    /// The built-in that this node calls.
    pub fn callee(&self) -> Option<&'static str> {
        if let ExprKind::Call { name, .. } = self.kind { Some(name) } else { None }
    }

    /// Points an error that this node met while running at where the node was written.
    pub fn blame(&self, error: Error) -> Error {
        match &self.kind {
            ExprKind::Call { origin: Some(origin), .. } if error.kind() != ErrorKind::Interrupted => {
                error.at(origin.span).in_source(&origin.source)
            }
            _ => error,
        }
    }

    /// The same for every row.
    pub fn is_invariant(&self) -> bool {
        !(self.reads_columns || self.is_volatile || self.is_windowed)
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
