//! Stored values, which are shredded and indexed, must give the answers that the same values give as literals.

use fastrand::Rng;
use kqlite::runtime::Control;
use kqlite::session::{Options, Session};

use crate::generator::seeds;
use crate::storage::File;
use crate::support::{last, rows, session};

const TEXTS: [&str; 12] = [
    "",
    "alpha",
    "Alpha beta",
    "alphabet",
    r"line\nbreak",
    r"C:\\Windows\\cmd.exe",
    r#"say \"gamma\", then"#,
    "café naïve",
    "10.0.0.17",
    "null",
    "2025-01-02T03:04:05Z",
    "a-very-long-token-0123456789abcdefghij",
];
const OTHERS: [&str; 9] =
    ["null", "true", "17", "5000000000", "2.5", "real(+inf)", "datetime(2025-01-02)", "decimal(0.1)", "[]"];

fn pick<'a>(choices: &[&'a str], random: &mut Rng) -> &'a str {
    choices[random.usize(..choices.len())]
}

fn text(random: &mut Rng) -> String {
    format!("\"{}\"", pick(&TEXTS, random))
}

/// One value in `tidiness` breaks the pattern that its key has.
fn value(key: &str, tidiness: u8, random: &mut Rng) -> String {
    let key =
        if random.u8(..tidiness) == 0 { pick(&["s", "n", "bag", "list", "other"], random) } else { key };
    match key {
        "s" => text(random),
        "n" => random.i32(-2..40).to_string(),
        "id" => format!("\"id{}\"", random.u16(..)),
        "list" | "texts" => {
            let item = if key == "list" { "bag" } else { "s" };
            let count = if key == "texts" && random.u8(..20) == 0 { 18 } else { random.usize(..3) };
            format!("[{}]", Vec::from_iter((0..count).map(|_| value(item, tidiness, random))).join(","))
        }
        "bag" | "row" => {
            let mut keys = vec!["s", "n", "id", "texts"];
            keys.extend(if key == "row" { &["bag", "list"][..] } else { &[] });
            keys.retain(|_| random.u8(..tidiness) > 0);
            keys.extend((random.u8(..20) == 0).then_some("rare"));
            if random.u8(..tidiness) == 0 {
                random.shuffle(&mut keys);
            }
            let entries = keys.iter().map(|key| format!("\"{key}\":{}", value(key, tidiness, random)));
            format!("{{{}}}", Vec::from_iter(entries).join(","))
        }
        _ => pick(&OTHERS, random).into(),
    }
}

fn datatable(random: &mut Rng) -> String {
    let tidiness = [4, 30, 255][random.usize(..3)];
    let values = Vec::from_iter((0..[3, 60][random.usize(..2)]).map(|_| value("row", tidiness, random)));
    let mut row = |number| {
        let (money, value) = (random.u8(..2), &values[random.usize(..values.len())]);
        format!("{number}, {}, decimal({money}.5), dynamic({value})", text(random))
    };
    let rows = Vec::from_iter((0..60).map(&mut row));
    format!("datatable(i: long, t: string, m: decimal, d: dynamic)[{}]", rows.join(",\n"))
}

/// Runs each pipeline on random rows as literals, stored in memory, and read back from a file.
fn compare(pipelines: impl Fn(&mut Rng) -> Vec<String>) {
    for seed in seeds(10) {
        let (random, file) = (&mut Rng::with_seed(seed), File::new());
        let (literals, control) = (datatable(random), Control::new([5, 20, 64][random.usize(..3)], 2));
        let on_file = || Session::open(Options { path: Some(file.path()), ..Options::default() }).unwrap();
        let (plain, in_memory) = (session(), session());
        last(&plain, &format!("let T = {literals};"), &control).unwrap();
        for session in [&in_memory, &on_file()] {
            let script = format!(".set T <| {literals} | take 40\n\n.append T <| {literals} | where i >= 40");
            last(session, &script, &control).unwrap();
        }
        let reopened = on_file();
        for pipeline in pipelines(random) {
            let [expected, answers @ ..] = [&plain, &in_memory, &reopened].map(|session| {
                let table = last(session, &format!("T | {pipeline}"), &control);
                let table = table.unwrap_or_else(|error| panic!("{pipeline}: {error}"));
                // As text, so that the order of keys counts.
                format!(
                    "{:?} {}",
                    Vec::from_iter(table.schema.iter().map(|it| (&it.name, it.ty))),
                    serde_json::json!(rows(&table))
                )
            });
            answers.iter().for_each(|answer| assert_eq!(*answer, expected, "seed {seed}: {pipeline}"));
        }
    }
}

