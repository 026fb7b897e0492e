//! A table as the HTML that a notebook keeps, for viewers without our extension.
//!
//! nbconvert's sanitizer prints most tags as text, `<style>`, `<th>`, `<details>` and `<p>` among them, and drops
//! every attribute but `class`. So this uses only the tags that it passes, and inline styles only to improve on them.

use std::fmt::Write;

use super::html::{alignment, write_line, write_opened, write_sentence};
use super::{Budget, LINE_CHARS, Shown, is_right_aligned};
use crate::display::words::Excerpt;
use crate::types::{Field, Type, Value};

/// An export's own style sheet aligns every cell to the right, but not this.
const LEFT: &str = r#"<div class="jp-RenderedText">"#;
/// Paper cannot scroll. A browser that lacks `if()` drops the limits on height, and so clips nothing either.
const FRAME_STYLE: &str = "overflow:auto;max-height:if(media(overflow-block:scroll):34em;else:none);\
    overflow-wrap:if(media(overflow-block:scroll):normal;else:anywhere)";
const BOX_STYLE: &str =
    "white-space:pre-wrap;overflow:auto;max-height:if(media(overflow-block:scroll):9em;else:none)";
const HEADER_STYLE: &str =
    "position:sticky;top:0;background:var(--jp-layout-color2,var(--vscode-editor-background,Canvas))";
/// Text wraps in a column no narrower than this, unless all of it is shorter.
const COLUMN_CHARS: usize = 24;

pub(super) fn html(shown: &Shown, budget: &Budget) -> String {
    let (mut body, mut widths) = (String::new(), vec![0; shown.fields.len()]);
    for row in shown.rows() {
        body.push_str("<tr>");
        for ((value, field), width) in row.zip(shown.fields).zip(&mut widths) {
            let start = Excerpt::of(value, LINE_CHARS);
            *width = start.text.chars().count().min(COLUMN_CHARS).max(*width);
            let is_plain = !start.is_cut && !start.text.contains('\n') && !start.text.contains("  ");
            // Without a style sheet, these would break at their hyphens.
            let wrap = if matches!(field.ty, Type::Datetime | Type::Guid) { " nowrap" } else { "" };
            write_cell(field, wrap, &mut body, |out| match value {
                Value::Null => out.push_str("<i>null</i>"),
                _ if is_plain => write_line(&start.text, out),
                _ => {
                    _ = write!(out, r#"<pre style="{BOX_STYLE}">"#);
                    write_opened(value, budget, out);
                    out.push_str("</pre>");
                }
            });
        }
        body.push_str("</tr>\n");
    }

    // The last two classes keep MathJax 2 and 3 out.
    let mut out = String::from(r#"<div class="kqlite tex2jax_ignore mathjax_ignore">"#);
    _ = write!(out, r#"<div style="{FRAME_STYLE}"><table style="margin:0"><tr style="{HEADER_STYLE}">"#);
    for (field, width) in shown.fields.iter().zip(widths) {
        write_cell(field, r#" role="columnheader""#, &mut out, |out| {
            // Spaces that cannot break are the one way to give a column a width that the sanitizer passes.
            let room = if is_right_aligned(field) { 0 } else { width.saturating_sub(field.ty.name().len()) };
            out.push_str("<b>");
            write_line(&Excerpt::of(Value::String(&field.name), LINE_CHARS).text, out);
            _ = write!(out, "</b><div><i>{}</i>{}</div>", field.ty, "\u{a0}".repeat(room));
        });
    }
    out.extend(["</tr>\n", &body, "</table></div>"]);
    for line in [shown.footer()].into_iter().chain(shown.advice(budget)) {
        out.push_str(r#"<div style="margin:4px 0;font-size:smaller">"#);
        write_sentence(&line, &mut out);
        out.push_str("</div>");
    }
    out + "</div>"
}

fn write_cell(field: &Field, attributes: &str, out: &mut String, content: impl FnOnce(&mut String)) {
    let (open, close) = if is_right_aligned(field) { ("", "") } else { (LEFT, "</div>") };
    _ = write!(out, r#"<td align="{}"{attributes}>{open}"#, alignment(field));
    content(out);
    out.extend([close, "</td>"]);
}
