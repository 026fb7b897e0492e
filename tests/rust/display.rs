//! Tables as HTML and text, and charts from their description to their pixels.

use std::time::Duration;

use kqlite::display::{
    Body, Chart, Plot, TableOptions, Unit, describe, table_bundle, table_html, table_text,
};
use kqlite::error::{Error, ErrorKind};
use kqlite::render::Render;
use kqlite::types::{AsValue, Batch, Column, Datetime, Dynamic, Field, Scalar, Table, Timespan, Type};
use serde_json::json;

const PLOTS: &str =
    "timechart linechart anomalychart areachart stackedareachart barchart columnchart scatterchart";
const BLUE: [u8; 3] = [0x00, 0x72, 0xb2];
const ORANGE: [u8; 3] = [0xe6, 0x9f, 0x00];

fn table<'a>(columns: impl IntoIterator<Item = (&'a str, Column)>) -> Table {
    let (fields, columns): (Vec<_>, Vec<_>) =
        columns.into_iter().map(|(name, column)| (Field::new(name, column.ty()), column)).unzip();
    let rows = columns[0].len();
    Table::new(fields.into(), Batch::new(columns, rows).split(7).collect())
}

fn texts(values: impl IntoIterator<Item = impl AsValue>) -> Column {
    Column::from_values(Type::String, values)
}

fn longs(values: impl IntoIterator<Item = i64>) -> Column {
    Column::from_values(Type::Long, values)
}

fn reals(values: impl IntoIterator<Item = f64>) -> Column {
    Column::from_values(Type::Real, values)
}

fn seconds(values: impl IntoIterator<Item = i64>) -> Column {
    Column::from_values(
        Type::Datetime,
        values.into_iter().map(|at| Datetime::UNIX_EPOCH.plus(at * Timespan::SECOND)),
    )
}

fn dynamics(json: &[&str]) -> Column {
    Column::from_values(Type::Dynamic, json.iter().map(|json| Dynamic::parse_json(json).unwrap()))
}

/// `request` is a visualization and its properties, such as `barchart kind=stacked ycolumns=a,b`.
fn try_chart(table: &Table, request: &str) -> Result<Option<Chart>, Error> {
    let mut words = request.split(' ');
    let visualization = words.next().unwrap().to_owned();
    let value = |text: &str| text.parse::<f64>().map_or(Scalar::of(text), Scalar::of);
    let properties = words
        .filter_map(|word| word.split_once('='))
        .map(|(name, values)| (name.to_owned(), values.split(',').map(value).collect()));
    describe(table, &Render { visualization, properties: properties.collect() })
}

fn chart(table: &Table, request: &str) -> Chart {
    try_chart(table, request).unwrap().unwrap()
}

fn plot(table: &Table, request: &str) -> Plot {
    match chart(table, request).body {
        Body::Plot(plot) => plot,
        other => panic!("not a plot: {other:?}"),
    }
}

/// Each series of the first panel as `name [x] [y]`.
fn series(table: &Table, request: &str) -> Vec<String> {
    let panel = plot(table, request).panels.remove(0);
    panel.series.iter().map(|one| format!("{} {:?} {:?}", one.name, one.x, one.y).replace(".0", "")).collect()
}

/// The places of the image's pixels that have this colour.
fn ink(chart: &Chart, color: [u8; 3]) -> Vec<(usize, usize)> {
    let image = chart.png().unwrap();
    let mut reader = png::Decoder::new(std::io::Cursor::new(image.bytes)).read_info().unwrap();
    let mut pixels = vec![0; reader.output_buffer_size().unwrap()];
    let frame = reader.next_frame(&mut pixels).unwrap();
    assert_eq!((frame.width, frame.height), (2 * image.width, 2 * image.height));
    let starts = memchr::memmem::find_iter(&pixels, &color).filter(|at| at % 3 == 0);
    starts.map(|at| (at / 3 % frame.width as usize, at / 3 / frame.width as usize)).collect()
}

fn hosts() -> Table {
    table([
        ("Host", texts(["a", "b", "a", "b", "a"])),
        ("At", seconds([2, 1, 1, 3, 3])),
        ("n", longs([2, 3, 1, -4, 4])),
    ])
}

