//! What a query's chart draws: its extremes, its anomalies, and the aggregates rather than their keys.

use std::collections::{BTreeMap, BTreeSet};

use kqlite::display::{Body, Chart, Plot, Series, Shape, Unit, describe};
use kqlite::runtime::Control;

use crate::support;

fn chart(query: &str) -> Chart {
    let output = support::outputs(&support::session(), query, &Control::default()).unwrap().pop().unwrap();
    describe(&output.table, &output.render.unwrap()).unwrap().unwrap()
}

fn plot(query: &str) -> Plot {
    match chart(query).body {
        Body::Plot(plot) => plot,
        other => panic!("not a plot: {other:?}"),
    }
}

fn series(plot: &Plot) -> impl Iterator<Item = &Series> {
    plot.panels.iter().flat_map(|panel| &panel.series)
}

fn names(query: &str) -> String {
    series(&plot(query)).map(|one| one.name.as_str()).collect::<Vec<_>>().join(" | ")
}

/// Hosts `h0` to `h59` over the hours `t` from 0 to 99, with `formula` as `v`.
fn hosts(formula: &str) -> String {
    format!(
        "range n from 0 to 5999 step 1 | extend h = n / 100, t = n % 100
        | extend At = datetime(2025-01-01) + t * 1h, Host = strcat('h', h), v = {formula}"
    )
}

#[test]
fn the_series_with_the_highest_and_lowest_points_are_drawn() {
    let rows = hosts("case(h == 7, iff(t == 50, 900, 1), h == 9, iff(t == 20, -5, 1), 100 + h)");
    for render in [
        "timechart",
        "anomalychart",
        "areachart",
        "stackedareachart",
        "scatterchart",
        "columnchart",
        "columnchart with (kind=stacked100)",
        "timechart with (ysplit=panels)",
    ] {
        let found = names(&format!("{rows} | project At, Host, v | render {render}"));
        assert!(found.starts_with("h7 | h9 | "), "{render}: {found}");
    }
    let found = names(&format!("{rows} | make-series v = sum(v) on At step 1h by Host | render timechart"));
    assert!(found.starts_with("h7 | h9 | h50"), "{found}");
    // A dip is extreme for a line even if it stays above zero.
    let dip = hosts("iff(h == 3 and t == 5, 2, 100 + h)");
    assert!(names(&format!("{dip} | project At, Host, v | render timechart")).starts_with("h3 | h49"));
}

#[test]
fn extremes_are_those_of_the_values_as_drawn() {
    // `h1` has the most in all, and `h2` the most in the first hours.
    let rows =
        hosts("case(h == 1, 50, h == 2 and t == 3, 60, t == 90, 100 + h, 1)") + " | project At, Host, v";
    for (ending, expected) in [
        ("render timechart with (accumulate=true)", "h1"),
        ("extend At = startofyear(At) | render columnchart with (xcolumn=At)", "h1"),
        ("render timechart with (xmax=datetime(2025-01-02))", "h2"),
    ] {
        let found = names(&format!("{rows} | {ending}"));
        assert!(found.split(" | ").any(|name| name == expected), "{ending}: {found}");
    }
}

#[test]
fn each_panel_keeps_its_extremes() {
    let rows = hosts("1000 + h") + " | project At, Host, v, small = iff(h == 4 and t == 9, 7, 1)";
    let split = plot(&format!("{rows} | render timechart with (ysplit=panels)"));
    assert!(split.panels[1].series.iter().any(|one| one.name == "h4"));
    let seven = "range x from 1 to 9 step 1 | extend a = 9, b = 8, c = 7, d = 6, e = 5, f = 4, g = iff(x == 2, 99, 0)";
    assert_eq!(names(&format!("{seven} | render linechart with (ysplit=panels)")), "a | b | c | d | g");
}

#[test]
fn the_longest_bar_is_drawn() {
    let rows = "range n from 0 to 599 step 1 | project Path = strcat('p', n / 6), Host = strcat('h', n % 6),
        v = case(n == 20, 90, n / 6 == 3, 0, n == 30, -4, 30 + n / 100)";
    let bars = plot(&format!("{rows} | render barchart"));
    assert_eq!((bars.x.categories.len(), bars.x.categories[..2].join(" ")), (50, "p3 p5".to_owned()));
    assert_eq!(bars.panels[0].series[2].y[0], 90.0);
    // A running total counts the bars that are left out.
    let totals = plot(
        "range n from 1 to 80 step 1 | project strcat(n), v = 1 | render columnchart with (accumulate=true)",
    );
    assert_eq!(totals.panels[0].series[0].y.last(), Some(&80.0));
}

