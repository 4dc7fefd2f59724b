//! Thumbnails of icons, which have no words to be known by.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use browser::Window;
use serde_json::json;

const SIDE: usize = 12;
/// A smaller difference from the corner's shade is background.
const LEAST_INK: f64 = 40.0;

/// A screenshot in shades of grey.
pub(crate) struct Picture {
    width: usize,
    shades: Vec<f64>,
    /// Its pixels for each CSS pixel.
    scale: f64,
}

impl Picture {
    /// Of what the window shows, with how far its page is scrolled.
    pub(crate) fn take(window: &Window) -> Result<Option<(Self, [f64; 2])>, browser::Error> {
        let view = window.execute("return [innerWidth, scrollX, scrollY];", json!([]))?;
        let Ok([width, left, top]) = serde_json::from_value::<[f64; 3]>(view) else {
            return Ok(None);
        };
        let file = BASE64_STANDARD.decode(window.get("screenshot")?.as_str().unwrap_or_default());
        Ok(file
            .ok()
            .and_then(|file| Self::from_png(&file, width))
            .map(|picture| (picture, [left, top])))
    }

    /// `width` is the window's, in CSS pixels.
    fn from_png(file: &[u8], width: f64) -> Option<Self> {
        let mut decoder = png::Decoder::new(std::io::Cursor::new(file));
        decoder.set_transformations(png::Transformations::normalize_to_color8());
        let mut reader = decoder.read_info().ok()?;
        let mut pixels = vec![0; reader.output_buffer_size()?];
        let frame = reader.next_frame(&mut pixels).ok()?;
        let shade = |pixel: &[u8]| {
            pixel.iter().take(3).map(|&own| f64::from(own)).sum::<f64>() / pixel.len().min(3) as f64
        };
        let shades = pixels.chunks_exact(frame.color_type.samples()).map(shade).collect();
        Some(Self { width: frame.width as usize, shades, scale: f64::from(frame.width) / width })
    }

    /// Of what is drawn in a box, whatever its size, its margin and its colours. `None` if the box
    /// is empty or out of view.
    pub(crate) fn thumbnail(&self, place: [f64; 4]) -> Option<String> {
        let [x, y, width, height] = place.map(|own| own * self.scale);
        // A button's own border is no part of its icon.
        let inset = width.min(height) * 0.15;
        let [left, top, right, bottom] =
            [x + inset, y + inset, x + width - inset, y + height - inset].map(|own| own as usize);
        if x < 0.0
            || y < 0.0
            || right > self.width
            || bottom * self.width >= self.shades.len()
            || left >= right
        {
            return None;
        }
        let ink = |x: usize, y: usize| {
            (self.shades[y * self.width + x] - self.shades[top * self.width + left]).abs()
        };
        let columns: Vec<usize> =
            (left..right).filter(|&x| (top..bottom).any(|y| ink(x, y) > LEAST_INK)).collect();
        let rows: Vec<usize> =
            (top..bottom).filter(|&y| (left..right).any(|x| ink(x, y) > LEAST_INK)).collect();
        let (across, down) =
            (*columns.first()?..columns.last()? + 1, *rows.first()?..rows.last()? + 1);
        // A square around it, so that a dash does not become a block.
        let side = across.len().max(down.len()) as f64;
        let sample = |range: &std::ops::Range<usize>, at: usize| {
            let offset = (at as f64 + 0.5) * side / (SIDE * 3) as f64 - side / 2.0;
            Some(((range.start + range.end) as f64 / 2.0 + offset) as usize)
                .filter(|own| range.contains(own))
        };
        let cell = |at: usize| {
            let spot = |part: usize| {
                Some(ink(
                    sample(&across, at % SIDE * 3 + part % 3)?,
                    sample(&down, at / SIDE * 3 + part / 3)?,
                ))
            };
            ((0..9).filter_map(spot).sum::<f64>() / 9.0) as u8
        };
        Some(BASE64_STANDARD.encode((0..SIDE * SIDE).map(cell).collect::<Vec<_>>()))
    }
}

/// The correlation of two thumbnails, up to 1.
pub(crate) fn likeness(a: &str, b: &str) -> f64 {
    let centred = |text| {
        let shades = BASE64_STANDARD.decode(text).unwrap_or_default();
        let mean =
            shades.iter().map(|&own| f64::from(own)).sum::<f64>() / shades.len().max(1) as f64;
        shades.into_iter().map(|own| f64::from(own) - mean).collect::<Vec<_>>()
    };
    let dot = |a: &[f64], b: &[f64]| a.iter().zip(b).map(|(a, b)| a * b).sum::<f64>();
    let (a, b) = (centred(a), centred(b));
    dot(&a, &b) / (dot(&a, &a) * dot(&b, &b)).sqrt().max(1.0)
}
