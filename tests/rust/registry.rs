//! Walks the function registry: every entry is complete, its examples are true, and no argument breaks it.

use std::collections::HashSet;
use std::panic::{AssertUnwindSafe, catch_unwind};

use kqlite::functions::{self, Argument, Body, Context, Function, Kernel, Nature, Settings};
use kqlite::runtime::Control;
use kqlite::types::{Column, Datetime, Decimal, Dynamic, Guid, Scalar, Timespan, Type};

use crate::support::{last, rows, same, session};

fn working() -> impl Iterator<Item = &'static Function> {
    functions::all().filter(|function| function.nature != Nature::Refused)
}

#[test]
fn entries_are_complete_and_distinct() {
    let mut names = HashSet::new();
    for function in functions::all() {
        for name in function.names() {
            assert!(names.insert((name, function.nature == Nature::Aggregate)), "{name} is defined twice");
        }
    }
    for function in working() {
        assert!(
            !function.examples.is_empty() && !function.about.is_empty(),
            "{} is not described",
            function.name
        );
        assert!(function.signatures().count() > 0, "{} has no form", function.name);
        assert!(
            function.signatures().all(|signature| signature.is_some()),
            "{} has a malformed signature",
            function.name
        );
    }
}

#[test]
fn examples_give_their_answers() {
    let (session, mut failures) = (session(), Vec::new());
    for function in working() {
        for (kql, answer) in &function.examples {
            let queries = match functions::is_whole_query(kql) {
                true => vec![kql.to_string()],
                false => vec![
                    format!("print {kql}"),
                    format!("set query_optimize = false; range n from 1 to 3 step 1 | project {kql}"),
                ],
            };
            let answer =
                serde_json::from_str(answer).unwrap_or_else(|_| panic!("{kql}: the answer is not JSON"));
            for query in queries {
                match last(&session, &query, &Control::default()).map(|table| rows(&table)) {
                    Ok(rows) if !rows.is_empty() && rows.iter().all(|row| same(&row[0], &answer)) => {}
                    Ok(rows) => {
                        failures.push(format!("{query}\n  gave {}, not {answer}", serde_json::json!(rows)))
                    }
                    Err(error) => failures.push(format!("{query}\n{error}")),
                }
            }
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

fn awkward(ty: Type) -> Vec<Scalar> {
    let json = |text| Scalar::new(Type::Dynamic, Dynamic::parse_json(text).unwrap());
    let mut values = match ty {
        Type::Bool => vec![Scalar::of(true), Scalar::of(false)],
        Type::Int => [0, 1, -1, i32::MIN, i32::MAX].map(Scalar::of).to_vec(),
        Type::Long => [0, 1, 2, -1, 64, i64::MIN, i64::MAX].map(Scalar::of).to_vec(),
        Type::Real => [0.0, 0.5, -1.5, 45.0, f64::MAX, f64::MIN_POSITIVE, f64::NAN, f64::NEG_INFINITY]
            .map(Scalar::of)
            .to_vec(),
        Type::Decimal => {
            ["0", "-1.5", "9E+6000", "1E-6000"].map(|text| Scalar::of(Decimal::parse(text))).to_vec()
        }
        Type::Datetime => [Datetime::MIN, Datetime::UNIX_EPOCH, Datetime::MAX].map(Scalar::of).to_vec(),
        Type::Timespan => {
            [0, 1, -Timespan::DAY, i64::MIN, i64::MAX].map(|ticks| Scalar::of(Timespan(ticks))).to_vec()
        }
        Type::Guid => vec![Scalar::of(Guid::nil()), Scalar::of(Guid::max())],
        Type::String => {
            ["", "a", "day", "é😀\0İ", "(", "1.2.3.4/33", "-1", "%zz\\", "[1,{"].map(Scalar::of).to_vec()
        }
        Type::Dynamic | Type::Unknown => [
            "[]",
            "{}",
            "[1,2,3]",
            "[null,\"é\",[1.5]]",
            "{\"a\":{\"b\":[1]}}",
            "\"\"",
            "-9223372036854775808",
            "[9223372036854775807,1e308]",
        ]
        .map(json)
        .to_vec(),
    };
    values.push(Scalar::null(ty));
    values
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Way {
    Constants,
    Columns,
    /// Strings and dynamic values are codes into a dictionary, which also holds a null that no row uses.
    Dictionaries,
    /// Through the kernel's form for one row, if it has one, as `scan` calls it.
    Rows,
}

/// Calls a function with the same arguments in each [`Way`]. The answers must agree.
fn call_every_way(
    function: &Function,
    values: &[Scalar],
    constant: &[bool],
    is_type: &[bool],
) -> Option<String> {
    let settings = Settings { now: Datetime::UNIX_EPOCH, ..Settings::default() };
    let control = Control::default();
    let call = |way: Way| {
        let argument = |(index, value): (usize, &Scalar)| Argument {
            ty: value.ty(),
            constant: (constant[index] || way == Way::Constants).then(|| value.clone()),
            name: Some(format!("a{index}")),
            is_bare_name: true,
            is_type: is_type[index],
            span: Default::default(),
        };
        let bound = function.bind(values.iter().enumerate().map(argument).collect(), &settings).ok()?;
        let column = |(position, argument): &(usize, Argument)| {
            let column =
                values.get(*position).or(argument.constant.as_ref()).unwrap().repeat(2).convert(argument.ty);
            match way {
                Way::Constants => column,
                Way::Columns | Way::Rows => column.flatten(),
                Way::Dictionaries => column.flatten().with_null_row().take(&vec![1, 0].into()),
            }
        };
        let columns: Vec<Column> = bound.passed.iter().map(column).collect();
        let results = match (bound.body, &bound.outputs[..]) {
            (Body::Scalar(kernel), outputs) => {
                let ty = if outputs.len() > 1 {
                    Type::Dynamic
                } else {
                    outputs.first().map_or(bound.result, |only| only.ty)
                };
                let kernel = match kernel {
                    Kernel::Both(_, row) if way == Way::Rows => Kernel::Row(row),
                    other => other,
                };
                let column = kernel.run(&columns, &Context { rows: 2, ty, control: &control });
                assert!(
                    column.is_ok() || bound.properties.can_fail,
                    "the entry must declare that it can fail"
                );
                let column = column.ok()?;
                assert_eq!((column.ty(), column.len()), (ty, 2));
                vec![column]
            }
            (Body::Aggregate(start), _) => {
                let (mut ours, mut later) = (start(), start());
                ours.update(&[0, 0], 1, &columns).and(later.update(&[0, 1], 2, &columns)).ok()?;
                ours.merge(later, &[1, 0], 2).ok()?;
                let results = ours.finish(&Context { rows: 3, ty: bound.result, control: &control }).ok()?;
                assert!(results.iter().all(|column| column.len() == 3));
                results
            }
            _ => vec![columns[0].convert(bound.result)],
        };
        Some(results)
    };
    let key = |column: &Column| {
        if column.ty() == Type::String { column.get(1).as_str().into() } else { column.get(1).key() }
    };
    // Equal bytes settle it at once, where the key of a million items takes long.
    let agree = |(a, b): (&Column, &Column)| {
        let (ours, theirs) = (a.slice(1, 1).flatten(), b.slice(1, 1).flatten());
        ours.values().as_arrow() == theirs.values().as_arrow() || key(a) == key(b)
    };
    // As in Kusto, constant text without a unit is days, and the same text in a column is null.
    let may_differ = function.nature == Nature::Volatile
        || (["totimespan", "make_timespan"].contains(&function.name)
            && matches!(values, [text] if text.value().as_str().trim().parse::<f64>().is_ok()));
    let ways = [Way::Columns, Way::Dictionaries, Way::Rows];
    let Ok((expected, others)) = catch_unwind(AssertUnwindSafe(|| (call(Way::Constants), ways.map(call))))
    else {
        return Some("panicked".into());
    };
    let expected = expected?;
    ways.into_iter().zip(others).find_map(|(way, results)| match results {
        None => Some(format!("fails with {way:?}, but not with constants")),
        Some(results)
            if may_differ || results.len() == expected.len() && expected.iter().zip(&results).all(agree) =>
        {
            None
        }
        Some(_) => Some(format!("differs between constants and {way:?}")),
    })
}

fn show(values: &[Scalar]) -> String {
    let shown = values.iter().map(|value| format!("{}({})", value.ty(), value.value().to_json()));
    shown.collect::<Vec<_>>().join(", ")
}

/// These have a column kernel and a row form each, and are too important to leave to random arguments.
#[test]
fn choices_and_comparisons_agree_on_every_pair() {
    let check = |name: &str, values: &[Scalar], constant: &[bool]| {
        let problem = call_every_way(functions::scalar(name).unwrap(), values, constant, &[false; 3]);
        assert_eq!(problem, None, "{name}({})", show(values));
    };
    for values in Type::ALL.map(awkward) {
        for pair in values.iter().flat_map(|a| values.iter().map(|b| [a.clone(), b.clone()])) {
            for name in ["coalesce", "==", "<", "<=", ">", ">="] {
                [[false, false], [false, true], [true, false]]
                    .iter()
                    .for_each(|constant| check(name, &pair, constant));
            }
            for condition in awkward(Type::Bool) {
                check("iff", &[&[condition], &pair[..]].concat(), &[false; 3]);
            }
        }
    }
}

#[test]
fn awkward_arguments_never_panic() {
    let pools = Type::ALL.map(awkward);
    let (mut random, mut failures) = (fastrand::Rng::with_seed(7), Vec::new());
    for function in working() {
        for signature in function.signatures().flatten() {
            for _ in 0..40 {
                let (mut values, mut constant, mut is_type) = (Vec::new(), Vec::new(), Vec::new());
                let shared = Type::ALL[random.usize(..10)];
                for parameter in &signature.parameters {
                    if parameter.is_optional && random.u8(..3) == 0 {
                        break;
                    }
                    let ty = match &parameter.accepts {
                        functions::Accepts::OneOf(types) => types[random.usize(..types.len())],
                        functions::Accepts::Text => Type::String,
                        functions::Accepts::Shared => shared,
                        _ => Type::ALL[random.usize(..10)],
                    };
                    values.push(random.choice(&pools[ty as usize]).unwrap().clone());
                    constant.push(parameter.role == functions::Role::Constant);
                    is_type.push(parameter.accepts == functions::Accepts::TypeName);
                }
                if let Some(problem) = call_every_way(function, &values, &constant, &is_type) {
                    failures.push(format!("{}({}) {problem}", function.name, show(&values)));
                    break;
                }
            }
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}