#[test]
fn every_anomaly_is_marked() {
    for (flagged, with) in
        [(2, ""), (40, ""), (40, ", ysplit=panels"), (40, ", accumulate=true"), (40, ", yaxis=log")]
    {
        let rows = hosts("iff(t == h, 0, 100 + h)");
        let query = format!(
            "{rows} | project At, Host, v, Flag = t == h and h < {flagged}
            | render anomalychart with (anomalycolumns=Flag{with})"
        );
        let plot = plot(&query);
        let mut marked = Vec::new();
        for panel in &plot.panels {
            for (one, &at) in panel.series.iter().flat_map(|one| std::iter::repeat(one).zip(&one.anomalies)) {
                assert!((panel.y.min..=panel.y.max).contains(&one.y[at]), "{query}");
                marked.push(((one.x[at] - plot.x.min) / 3600.0).round() as i64);
            }
        }
        marked.sort_unstable();
        assert!(
            marked.iter().rev().take(flagged - 1).is_sorted_by(|a, b| **a == **b + 1),
            "{query}: {marked:?}"
        );
        assert_eq!(marked.len(), flagged, "{query}");
        assert_eq!(series(&plot).any(|one| one.name.starts_with("Other (")), flagged > 12, "{query}");
    }
}

const REQUESTS: &str = "let T = range n from 0 to 59 step 1
    | project At = datetime(2025-01-01) + n * 10m, Status = case(n % 3 == 0, 200, n % 3 == 1, 404, 500), Wait = n * 1s;
    let Counts = T | summarize n = count() by bin(At, 2h), Status;";

#[test]
fn a_key_names_series_where_there_is_an_aggregate() {
    for query in [
        "Counts | render timechart",
        "Counts | render timechart with (ycolumns=n)",
        "Counts | render columnchart with (kind=stacked)",
        "T | summarize count() by Status, bin(At, 2h) | render linechart",
        "T | summarize count() by Status, bin(At, 2h) | render columnchart",
        "T | summarize avg(Wait) by bin(At, 2h), Status | render timechart",
        "Counts | where n > 0 | sort by At asc, Status asc | take 99 | render timechart",
        "Counts | project At, Rate = n / 2.0, Code = Status | render timechart",
        "Counts | extend Status = toint(Status) | render timechart",
        "materialize(Counts) | render timechart",
        "union Counts, (Counts | extend At = At + 1d) | render timechart",
        "Counts | join kind=inner Counts on At, Status | project-away n1 | render timechart",
        "T | make-series n = count() on At step 2h by Status | mv-expand n, At | render timechart",
        "T | extend Kind = 'a' | evaluate pivot(Kind, count(), At, Status) | render timechart",
        "T | top-nested 3 of At = bin(At, 2h) by count(), top-nested 3 of Status by n = count()
         | project At, Status, n | sort by Status asc | render timechart",
        "let draw = () { Counts | render timechart }; draw()",
    ] {
        assert_eq!(names(&format!("{REQUESTS} {query}")), "200 | 404 | 500", "{query}");
    }
    let stack = plot(&format!("{REQUESTS} Counts | render stackedareachart"));
    assert_eq!(stack.panels[0].series[2].y, [12.0; 5]);
    let pie = chart(&format!("{REQUESTS} T | summarize count() by Kind = 'a', Status | render piechart"));
    assert_eq!(pie.alt_text(), "Pie chart: a, 200 33.3%, a, 404 33.3%, a, 500 33.3%.");
}

#[test]
fn other_numbers_are_still_drawn() {
    for (query, expected) in [
        ("Counts | project At, Status | render timechart", "Status"),
        (".set Stored <| Counts; Stored | render timechart", "Status | n"),
        ("T | distinct At, Status | extend Limit = 450 | render timechart", "Status | Limit"),
        (
            "T | summarize max(Status) by bin(At, 2h) | extend Limit = 450 | render timechart",
            "max_Status | Limit",
        ),
        ("T | summarize n = count() by Status | extend Model = Status / 20 | render linechart", "n | Model"),
        ("T | join (T | project At) on At | project At, Status | render timechart", "Status"),
        ("let A = T | summarize n = count() by bin(At, 2h); A | join A on At | render timechart", "n | n1"),
    ] {
        assert_eq!(names(&format!("{REQUESTS} {query}")), expected, "{query}");
    }
}

/// Each mark as `series | x | value`.
fn hovered(query: &str) -> Vec<String> {
    let hover = chart(query).png().unwrap().hover;
    let marks = hover.series.iter().flat_map(|one| std::iter::repeat(&one.name).zip(&one.marks));
    marks
        .map(|(name, mark)| format!("{name} | {} | {}", mark.x.as_deref().unwrap_or("-"), mark.value))
        .collect()
}

