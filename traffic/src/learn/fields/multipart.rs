//! The texts and file names of a multipart body.

use std::ops::Range;
use std::pin::pin;
use std::task::{Context, Poll, Waker};

use http_body_util::{BodyExt, Full};
use hyper::body::Bytes;
use multer::Multipart;

use super::{Field, json};
use crate::text::Encoding;

/// `None` if the body is damaged. A file's content is no field, unless it is declared as JSON,
/// which is how a page sends an object beside a file.
pub(super) fn fields(text: &str, content_type: &str) -> Option<Vec<Field>> {
    let boundary = multer::parse_boundary(content_type).ok()?;
    let delimiter = format!("--{boundary}");
    let body = Full::new(Bytes::from(text.to_owned())).into_data_stream();
    let mut parts = Multipart::new(body, boundary);
    let (mut found, mut done) = (Vec::new(), 0);
    while let Some(part) = at_once(parts.next_field())?.ok()? {
        let name = part.name().unwrap_or_default().to_owned();
        let file_name = part.file_name().map(str::to_owned);
        let is_json = part.content_type().is_some_and(|kind| kind.subtype() == "json");
        // The parser tells no positions, but a part's content follows its first empty line.
        let head = find(text, done..text.len(), &delimiter)?.end;
        let start = find(text, head..text.len(), "\r\n\r\n")?.end;
        done = start + at_once(part.bytes())?.ok()?.len();
        let content = text.get(start..done)?;

        let file_name_at = file_name.as_ref().and_then(|file_name| {
            find(text, find(text, head..start, "filename=")?.end..start, file_name)
        });
        found.extend(file_name_at.map(|range| Field::at(text, range, &name, Encoding::Plain)));
        let may_be_json = is_json || (file_name.is_none() && !content.starts_with('"'));
        match may_be_json.then(|| json::fields(content, &name)).flatten() {
            Some(inner) => found.extend(inner.into_iter().map(|field| Field {
                range: start + field.range.start..start + field.range.end,
                ..field
            })),
            None if file_name.is_some() => {}
            None => found.push(Field::at(text, start..done, &name, Encoding::Plain)),
        }
    }
    found.retain(|field| !field.range.is_empty());
    Some(found)
}

fn find(text: &str, within: Range<usize>, wanted: &str) -> Option<Range<usize>> {
    let start = within.start + text.get(within)?.find(wanted)?;
    Some(start..start + wanted.len())
}

/// The parser is made for streams, and has nothing to wait for here.
fn at_once<T>(work: impl Future<Output = T>) -> Option<T> {
    match pin!(work).poll(&mut Context::from_waker(Waker::noop())) {
        Poll::Ready(result) => Some(result),
        Poll::Pending => None,
    }
}
