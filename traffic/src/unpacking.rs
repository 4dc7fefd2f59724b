//! Undoes an answer's `Content-Encoding`.

use std::io::{self, Read};

use flate2::read::{DeflateDecoder, GzDecoder, ZlibDecoder};
use hyper::HeaderMap;
use hyper::body::Bytes;
use hyper::header::CONTENT_ENCODING;
use ruzstd::decoding::StreamingDecoder;

use crate::round::MAX_BODY_BYTES;

const MAX_CODINGS: usize = 4;
const BROTLI_BUFFER_BYTES: usize = 4096;

/// The content of `body`. As in a browser, a coding that is not known changes nothing.
pub(crate) fn unpack(headers: &HeaderMap, mut body: Bytes) -> io::Result<Bytes> {
    let lists = headers.get_all(CONTENT_ENCODING).iter().filter_map(|list| list.to_str().ok());
    for (count, coding) in lists.flat_map(|list| list.split(',')).rev().enumerate() {
        // The answer to a `HEAD` names the coding of a body that it does not have.
        if body.is_empty() {
            break;
        }
        if count == MAX_CODINGS {
            return Err(io::Error::other(format!("it is packed more than {MAX_CODINGS} times")));
        }
        let coding = coding.trim().to_ascii_lowercase();
        body = undo(&coding, body).map_err(|error| {
            io::Error::other(format!("its {coding} content cannot be unpacked: {error}"))
        })?;
    }
    Ok(body)
}

fn undo(coding: &str, body: Bytes) -> io::Result<Bytes> {
    let (mut packed, mut content) = (&body[..], Vec::new());
    match coding {
        "gzip" | "x-gzip" => append(GzDecoder::new(packed), &mut content)?,
        // Some servers leave out the zlib frame that the standard asks for.
        "deflate" => append(ZlibDecoder::new(packed), &mut content).or_else(|error| {
            content.clear();
            append(DeflateDecoder::new(packed), &mut content).map_err(|_| error)
        })?,
        "br" => append(
            brotli_decompressor::Decompressor::new(packed, BROTLI_BUFFER_BYTES),
            &mut content,
        )?,
        "zstd" => {
            while !packed.is_empty() {
                let frame = StreamingDecoder::new(&mut packed).map_err(io::Error::other)?;
                append(frame, &mut content)?;
            }
        }
        _ => return Ok(body),
    }
    Ok(content.into())
}

fn append(decoder: impl Read, content: &mut Vec<u8>) -> io::Result<()> {
    decoder.take((MAX_BODY_BYTES + 1 - content.len()) as u64).read_to_end(content)?;
    match content.len() > MAX_BODY_BYTES {
        true => Err(io::Error::other(format!("it has more than {} MiB", MAX_BODY_BYTES >> 20))),
        false => Ok(()),
    }
}

#[cfg(test)]
mod tests {
    use flate2::Compression;
    use flate2::read::{DeflateEncoder, GzEncoder, ZlibEncoder};
    use ruzstd::encoding::{CompressionLevel, compress_to_vec};

    use super::*;

    const TEXT: &[u8] = b"tea tea tea tea tea tea";
    const AS_BROTLI: &[u8] = b"\x1b\x16\x00\xf8\xa5\x41\xc2\xca\xe8\xc4\x18\x01\x40\x27";

    fn all(mut encoder: impl Read) -> Vec<u8> {
        let mut packed = Vec::new();
        encoder.read_to_end(&mut packed).unwrap();
        packed
    }

    fn gzip(content: &[u8]) -> Vec<u8> {
        all(GzEncoder::new(content, Compression::fast()))
    }

    fn zstd(content: &[u8]) -> Vec<u8> {
        compress_to_vec(content, CompressionLevel::Fastest)
    }

    fn unpacked(codings: &[&str], body: Vec<u8>) -> io::Result<Bytes> {
        let headers = codings.iter().map(|coding| (CONTENT_ENCODING, coding.parse().unwrap()));
        unpack(&headers.collect(), body.into())
    }

    #[test]
    fn each_coding_is_undone_and_the_last_first() {
        let cases: [(&[&str], Vec<u8>); 8] = [
            (&["GZIP"], gzip(TEXT)),
            (&["deflate"], all(ZlibEncoder::new(TEXT, Compression::fast()))),
            (&["deflate"], all(DeflateEncoder::new(TEXT, Compression::fast()))),
            (&["br"], AS_BROTLI.into()),
            (&["zstd"], [zstd(&TEXT[..5]), zstd(&TEXT[5..])].concat()),
            (&["br, zstd", "gzip"], gzip(&zstd(AS_BROTLI))),
            (&["identity"], TEXT.into()),
            (&[], TEXT.into()),
        ];
        for (codings, body) in cases {
            assert_eq!(unpacked(codings, body).unwrap(), TEXT, "{codings:?}");
        }
        assert_eq!(unpacked(&["gzip"], Vec::new()).unwrap(), "");
    }

    #[test]
    fn damaged_content_and_content_past_the_limit_are_errors() {
        for coding in ["gzip", "deflate", "br", "zstd"] {
            assert!(unpacked(&[coding], vec![0xff; 9]).is_err(), "{coding}");
        }
        let error = unpacked(&["gzip"], gzip(&vec![0; MAX_BODY_BYTES + 1])).unwrap_err();
        assert!(error.to_string().ends_with("more than 16 MiB"), "{error}");
    }
}
