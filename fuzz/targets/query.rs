//! Any text through the parser, and any query that touches no file through the planner and the engine.
#![no_main]

use kqlite::runtime::BATCH_ROWS;
use kqlite::parser::{self, ast::StatementKind};
use kqlite_fuzz::{assert_plans_agree, run};

libfuzzer_sys::fuzz_target!(|text: &str| {
    parser::parse_recovering(text).errors.iter().for_each(|error| drop(error.to_string()));
    let Ok(statements) = parser::parse_script(text) else { return };
    // The tree has names as they are meant, however they were quoted or escaped.
    let tree = format!("{statements:?}").to_lowercase();
    let mentions = |words: &[&str]| words.iter().any(|word| tree.contains(word));
    if mentions(&["file", "external"])
        || statements.iter().any(|statement| matches!(statement.kind, StatementKind::Command(_)))
    {
        return;
    }
    if mentions(&["rand", "new_guid", "sample"]) {
        _ = run(text, BATCH_ROWS, true);
    } else {
        assert_plans_agree(text);
    }
});
