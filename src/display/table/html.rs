//! A table as HTML. The markup alone must read well, because GitHub drops the style sheet.

use std::fmt::Write;

use super::{LINE_CHARS, Shown, TableOptions, is_right_aligned};
use crate::display::words::Excerpt;
use crate::error::inert;
use crate::types::{Field, Table, Type, Value};

const STYLE: &str = include_str!("table.css");
/// Longer JSON is folded, as it is hard to read on one line.
const JSON_LINE_CHARS: usize = 60;

pub fn table_html(table: &Table, options: &TableOptions) -> String {
    let shown = Shown::new(table, options);
    let cell_chars = shown.cell_chars();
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
            // Without the style sheet, these would break at their hyphens.
            let wrap = if matches!(field.ty, Type::Datetime | Type::Guid) { " nowrap" } else { "" };
            _ = write!(out, "<td align=\"{}\"{wrap}>", alignment(field));
            write_cell(value, cell_chars, &mut out);
            out.push_str("</td>");
        }
        out.push_str("</tr>\n");
    }
    _ = write!(out, "</tbody></table></div><p><small>{}</small></p></div>", shown.footer());
    out
}

fn alignment(field: &Field) -> &'static str {
    if is_right_aligned(field) { "right" } else { "left" }
}

fn write_cell(value: Value, cell_chars: usize, out: &mut String) {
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
    let whole = Excerpt::indented(value, cell_chars);
    for line in whole.text.lines() {
        // A browser drops the line break that directly follows `<pre>`.
        out.push('\n');
        write_line(&line.replace('\t', "    "), out);
    }
    out.push_str("</pre>");
    if whole.is_cut {
        out.push_str("<small>The rest is not shown.</small>");
    }
    out.push_str("</details>");
}

pub(in crate::display) fn write_line(text: &str, out: &mut String) {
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
