//! The string operators. Those without `_cs` ignore the case of ASCII letters only, as Kusto's do.

mod regexes;
mod search;

pub(super) use regexes::Prefixed;

pub use search::{Place, Search};

use super::{Body, Call, Function, Pushdown, columns, prepare, row};
use crate::error::Result;
use crate::source::Test;
use crate::types::{Column, Value};

const PAIR: &str = "(text: text, sought: text) -> bool";
const LIST: &str = "(text: text, const sought: dynamic) -> bool";

pub fn functions() -> Vec<Function> {
    let operator = |name: &'static str, about, place| {
        Function::operator(name, about)
            .finding_text()
            .form(PAIR, prepare(move |call| Ok(search_one(call, place, !name.ends_with("_cs")))))
    };
    vec![
        operator("=~", "Equal, ignoring case; `!~` is its opposite.", Place::Whole)
            .example("'ADMIN' =~ 'admin'", "true"),
        operator(
            "contains",
            "Holds the text anywhere. A `!` before any of these operators negates it.",
            Place::Anywhere,
        )
        .example("'Timeout' contains 'OUT'", "true"),
        operator("contains_cs", "`contains`, minding case.", Place::Anywhere)
            .example("'Timeout' contains_cs 'OUT'", "false"),
        operator("has", "Holds the text as whole terms. A term is a run of letters and digits.", Place::Term)
            .example("'login failed: root' has 'fail'", "false"),
        operator("has_cs", "`has`, minding case.", Place::Term).example("'GET /index' has_cs 'GET'", "true"),
        operator("hasprefix", "Has a term that begins with the text.", Place::TermStart)
            .example("'login failed' hasprefix 'FAIL'", "true"),
        operator("hasprefix_cs", "`hasprefix`, minding case.", Place::TermStart)
            .example("'login failed' hasprefix_cs 'FAIL'", "false"),
        operator("hassuffix", "Has a term that ends with the text.", Place::TermEnd)
            .example("'login failed' hassuffix 'IN'", "true"),
        operator("hassuffix_cs", "`hassuffix`, minding case.", Place::TermEnd)
            .example("'login failed' hassuffix_cs 'IN'", "false"),
        operator("startswith", "Begins with the text.", Place::Start)
            .example("'Web-01' startswith 'web'", "true"),
        operator("startswith_cs", "`startswith`, minding case.", Place::Start)
            .example("'Web-01' startswith_cs 'web'", "false"),
        operator("endswith", "Ends with the text.", Place::End).example("'run.EXE' endswith '.exe'", "true"),
        operator("endswith_cs", "`endswith`, minding case.", Place::End)
            .example("'run.EXE' endswith_cs '.exe'", "false"),
        Function::operator("in~", "`in` for strings, ignoring case.")
            .any_item("=~")
            .example("'Root' in~ ('admin', 'root')", "true")
            .form(LIST, any_item(Place::Whole)),
        Function::operator(
            "has_any",
            "`has` for at least one item of a list, an array or a table's first column.",
        )
        .any_item("has")
        .example("'curl -s host' has_any ('wget', 'curl')", "true")
        .form(LIST, any_item(Place::Term)),
        Function::operator("has_all", "`has` for every item.")
            .every_item("has")
            .example("'net user /add' has_all ('add', 'net')", "true")
            .form(LIST, prepare(has_all)),
        Function::operator("matches regex", "Some part of the text matches a regular expression.")
            .cost(100)
            .example(r"'port 8080' matches regex @'\d{4}'", "true")
            .form("(text: text, const regex: string) -> bool", prepare(matches_regex)),
    ]
}

/// A null is no item of `in~`, but as a term it is `""`, which every text has.
fn items(call: &Call, place: Place) -> Vec<String> {
    let items = call.constant(1).as_array().into_iter().flat_map(|array| array.iter());
    items
        .filter(|item| matches!(place, Place::Term) || !item.is_null())
        .map(|item| Value::dynamic_text(item).into_owned())
        .collect()
}

fn any_item(place: Place) -> Body {
    prepare(move |call| {
        let items = items(call, place);
        needs_terms(call, &items);
        Ok(searching(Search::new(&items, place, true)?))
    })
}

/// Declares that a text passes only if it `has` one of these, as it does if it equals one.
fn needs_terms(call: &mut Call, any_of: &[String]) {
    call.properties.pushdown = Test::has_any(any_of).map(Pushdown::Predicate);
}

fn searching(search: Search) -> Body {
    columns(move |arguments, context| search.column(&arguments[0], context))
}

/// `==` of a string argument and a constant.
pub(super) fn equal_to(text: &str, argument: usize) -> Body {
    let search = Search::one(text, Place::Whole, false);
    columns(move |arguments, context| search.column(&arguments[argument], context))
}

fn search_one(call: &mut Call, place: Place, ignores_case: bool) -> Body {
    if call.is_constant(1) {
        let sought = call.constant(1).as_str().to_owned();
        match place {
            Place::Term | Place::Whole => needs_terms(call, &[sought]),
            _ if sought.is_empty() => {}
            _ => call.properties.pushdown = Some(Pushdown::Predicate(Test::Contains(sought))),
        }
        return searching(Search::one(call.constant(1).as_str(), place, ignores_case));
    }
    row(move |text: &str, sought: &str| match ignores_case {
        true => place.occurs(text.to_ascii_lowercase().as_bytes(), sought.to_ascii_lowercase().as_bytes()),
        false => place.occurs(text.as_bytes(), sought.as_bytes()),
    })
}

fn has_all(call: &mut Call) -> Result<Body> {
    let items = items(call, Place::Term);
    if let Some(longest) = items.iter().max_by_key(|item| item.len()) {
        needs_terms(call, std::slice::from_ref(longest));
    }
    let searches: Vec<Search> = items.iter().map(|item| Search::one(item, Place::Term, true)).collect();
    Ok(columns(move |arguments, context| {
        let mut all = polars_arrow::bitmap::Bitmap::new_with_value(true, context.rows);
        for search in &searches {
            if all.set_bits() > 0 {
                all = &all & &search.column(&arguments[0], context)?.truth();
            }
        }
        Ok(Column::from_bits(all, None))
    }))
}

fn matches_regex(call: &mut Call) -> Result<Body> {
    let regex = call.regex(1)?;
    let required = regexes::required_text(&regex).map(|text| Search::one(&text, Place::Anywhere, false));
    Ok(columns(move |arguments, context| {
        // A copy has its own cache, so threads do not contend for one.
        let (regex, texts) = (regex.clone(), &arguments[0]);
        let test = |texts: &Column| search::test_rows(texts, context, |text| regex.is_match(text));
        match &required {
            Some(required) => search::verified(texts, &required.column(texts, context)?.truth(), test),
            None => test(texts),
        }
    }))
}
