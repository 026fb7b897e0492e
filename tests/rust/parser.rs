//! The parser: trees, statement breaks, errors and limits.

use kqlite::error::ErrorKind;
use kqlite::parser::ast::*;
use kqlite::parser::{
    MAX_BRACKET_DEPTH, MAX_TREE_DEPTH, OPERATOR_KEYWORDS, TokenKind, is_incomplete, parse_expression,
    parse_function, parse_recovering, parse_script, tokenize,
};
use kqlite::types::{Type, Value, quote_string};

/// The tree with every grouping made explicit.
fn shape(expr: &Expr) -> String {
    fn group<'a>(head: &str, parts: impl IntoIterator<Item = &'a Expr>) -> String {
        parts.into_iter().fold(format!("({head}"), |text, part| text + " " + &shape(part)) + ")"
    }
    let signed = |operator: &str, negated: &bool| format!("{}{operator}", if *negated { "!" } else { "" });
    match &expr.kind {
        ExprKind::Literal(value) => value.value().dynamic_text().into_owned(),
        ExprKind::Type(ty) => format!("<{}>", ty.name()),
        ExprKind::Name(name) => name.clone(),
        ExprKind::Error => "?".into(),
        ExprKind::Star => "*".into(),
        ExprKind::Wildcard(pattern) => format!("/{pattern}/"),
        ExprKind::Negate(operand) => group("-", [&**operand]),
        ExprKind::Binary { operator, negated, left, right } => {
            group(&signed(operator, negated), [&**left, right])
        }
        ExprKind::And(terms) => group("and", terms),
        ExprKind::Or(terms) => group("or", terms),
        ExprKind::List { operator, negated, value, items } => {
            group(&signed(operator, negated), [&**value].into_iter().chain(items))
        }
        ExprKind::Between { negated, value, low, high } => {
            group(&signed("between", negated), [&**value, low, high])
        }
        ExprKind::Member { target, name } => format!("{}.{}", shape(target), name.text),
        ExprKind::Index { target, index } => format!("{}[{}]", shape(target), shape(index)),
        ExprKind::Call(call) => group(&call.name.text, call.arguments.iter().map(|argument| &argument.expr)),
        ExprKind::MemberCall { target, call } => format!("{}.{}()", shape(target), call.name.text),
        ExprKind::Pipeline { input, operators } => {
            let keywords = operators.iter().map(|operator| operator.keyword.text.clone());
            format!(
                "{{{}}}",
                input.as_deref().map(shape).into_iter().chain(keywords).collect::<Vec<_>>().join("|")
            )
        }
    }
}

fn shapes<'a>(exprs: impl IntoIterator<Item = &'a Expr>) -> Vec<String> {
    exprs.into_iter().map(shape).collect()
}

fn last_operator(query: &str) -> Operator {
    let ExprKind::Pipeline { mut operators, .. } = parse_expression(query).unwrap().kind else {
        panic!("{query}")
    };
    operators.pop().unwrap()
}

fn properties(properties: &[Property]) -> Vec<String> {
    properties
        .iter()
        .map(|property| format!("{}={}", property.name.text, shapes(&property.values).join(",")))
        .collect()
}

fn command(text: &str) -> Command {
    let StatementKind::Command(command) = parse_script(text).unwrap().remove(0).kind else {
        panic!("{text}")
    };
    *command
}

fn statements(text: &str) -> Vec<&str> {
    parse_script(text)
        .unwrap()
        .iter()
        .map(|statement| &text[statement.span.start..statement.span.end])
        .collect()
}