#[test]
fn shredded_values_read_as_plain_ones() {
    let pipelines = [
        "extend tostring(d), gettype(d), bag_keys(d), isnull(d), m * 2",
        "project d.s, d.n, d.rare, d.absent, d.bag, d.bag.texts[-1], d.list[1].s, d.texts[17], d[0], d.s.s",
        "project tostring(d.s), tostring(d.n), toint(d.n), toreal(d.bag.n), todatetime(d.s), tobool(d.rare)",
        "where i % 7 == 0 | project d, d.list, array_length(d.list), array_length(d.texts), array_length(d)",
        "where d.n > 20 or d.s == 'alpha' | summarize count(), sum(m) by tostring(d.bag.s), m",
        "mv-expand with_itemindex=k item = d.list | project i, k, item, item.n",
        "mv-expand a = d.texts to typeof(string), b = d.list limit 2 | project i, a, b.s",
        "mv-expand item = d.list | mv-expand x = item.texts to typeof(datetime) | project i, x",
        "mv-expand d | project i, d",
        "mv-apply item = d.list on (summarize total = sum(tolong(item.n)), all = make_list(item)) | project-away d",
        "evaluate bag_unpack(d)",
        "where i % 9 == 4 | project bag = d.bag | evaluate bag_unpack(bag)",
        "mv-expand item = d.list | project item | evaluate bag_unpack(item) : (s: string, n: long, rare: dynamic)",
        "sort by tostring(d.id), i | take 7",
        "join kind=fullouter (T | where i < 9 | project i = i * 9, e = d.list) on i | project d.s, e, e[0].id",
        "join kind=inner (T | where i in (3, 58) | project i) on i | project d",
    ];
    compare(|_| pipelines.map(String::from).into());
}

#[test]
fn the_term_index_loses_no_row() {
    let needles = [
        "alpha",
        "ALPHA BETA",
        "lpha",
        "break",
        "nbreak",
        r"line\nbreak",
        r"line\\nbreak",
        r"Windows\\cmd",
        r"Windows\\\\cmd",
        r#"\"gamma\""#,
        r#"\"s\":\"alpha"#,
        "café",
        "caf",
        "0.17",
        "17",
        "null",
        "ul",
        "true",
        "inf",
        "Infinity",
        "2025",
        "03:04",
        "rare",
        "[]",
        ",",
        "0123456789abcdefghij",
        "absent",
        "0.1",
    ];
    compare(|random| {
        let mut pipeline = |needle: &&str| {
            let (subject, other) =
                (pick(&["t", "d", "d.s", "tostring(d.list)", "d.bag", "*"], random), pick(&needles, random));
            let condition = match random.u8(..6) {
                0 if subject != "*" => format!("tostring({subject}) == \"{needle}\""),
                1 => format!("{subject} has_any (\"{needle}\", \"{other}\")"),
                2 => format!("{subject} contains \"{needle}\""),
                3 => format!("{subject} =~ \"{needle}\" or t has \"{other}\" or i == 7"),
                _ => format!("{subject} has \"{needle}\""),
            };
            [
                format!("where {condition} | project i"),
                format!("search \"{needle}\" | project i"),
                format!(
                    "extend x = todatetime(d.s), y = tostring(d.n) | where x has \"{needle}\" or y has \"{needle}\" | project i"
                ),
            ]
        };
        needles.iter().flat_map(&mut pipeline).collect()
    });
}
