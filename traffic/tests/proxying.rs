//! What the proxy does to a browser's requests, against a small server.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};

use flate2::Compression;
use flate2::write::ZlibEncoder;
use traffic::Proxy;
use url::Url;

/// Answers with the status that the path names, or with 304 if it may.
fn serve() -> Url {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    std::thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            let (mut reader, mut request) = (BufReader::new(&stream), String::new());
            while reader.read_line(&mut request).unwrap() > 2 {}
            let status = if request.contains("If-None-Match") { "304" } else { &request[5..8] };
            let head = format!("HTTP/1.0 {status} So\r\nContent-Encoding: deflate\r\n\r\n");
            let mut answer = ZlibEncoder::new(head.into_bytes(), Compression::best());
            answer.write_all("OutOfMemoryError ".repeat(9).as_bytes()).unwrap();
            stream.write_all(&answer.finish().unwrap()).unwrap();
        }
    });
    url.parse().unwrap()
}

fn ask(proxy: &Proxy, address: &str) -> TcpStream {
    let mut stream = TcpStream::connect(proxy.address()).unwrap();
    write!(stream, "GET {address} HTTP/1.1\r\nConnection: close\r\nIf-None-Match: *\r\n\r\n")
        .unwrap();
    stream
}

fn status(mut stream: TcpStream) -> String {
    let mut answer = Vec::new();
    stream.read_to_end(&mut answer).unwrap();
    String::from_utf8_lossy(&answer[9..12]).into()
}

#[test]
fn a_request_waits_until_the_last_hold_is_dropped() {
    let (app, stranger) = (serve(), serve());
    let proxy = Proxy::start(&app, &[]).unwrap();
    let (first, second) = (proxy.hold(), proxy.hold());

    let waiting = ask(&proxy, &format!("{app}200"));
    drop(first);
    // The proxy has one thread, and has read the request by the time that it refuses a later one.
    assert_eq!(status(ask(&proxy, stranger.as_str())), "403");
    assert_eq!(proxy.requests_sent(), 0);

    drop(second);
    assert_eq!((status(waiting), proxy.requests_sent()), ("200".into(), 1));
}

#[test]
fn answers_are_recorded_whole_and_unpacked_and_a_rate_limit_is_no_sample() {
    let app = serve();
    let proxy = Proxy::start(&app, &[]).unwrap();

    for wanted in ["200", "429", "500"] {
        assert_eq!(status(ask(&proxy, &format!("{app}{wanted}"))), wanted);
    }

    let round = proxy.take_round();
    assert_eq!(round.requests().collect::<Vec<_>>(), [("GET", "/200"), ("GET", "/500")]);
    assert!(round.server_error().unwrap().ends_with("an OutOfMemoryError"));
}