#[test]
fn hovering_gives_exact_values() {
    let times = "datatable(At: datetime, n: long)
        [datetime(2025-01-01 10:00:00.1234567), 9007199254740991, datetime(2025-01-02), 9007199254740993]";
    assert_eq!(
        hovered(&format!("{times} | render timechart")),
        [
            "n | 2025-01-01T10:00:00.1234567Z | 9007199254740991",
            "n | 2025-01-02T00:00:00Z | ≈9007199254740992"
        ]
    );
    let parts = "datatable(k: string, s: string, v: real) ['p', 'a', 0.1, 'p', 'b', 0.2, 'q', 'b', 0.7]";
    for (render, expected) in [
        ("stackedareachart with (xcolumn=k)", &["a | p | 0.1", "b | p | 0.2", "b | q | 0.7"][..]),
        (
            "barchart with (kind=stacked100)",
            &["a | p | 0.1 (33.3%)", "b | p | 0.2 (66.7%)", "b | q | 0.7 (100.0%)"],
        ),
        ("linechart with (xcolumn=k, ymin=0.15)", &["b | p | 0.2", "b | q | 0.7"]),
        ("piechart", &["q, b | - | 0.7 (70.0%)", "p, b | - | 0.2 (20.0%)", "p, a | - | 0.1 (10.0%)"]),
    ] {
        assert_eq!(hovered(&format!("{parts} | render {render}")), expected, "{render}");
    }
    assert_eq!(hovered("print Third = 1.0 / 3 | render card"), ["Third | - | 0.3333333333333333"]);
    assert_eq!(
        hovered("print k = 'a', Wait = 90s + 1tick | render columnchart"),
        ["Wait | a | 00:01:30.0000001"]
    );
}

#[test]
fn hover_data_is_bounded_and_keeps_the_outlier() {
    let rows = "range x from 1 to 60000 step 1 | project x, y = iff(x == 31234, 5000, x * 7919 % 1000)";
    for render in ["linechart", "columnchart", "scatterchart"] {
        let hover = chart(&format!("{rows} | render {render}")).png().unwrap().hover;
        let marks = &hover.series[0].marks;
        assert!(hover.thinned && (500..=3000).contains(&marks.len()), "{render}: {}", marks.len());
        let outlier = marks.iter().find(|mark| mark.value == "5000").unwrap();
        assert_eq!(outlier.x.as_deref(), Some("31234"));
        let (Shape::Point([x, y]) | Shape::Rect([x, y, ..])) = outlier.shape else { panic!("a wedge") };
        assert!((400.0..460.0).contains(&x) && y < 60.0, "{render}: {x}, {y}");
    }
}

fn labels(query: &str) -> Vec<String> {
    plot(query).panels.into_iter().flat_map(|panel| panel.labels).map(|label| label.text).collect()
}

#[test]
fn the_peak_and_the_anomalies_are_labelled() {
    let rows = hosts("case(h == 1 and t == 50, 1900, h == 0 and t == 20, -40, 100)") + " | where h < 2";
    let peak = "1,900 at 2025-01-03 02:00, h1";
    for (ending, expected) in [
        ("render timechart", &[peak][..]),
        ("render scatterchart", &[peak]),
        ("render stackedareachart", &["2,000 in all at 2025-01-03 02:00"]),
        (
            "extend Odd = v != 100 | render anomalychart with (anomalycolumns=Odd)",
            &[peak, "-40 at 2025-01-01 20:00, h0"],
        ),
        ("summarize max(v) by Host | render barchart", &["100", "1,900"]),
        // The highest point in sight is not the peak.
        ("render timechart with (ymax=500)", &[]),
        ("extend v = 1 | render timechart", &[]),
    ] {
        assert_eq!(labels(&format!("{rows} | project At, Host, v | {ending}")), expected, "{ending}");
    }
    let crowded = "range n from 1 to 45 step 1 | project strcat('k', n), v = 1000 + n | render columnchart";
    assert_eq!(labels(crowded), ["1,045"]);
}

#[test]
fn alt_text_gives_the_findings() {
    let query = "range x from 1 to 9 step 1 | extend v = iff(x == 4, 70, 5), Odd = x == 4";
    assert_eq!(
        chart(&format!("{query} | render anomalychart with (title='Load', anomalycolumns=Odd)")).alt_text(),
        "Load. Line chart of v by x, from 1 to 9. Peak: 70 at 4. Anomalies: 70 at 4."
    );
    assert_eq!(
        chart(&format!("{query} | summarize count() by Odd | render barchart")).alt_text(),
        "Bar chart of count_ by Odd. Values: false 8, true 1."
    );
}