#[test]
fn expressions_group_as_in_kusto() {
    for (text, expected) in [
        ("a or b and c == d + e * f or g", "(or a (and b (== c (+ d (* e f)))) g)"),
        ("a - b - c", "(- (- a b) c)"),
        ("a-1", "(- a 1)"),
        ("top-n + project-away2", "(- (+ (- top n) project) away2)"),
        ("a < b != c has d", "(!== (< a b) (has c d))"),
        ("-a.b[0].['c d'].[1] * -(2)", "(* (- a.b[0][c d][1]) -2)"),
        ("a.1.b", "a.1.b"),
        ("a !between (1..3)", "(!between a 1 3)"),
        ("a !in~ ('x', b) and c has_any (T | project d, e)", "(and (!in~ a x b) (has_any c {T|project}))"),
        ("a notcontainscs b or a notlike b or a !~ b", "(or (!contains_cs a b) (!like a b) (!=~ a b))"),
        ("a matches regex 'x' and * has 'y'", "(and (matches regex a x) (has * y))"),
        ("toscalar(union A, B | count) + arg_max(t, *)", "(+ (toscalar {union|count}) (arg_max t *))"),
        ("count + step + time + 4625_hits + $left.id", "(+ (+ (+ (+ count step) time) 4625_hits) $left.id)"),
        ("range(1, 2, 3)", "(range 1 2 3)"),
        ("f(typeof(double), datetime(), dynamic(Tags))", "(f <real> (now) (dynamic Tags))"),
        ("cluster('c').database('d').T", "(cluster c).database().T"),
        ("T\u{a0}|\u{202f}count // done", "{T|count}"),
    ] {
        assert_eq!(shape(&parse_expression(text).unwrap()), expected, "{text}");
    }
}

