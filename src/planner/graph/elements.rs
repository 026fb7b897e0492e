//! Expressions over a pattern's nodes and edges: `node.property`, `all`, `any`, `map` and the node functions.

use std::cell::{Cell, RefCell};

use super::pattern::Shape;
use super::{NODE_FUNCTIONS, property_count};
use crate::error::{Error, Result};
use crate::parser::ast::{self, ExprKind as Syntax};
use crate::plan::Expr;
use crate::plan::graph::{Element, Fold, GraphPlan, Reading};
use crate::planner::{Planner, Row};
use crate::types::{Dynamic, Scalar, Schema, Type};

/// Binds expressions over a match, whose columns are the readings that they turn out to need.
pub(super) struct Elements<'g> {
    graph: &'g GraphPlan,
    shape: &'g Shape,
    node_properties: Schema,
    readings: RefCell<Vec<Reading>>,
    /// A variable-length edge whose property was just named with a dot, outside `all`, `any` and `map`.
    dotted: Cell<Option<Element>>,
    /// The arguments of functions on arrays, in which such a property is the whole array.
    array_arguments: RefCell<Vec<*const ast::Expr>>,
}

/// The element that `all`, `any` or `map` is running along, if any.
type Along = Option<Element>;

impl<'g> Elements<'g> {
    pub fn new(graph: &'g GraphPlan, shape: &'g Shape) -> Self {
        Elements {
            graph,
            shape,
            node_properties: graph.node_schema()[..property_count(graph)].to_vec().into(),
            readings: RefCell::default(),
            dotted: Cell::default(),
            array_arguments: RefCell::default(),
        }
    }

    pub fn into_readings(self) -> Vec<Reading> {
        self.readings.into_inner()
    }

    /// The partition that a match lies in, of a graph that has them.
    pub fn partition(&self) -> Expr {
        let last = self.graph.node_columns.len() - 1;
        self.of(Element::Node(0), Expr::column(last, self.graph.node_columns[last].0.ty), None)
    }

    /// In the older syntax, an expression of `edges.property` is computed for each edge, and `fold` applies.
    pub fn bind(&self, planner: &mut Planner, expr: &ast::Expr, fold: Fold) -> Result<Expr> {
        let plain = self.body(planner, expr, None, fold);
        match self.dotted.take() {
            Some(element) => {
                Ok(self.read(element, fold, self.body(planner, expr, Some(element), fold)?, None))
            }
            None => plain,
        }
    }

    /// `map(e, Km)` is `e_Km`, and `node_id(n)` is `node_id_n`.
    pub fn name(&self, planner: &Planner, expr: &ast::Expr) -> Option<String> {
        planner.natural_name_with(expr, &|expr| {
            let Syntax::Call(ast::Call { name, arguments }) = &expr.kind else { return None };
            let part = |argument: &ast::Named| self.name(planner, &argument.expr);
            let parts = match (name.text.as_str(), &arguments[..]) {
                ("map", [path, body]) => part(path).zip(part(body)),
                (function, [only])
                    if NODE_FUNCTIONS.contains(&function)
                        || ["inner_nodes", "labels"].contains(&function) =>
                {
                    part(only).map(|variable| (function.to_owned(), variable))
                }
                _ => return None,
            };
            Some(parts.map(|(first, second)| format!("{first}_{second}")))
        })
    }

    fn body(&self, planner: &mut Planner, expr: &ast::Expr, along: Along, fold: Fold) -> Result<Expr> {
        let hook = |planner: &mut Planner, expr: &ast::Expr| self.special(planner, expr, along);
        let row = Row { schema: along.map(|it| self.properties(it)), hook: Some(&hook), ..Row::default() };
        if fold == Fold::Map { planner.scalar(expr, row) } else { planner.condition(expr, row) }
    }

    fn properties(&self, element: Element) -> &Schema {
        if matches!(element, Element::Edges(_)) { &self.graph.edges.schema } else { &self.node_properties }
    }

    fn element(&self, expr: &ast::Expr) -> Option<Element> {
        if let Syntax::Name(name) = &expr.kind { self.shape.names.get(name).copied() } else { None }
    }

    /// Adds a reading, and refers to it.
    fn read(&self, element: Element, fold: Fold, expr: Expr, along: Along) -> Expr {
        let (reading, mut readings) = (Reading { element, fold, expr }, self.readings.borrow_mut());
        let column = Expr::column(along.map_or(0, |it| self.graph.width(it)) + readings.len(), reading.ty());
        readings.push(reading);
        column
    }

    /// Refers to `expr`, which is over the element's table.
    fn of(&self, element: Element, expr: Expr, along: Along) -> Expr {
        match self.shape.is_variable(element) {
            _ if along == Some(element) => expr,
            true => self.read(element, Fold::Map, expr, along),
            false => self.read(element, Fold::Single, expr, along),
        }
    }

