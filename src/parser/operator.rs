//! The operators that follow a `|`.

use super::ast::{Name, Operator, OperatorKind, Property};
use super::completion::{Expected, Scope};
use super::grammar;
use super::keywords::CLUSTER_OPERATORS;
use super::lexer::TokenKind;
use super::recovery::Resume;
use super::state::Parser;
use crate::error::Result;

/// Reads what follows a keyword and its options. `None` if there is no such operator.
type KindRule<'a> = fn(&mut Parser<'a>, &str, &mut Vec<Property>) -> Result<Option<OperatorKind>>;

impl<'a> Parser<'a> {
    /// One or more operators with `|` between them.
    pub fn operators(&mut self) -> Result<Vec<Operator>> {
        let mut operators = Vec::new();
        while operators.is_empty() || self.eat("|") {
            let next =
                self.within(|| Scope::After(operators.clone()), |parser| parser.stage(Self::operator_kind));
            operators.push(next);
        }
        Ok(operators)
    }

    /// An operator and everything up to the next `|`. One with a syntax error becomes an error node.
    pub fn stage(&mut self, rule: KindRule<'a>) -> Operator {
        let first = self.token;
        let whole = |parser: &mut Self| {
            let operator = parser.operator_by(rule)?;
            parser.expect_stage_end().map(|()| operator)
        };
        self.within(|| Scope::Operator(first.text.into()), |parser| parser.recovering(Resume::Pipe, whole))
            .unwrap_or_else(|_| Operator {
                kind: OperatorKind::Error,
                keyword: Name { text: first.text.into(), span: first.span },
                properties: Vec::new(),
                span: self.span_from(first.span.start),
            })
    }

    pub fn subquery(&mut self) -> Result<Vec<Operator>> {
        self.enclosed("(", Self::operators)
    }

    pub fn operator_by(&mut self, rule: KindRule<'a>) -> Result<Operator> {
        let (first, before) = (self.token, self.consumed);
        self.offer(Expected::Operator);
        // `project-awya` is a misspelt keyword, not `project` of a negated column.
        let is_misspelt = self.rest()[first.text.len()..]
            .strip_prefix('-')
            .is_some_and(|rest| rest.starts_with(char::is_alphabetic));
        if first.kind != TokenKind::Word || is_misspelt {
            return Err(self.unknown_operator());
        }
        let keyword = self.take_token();
        let mut properties = self.leading_properties(first.text)?;
        let Some(kind) = rule(self, first.text, &mut properties)? else {
            self.seek(before);
            return Err(self.unknown_operator());
        };
        Ok(Operator { kind, keyword, properties, span: self.span_from(first.span.start) })
    }

    pub fn operator_kind(
        &mut self,
        keyword: &str,
        properties: &mut Vec<Property>,
    ) -> Result<Option<OperatorKind>> {
        use OperatorKind as Kind;
        Ok(Some(match keyword {
            "as" => Kind::As(self.name()?),
            "consume" => Kind::Consume,
            "count" => self.count()?,
            "distinct" => Kind::Distinct(self.list(Self::named)?),
            "evaluate" => self.evaluate()?,
            "extend" => Kind::Extend(self.list(Self::named)?),
            "facet" => self.facet()?,
            "find" => self.find(properties)?,
            "fork" => self.fork()?,
            "getschema" => Kind::Getschema,
            "graph-mark-components" => Kind::GraphMarkComponents,
            "graph-match" => Kind::GraphMatch(self.graph_query()?),
            "graph-shortest-paths" => Kind::GraphShortestPaths(self.graph_query()?),
            "graph-to-table" => Kind::GraphToTable(self.list(Self::graph_output)?),
            "invoke" => self.invoke()?,
            "join" => self.join().map(|(right, on)| Kind::Join { right, on })?,
            "lookup" => self.join().map(|(right, on)| Kind::Lookup { right, on })?,
            "make-graph" => Kind::MakeGraph(self.make_graph(properties)?),
            "make-series" => Kind::MakeSeries(Box::new(self.make_series()?)),
            "mv-apply" | "mvapply" => self.mv_apply(properties)?,
            "mv-expand" | "mvexpand" => Kind::MvExpand {
                items: self.list(Self::expansion)?,
                limit: self.clause("limit", Self::expression)?,
            },
            "parse" | "parse-where" => Kind::Parse {
                filters: keyword == "parse-where",
                text: self.expression()?,
                pattern: self.required("with", Self::parse_pattern)?,
            },
            "parse-kv" => {
                let kind =
                    Kind::ParseKv { text: self.expression()?, keys: self.required("as", Self::schema)? };
                properties.extend(self.with_clause(&grammar::PARSE_KV)?);
                kind
            }
            "partition" => self.partition()?,
            "project" => Kind::Project(self.optional_list(Self::named)?),
            "project-away" => Kind::ProjectAway(self.optional_list(Self::name_pattern)?),
            "project-by-names" => Kind::ProjectByNames(self.list(Self::expression)?),
            "project-keep" => Kind::ProjectKeep(self.list(Self::name_pattern)?),
            "project-rename" => Kind::ProjectRename(self.optional_list(|parser| {
                Ok((parser.column_name()?, parser.required("=", Self::column_name)?))
            })?),
            "project-reorder" => Kind::ProjectReorder(self.optional_list(|parser| {
                Ok((parser.name_pattern()?, parser.eat_one_of(&["asc", "desc", "granny-asc", "granny-desc"])))
            })?),
            "reduce" => {
                let key = self.required("by", Self::expression)?;
                let options = self.clause("with", |parser| {
                    parser.list(|parser| parser.property(&grammar::REDUCE[1..], Self::expression))
                })?;
                properties.extend(options.into_iter().flatten());
                Kind::Reduce(key)
            }
            "render" => {
                let chart = self.name_of(Expected::Chart)?;
                properties.extend(self.render_properties()?);
                Kind::Render(chart)
            }
            "sample" => Kind::Sample(self.expression()?),
            "sample-distinct" => {
                Kind::SampleDistinct { count: self.expression()?, of: self.required("of", Self::named)? }
            }
            "scan" => self.scan()?,
            "search" => self.search()?,
            "serialize" if self.at_operator_end() && !self.at_cursor() => Kind::Serialize(Vec::new()),
            "serialize" => Kind::Serialize(self.list(Self::named)?),
            "sort" | "order" => Kind::Sort(self.sort_keys()?),
            "summarize" => Kind::Summarize {
                aggregates: if self.at_keyword("by") {
                    Vec::new()
                } else {
                    self.aggregates(|parser| parser.optional_list(Self::named))?
                },
                by: self.binned_grouping()?,
            },
            "take" | "limit" => Kind::Take(self.expression()?),
            "top" => Kind::Top { count: self.expression()?, by: self.sort_keys()? },
            "top-hitters" => Kind::TopHitters {
                count: self.expression()?,
                of: self.required("of", Self::named)?,
                by: self.clause("by", Self::expression)?,
            },
            "top-nested" => self.top_nested()?,
            "union" => Kind::Union(self.list(Self::table_reference)?),
            "where" | "filter" => Kind::Where(self.expression()?),
            _ if CLUSTER_OPERATORS.contains(&keyword) => {
                self.skip_until(Self::at_operator_end)?;
                Kind::Unsupported
            }
            _ => return Ok(None),
        }))
    }
}
