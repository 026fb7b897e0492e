//! The clauses of operators that take more than a list.

use super::ast::{
    Call, Expansion, Expr, ExprKind, MakeSeries, Name, Named, NestedLevel, Operator, OperatorKind,
    PartitionBody, PatternPart, Property, ScanStep, SortKey,
};
use super::completion::{Expected, Role, Scope};
use super::keywords::OPERATOR_KEYWORDS;
use super::lexer::TokenKind;
use super::recovery::Resume;
use super::state::Parser;
use crate::error::{Error, Result};

impl Parser<'_> {
    pub fn count(&mut self) -> Result<OperatorKind> {
        if self.at("by") || self.at("(") && !self.at_break() {
            return Err(self.expected("`|` or the end of the query").hint("use `summarize count() by ...`"));
        }
        self.clause("as", Self::name).map(OperatorKind::Count)
    }

    pub fn grouping(&mut self) -> Result<Vec<Named>> {
        Ok(self.clause("by", |parser| parser.list(Self::named))?.unwrap_or_default())
    }

    /// `by Time bin=1h` is the old spelling of `by bin(Time, 1h)`.
    pub fn binned_grouping(&mut self) -> Result<Vec<Named>> {
        let mut keys = self.grouping()?;
        if self.at("bin")
            && self.peek().text == "="
            && let Some(Named { names, expr }) = keys.pop()
        {
            let (start, name) = (expr.span.start, self.take_token());
            let size = self.required("=", Self::expression)?;
            let arguments = [expr, size].map(|expr| Named { names: Vec::new(), expr }).into();
            keys.push(Named { names, expr: self.node(start, ExprKind::Call(Call { name, arguments })) });
        }
        Ok(keys)
    }

    pub fn sort_keys(&mut self) -> Result<Vec<SortKey>> {
        self.required("by", |parser| parser.list(Self::sort_key))
    }

    fn sort_key(&mut self) -> Result<SortKey> {
        let key = self.named()?;
        let descending = self.eat_one_of(&["asc", "desc"]).map(|word| word.text == "desc");
        let nulls_first = self.clause("nulls", |parser| match parser.eat_one_of(&["first", "last"]) {
            Some(word) => Ok(word.text == "first"),
            None => Err(parser.expected("`first` or `last`")),
        })?;
        Ok(SortKey { key, descending, nulls_first })
    }

    pub fn aggregates<T>(&mut self, rule: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.within(|| Scope::Aggregates, rule)
    }

    /// The right table and the keys.
    pub fn join(&mut self) -> Result<(Expr, Vec<Expr>)> {
        let right = self.table_operand()?;
        if !self.eat("on") && !self.eat_unoffered("where") {
            return Ok((right, Vec::new()));
        }
        let keys = self.within(|| Scope::JoinKeys(right.clone()), |parser| parser.list(Self::expression))?;
        Ok((right, keys))
    }

    pub fn mv_apply(&mut self, properties: &[Property]) -> Result<OperatorKind> {
        let (items, limit) = (self.list(Self::expansion)?, self.clause("limit", Self::expression)?);
        let span = self.token.span;
        self.expect("on")?;
        // The subquery sees the columns that `mv-expand` would give.
        let expanded = || {
            let kind = OperatorKind::MvExpand { items: items.clone(), limit: None };
            let keyword = Name { text: "mv-expand".into(), span };
            Scope::After(vec![Operator { kind, keyword, properties: properties.to_vec(), span }])
        };
        let body = self.enclosed("(", |parser| parser.within(expanded, Self::operators))?;
        Ok(OperatorKind::MvApply { items, limit, body })
    }

    pub fn invoke(&mut self) -> Result<OperatorKind> {
        self.offer_only(Expected::UserFunction);
        let function = self.unary()?;
        match function.kind {
            ExprKind::Call(call) => Ok(OperatorKind::Invoke(call)),
            ExprKind::MemberCall { .. } => Ok(OperatorKind::Unsupported),
            _ => Err(Error::parse("`invoke` takes a function call")
                .at(function.span)
                .hint("write `invoke f()`")),
        }
    }

    pub fn expansion(&mut self) -> Result<Expansion> {
        let item = self.named()?;
        let to = self.clause("to", |parser| {
            parser.expect("typeof")?;
            parser.literal_argument("typeof", Self::scalar_type)
        })?;
        Ok(Expansion { item, to })
    }

    pub fn parse_pattern(&mut self) -> Result<Vec<PatternPart>> {
        let mut parts = Vec::new();
        while parts.is_empty() || self.eat(",") || self.at_pattern_part() {
            parts.push(match self.token.text {
                "*" => self.expect("*").map(|()| PatternPart::Star)?,
                "(" => PatternPart::Text(self.enclosed("(", Self::expression)?),
                _ if self.token.kind == TokenKind::String => PatternPart::Text(self.string_expression()?),
                _ if self.after_name(self.token).is_some() => {
                    PatternPart::Capture { name: self.name()?, ty: self.clause(":", Self::scalar_type)? }
                }
                _ => return Err(self.expected("a string, a column's name or `*`")),
            });
        }
        Ok(parts)
    }

    /// Neither a string nor `*` starts a query, so they continue a pattern after a blank line.
    fn at_pattern_part(&self) -> bool {
        self.token.kind == TokenKind::String || self.at("*") || !self.at_operator_end()
    }

    pub fn facet(&mut self) -> Result<OperatorKind> {
        let columns = self.required("by", |parser| parser.list(Self::column_name))?;
        let with = self.clause("with", |parser| match parser.token.text {
            "(" => parser.subquery(),
            "facet" => Err(parser.expected("`(`")),
            _ => Ok(vec![parser.operator_by(Self::operator_kind)?]),
        })?;
        Ok(OperatorKind::Facet { columns, with: with.unwrap_or_default() })
    }

    pub fn fork(&mut self) -> Result<OperatorKind> {
        let mut branches = Vec::new();
        while branches.is_empty() || self.at_fork_branch() {
            branches.push((self.assigned_names()?.pop(), self.subquery()?));
        }
        Ok(OperatorKind::Fork(branches))
    }

    /// After a blank line, a bracket is another branch only if an operator opens it.
    fn at_fork_branch(&self) -> bool {
        self.is_name_before(self.token, "=")
            || self.at("(") && (!self.at_break() || OPERATOR_KEYWORDS.contains(&self.peek().text))
    }

    pub fn partition(&mut self) -> Result<OperatorKind> {
        let key = self.required("by", Self::column_path)?;
        let body = if self.at("{") {
            PartitionBody::Query(self.enclosed("{", |parser| parser.in_role(Role::Table, Self::pipeline))?)
        } else {
            PartitionBody::Operators(self.subquery()?)
        };
        Ok(OperatorKind::Partition { key, body })
    }

    pub fn top_nested(&mut self) -> Result<OperatorKind> {
        let mut levels = vec![self.nested_level()?];
        while self.eat(",") {
            levels.push(self.required("top-nested", Self::nested_level)?);
        }
        Ok(OperatorKind::TopNested(levels))
    }

    fn nested_level(&mut self) -> Result<NestedLevel> {
        Ok(NestedLevel {
            count: (!self.at_keyword("of")).then(|| self.expression()).transpose()?,
            of: self.required("of", Self::named)?,
            others: self.clause("with", |parser| {
                parser.expect("others")?;
                parser.required("=", Self::expression)
            })?,
            by: self.required("by", |parser| parser.aggregates(Self::sort_key))?,
        })
    }

    pub fn make_series(&mut self) -> Result<MakeSeries> {
        let default = |parser: &mut Self| parser.required("=", Self::expression);
        let aggregate = |parser: &mut Self| Ok((parser.named()?, parser.clause("default", default)?));
        let aggregates = self.aggregates(|parser| parser.list(aggregate))?;
        let on = self.required("on", Self::named)?;
        let is_range_form = self.eat_unoffered("in");
        let (from, to, step) = if is_range_form {
            self.expect("range")?;
            self.enclosed("(", |parser| {
                let (from, to) = (parser.expression()?, parser.required(",", Self::expression)?);
                Ok((Some(from), Some(to), parser.required(",", Self::expression)?))
            })?
        } else {
            let (from, to) = (self.clause("from", Self::expression)?, self.clause("to", Self::expression)?);
            (from, to, self.required("step", Self::expression)?)
        };
        Ok(MakeSeries { aggregates, on, from, to, step, is_range_form, by: self.grouping()? })
    }

    pub fn scan(&mut self) -> Result<OperatorKind> {
        let declarations = self.clause("declare", Self::parameters)?.unwrap_or_default();
        self.expect("with")?;
        let steps = self.enclosed("(", |parser| {
            parser.sequence(Resume::Semicolon, Self::scan_step, |parser| parser.eat(";") && !parser.at(")"))
        })?;
        Ok(OperatorKind::Scan { declarations, steps })
    }

    fn scan_step(&mut self) -> Result<ScanStep> {
        let assignment =
            |parser: &mut Self| Ok((parser.column_name()?, parser.required("=", Self::expression)?));
        Ok(ScanStep {
            name: self.required("step", Self::name)?,
            is_optional: self.eat("optional"),
            output: self.clause("output", Self::scan_output)?,
            condition: self.required(":", Self::expression)?,
            assignments: self.clause("=>", |parser| parser.list(assignment))?.unwrap_or_default(),
        })
    }

    fn scan_output(&mut self) -> Result<Name> {
        self.expect("=")?;
        self.eat_one_of(&["all", "last", "none"]).ok_or_else(|| self.expected("`all`, `last` or `none`"))
    }
}
