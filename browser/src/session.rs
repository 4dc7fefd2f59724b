//! The one real WebDriver session.

use std::time::Duration;

use reqwest::header::CONTENT_TYPE;
use reqwest::{Client, Method};
use serde_json::{Value, json};
use url::Url;

use crate::Error;

const TIME_FOR_A_COMMAND: Duration = Duration::from_secs(60);
/// A Grid refuses a command whose type has no charset.
pub(crate) const JSON: &str = "application/json; charset=utf-8";
/// Everything that a site stores, apart from its cookies and the cache.
const SITE_DATA: &str = "local_storage,indexeddb,service_workers,cache_storage";

pub(crate) struct Session {
    pub(crate) client: Client,
    /// The driver's address, with no slash at the end.
    pub(crate) driver: String,
    /// The driver's answer to New Session.
    pub(crate) description: Value,
    pub(crate) id: String,
}

impl Session {
    pub(crate) async fn open(driver: String, capabilities: Value) -> Result<Self, Error> {
        let client = Client::builder().no_proxy().build()?;
        let body = json!({ "capabilities": { "alwaysMatch": capabilities } });
        let description =
            value_of(client.post(format!("{driver}/session")).body(body.to_string())).await?;
        let id = description["sessionId"].as_str().unwrap_or_default().into();
        Ok(Self { client, driver, description, id })
    }

    /// A session that another client has opened.
    pub(crate) fn join(driver: String, id: String) -> Result<Self, Error> {
        Ok(Self {
            client: Client::builder().no_proxy().build()?,
            driver,
            description: Value::Null,
            id,
        })
    }

    pub(crate) async fn windows(&self) -> Result<Vec<Value>, Error> {
        let handles = self.command(Method::GET, "window/handles", None).await?;
        Ok(handles.as_array().cloned().unwrap_or_default())
    }

    /// Leaves one empty tab, an empty cache and the default timeouts, as a new browser has them.
    pub(crate) async fn leave_pages(&self) -> Result<(), Error> {
        let windows = self.windows().await?;
        for (index, handle) in windows.iter().enumerate().rev() {
            self.post("window", json!({ "handle": handle })).await?;
            // Most of the time there is no dialog.
            let _ = self.post("alert/accept", json!({})).await;
            if index > 0 {
                self.command(Method::DELETE, "window", None).await?;
            }
        }
        self.post("timeouts", json!({ "implicit": 0, "pageLoad": 300_000, "script": 30_000 }))
            .await?;
        self.post("url", json!({ "url": "about:blank" })).await?;
        self.devtools("Network.clearBrowserCache", json!({})).await.map(drop)
    }

    /// Makes the browser a stranger to these origins.
    pub(crate) async fn forget(&self, origins: &[Url]) -> Result<(), Error> {
        for origin in origins.iter().map(|url| url.origin().ascii_serialization()) {
            // This fails unless the tab shows that origin, and then there is nothing to clear.
            let storage = json!({ "securityOrigin": origin, "isLocalStorage": false });
            let _ = self.devtools("DOMStorage.clear", json!({ "storageId": storage })).await;
            let data = json!({ "origin": origin, "storageTypes": SITE_DATA });
            self.devtools("Storage.clearDataForOrigin", data).await?;
        }
        self.devtools("Network.clearBrowserCookies", json!({})).await.map(drop)
    }

    pub(crate) async fn devtools(&self, command: &str, parameters: Value) -> Result<Value, Error> {
        self.post("goog/cdp/execute", json!({ "cmd": command, "params": parameters })).await
    }

    async fn post(&self, path: &str, body: Value) -> Result<Value, Error> {
        self.command(Method::POST, path, Some(body)).await
    }

    pub(crate) async fn command(
        &self,
        method: Method,
        path: &str,
        body: Option<Value>,
    ) -> Result<Value, Error> {
        let request =
            self.client.request(method, format!("{}/session/{}/{path}", self.driver, self.id));
        value_of(body.iter().fold(request, |request, body| request.body(body.to_string()))).await
    }
}

async fn value_of(request: reqwest::RequestBuilder) -> Result<Value, Error> {
    let response = request.header(CONTENT_TYPE, JSON).timeout(TIME_FOR_A_COMMAND).send().await?;
    let succeeded = response.status().is_success();
    let value =
        response.json::<Value>().await?.get_mut("value").map(Value::take).unwrap_or_default();
    if succeeded {
        return Ok(value);
    }
    let message = value["message"].as_str().unwrap_or("no reason given");
    Err(Error::Refused {
        code: value["error"].as_str().unwrap_or_default().into(),
        message: message.split_whitespace().collect::<Vec<_>>().join(" "),
    })
}
