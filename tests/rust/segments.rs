//! `autocluster` and `diffpatterns` find patterns that are planted in more rows than they sample.

use kqlite::runtime::Control;
use serde_json::{Value as Json, json};

use crate::support::{last, rows, session};

/// 30% of the rows are of kind 1, and 5% of kind 2. Their ports and systems occur in the other rows too.
const PLANTED: &str = "range id from 1 to 40000 step 1
    | extend kind = case(id % 10 < 3, 1, id % 20 == 3, 2, 0)
    | project kind, id, site = 'hq', flag = hash(id, 2) == 0,
        app = case(kind == 1, 'mail', kind == 2, 'vpn', strcat('app', hash(id + 100000, 9))),
        port = iff(kind > 0, kind, hash(id + 200000, 12)),
        os = strcat('os', iff(kind > 0, kind, hash(id + 300000, 8)))";

fn of_planted(operators: &str) -> Vec<Json> {
    rows(&last(&session(), &format!("{PLANTED} | {operators}"), &Control::default()).unwrap())
}

#[test]
fn autocluster_puts_the_planted_patterns_first_and_counts_them_exactly() {
    assert_eq!(
        of_planted("project-away kind | evaluate autocluster() | take 2"),
        [
            json!([0, 12000, 30.0, null, "hq", null, "mail", 1, "os1"]),
            json!([1, 2000, 5.0, null, "hq", null, "vpn", 2, "os2"])
        ]
    );
}

#[test]
fn weights_count_as_repeated_rows() {
    let found =
        "summarize w = count() by app, port, os | evaluate autocluster('~', w) | take 2 | project Count, app";
    assert_eq!(of_planted(found), [json!([12000, "mail"]), json!([2000, "vpn"])]);
}

#[test]
fn diffpatterns_finds_what_each_set_has_more_of() {
    let found = "extend side = iff(kind == 2 or kind == 0 and id % 2 == 0, 'b', 'a') | project-away kind
        | evaluate diffpatterns(side, 'a', 'b', '~', 0.1) | take 2 | project CountA, CountB, flag, app, port, os";
    assert_eq!(
        of_planted(found),
        [json!([12000, 0, null, "mail", 1, "os1"]), json!([0, 2000, null, "vpn", 2, "os2"])]
    );
}
