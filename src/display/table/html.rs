//! A table as self-contained HTML, with its style sheet, for a page that no sanitizer reads.

use std::fmt::Write;

use super::{Budget, LINE_CHARS, Shown, TableOptions, is_right_aligned};
use crate::display::words::Excerpt;
use crate::error::inert;
use crate::types::{Field, Table, Value};

const STYLE: &str = include_str!("table.css");
/// Longer JSON is folded, as it is hard to read on one line.
const JSON_LINE_CHARS: usize = 60;

pub fn table_html(table: &Table, options: &TableOptions) -> String {
    let shown = Shown::new(table, options);
    let budget = Budget::share(&shown);
    // The last two classes keep MathJax 2 and 3 out.
    let mut out = format!("<div class=\"kqlite tex2jax_ignore mathjax_ignore\"><style>{STYLE}</style>");
    out.push_str("<div tabindex=\"0\"><table>\n<thead><tr>");
    for field in shown.fields {
        _ = write!(out, "<th align=\"{}\">", alignment(field));
        write_line(&Excerpt::of(Value::String(&field.name), LINE_CHARS).text, &mut out);
        _ = write!(out, "<br><small>{}</small></th>", field.ty);
    }
    out.push_str("</tr></thead>\n<tbody>\n");
    for row in shown.rows() {
        out.push_str("<tr>");
        for (value, field) in row.zip(shown.fields) {
            _ = write!(out, "<td align=\"{}\">", alignment(field));
            write_cell(value, &budget, &mut out);
            out.push_str("</td>");
        }
        out.push_str("</tr>\n");
    }
    out.push_str("</tbody></table></div>");
    for line in [shown.footer()].into_iter().chain(budget.advice()) {
        out.push_str("<p><small>");
        write_sentence(&line, &mut out);
        out.push_str("</small></p>");
    }
    out + "</div>"
}

pub(super) fn alignment(field: &Field) -> &'static str {
    if is_right_aligned(field) { "right" } else { "left" }
}

fn write_cell(value: Value, budget: &Budget, out: &mut String) {
    if value.is_null() {
        return out.push_str("<i>null</i>");
    }
    let is_json = matches!(value, Value::Array(_) | Value::Bag(_));
    let start = Excerpt::of(value, if is_json { JSON_LINE_CHARS } else { LINE_CHARS });
    let first_line = start.text.split_once('\n').map(|(line, _)| format!("{}…", line.trim_end()));
    if !start.is_cut && first_line.is_none() {
        return write_line(&start.text, out);
    }
    out.push_str("<details><summary>");
    write_line(&first_line.unwrap_or(start.text), out);
    out.push_str("</summary><pre>");
    write_opened(value, budget, out);
    out.push_str("</pre></details>");
}

/// All of a value that there is room for, as the content of a `<pre>`.
pub(super) fn write_opened(value: Value, budget: &Budget, out: &mut String) {
    let compact = Excerpt::of(value, budget.cell_chars);
    // Indenting must neither cut a value that fits, nor multiply its size.
    let indented = (!compact.is_cut).then(|| Excerpt::indented(value, 2 * compact.text.len() + LINE_CHARS));
    for line in indented.filter(|indented| !indented.is_cut).unwrap_or(compact).text.lines() {
        // A browser drops the line break that directly follows `<pre>`.
        out.push('\n');
        write_line(&line.replace('\t', "    "), out);
    }
}

/// One of our own sentences, in which backticks mark code.
pub(in crate::display) fn write_sentence(sentence: &str, out: &mut String) {
    for (index, part) in sentence.split('`').enumerate() {
        let (open, close) = if index % 2 == 1 { ("<code>", "</code>") } else { ("", "") };
        out.push_str(open);
        write_line(part, out);
        out.push_str(close);
    }
}

pub(super) fn write_line(text: &str, out: &mut String) {
    for c in inert(text).chars() {
        match c {
            '&' => out.push_str("&amp;"),
            '<' => out.push_str("&lt;"),
            '>' => out.push_str("&gt;"),
            // For viewers that drop classes: a formula cannot cross an element's edge.
            '$' => out.push_str("<span>$</span>"),
            _ => out.push(c),
        }
    }
}