#[test]
fn text_is_aligned_by_display_width_and_inert() {
    let counts = Column::from_values(Type::Long, [Some(5_i64), None, Some(12345)]);
    let rows = table([("Name", texts([Some("東京"), None, Some("\x1b[1m")])), ("n", counts)]);
    let options = TableOptions { elapsed: Some(Duration::from_millis(1500)), ..TableOptions::default() };
    let expected = [
        "Name           n",
        "string      long",
        "---------  -----",
        "東京           5",
        "            null",
        "\\u{1b}[1m  12345",
        "3 rows · 1.5 s",
    ];
    assert_eq!(table_text(&rows, &options), expected.join("\n"));
}

#[test]
fn html_keeps_text_as_text() {
    let rows = table([
        ("<th>", texts(["<script>&", "$a$", "", "one\n<two>"])),
        ("d", dynamics(&["null", "{\"<\":1}", "1", "true"])),
    ]);
    let html = table_html(&rows, &TableOptions::default());
    for part in [
        "&lt;th&gt;<br><small>string",
        "&lt;script&gt;&amp;",
        "<span>$</span>a<span>$</span>",
        "{\"&lt;\":1}",
    ] {
        assert!(html.contains(part), "{part} in {html}");
    }
    assert!(html.contains("<details><summary>one…</summary><pre>\none\n&lt;two&gt;</pre>"));
    assert_eq!(html.matches("<i>null</i>").count(), 1);
}

/// What the JupyterLab extension is given, and the HTML beside it.
fn explorer(table: &Table) -> (serde_json::Value, String) {
    let mut data = table_bundle(table, &TableOptions::default(), &[]).data;
    (data["application/vnd.kqlite.table.v1+json"].take(), data["text/html"].as_str().unwrap().to_owned())
}

#[test]
fn the_extension_gets_exact_text() {
    let deep = "[".repeat(150) + &"]".repeat(150);
    let (data, _) = explorer(&table([
        ("n", Column::from_values(Type::Long, [Some(i64::MAX), None, Some(0)])),
        ("s", texts([Some("\u{1b}\n"), None, Some("null")])),
        ("d", dynamics(&["\"1\"", "1", &deep])),
    ]));
    let expected =
        json!([["9223372036854775807", "\u{1b}\n", "\"1\""], [null, "", "1"], ["0", "null", deep]]);
    assert_eq!((&data["rows"], &data["advice"]), (&expected, &json!([])));
}

#[test]
fn long_values_get_the_room_that_short_ones_leave() {
    let with_long = |lengths: &[usize]| {
        let long = (0..100).map(|row| "é".repeat(lengths.get(row).copied().unwrap_or(10)));
        let short = (0..49).map(|_| ("short", texts(["0123456789"; 100])));
        table([("long", texts(long))].into_iter().chain(short))
    };
    let (whole, fits) = ("é".repeat(700), with_long(&[700; 100]));
    let (data, html) = explorer(&fits);
    assert_eq!((&data["rows"][99][0], &data["advice"]), (&json!(whole), &json!([])));
    for html in [html, table_html(&fits, &TableOptions::default())] {
        assert_eq!(html.matches(&whole).count(), 100);
    }

    // The 4,997 short values and the third long one leave 900,000 characters for two.
    let (data, html) = explorer(&with_long(&[450_001, 3_000_000, 50_030]));
    let cut = json!({"cut": "é".repeat(450_000) + "…"});
    assert!(data["rows"][0][0] == cut && data["rows"][1][0] == cut && data["rows"][2][0].is_string());
    for shown in [data["advice"].to_string(), html] {
        assert!(shown.contains("2 values are cut at 450,000 characters. To see more"));
    }
}

#[test]
fn large_tables_give_small_output() {
    let options = TableOptions::default();
    let huge = Scalar::of("é".repeat(1_000_000)).repeat(5_000_000);
    let array = Scalar::of(Dynamic::longs(&[7; 100_000])).repeat(5_000_000);
    let long = Table::new(
        vec![Field::new("s", Type::String), Field::new("d", Type::Dynamic)].into(),
        vec![Batch::new(vec![huge, array], 5_000_000)],
    );
    let forms = table_bundle(&long, &options, &[]).data;
    let forms = forms.as_object().unwrap().values().map(ToString::to_string);
    for shown in forms.chain([table_html(&long, &options), table_text(&long, &options)]) {
        assert!(shown.len() < 2_000_000 && shown.contains("first 100 of 5,000,000 rows"));
    }
    let wide = table((0..1000).map(|column| ("c", longs([column]))));
    assert!(table_html(&wide, &options).contains("1 row · first 100 of 1,000 columns"));
    assert!(table_text(&wide, &TableOptions { max_rows: usize::MAX, ..options }).ends_with("999\n1 row"));
}

