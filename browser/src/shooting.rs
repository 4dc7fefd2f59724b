//! Follows a script's WebDriver commands as steps with pictures.

use reqwest::Method;
use serde_json::Value;
use url::Url;

use crate::Shot;
use crate::lending::Lender;

impl Lender {
    /// Called before each command. A step's page is surely there only when the next step begins.
    pub(crate) async fn shoot(&self, method: &str, path: &[&str], parameters: impl Fn() -> Value) {
        if self.loan().shots.is_none() {
            return;
        }
        let description = match (method, path) {
            ("POST", ["session", _, "url"]) => {
                let url = parameters()["url"].as_str().and_then(|url| url.parse::<Url>().ok());
                let path = url.as_ref().and_then(|url| url.path().split(';').next());
                Some(format!("open {}", path.unwrap_or("a page")))
            }
            ("POST", ["session", _, "element", id, "click"]) => {
                Some(format!("click {}", self.name_of(id).await))
            }
            // What is typed may be a password.
            ("POST", ["session", _, "element", id, "value"]) => {
                Some(format!("type into {}", self.name_of(id).await))
            }
            ("POST", ["session", _, "actions"]) => Some("use the mouse or the keys".into()),
            ("POST", ["session", _, "back"]) => Some("go back".into()),
            ("POST", ["session", _, "refresh"]) => Some("reload the page".into()),
            ("DELETE", ["session", _] | ["session", _, "window"]) => None,
            _ => return,
        };
        self.picture_last_step().await;
        self.loan()
            .shots
            .iter_mut()
            .for_each(|all| all.extend(description.clone().map(Shot::begin)));
    }

    pub(crate) async fn picture_last_step(&self) {
        let lacks_one = |all: &Vec<Shot>| {
            all.len() <= Shot::MOST_PICTURED && all.last().is_some_and(|own| own.picture.is_none())
        };
        if self.loan().shots.as_ref().is_some_and(lacks_one) {
            let picture = self.session.picture(Shot::WIDTH).await;
            if let Some(last) = self.loan().shots.as_mut().and_then(|all| all.last_mut()) {
                last.picture = picture;
            }
        }
    }

    async fn name_of(&self, element: &str) -> String {
        let path = format!("element/{element}/computedlabel");
        let label = match self.session.has_dialog().await {
            true => None,
            false => self.session.command(Method::GET, &path, None).await.ok(),
        };
        let label = label.as_ref().and_then(Value::as_str).map(str::trim);
        label
            .filter(|own| !own.is_empty())
            .map_or("an element".into(), |own| format!("\"{own:.80}\""))
    }
}
