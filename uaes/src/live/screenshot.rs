//! A picture of the page with a numbered box on each element.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_json::{Value, json};

use super::{Scanner, devtools};
use crate::{Element, Error};

const BOXES: &str = include_str!("../../page/boxes.js");
/// In CSS pixels. Chromium repeats the top of a picture that is much larger.
const LONGEST_SIDE: i32 = 16_000;

impl Scanner {
    /// A PNG of the page that was scanned last, with these numbers on these elements. Chromium shows
    /// the whole page up to 16,000 pixels, and other browsers the part that is in the window.
    pub async fn screenshot<'a>(
        &self,
        numbered: impl IntoIterator<Item = (usize, &'a Element)>,
    ) -> Result<Vec<u8>, Error> {
        let boxes = numbered.into_iter().filter_map(|(number, element)| {
            let place = element.rectangle.filter(|place| place.y < LONGEST_SIDE)?;
            Some(json!([number, [place.x, place.y, place.width, place.height]]))
        });
        let boxes: Value = boxes.collect();
        self.leave_frames().await?;
        let draw = page_script::call(&[BOXES, "return drawBoxes(arguments[0]);"].concat());
        let size = self.client.execute(&draw, vec![boxes]).await?;
        let picture = self.picture(&size).await;
        let remove = page_script::call(&[BOXES, "removeBoxes();"].concat());
        self.client.execute(&remove, Vec::new()).await?;
        picture
    }

    async fn picture(&self, size: &Value) -> Result<Vec<u8>, Error> {
        if !self.has_devtools {
            return Ok(self.client.screenshot().await?);
        }
        let side = |at: usize| size[at].as_f64().unwrap_or(1.0).min(LONGEST_SIDE.into());
        let clip = json!({ "x": 0, "y": 0, "width": side(0), "height": side(1), "scale": 1 });
        let parameters = json!({ "clip": clip, "captureBeyondViewport": true });
        let answer = devtools::send(&self.client, "Page.captureScreenshot", parameters).await?;
        let picture = BASE64_STANDARD.decode(answer["data"].as_str().unwrap_or_default());
        picture.map_err(|error| Error::WebDriver(format!("its screenshot is damaged: {error}")))
    }
}