    fn special(&self, planner: &mut Planner, expr: &ast::Expr, along: Along) -> Result<Option<Expr>> {
        let is_property = |name: &str| along.is_some_and(|it| self.properties(it).position(name).is_some());
        let variable = |expr: &ast::Expr| {
            self.element(expr).filter(|_| !matches!(&expr.kind, Syntax::Name(name) if is_property(name)))
        };
        let (element, property) = match &expr.kind {
            Syntax::Call(call) => return self.call(planner, call, along),
            Syntax::Member { target, name } if let Some(element) = variable(target) => {
                (element, name.clone())
            }
            Syntax::Index { target, index }
                if let Some(element) = variable(target)
                    && let Syntax::Literal(key) = &index.kind
                    && key.ty() == Type::String =>
            {
                (element, ast::Name { text: key.value().to_string(), span: index.span })
            }
            _ => return variable(expr).map(|element| self.bag(planner, element, along)).transpose(),
        };
        let properties = self.properties(element);
        let Some(index) = properties.position(&property.text) else {
            let error = Error::translation(format!("no property `{}`", property.text)).at(property.span);
            let names: Vec<&str> = properties.names().collect();
            return Err(match names.is_empty() {
                true => error.hint("give the nodes properties with `make-graph ... with_node_id=name` or `with Nodes on Key`"),
                false => error.hint(format!("the properties are {}", names.join(", "))).suggest(&property.text, names),
            });
        };
        let is_array = self.array_arguments.borrow().contains(&std::ptr::from_ref(expr));
        if self.shape.is_variable(element) && along.is_none() && !is_array {
            self.dotted.set(Some(element));
        }
        Ok(Some(self.of(element, Expr::column(index, properties[index].ty), along)))
    }

    /// A whole node or edge is the bag of its properties that are not empty.
    fn bag(&self, planner: &mut Planner, element: Element, along: Along) -> Result<Expr> {
        Ok(self.of(element, planner.pack_filled(self.properties(element))?, along))
    }

    fn call(&self, planner: &mut Planner, call: &ast::Call, along: Along) -> Result<Option<Expr>> {
        let name = call.name.text.as_str();
        let arguments: Vec<&ast::Expr> = call.arguments.iter().map(|argument| &argument.expr).collect();
        let subject = match arguments[..] {
            [] => along,
            [only] => self.element(only),
            _ => None,
        };
        let fold = match name {
            "map" => Fold::Map,
            "all" => Fold::All,
            "any" => Fold::Any,
            "inner_nodes" => {
                return Err(misuse(name, "can only be the first argument of `all`, `any` or `map`"));
            }
            "labels" => {
                subject.ok_or_else(|| misuse(name, "needs a node or an edge of the pattern"))?;
                return Ok(Some(Expr::constant(Scalar::of(Dynamic::write_array(|_| {})))));
            }
            _ if let Some(offset) = NODE_FUNCTIONS.iter().position(|function| *function == name) => {
                let node = subject.filter(|element| !matches!(element, Element::Edges(_)));
                let node = node.ok_or_else(|| {
                    misuse(name, "needs a node of the pattern, or none along `inner_nodes`")
                })?;
                let index = self.node_properties.len() + offset;
                let column = Expr::column(index, self.graph.node_columns[index].0.ty);
                let value = if name == "node_id" { planner.cast(column, Type::String)? } else { column };
                return Ok(Some(self.of(node, value, along)));
            }
            _ => {
                if name.contains("array") || name.starts_with("set_") || name.starts_with("series_") {
                    self.array_arguments.borrow_mut().extend(arguments.into_iter().map(std::ptr::from_ref));
                }
                return Ok(None);
            }
        };
        let (element, body) = match arguments[..] {
            [sequence, body] => (self.sequence(sequence), body),
            // The older `all(edges.property > 0)`. Binding it shows which edges it means.
            [body] if fold != Fold::Map => {
                let outer = self.dotted.take();
                let outcome = self.body(planner, body, None, fold);
                let element = self.dotted.replace(outer);
                (if element.is_some() { element } else { outcome.map(|_| None)? }, body)
            }
            _ => return Err(misuse(name, "needs a variable-length edge and an expression")),
        };
        let element = element.ok_or_else(|| {
            misuse(name, "needs a variable-length edge, or its `inner_nodes`").hint("as in `-[edges*1..3]->`")
        })?;
        Ok(Some(self.read(element, fold, self.body(planner, body, Some(element), fold)?, along)))
    }

    /// `edges` or `inner_nodes(edges)`.
    fn sequence(&self, expr: &ast::Expr) -> Option<Element> {
        match &expr.kind {
            Syntax::Call(ast::Call { name, arguments })
                if name.text == "inner_nodes" && arguments.len() == 1 =>
            {
                match self.sequence(&arguments[0].expr)? {
                    Element::Edges(hop) => Some(Element::InnerNodes(hop)),
                    _ => None,
                }
            }
            _ => self.element(expr).filter(|element| self.shape.is_variable(*element)),
        }
    }
}

fn misuse(function: &str, complaint: &str) -> Error {
    Error::translation(format!("`{function}` {complaint}"))
}
