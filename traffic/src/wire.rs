//! Reads a request and its answer from the bytes that went over a connection.

use httparse::{EMPTY_HEADER, Header, Status};

use crate::round::Round;
use crate::unpacking::unpack;
use crate::{Answer, Call};

const MOST_HEADERS: usize = 200;

impl Round {
    /// Adds a request of HTTP/1 and its answer, either of which may be cut off. Says whether both
    /// could be read.
    pub fn add_bytes(&mut self, request: &[u8], answer: &[u8]) -> bool {
        let Some((call, answer)) = call_in(request).zip(answer_in(answer)) else { return false };
        if self.add(call, answer).is_ok()
            && let Some(own) = self.exchanges.last_mut()
        {
            let content = unpack(&own.answer_headers, std::mem::take(&mut own.answer).into());
            own.lacks_answer |= content.is_err();
            own.answer = content.unwrap_or_default().into();
        }
        true
    }

    /// Whether its first request comes with no cookie.
    pub fn begins_as_a_stranger(&self) -> bool {
        self.exchanges.first().is_none_or(|first| first.cookies().next().is_none())
    }
}

fn call_in(bytes: &[u8]) -> Option<Call> {
    let mut headers = [EMPTY_HEADER; MOST_HEADERS];
    let mut head = httparse::Request::new(&mut headers);
    let start = end_of(head.parse(bytes).ok()?, bytes);
    let mut call = Call::new(head.method?, head.path?);
    call.headers = texts_of(head.headers);
    call.body = body_in(&bytes[start..], &call.headers).unwrap_or_default();
    Some(call)
}

fn answer_in(bytes: &[u8]) -> Option<Answer> {
    let mut headers = [EMPTY_HEADER; MOST_HEADERS];
    let mut head = httparse::Response::new(&mut headers);
    let start = end_of(head.parse(bytes).ok()?, bytes);
    let (status, headers) = (head.code?, texts_of(head.headers));
    if (100..200).contains(&status) && status != 101 {
        return answer_in(&bytes[start..]);
    }
    Some(Answer { status, body: body_in(&bytes[start..], &headers), headers })
}

fn end_of(head: Status<usize>, bytes: &[u8]) -> usize {
    if let Status::Complete(end) = head { end } else { bytes.len() }
}

fn texts_of(headers: &[Header]) -> Vec<(String, String)> {
    let named = headers.iter().filter(|header| !header.name.is_empty());
    named.map(|own| (own.name.to_lowercase(), String::from_utf8_lossy(own.value).into())).collect()
}

/// `None` if it is cut off.
fn body_in(mut bytes: &[u8], headers: &[(String, String)]) -> Option<Vec<u8>> {
    let header = |name: &str| headers.iter().find(|(own, _)| own == name).map(|own| &own.1);
    if header("transfer-encoding").is_none() {
        let length = header("content-length").map_or(Ok(bytes.len()), |own| own.parse());
        return bytes.get(..length.ok()?).map(<[u8]>::to_vec);
    }
    let mut body = Vec::new();
    while let Status::Complete((start, length)) = httparse::parse_chunk_size(bytes).ok()? {
        if length == 0 {
            return Some(body);
        }
        let (chunk, rest) = bytes[start..].split_at_checked(length.try_into().ok()?)?;
        body.extend(chunk);
        bytes = rest.strip_prefix(b"\r\n")?;
    }
    None
}

#[cfg(test)]
mod tests {
    use super::*;

    const REQUEST: &[u8] = b"POST /notes?a=1 HTTP/1.1\r\nContent-Length: 5\r\n\r\nq=tea";
    const ANSWER: &[u8] = b"HTTP/1.1 100 Continue\r\n\r\nHTTP/1.1 400 \r\n\
        Transfer-Encoding: chunked\r\n\r\n3\r\nNo \r\n4\r\ntea.\r\n0\r\n\r\n";

    #[test]
    fn bodies_are_read_by_their_length_or_in_chunks() {
        let mut round = Round::default();
        assert!(round.add_bytes(REQUEST, ANSWER));
        let own = &round.exchanges[0];
        assert_eq!((own.target.as_str(), own.status.as_u16()), ("/notes?a=1", 400));
        assert_eq!((&own.body[..], &own.answer[..]), (&b"q=tea"[..], &b"No tea."[..]));
    }

    #[test]
    fn an_answer_that_is_cut_off_keeps_its_status_and_has_no_content() {
        for length in 0..ANSWER.len() - 5 {
            let mut round = Round::default();
            assert_eq!(round.add_bytes(REQUEST, &ANSWER[..length]), length >= 37, "{length}");
            assert!(round.exchanges.iter().all(|own| own.status == 400 && own.answer.is_empty()));
        }
        assert!(!Round::default().add_bytes(b"PRI * HTTP/2.0\r\n\r\n", ANSWER));
    }
}