#[test]
fn columns_get_their_roles() {
    for request in ["timechart", "linechart", "scatterchart", "columnchart"] {
        assert_eq!(series(&hosts(), request), ["a [1, 2, 3] [1, 2, 4]", "b [1, 3] [3, -4]"], "{request}");
    }
    let two = table([("x", longs([1, 2])), ("a", longs([3, 4])), ("b", reals([5.0, f64::NAN]))]);
    assert_eq!(series(&two, "linechart"), ["a [1, 2] [3, 4]", "b [1, 2] [5, NaN]"]);
    assert_eq!(series(&two, "linechart xcolumn=a ycolumns=x"), ["x [3, 4] [1, 2]"]);
    assert_eq!(series(&two, "linechart series=a"), ["3 [1] [5]", "4 [2] [NaN]"]);
    assert_eq!(series(&table([("n", longs([5, 6]))]), "linechart"), ["n [0, 1] [5, 6]"]);

    let waits = Column::from_values(Type::Timespan, [1, 2, 3].map(Timespan));
    let codes = plot(&table([("Status", longs([404, 200, 500])), ("Wait", waits)]), "barchart");
    assert_eq!(
        (codes.x.categories.join(" "), codes.panels[0].y.unit),
        ("404 200 500".to_owned(), Unit::Timespan)
    );
    let bins = table([("Bin", longs([300, 0, 100])), ("n", longs([1, 2, 3]))]);
    assert_eq!(series(&bins, "columnchart"), ["n [0, 100, 300] [2, 3, 1]"]);
}

#[test]
fn arrays_are_unrolled_and_anomalies_marked() {
    let times = r#"["1970-01-01T00:00:01Z", "1970-01-01T00:00:02Z", "1970-01-01T00:00:03Z"]"#;
    let made = table([
        ("Id", longs([7, 8])),
        ("n", dynamics(&["[5, 90, 5]", "[6, null, 7]"])),
        ("At", dynamics(&[times, times])),
        ("Flag", dynamics(&["[0, 1, 0]", "[-1, 0, 0]"])),
    ]);
    for request in ["anomalychart", "anomalychart anomalycolumns=Flag"] {
        assert_eq!(series(&made, request), ["7 [1, 2, 3] [5, 90, 5]", "8 [1, 2, 3] [6, NaN, 7]"]);
        let marked: Vec<_> =
            plot(&made, request).panels.remove(0).series.into_iter().map(|one| one.anomalies).collect();
        assert_eq!(marked, [[1], [0]]);
    }
    assert_eq!(series(&made, "timechart").len(), 4);
    let on_numbers = table([("n", dynamics(&["[1, 5, 6]"])), ("x", dynamics(&["[10, 20, 30]"]))]);
    assert_eq!(series(&on_numbers, "linechart"), ["n [10, 20, 30] [1, 5, 6]"]);
}

#[test]
fn series_accumulate_stack_and_split() {
    assert_eq!(series(&hosts(), "timechart accumulate=true"), ["a [1, 2, 3] [1, 3, 7]", "b [1, 3] [3, -1]"]);
    assert_eq!(series(&hosts(), "columnchart kind=stacked")[1], "b [1, 2, 3] [4, NaN, -4]");
    assert_eq!(
        series(&hosts(), "columnchart kind=stacked100"),
        ["a [1, 2, 3] [25, 100, 50]", "b [1, 2, 3] [100, NaN, -50]"]
    );
    assert_eq!(series(&hosts(), "stackedareachart accumulate=true")[1], "b [1, 2, 3] [4, 6, -1]");
    let titles: Vec<_> =
        plot(&hosts(), "timechart ysplit=panels").panels.into_iter().flat_map(|panel| panel.title).collect();
    assert_eq!(titles, ["a", "b"]);
    let panel = plot(&hosts(), "timechart ysplit=axes").panels.remove(0);
    assert!(panel.series[1].secondary && panel.y.min >= 0.0 && panel.y2.unwrap().min < -4.0);
}

