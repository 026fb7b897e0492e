//! Jupyter's MIME bundles, which the kernel and the magic both show.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde::Serialize;
use serde_json::{Value, json};

use super::{Chart, notices_html, notices_text};
use crate::error::Result;

/// Read by `extension/src/chart/data.ts`.
const CHART_TYPE: &str = "application/vnd.kqlite.chart.v1+json";

/// One output, in each form that a viewer might show.
#[derive(Serialize)]
pub struct Bundle {
    pub data: Value,
    pub metadata: Value,
}

/// `text` is for clients that show no pictures.
pub fn chart_bundle(chart: &Chart, text: &str) -> Result<Bundle> {
    let png = chart.png()?;
    // As text, because a notebook file would give each number of each mark a line of its own.
    let hover = json!(png.hover).to_string();
    Ok(Bundle {
        data: json!({
            "image/png": BASE64_STANDARD.encode(&png.bytes),
            "text/plain": text,
            CHART_TYPE: {"hover": hover},
        }),
        metadata: json!({"image/png": {"width": png.width, "height": png.height, "alt": chart.alt_text()}}),
    })
}

pub fn notices_bundle(notices: &[String]) -> Bundle {
    let data = json!({"text/html": notices_html(notices), "text/plain": notices_text(notices)});
    Bundle { data, metadata: json!({}) }
}
