//! Kusto's subset of JSONPath, and `extract_json`.

use super::paths;
use super::{Body, Function, prepare};
use crate::error::{Error, Result};
use crate::source::Step;

pub fn functions() -> Vec<Function> {
    vec![
        Function::new(
            "extract_json",
            "The value at a JSONPath in JSON text, as a string or as the given type.",
        )
        .alias("extractjson")
        .example(r#"extract_json('$.ports[1]', '{"ports": [22, 80]}', typeof(long))"#, "80")
        .form(
            "(const path: string, json: string, as?: type) -> type",
            prepare(|call| Ok(Body::Scalar(paths::json_path(parse(call.constant(0).as_str())?)))),
        ),
    ]
}

/// Reads `$`, then any of `.key`, `['key']`, `["key"]` and `[0]`.
pub fn parse(path: &str) -> Result<Vec<Step>> {
    let steps = || {
        let (mut rest, mut steps) = (path.trim().strip_prefix('$')?, Vec::new());
        while !rest.is_empty() {
            let (step, after) = first_step(rest)?;
            steps.push(step);
            rest = after;
        }
        Some(steps)
    };
    steps().ok_or_else(|| {
        Error::translation("this is not a JSONPath that KQL supports")
            .hint("write it as `$.key['other key'][0]`, with no wildcards, slices or filters")
    })
}

fn first_step(path: &str) -> Option<(Step, &str)> {
    let Some(inside) = path.strip_prefix('[').or_else(|| path.strip_prefix(".[")) else {
        let path = path.strip_prefix('.')?;
        let (key, rest) = path.split_at(path.find(['.', '[']).unwrap_or(path.len()));
        return (!key.is_empty() && key != "*").then(|| (Step::Key(key.into()), rest));
    };
    let Some(quote) = inside.chars().next().filter(|c| ['\'', '"'].contains(c)) else {
        let (index, rest) = inside.split_once(']')?;
        return Some((Step::Index(index.trim().parse::<u32>().ok()?.into()), rest));
    };
    let (mut chars, mut key) = (inside[1..].chars(), String::new());
    loop {
        match chars.next()? {
            '\\' => key.push(chars.next()?),
            c if c == quote => return Some((Step::Key(key.into()), chars.as_str().strip_prefix(']')?)),
            c => key.push(c),
        }
    }
}
