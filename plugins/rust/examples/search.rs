//! Checks the shop's search: `cargo run --example search -- localhost:8080`.

use std::io::{self, Write};
use std::net::TcpStream;

fn search(host: &str, word: &str) -> io::Result<String> {
    let mut stream = TcpStream::connect(host)?;
    write!(stream, "GET /search?q={word} HTTP/1.0\r\nHost: {host}\r\n\r\n")?;
    io::read_to_string(stream)
}

fn main() -> Result<(), leakcheck::Failure> {
    let host = std::env::args().nth(1).unwrap_or("localhost:8080".into());
    leakcheck::check(&format!("http://{host}"), "search", |round| {
        let word = format!("word{}x{round}", std::process::id());
        assert!(search(&host, &word).is_ok_and(|page| page.contains(&word)));
    })
}
