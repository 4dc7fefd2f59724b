//! What Chromium's DevTools protocol adds to WebDriver.

use fantoccini::Client;
use fantoccini::error::CmdError;
use fantoccini::wd::WebDriverCompatibleCommand;
use hyper::Method;
use serde_json::{Value, json};
use url::Url;

use super::WATCH;
use crate::Error;

const CLOSED_ROOT_MARKUP: &str = "<template shadowrootmode=\"closed\"";

#[derive(Debug)]
struct Post {
    path: &'static str,
    body: Value,
}

impl WebDriverCompatibleCommand for Post {
    fn endpoint(&self, base: &Url, session: Option<&str>) -> Result<Url, url::ParseError> {
        base.join(&format!("session/{}/{}", session.unwrap_or_default(), self.path))
    }

    fn method_and_body(&self, _: &Url) -> (Method, Option<String>) {
        (Method::POST, Some(self.body.to_string()))
    }
}

/// A WebDriver command that fantoccini has no method for.
pub(super) async fn post(
    client: &Client,
    path: &'static str,
    body: Value,
) -> Result<Value, CmdError> {
    client.issue_cmd(Post { path, body }).await
}

pub(super) async fn send(
    client: &Client,
    command: &str,
    parameters: Value,
) -> Result<Value, CmdError> {
    post(client, "goog/cdp/execute", json!({ "cmd": command, "params": parameters })).await
}

/// Gives false if the browser is no Chromium.
pub(super) async fn watch_new_documents(client: &Client) -> Result<bool, Error> {
    let source = json!({ "source": page_script::preload(&format!("{WATCH}; watch(true);")) });
    match send(client, "Page.addScriptToEvaluateOnNewDocument", source).await {
        Ok(_) => Ok(true),
        Err(CmdError::NotJson(_) | CmdError::NotW3C(_)) => Ok(false),
        Err(CmdError::Standard(error)) if error.error().starts_with("unknown ") => Ok(false),
        Err(error) => Err(error.into()),
    }
}

/// The console's `getEventListeners` knows what was added before the page was watched.
pub(super) async fn catch_up(client: &Client) -> Result<(), Error> {
    adopt_closed_roots(client, 0).await;
    let body = page_script::call(&format!("{WATCH}; catchUp(getEventListeners);"));
    let expression = format!("(() => {{ {body} }})()");
    let parameters = json!({ "expression": expression, "includeCommandLineAPI": true });
    Ok(send(client, "Runtime.evaluate", parameters).await.map(drop)?)
}

/// Tells the top page's watcher of closed shadow roots that it did not see being made, such as those
/// written in markup. Gives whether there were more than `known`.
pub(super) async fn adopt_closed_roots(client: &Client, known: usize) -> bool {
    let adopt = async {
        let document = send(client, "DOM.getDocument", json!({ "depth": 0 })).await?;
        let id = &document["root"]["backendNodeId"];
        let whole = json!({ "backendNodeId": id, "includeShadowDOM": true });
        let markup = send(client, "DOM.getOuterHTML", whole).await?;
        if markup["outerHTML"].as_str().unwrap_or_default().matches(CLOSED_ROOT_MARKUP).count()
            <= known
        {
            return Ok(false);
        }
        let whole = json!({ "backendNodeId": id, "depth": -1, "pierce": true });
        let document = send(client, "DOM.describeNode", whole).await?;
        let keep =
            page_script::call(&format!("{WATCH}; watch(false).closedRoots.set(this.host, this);"));
        let keep = format!("function () {{ {keep} }}");
        let mut waiting = vec![&document["node"]];
        while let Some(node) = waiting.pop() {
            waiting.extend(
                ["children", "shadowRoots"].iter().filter_map(|key| node[key].as_array()).flatten(),
            );
            if node["shadowRootType"] == "closed" {
                let root = send(
                    client,
                    "DOM.resolveNode",
                    json!({ "backendNodeId": node["backendNodeId"] }),
                )
                .await?;
                let call =
                    json!({ "objectId": root["object"]["objectId"], "functionDeclaration": keep });
                send(client, "Runtime.callFunctionOn", call).await?;
            }
        }
        Ok::<_, CmdError>(true)
    };
    // The protocol refuses very deep documents, and the scan is of use without this.
    adopt.await.unwrap_or(false)
}
