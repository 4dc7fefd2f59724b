//! Decides where a hunt's actions come from, beside its scripts.

use std::path::PathBuf;
use std::time::Duration;

use explore::Login;
use run::{Event, Frame, Run, Stage};
use sources::{Api, Recording, Spec, StartPage, Terms};
use supervise::Cancel;
use url::Url;

use crate::catalogue::{Actions, Feed, Pending};
use crate::context::Context;
use crate::suite::name_of;
use crate::{Error, Options, capture};

const ROUTES: &str = "the JVM's routes";

/// The sources that need no browser. Their files are read before the app is touched.
#[derive(Default)]
pub(crate) struct WaysIn {
    recordings: Vec<(String, Recording)>,
    spec: Option<Spec>,
    /// Whether the user has named any of them.
    is_asked: bool,
    wants_unreached_routes: bool,
}

impl WaysIn {
    pub(crate) fn read(
        options: &Options,
        recordings: &[PathBuf],
        (run, cancel): (&Run, &Cancel),
    ) -> Result<Self, Error> {
        let app =
            || options.url.as_ref().ok_or(Error::Use("the app's address is not given".into()));
        let read = |file: &PathBuf| {
            let mut progress = run::Progress::default();
            (progress.stage, progress.subject) = (Stage::Read, name_of(file));
            run.emit(Event::Progress(progress));
            Ok((name_of(file), read_unless_cancelled(file.clone(), app()?.clone(), cancel)?))
        };
        let file = options.openapi.as_ref().filter(|name| address_in(name).is_none());
        Ok(Self {
            recordings: recordings.iter().map(read).collect::<Result<_, Error>>()?,
            spec: file.map(|name| Spec::of_file(name.as_ref())).transpose()?,
            is_asked: !recordings.is_empty()
                || options.openapi.is_some()
                || options.capture.is_some(),
            wants_unreached_routes: false,
        })
    }

    /// Whether it has anything that may have changed although the app has not.
    pub(crate) fn has_users_traffic(&self, options: &Options) -> bool {
        !self.recordings.is_empty() || options.capture.is_some()
    }

    /// Looks at the app, and tells whether a browser is to explore it.
    pub(crate) fn complete(&mut self, context: &Context, has_scripts: bool) -> Result<bool, Error> {
        let Context { options, url: app, cancel, .. } = context;
        if let Some(url) = options.openapi.as_deref().and_then(address_in) {
            crate::app::check_permission(&url, options)?;
            self.spec = Some(Spec::at(&url, &options.access.towards(&url, app), cancel)?);
        }
        if !options.explore && (has_scripts || self.is_asked) {
            return Ok(false);
        }
        let has_pages = StartPage::of(app, &options.access, cancel) == StartPage::Page;
        if self.spec.is_none() && !has_scripts && !self.is_asked {
            self.spec = Spec::of_app(app, &options.access, cancel)
                .or_else(|| routes(context).filter(|_| !has_pages));
            let say = |spec: &Spec| {
                context.run.notice(format!("the operations of {} are tested", spec.name()))
            };
            self.spec.iter().for_each(say);
            // A route does not tell which of the controls that the user avoids leads to it.
            self.wants_unreached_routes = self.spec.is_none() && options.avoid.is_empty();
        }
        let needs_a_browser_to_sign_in = matches!(options.login, Some(Login::Scenario(_)));
        Ok(has_pages || needs_a_browser_to_sign_in || (self.spec.is_none() && !self.is_asked))
    }

    pub(crate) fn add_to(self, actions: &mut Actions) -> Result<(), Error> {
        let options = actions.context.options;
        for (name, recording) in self.recordings {
            actions.feeds.push_back(Feed::new(&name, actions.pending_of(recording)));
        }
        let command = |command: &String| {
            Feed::new(&capture::name_of(command), Pending::Command(command.clone()))
        };
        actions.feeds.extend(options.capture.iter().map(command));
        actions.feeds.extend(self.spec.map(|spec| feed_of(spec, actions.context)).transpose()?);
        actions.wants_unreached_routes = self.wants_unreached_routes;
        Ok(())
    }
}

/// A large log takes minutes, for which Ctrl-C must not wait.
fn read_unless_cancelled(file: PathBuf, app: Url, cancel: &Cancel) -> Result<Recording, Error> {
    let reading = std::thread::spawn(move || Recording::of_file(&file, &app));
    let ended = cancel.wait_for(Duration::MAX, || reading.is_finished().then_some(()));
    ended.ok_or(Error::Use("interrupted".into()))?;
    Ok(reading.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))?)
}

pub(crate) fn feed_of(spec: Spec, context: &Context) -> Result<Feed, Error> {
    let Context { options, url, cancel, .. } = context;
    let (name, mut terms) = (spec.name().to_owned(), Terms::default());
    (terms.access, terms.guard, terms.pool) =
        (context.access.clone(), options.guard(), options.pool.clone());
    if let Some(Login::Password { user, variable }) = &options.login {
        let missing = |_| {
            Error::Use(format!(
                "the password of {user} must be in the environment variable {variable}"
            ))
        };
        terms.login = Some((user.clone(), std::env::var(variable).map_err(missing)?));
    }
    Ok(Feed::new(&name, Pending::Api(Api::new(spec, url, terms, cancel)?.into())))
}

/// What the app's own classes serve, if the JVM knows of anything.
pub(crate) fn routes(context: &Context) -> Option<Spec> {
    let classes = context.app.attached()?.app_classes(&context.options.packages).ok()?;
    Spec::of_text(ROUTES, &classes.routes(context.url.path()).ok()?).ok()
}

/// The route whose handler is in this stack. One handler may call another, so the outermost counts.
pub(crate) fn route_that_runs(stack: &[Frame], declared: &Spec) -> Option<String> {
    let mut frames = stack.iter().rev().filter(|frame| frame.in_app);
    frames.find_map(|own| declared.route_handled_by(&own.class, &own.method))
}

fn address_in(name: &str) -> Option<Url> {
    Url::parse(name).ok().filter(|url| matches!(url.scheme(), "http" | "https"))
}