#[test]
fn literals_have_their_types_and_values() {
    for (text, ty, expected) in [
        ("-9223372036854775808", Type::Long, "-9223372036854775808"),
        ("-0x10", Type::Long, "-16"),
        ("long(null)", Type::Long, ""),
        ("-int(-1)", Type::Int, "1"),
        ("1e3", Type::Real, "1000.0"),
        ("real(+inf)", Type::Real, "inf"),
        ("-decimal(0.1)", Type::Decimal, "-0.1"),
        ("TRUE", Type::Bool, "true"),
        ("-1.5h", Type::Timespan, "-01:30:00"),
        ("time(1.02:03:04)", Type::Timespan, "1.02:03:04"),
        ("datetime(2024-01-02 10:00)", Type::Datetime, "2024-01-02T10:00:00.0000000Z"),
        ("datetime ('2024-01-02')", Type::Datetime, "2024-01-02T00:00:00.0000000Z"),
        ("datetime(2024, 1, 2)", Type::Datetime, "2024-01-02T00:00:00.0000000Z"),
        ("datetime(2024 - 01 - 02)", Type::Datetime, "2024-01-02T00:00:00.0000000Z"),
        ("guid(0123456e-89ab-cdef-0123-456789abcdef)", Type::Guid, "0123456e-89ab-cdef-0123-456789abcdef"),
        (r#"'a\tb' "\w\"" h@'c\''d'"#, Type::String, "a\tb\\w\"c\\'d"),
        (r"'\x41\101\u00e9\ud83d\ude00\users'", Type::String, "AAé😀\\users"),
        ("```a\n\n'b' // c```", Type::String, "a\n\n'b' // c"),
        (
            "dynamic({'a': [1, -2.5, null, 1d,], 'b': dynamic(true)})",
            Type::Dynamic,
            r#"{"a":[1,-2.5,null,864000000000],"b":true}"#,
        ),
        ("dynamic('[1, 2]')", Type::Dynamic, "[1, 2]"),
        ("dynamic(null)", Type::Dynamic, ""),
    ] {
        let ExprKind::Literal(value) = parse_expression(text).unwrap().kind else { panic!("{text}") };
        assert_eq!((value.ty(), &*value.value().dynamic_text()), (ty, expected), "{text}");
    }
}

#[test]
fn quoted_text_reads_back_unchanged() {
    let text = "a'\"\\w\n\t\0\u{1b}é😀```//";
    let ExprKind::Literal(value) = parse_expression(&quote_string(text)).unwrap().kind else { panic!() };
    assert_eq!(value.value(), Value::String(text));
}

const OPERATORS: &[&str] = &[
    "T | as hint.materialized=true U",
    "T | consume decodeblocks=false",
    "T | count as N",
    "datatable(a:long, ['b c']:string,)[1, 'x',]",
    "T | distinct *",
    "T | evaluate bag_unpack(d, 'p_') : (*, p_a:long)",
    "T | extend (a, b) = f(c), hint = 1",
    "externaldata(a:string)[h'a.csv'] with (format='csv')",
    "T | facet by a, b with (take 1)",
    "find withsource=S in (A, B*) where * has 'x' project a, b:string, pack(*)",
    "T | fork (take 1) Last = (sort by a | take 1)",
    "T | getschema",
    "G | graph-mark-components kind=weak with_component_id=c",
    "G | graph-match cycles=none (a)-[e*1..3]->(b), (b)<--() where a.x > 1 project a.x",
    "G | graph-shortest-paths output=all (a)-[e*1..n]-(b) project b.x",
    "G | graph-to-table nodes as N with_node_id=i, edges as E",
    "T | invoke f(1, n = 2)",
    "T | join kind=leftouter hint.shufflekey=a (U | take 1) on a, $left.b == $right.c",
    "T | limit 1",
    "T | lookup U on a",
    "T | make-graph a --> b with N on i, M on j partitioned-by p (graph-to-table nodes)",
    "T | make-series n = count() default = 0 on t in range(a, b, 1h) by k",
    "T | mv-apply with_itemindex=i x = d to typeof(long) limit 2 on (top 1 by x)",
    "T | mv-expand bagexpansion=array a, b to typeof(string) limit 5",
    "T | order by a asc nulls last, b",
    "T | parse kind=regex flags=Us a with * 'x' n:long, 'y' ['b c'] *",
    "T | parse-kv a as (b:string) with (pair_delimiter=' ', greedy=true)",
    "T | parse-where a with 'x' b",
    "T | partition hint.strategy=native by k (top 1 by a)",
    "print 1, a = 2",
    "T | project a, b = c",
    "T | project-away a*, ['b*']",
    "T | project-by-names 'a', names",
    "T | project-keep *a*",
    "T | project-rename a = ['b c']",
    "T | project-reorder a* granny-asc, b",
    "range x from 1 to 3 step 1",
    "T | reduce by a with threshold=0.5, characters='-'",
    "T | render timechart with (title='x')",
    "T | sample 1",
    "T | sample-distinct 1 of a",
    "T | scan with_match_id=m declare (n:long = 0) with (step s output=last: a => n = s.n + 1; step t optional: b;)",
    "search kind=case_sensitive in (A*) a:'x' and 'y'",
    "T | serialize n = row_number()",
    "T | sort by a desc",
    "T | summarize hint.strategy=shuffle n = count() by bin(t, 1h), k",
    "T | take 1",
    "T | top 1 by a desc",
    "T | top-hitters 1 of a by b",
    "T | top-nested 2 of a with others = 'x' by count(), top-nested of b by n = max(c) asc",
    "union isfuzzy=true (A | take 1), B*, database('x').*",
    "T | where a",
];

#[test]
fn every_operator_parses_to_its_end() {
    assert_eq!(OPERATORS.len(), OPERATOR_KEYWORDS.len());
    for (query, keyword) in OPERATORS.iter().zip(OPERATOR_KEYWORDS) {
        let operator = last_operator(query);
        assert_eq!((operator.keyword.text.as_str(), operator.span.end), (*keyword, query.len()));
    }
}

#[test]
fn options_are_told_from_columns_and_hints_are_dropped() {
    for (query, expected) in [
        ("T | join hint.remote=auto kind = inner (U) on a", &["kind=inner"][..]),
        ("T | mvexpand kind=array tag = tags", &["kind=array"]),
        ("T | summarize kind = count()", &[]),
        (
            "T | render linechart with (ycolumns=a, b, title='x', ymin=-1)",
            &["ycolumns=a,b", "title=x", "ymin=-1"],
        ),
        ("T | render barchart kind=stacked with 'x' by a, b", &["kind=stacked", "title=x", "series=a,b"]),
        ("T | make-graph a --> b with_node_id=id", &["with_node_id=id"]),
    ] {
        assert_eq!(properties(&last_operator(query).properties), expected, "{query}");
    }
}

#[test]
fn stars_are_wildcards_only_where_names_are_listed() {
    let OperatorKind::Union(tables) = last_operator("union *, Sec*t, ['a*'], database('x').A*").kind else {
        panic!()
    };
    assert_eq!(shapes(&tables), ["/*/", "/Sec*t/", "a*", "(database x).A*"]);
    let OperatorKind::Project(columns) = last_operator("T | project a*b, d.x*y").kind else { panic!() };
    assert_eq!(shapes(columns.iter().map(|column| &column.expr)), ["(* a b)", "(* d.x y)"]);
}

#[test]
fn graph_edges_keep_direction_and_length() {
    let query = "G | graph-match (a)-->(b)<-[e*1..3]-()--(c) project a.x";
    let OperatorKind::GraphMatch(graph) = last_operator(query).kind else { panic!() };
    let hops: Vec<_> = (graph.paths[0].hops.iter())
        .map(|(edge, node)| {
            (edge.direction, edge.length.as_ref().map(|(_, most)| shape(most)), node.is_some())
        })
        .collect();
    use EdgeDirection::*;
    assert_eq!(hops, [(Forward, None, true), (Backward, Some("3".into()), false), (Either, None, true)]);
}

#[test]
fn functions_keep_their_parts() {
    let text = "(T:(*), U:(a:long), n:long = -1) { let m = n; T | take m; }";
    let function = parse_function(text).unwrap();
    assert_eq!(&text[function.body_span.start..], "{ let m = n; T | take m; }");
    assert_eq!((function.body.statements.len(), shape(&function.body.result).as_str()), (1, "{T|take}"));
    assert!(matches!(&function.parameters[1].ty, ParameterType::Table(columns) if columns.len() == 1));
    assert_eq!(shapes(&function.parameters[2].default), ["-1"]);
}

#[test]
fn declarations_and_cluster_syntax_are_recognised() {
    let script = "let a = (b); let v = view () { T }; set query_now = datetime(2024-01-01);
        declare query_parameters(n:long = 1); declare pattern p = (a:string)[b:string] { ('x').['y'] = { T }; };
        alias database D = cluster('c').database('d')";
    let kinds: Vec<_> = parse_script(script).unwrap().into_iter().map(|statement| statement.kind).collect();
    use StatementKind::*;
    assert!(matches!(
        &kinds[..],
        [Let { .. }, LetFunction { function, .. }, Set { value: Some(_), .. }, QueryParameters(_), Pattern(pattern), Unsupported("alias database")]
            if function.is_view && pattern.rules[0].path.as_deref() == Some("y")
    ));
    assert!(matches!(last_operator("macro-expand G as X (X.T | count)").kind, OperatorKind::Unsupported));
}

#[test]
fn statements_split_where_the_next_line_does_not_continue() {
    assert!(statements(" // nothing\n;").is_empty());
    for (first, second) in [
        ("T", "(U | count)"),
        ("T | where a", "['my table']"),
        ("T | project time", "(U)"),
        ("T | serialize", "U"),
        ("T | parse a with 'x' b", "U"),
        ("T | fork (take 1)", "(U | count)"),
        ("let a = 1", "print a"),
        (".show tables", "T"),
        (".show version", "T"),
        (".help", "T"),
    ] {
        for gap in [";", "\n\n", "\r\n \r\n", " // why\n\n// how\n"] {
            assert_eq!(statements(&[first, gap, second].concat()), [first, second]);
        }
        assert_eq!(statements(&format!("{first}\n.drop table T")), [first, ".drop table T"]);
    }
    for whole in [
        "T\n\n| where a\n\nand b",
        "T | summarize\n\ncount()\n\nby a,\n\nb",
        "T | join (U\n\n| where f\n\n(a))\n\non a",
        "T | extend a = b\n  .c",
        "T | parse a with 'x' b\n\n'y' c",
        "T | fork (take 1)\n\n(count)",
        "datatable(a:long)\n\n[1]",
        "let f = ()\n\n{ T }",
        ".set T <|\n\nlet a = 1;\n\nprint a",
    ] {
        assert_eq!(statements(whole), [whole]);
    }
    assert!(parse_script("T | count\n// a comment is not a blank line\nU").is_err());
}

#[test]
fn commands_keep_their_parts() {
    use CommandKind::*;
    let store = command(".set-or-replace async ['a b'] with (folder='f') <| let n = 1; T | take n");
    assert_eq!(properties(&store.properties), ["folder=f"]);
    assert!(
        matches!(store.kind, Store { table, mode: StoreMode::SetOrReplace, query } if table.text == "a b" && query.statements.len() == 1)
    );
    let kind = |text| command(text).kind;
    assert!(
        matches!(kind(".create-merge tables A(a:long), B(b:string)"), CreateTables { tables, merge: true } if tables.len() == 2)
    );
    for text in [".rename table Old to New", ".rename tables New = Old"] {
        assert!(
            matches!(kind(text), RenameTables(pairs) if pairs[0].0.text == "Old" && pairs[0].1.text == "New")
        );
    }
    assert!(matches!(kind(".drop tables (A, B) ifexists"), DropTables { if_exists: true, .. }));
    assert!(matches!(
        kind(".alter function with (docstring='d') f() { T }"),
        DefineFunction { may_create: false, may_alter: true, .. }
    ));
    assert!(matches!(kind(".show table T schema as json"), ShowTable { aspect: TableAspect::Schema, .. }));
    assert!(matches!(kind(".show tables | count"), Piped { operators, .. } if operators.len() == 1));
    assert!(matches!(kind(".export compressed to csv ('a') <| T"), Export { compressed: true, .. }));
    assert!(matches!(kind(".ingest into table T ('a', 'b')"), IngestFiles { paths, .. } if paths.len() == 2));
    assert!(matches!(kind(".help mv-expand"), Help(Some(topic)) if topic.text == "mv-expand"));
    assert!(
        matches!(kind(".drop table T ingestion csv mapping 'm'"), Unsupported(words) if words.text == ".drop table T ingestion")
    );
}

#[test]
fn inline_data_is_raw_text() {
    for (rows, expected) in [
        ("<|\n1,it's; ```\n2,\"a\n\nb\"\n\n", "1,it's; ```\n2,\"a\n\nb\""),
        ("<| 1,//x\r\n", "1,//x"),
        ("[1,a] [2,\"b]\"]\n", "1,a\n2,\"b]\""),
    ] {
        let script = format!(".ingest inline into table T {rows}.show tables");
        assert!(
            matches!(command(&script).kind, CommandKind::IngestInline { data, .. } if data == expected),
            "{rows}"
        );
        assert_eq!(statements(&script)[1], ".show tables");
    }
}

#[test]
fn errors_point_at_the_mistake_and_say_what_to_do() {
    for (text, marked, hint) in [
        ("T | where N = 2", "=", "`==`"),
        ("T | where a && b", "&&", "`and`"),
        ("T | where a || b", "||", "`or`"),
        ("T | where !isempty(a)", "!isempty", "`not(...)`"),
        ("T | where a contians 'x'", "contians", "`contains`"),
        ("T | where a == “x”", "“", "curly"),
        ("T | where a > .5", ".", "`0.5`"),
        ("T | wehre a", "wehre", "`where`"),
        ("T | project-awya a", "project-awya", "`project-away`"),
        ("T | select a", "select", "`project`"),
        ("T | group by a", "group", "`summarize"),
        ("SELECT a FROM T", "a", "starts with the table"),
        ("T | count by a", "by", "summarize count()"),
        ("T\nwhere a", "where", "put `|`"),
        ("let a = 1\nlet b = 2", "let", "`;`"),
        ("T | where f(a, g(b)", "(", "`)`"),
        ("let a = f(1; T", "(", "`)`"),
        ("print f(a]", "]", "`(` is still open"),
        ("print 'C:\\'", "'C:\\'", "@'C:"),
        ("print datetime(2024-13-45)", "datetime(2024-13-45)", "todatetime"),
        ("print 9223372036854775808", "9223372036854775808", "decimal"),
        ("print dynamic([a])", "a", "pack_array"),
        ("datatable(a:strng)[]", "strng", "`string`"),
        (".shwo tables", ".shwo", "`show`"),
    ] {
        let error = parse_script(text).unwrap_err();
        let span = error.span().unwrap();
        assert_eq!((error.kind(), &text[span.start..span.end]), (ErrorKind::Parse, marked), "{error}");
        assert!(error.hint_text().is_some_and(|text| text.contains(hint)), "{error}");
    }
}

#[test]
fn recovery_finds_each_independent_error() {
    for (text, marked) in [
        ("T | wehre a | where b = 1 | take 1 | sort c", &["wehre", "=", "c"][..]),
        ("T | project a + , b, * / , f(c d, e ==) | count", &[",", ",", "d", ")"]),
        ("let a = ; let b = 1 2; T | tkae 1", &[";", "2", "tkae"]),
        ("let f = () { let a b; T | wehre x }; f() | cuont", &["b", "wehre", "cuont"]),
        ("T | join (U | wehre (a | b)) on a == | cuont", &["wehre", "|", "cuont"]),
        ("datatable(a: strng, b: long c, d: lng)[1] | cuont", &["strng", "c", "lng", "cuont"]),
        ("T | where f(a)) | cuont", &[")", "cuont"]),
        ("T | scan with (step a b; step c: d ==;) | cuont", &["b", ";", "cuont"]),
        ("print f(1; 2) | cuont", &["(", "cuont"]),
        ("let a = f(g(1; T | cuont", &["(", "cuont"]),
        ("T | where (a == 1\n\nU | cuont", &["U", "cuont"]),
        ("T | wehre\n\nwhere x\n.shwo", &["wehre", "where"]),
        ("T | top == by a, b | where f(g(h(", &["==", "("]),
    ] {
        let errors = parse_recovering(text).errors;
        let found: Vec<_> =
            errors.iter().map(|it| it.span().unwrap()).map(|at| &text[at.start..at.end]).collect();
        assert_eq!(found, marked, "{text}");
        assert_eq!(errors[0].to_string(), parse_script(text).unwrap_err().to_string());
    }
}

#[test]
fn recovery_keeps_the_parts_around_an_error() {
    let parsed = parse_recovering("let a = f(1, +, 3); let b c; T | wehre x | project y, == | count");
    let [first, second, third] = &parsed.statements[..] else { panic!("{parsed:?}") };
    assert!(matches!(&first.kind, StatementKind::Let { value, .. } if shape(value) == "(f 1 ? 3)"));
    assert!(matches!(&second.kind, StatementKind::Query(query) if shape(query) == "?"));
    let StatementKind::Query(Expr { kind: ExprKind::Pipeline { operators, .. }, .. }) = &third.kind else {
        panic!("{third:?}")
    };
    let kinds: Vec<_> = operators.iter().map(|operator| &operator.kind).collect();
    let [OperatorKind::Error, OperatorKind::Project(columns), OperatorKind::Count(_)] = kinds[..] else {
        panic!("{kinds:?}")
    };
    assert_eq!(shapes(columns.iter().map(|column| &column.expr)), ["y", "?"]);
}

#[test]
fn recovery_keeps_to_the_limits() {
    let messages = |text: String| -> Vec<String> {
        parse_recovering(&(text + " | cuont")).errors.iter().map(|error| error.message().to_owned()).collect()
    };
    let nested = messages(format!("print {}1{}", "f(".repeat(100_000), ")".repeat(100_000)));
    assert_eq!(nested, ["brackets are nested more than 500 deep", "no operator `cuont`"]);
    let chained = messages(format!("print f(a{}) + 1", "+a".repeat(100_000)));
    assert_eq!(chained, ["this expression is more than 2500 levels deep", "no operator `cuont`"]);
    assert_eq!(messages(format!("T{}", "| where ,".repeat(100_000))).len(), 1000);
}

#[test]
fn text_is_incomplete_only_if_more_could_mend_it() {
    for text in
        ["T |", "T | where a ==", "T | join (U", "let f = () {", "print ```a", "T | extend a,", ".set T <|"]
    {
        assert!(is_incomplete(text), "{text}");
    }
    for text in ["", "T | count", "let a = 1;", "T | wehre", "print 'a", "print 1)"] {
        assert!(!is_incomplete(text), "{text}");
    }
}

#[test]
fn the_lexer_takes_any_text() {
    use TokenKind::*;
    let tokens: Vec<_> =
        tokenize("mv-expand 1st !in~ 1..2.5 3d § // c\n'ab").map(|token| token.kind).collect();
    assert_eq!(tokens, [Word, Word, Symbol, Long, Symbol, Real, Timespan, Stray, Comment, UnclosedString]);
}

#[test]
fn generated_queries_are_not_too_long() {
    let repeated = |part: &str, times: usize| part.repeat(times);
    let ExprKind::List { items, .. } =
        parse_expression(&format!("a in (0{})", repeated(",1", 99_999))).unwrap().kind
    else {
        panic!()
    };
    assert_eq!(items.len(), 100_000);
    let script = format!(
        "{} T | where a{} | extend case({}0){}",
        repeated("let a = 1 + 1;", 500),
        repeated(" or a == b + 1", 3000),
        repeated("a == 1, f(2), ", 3000),
        repeated("| where a > 1 ", 3000)
    );
    assert_eq!(parse_script(&script).unwrap().len(), 501);
}

#[test]
fn depth_is_limited_and_never_overflows_the_stack() {
    let nestings = [("(", ")"), ("f(", ")"), ("a[", "]"), ("T | join (", ")"), ("T | where a in (", ")")];
    for (open, close) in nestings {
        let nested = |depth: usize| format!("{}1{}", open.repeat(depth), close.repeat(depth));
        assert!(parse_script(&nested(MAX_BRACKET_DEPTH)).is_ok(), "{open}");
        assert!(parse_script(&nested(100_000)).unwrap_err().message().contains("nested"), "{open}");
    }
    for (start, open) in [("dynamic(", "["), ("", "let f = () {"), ("T | ", "fork ("), (".show x ", "(")] {
        assert!(
            parse_script(&(start.to_owned() + &open.repeat(100_000)))
                .unwrap_err()
                .message()
                .contains("nested")
        );
    }
    for (before, after) in [("", "+a"), ("", ".b"), ("", "[0]"), ("- ", "")] {
        let chain = |links: usize| format!("{}a{}", before.repeat(links), after.repeat(links));
        assert!(parse_script(&chain(MAX_TREE_DEPTH)).is_ok());
        assert!(parse_script(&chain(MAX_TREE_DEPTH + 1)).unwrap_err().message().contains("levels"));
    }
    let stacked = format!("((a{0}){0}){0}", "+a".repeat(1000));
    assert!(parse_script(&stacked).unwrap_err().message().contains("levels"));
}

#[test]
fn mangled_queries_fail_cleanly() {
    let mut random = fastrand::Rng::with_seed(7);
    let commands = [
        ".ingest inline into table T <| é,\"",
        ".ingest inline into table T [é]",
        ".help é",
        ".show table T",
    ];
    let scraps =
        ["é", "😀", "\u{a0}", "\n\n", "'", "\\", "```", ".", "-", "*", "(", "]", "{", "1", ";", "@", "!"];
    let seeds = [OPERATORS, &commands].concat();
    for _ in 0..10_000 {
        let mut text = random.choice(&seeds).unwrap().to_string();
        for _ in 0..random.usize(1..4) {
            let start = text.floor_char_boundary(random.usize(..=text.len()));
            let end = text.floor_char_boundary(start + random.usize(..6));
            text.replace_range(start..end, random.choice(scraps).unwrap());
        }
        let all = parse_recovering(&text).errors;
        assert_eq!(all.first().map(ToString::to_string), parse_script(&text).err().map(|it| it.to_string()));
        for span in all.iter().map(|error| error.span().unwrap()) {
            assert!(text.get(span.start..span.end).is_some(), "{text}");
        }
    }
}