#[test]
fn long_labels_stay_distinct_and_show_where_they_differ() {
    let [short, long, endless] = [30, 300, 5000].map(|length| format!("strrep('x', {length})"));
    for name in [
        format!("strcat({short}, '<', n, '>', {short})"),
        format!("strcat({long}, '<', n, '>')"),
        format!("strcat({long}, '<', n, '>', {long})"),
        format!("strcat({short}, n % 2, {short}, '<', n / 2, '>', {short})"),
        "strcat(strrep('東', 30), '<', n, '>', strrep('京', 30))".to_owned(),
    ] {
        let rows = format!("range n from 0 to 5 step 1 | project Name = {name}, v = 1");
        let ticks =
            plot(&format!("{rows} | render barchart")).x.ticks.into_iter().map(|(_, name)| name).collect();
        let lines = plot(&format!("{rows} | extend x = 1 | render linechart with (xcolumn=x)"));
        let Body::Pie { slices } = chart(&format!("{rows} | render piechart")).body else {
            panic!("not a pie")
        };
        let legend = series(&lines).map(|one| one.short_name.clone()).collect();
        for mut names in [ticks, legend, Vec::from_iter(slices.into_iter().map(|slice| slice.short_label))] {
            assert!(names.iter().all(|name| name.chars().count() <= 36 && name.contains('>')), "{names:?}");
            names.sort();
            names.dedup();
            assert_eq!(names.len(), 6, "{names:?}");
        }
    }
    let twins =
        plot(&format!("range n from 0 to 1 step 1 | project strcat({endless}, n), v = 1 | render barchart"));
    assert!(twins.x.ticks[1].1.ends_with(" (2)"), "{:?}", twins.x.ticks);
}

#[test]
fn whole_numbers_that_name_things_are_categories_in_the_query_s_order() {
    let categories = |keys: &str, then: &str| {
        let query =
            format!("print k = {keys} | mv-expand k to typeof(long) | summarize n = count() by k {then}");
        let x = plot(&query).x;
        (x.unit == Unit::Category).then(|| x.categories.iter().take(4).cloned().collect::<Vec<_>>().join(" "))
    };
    for (keys, then, expected) in [
        ("dynamic([4625, 4624, 4634])", "| render barchart", Some("4625 4624 4634")),
        ("dynamic([500, 200, 400])", "| render columnchart", Some("500 200 400")),
        ("dynamic([3, 2, 10])", "| render columnchart", Some("3 2 10")),
        ("range(4730, 4720, -1)", "| render barchart", Some("4730 4729 4728 4727")),
        ("range(9001, 1, -90)", "| render barchart", Some("9001 8911 8821 8731")),
        ("range(0, 23, 1)", "| extend n = k | sort by n | render columnchart", Some("23 22 21 20")),
        // Hours and bins make a scale, whatever their order.
        ("range(23, 0, -1)", "| render columnchart", None),
        ("dynamic([300, 100, 900, 200])", "| render columnchart", None),
        ("dynamic([4625, 4624, 4634])", "| render columnchart with (xmin=4600)", None),
    ] {
        assert_eq!(categories(keys, then).as_deref(), expected, "{keys} {then}");
    }
}

#[test]
fn a_key_keeps_its_colour_between_charts() {
    let colors = |then: &str| -> BTreeMap<String, u32> {
        let rows = "range n from 1 to 9 step 1 | project x = 1, Planet = strcat('planet', n), n";
        match chart(&format!("{rows} | {then}")).body {
            Body::Plot(plot) => series(&plot).map(|one| (one.name.clone(), one.color.0)).collect(),
            Body::Pie { slices } => slices.into_iter().map(|slice| (slice.label, slice.color.0)).collect(),
            other => panic!("{other:?}"),
        }
    };
    let mut earlier = colors("where n < 5 | render linechart");
    earlier.extend(colors("where n >= 5 | sort by n | render columnchart"));
    assert_eq!(earlier.values().collect::<BTreeSet<_>>().len(), 9);
    assert_eq!(colors("project Planet, n | render piechart"), earlier);
    assert_eq!(colors("where n == 7 | render scatterchart")["planet7"], earlier["planet7"]);
}

#[test]
fn a_key_called_other_is_not_the_rest() {
    let rows = "range n from 1 to 14 step 1 | project x = 1, Kind = iff(n == 14, 'Other', strcat('k', n)), n";
    assert!(names(&format!("{rows} | render stackedareachart")).ends_with("Other | Other (3 series)"));
}

#[test]
fn right_to_left_text_is_reordered_and_joined() {
    let picture = |title: &str| {
        chart(&format!("print n = 1 | render card with (title='{title}')")).png().unwrap().bytes
    };
    // A left-to-right mark before each letter keeps it in the place where it was typed.
    assert_eq!(picture("אבג"), picture("\u{200e}ג\u{200e}ב\u{200e}א"));
    assert_ne!(picture("אבג"), picture("גבא"));
    // Two letters, and Unicode's own first and last forms of them.
    assert_eq!(picture("بب"), picture("\u{fe91}\u{fe90}"));
}