#[test]
fn a_chart_says_what_it_leaves_out() {
    let many = table([
        ("At", seconds([0; 500])),
        ("Key", texts((1..=500).map(|key| format!("k{key}")))),
        ("n", longs(1..=500)),
    ]);
    assert_eq!(chart(&many, "timechart").notes, ["Showing the 12 most extreme of 500 series."]);
    assert_eq!(series(&many, "timechart")[..2], ["k1 [0] [1]", "k490 [0] [490]"]);
    assert_eq!(series(&many, "stackedareachart")[11], "Other (489 series) [0] [125250]");
    assert_eq!(chart(&many, "barchart xcolumn=Key").notes, ["Showing the 50 largest of 500 categories."]);
    let Body::Pie { slices } = chart(&many, "piechart xcolumn=Key").body else { panic!("not a pie") };
    assert_eq!((&*slices[0].label, slices.iter().map(|slice| slice.value).sum()), ("k500", 125_250.0));
    assert_eq!(
        chart(&hosts(), "timechart yaxis=log").notes,
        ["Left out: 1 value of zero or less, which a log axis cannot show."]
    );
    assert_eq!(
        chart(&hosts(), "piechart xcolumn=Host").alt_text(),
        "Pie chart: a 100.0%. Left out: 1 slice below zero or too large to draw."
    );
    assert_eq!(chart(&table([("n", longs([]))]), "barchart").alt_text(), "The query returned no rows.");
    assert_eq!(
        chart(&table([("n", longs([1234, 5]))]), "card").alt_text(),
        "n: 1,234. Showing the first of 2 rows."
    );
}

#[test]
fn mistakes_get_clear_errors() {
    for (request, expected) in [
        ("timchart", "did you mean `timechart`?"),
        ("timechart titel=x", "did you mean `title`?"),
        ("timechart series=host", "did you mean `Host`?"),
        ("timechart ycolumns=Host", "column `Host` is not numeric"),
        ("timechart series=n", "needs a numeric column"),
        ("barchart kind=piled", "use one of default, unstacked, stacked, stacked100"),
        ("timechart ymin=2 ymax=1", "`ymin` must be less than `ymax`"),
        ("timechart xmin=3", "`xmin` must be a datetime"),
    ] {
        let error = try_chart(&hosts(), request).unwrap_err().to_string();
        assert!(error.contains(expected), "{request}: {error}");
    }
    for request in ["treemap", "timepivot", "ladderchart", "pivotchart", "scatterchart kind=map"] {
        assert_eq!(try_chart(&hosts(), request).unwrap_err().kind(), ErrorKind::Unsupported);
    }
    assert!(try_chart(&hosts(), "table").unwrap().is_none());
}

#[test]
fn json_holds_every_decision() {
    let rows = table([("Name", texts(["a", "b"])), ("n", reals([1.0, f64::NAN]))]);
    let axis = |title, unit, min, max, categories: &[&str]| json!({"title": title, "unit": unit, "log": false, "min": min, "max": max, "categories": categories, "ticks": categories.iter().enumerate().collect::<Vec<_>>()});
    let series = json!({"name": "n", "short_name": "n", "color": "#0072b2", "x": [0.0, 1.0], "y": [1.0, null], "base": null, "secondary": false, "anomalies": []});
    let label = json!({"series": 0, "at": 0, "text": "1", "side": "end", "below": false});
    let mut found = serde_json::to_value(chart(&rows, "barchart title=T xtitle=X ymax=5")).unwrap();
    assert!(found["bar_width"].take().as_f64().is_some_and(|width| width > 0.0 && width < 1.0));
    let expected = json!({
        "title": "T", "legend": false, "notes": [], "kind": "plot", "mark": "bar", "stacked": false, "bar_width": null,
        "x": axis("X", "category", -0.5, 1.5, &["a", "b"]),
        "panels": [{"title": null, "y": axis("n", "number", 0.0, 5.0, &[]), "y2": null, "series": [series], "labels": [label]}],
    });
    assert_eq!(found, expected);
}

