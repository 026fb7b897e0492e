//! The notices that go under a result.

use super::table::write_sentence;
use crate::error::inert;

pub fn notices_text(notices: &[String]) -> String {
    notices.iter().map(|notice| format!("note: {}", inert(notice))).collect::<Vec<_>>().join("\n")
}

pub fn notices_html(notices: &[String]) -> String {
    let mut out = String::new();
    for notice in notices {
        out.push_str(r#"<div class="tex2jax_ignore mathjax_ignore" style="border-left:3px solid #d9a400;padding-left:.6em;margin:.4em 0">"#);
        write_sentence(notice, &mut out);
        out.push_str("</div>");
    }
    out
}
