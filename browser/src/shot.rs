//! Small pictures of what a browser shows.

use std::time::Instant;

use base64::prelude::{BASE64_STANDARD, Engine};
use reqwest::Method;
use serde_json::{Value, json};

use crate::session::Session;

/// One step of a round, with the page that it led to.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Shot {
    /// In words.
    pub description: String,
    /// When the step began.
    pub began: Instant,
    /// A WebP file.
    pub picture: Option<Vec<u8>>,
}

impl Shot {
    /// The width of a picture, in pixels.
    pub const WIDTH: u32 = 560;
    /// Later steps of a round get no picture.
    pub const MOST_PICTURED: usize = 80;

    /// A step that begins now.
    pub fn begin(description: String) -> Self {
        Self { description, began: Instant::now(), picture: None }
    }
}

impl Session {
    /// Most other commands would dismiss the dialog.
    pub(crate) async fn has_dialog(&self) -> bool {
        self.command(Method::GET, "alert/text", None).await.is_ok()
    }

    pub(crate) async fn picture(&self, width: u32) -> Option<Vec<u8>> {
        if self.has_dialog().await {
            return None;
        }
        let metrics = self.devtools("Page.getLayoutMetrics", json!({})).await.ok()?;
        let view = &metrics["cssVisualViewport"];
        let clip = json!({
            "x": view["pageX"], "y": view["pageY"],
            "width": view["clientWidth"], "height": view["clientHeight"],
            "scale": (f64::from(width) / view["clientWidth"].as_f64()?).min(1.0),
        });
        let wish = json!({ "format": "webp", "quality": 60, "clip": clip });
        let picture = self.devtools("Page.captureScreenshot", wish).await.ok()?;
        BASE64_STANDARD.decode(picture.get("data").and_then(Value::as_str)?).ok()
    }
}