#[test]
fn ink_is_in_proportion_to_the_values() {
    let pair = table([("x", texts(["p", "q"])), ("a", longs([3, 3])), ("b", longs([1, 1]))]);
    let shares = table([("x", texts(["p", "q"])), ("n", longs([3, 1]))]);
    for (rows, request) in [
        (&pair, "barchart"),
        (&pair, "columnchart kind=stacked"),
        (&pair, "stackedareachart"),
        (&shares, "piechart"),
    ] {
        let chart = chart(rows, &format!("{request} legend=hidden"));
        let [first, second] = match &chart.body {
            Body::Pie { slices } => {
                [0, 1].map(|at| slices[at].color.0.to_be_bytes()).map(|[_, rgb @ ..]| rgb)
            }
            _ => [BLUE, ORANGE],
        };
        let ratio = ink(&chart, first).len() as f64 / ink(&chart, second).len() as f64;
        assert!((2.9..3.1).contains(&ratio), "{request}: {ratio}");
    }
}

#[test]
fn a_dense_line_keeps_its_spike_and_its_gap() {
    let y = (0..50_000).map(|at| match at {
        10_000 => 1.0,
        20_000..30_000 => f64::NAN,
        _ => 0.0,
    });
    let line = ink(&chart(&table([("n", reals(y))]), "linechart"), BLUE);
    let (top, bottom) = (line[0].1, line[line.len() - 1].1);
    assert!(bottom - top > 500);
    assert!(line.iter().any(|(x, _)| *x > 1100) && !line.iter().any(|(x, _)| (750..950).contains(x)));
}

#[test]
fn a_spike_among_many_points_is_drawn_in_full_colour() {
    for spike in [0, 31_234, 49_999] {
        let rows = table([("n", reals((0..50_000).map(|at| if at == spike { 100.0 } else { 1.0 })))]);
        for request in ["linechart", "areachart", "stackedareachart", "columnchart", "scatterchart"] {
            let top = ink(&chart(&rows, request), BLUE)[0].1;
            assert!(top < 150, "{request} at {spike}: {top}");
        }
    }
}

#[test]
fn a_lone_point_among_many_gets_a_dot_though_it_is_no_extreme() {
    // Two bands, with one point between them.
    let y = (0..50_000).map(|at| if at == 25_000 { 50.0 } else { f64::from(at % 2 * 95 + at % 5) });
    let dots = ink(&chart(&table([("n", reals(y))]), "scatterchart"), BLUE);
    let between = dots.iter().filter(|(_, y)| (250..500).contains(y)).count();
    assert!((40..100).contains(&between), "{between}");
}

#[test]
fn awkward_values_give_sound_axes() {
    let ends = Column::from_values(Type::Datetime, [Datetime::MIN, Datetime::MAX, Datetime::MAX]);
    let columns = [
        ends,
        Column::from_values(Type::Datetime, [Datetime::MAX; 3]),
        Column::from_values(Type::Datetime, [0, 1, 2].map(Datetime)),
        Column::from_values(Type::Timespan, [i64::MIN, 1, i64::MAX].map(Timespan)),
        longs([i64::MIN, 0, i64::MAX]),
        longs([0; 3]),
        reals([f64::NAN, f64::INFINITY, -1.0]),
        reals([f64::MAX, 1e300, -1e300]),
        reals([5e-324, 1e-300, 0.0]),
        reals([1.0, 1.0 + f64::EPSILON, 1.0]),
        texts(["", "東京\u{202e}\n", &"W".repeat(10_000)]),
        dynamics(&["[1, 2]", "null", "{}"]),
    ];
    let properties =
        ["", "xaxis=log yaxis=log", "kind=stacked100 accumulate=true", "ymin=1e300", "ymax=-1 ysplit=axes"];
    let mut plots = 0;
    for (x, y) in columns.iter().flat_map(|x| columns.iter().map(move |y| (x, y))) {
        let rows = table([("x", x.clone()), ("y", y.clone())]);
        for request in PLOTS.split(' ').flat_map(|kind| properties.map(|with| format!("{kind} {with}"))) {
            let Ok(Some(chart)) = try_chart(&rows, &request) else { continue };
            let Body::Plot(plot) = &chart.body else { continue };
            for axis in plot.panels.iter().map(|panel| &panel.y).chain([&plot.x]) {
                assert!(axis.min < axis.max && (axis.max - axis.min).is_finite(), "{request}: {plot:?}");
                assert!(!axis.log || axis.min > 0.0, "{request}: {plot:?}");
            }
            plots += 1;
            // Drawing them all would take minutes.
            if plots % 503 == 0 {
                assert!(chart.png().unwrap().bytes.starts_with(b"\x89PNG"));
            }
        }
    }
    assert!(plots > 3000, "{plots}");
}
