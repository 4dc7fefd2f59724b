//! Scans the page of a WebDriver session that another program drives: `scan WEBDRIVER SESSION`.
//! Each line of input, `full` or `paper`, gets one line of JSON.

use std::time::Instant;

use hyper_util::client::legacy::connect::HttpConnector;
use serde_json::json;
use uaes::fantoccini::Client;
use uaes::{Method, Options, Scanner};

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    let [_, webdriver, session] = <[String; 3]>::try_from(Vec::from_iter(std::env::args()))
        .map_err(|_| "usage: scan WEBDRIVER SESSION")?;
    let client = Client::with_existing_session(&webdriver, &session, HttpConnector::new()).await?;
    client.persist().await?;
    let scanner = Scanner::attach(&client).await?;
    println!("attached");
    for line in std::io::stdin().lines() {
        let mut options = Options::default();
        options.method = if line? == "paper" { Method::Paper } else { Method::Full };
        let start = Instant::now();
        let elements = serde_json::to_string(&scanner.scan(&options).await?.elements)?;
        println!(r#"{{"seconds":{},"elements":{elements}}}"#, json!(start.elapsed().as_secs_f64()));
    }
    Ok(())
}
