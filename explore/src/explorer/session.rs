//! Signs in, notices when that is lost, and gets back to the start.

use std::sync::Arc;
use std::time::Duration;

use scenario::{Action, Input, Scenario, Step};

use super::Explorer;
use crate::forms::Kind;
use crate::map::Way;
use crate::words::is_made_up;
use crate::{Error, Login, Options};

/// A login page that is served for the first time may be slow.
const PATIENCE: Duration = Duration::from_secs(10);

pub(super) struct Session {
    /// The step that signs in, once it is known.
    pub(super) sign_in: Option<Step>,
    /// What that step types.
    pub(super) own_names: Vec<String>,
    pub(super) has_worked: bool,
    has_password: bool,
    home: Arc<Way>,
    /// What the start page offered in a session that was in order.
    home_actions: Vec<usize>,
}

impl Session {
    /// Refuses a login that cannot work, before a browser is started.
    pub(super) fn new(options: &Options) -> Result<Self, Error> {
        let sign_in = match &options.login {
            Some(Login::Scenario(file)) => Scenario::read(file).map(|_| Some(running(file)))?,
            Some(Login::Password { variable, .. }) if std::env::var(variable).is_err() => {
                return Err(Error::Use(format!(
                    "set the environment variable {variable} to the user's password"
                )));
            }
            _ => None,
        };
        let has_password = matches!(options.login, Some(Login::Password { .. }));
        let home = Arc::new(Way::by(Step::new(Action::Open)));
        Ok(Self {
            sign_in,
            own_names: Vec::new(),
            has_worked: false,
            has_password,
            home,
            home_actions: Vec::new(),
        })
    }

    pub(super) fn seeks_login(&self) -> bool {
        self.has_password && self.sign_in.is_none()
    }
}

fn running(file: &std::path::Path) -> Step {
    Step::new(Action::Run).with(file.to_string_lossy())
}

impl Explorer<'_> {
    pub(super) fn begin(&mut self) -> Result<(), Error> {
        self.report_new_session(Default::default());
        let start = self.player.perform(&Step::new(Action::Open), &self.options.url);
        if let Some(reason) = self.report_way() {
            return Err(Error::Use(reason));
        }
        start?;
        if self.session.sign_in.is_some() {
            return self.sign_in_first();
        }
        self.faults.remember(&Step::new(Action::Open));
        self.look_at_home()?;
        if self.here.class.is_none() || self.here.loaded.status >= 400 {
            let url = &self.map.graph.url;
            self.run.notice(match self.here.loaded.status {
                _ if !self.here.loaded.url.starts_with("chrome-error:")
                    && self.here.class.is_none() =>
                {
                    format!(
                        "{url} leads to another origin; --allow-origin lets the browser go there"
                    )
                }
                status => format!("{url} is an error page, with status {status}"),
            });
        }
        if self.is_signed_out() { self.sign_in_again() } else { Ok(()) }
    }

    /// Whether the page asks for a login that can be given.
    pub(super) fn is_signed_out(&self) -> bool {
        self.here.offers.login.is_some() && self.options.login.is_some()
    }

    /// First reads the values that scripts have put into the form, so that it is not taken for a
    /// new account's.
    pub(super) fn would_change_the_password(&mut self, form: usize) -> Result<bool, Error> {
        let form = &mut self.here.offers.forms[form];
        if self.session.sign_in.is_none() || !form.may_be_about_an_account() {
            return Ok(false);
        }
        for field in form.fields.iter_mut().filter(|field| field.kind == Kind::Text) {
            match self.player.text_of(&field.widget) {
                Ok(value) => {
                    form.has_own_name |= self.session.own_names.contains(&value);
                    if field.is_empty() && !is_made_up(&value) {
                        field.note_value(value);
                    }
                }
                Err(replay::Error::Failed(_)) => {}
                Err(error) => return Err(error.into()),
            }
        }
        Ok(form.changes_a_password())
    }

    pub(super) fn go_home(&mut self) -> Result<(), Error> {
        self.open_home()?;
        let (before, now) = (&self.session.home_actions, &self.here.actions);
        let kept = before.iter().filter(|&&action| now.contains(&Some(action))).count();
        if self.is_signed_out() || kept * 2 < before.len() { self.sign_in_again() } else { Ok(()) }
    }

    /// After the browser has crashed or hung.
    pub(super) fn recover(&mut self) -> Result<(), Error> {
        self.player.restart()?;
        self.sign_in_again()
    }

    /// Starts as a new visitor, and signs in if that is known or the page has the form.
    pub(super) fn sign_in_again(&mut self) -> Result<(), Error> {
        if self.session.seeks_login() && self.here.offers.login.is_some() {
            self.write_login()?;
            return self.sign_in_first();
        }
        self.start_session()?;
        self.session.home_actions.clear();
        self.open_home()
    }

    pub(super) fn start_session(&mut self) -> Result<(), Error> {
        self.player.forget(&self.options.origins())?;
        self.faults.forget_steps();
        self.report_way();
        let Some(step) = &self.session.sign_in else {
            self.report_new_session(Default::default());
            return Ok(());
        };
        let patience = self.player.set_patience(PATIENCE);
        let outcome = self.player.perform(step, &self.options.url);
        self.player.set_patience(patience);
        self.session.own_names = self.player.take_typed();
        let (traffic, _) = self.take_traffic();
        self.report_new_session(traffic.with_typed(self.session.own_names.clone()));
        outcome.map_err(|error| match error {
            replay::Error::Failed(why) => {
                Error::Use(format!("cannot sign in: {}", self.player.redact(&why)))
            }
            other => other.into(),
        })
    }

    fn sign_in_first(&mut self) -> Result<(), Error> {
        self.start_session()?;
        let landing = self.look()?;
        if landing.offers.login.is_some() {
            return Err(Error::Use("cannot sign in: the app still shows its login form; check the user and the password".into()));
        }
        self.session.has_worked = true;
        let (opening, sign_in) = (landing.opening(&self.options.url), self.session.sign_in.clone());
        let opening = opening.filter(|_| landing.loaded.was_redirected);
        let there = Arc::new(opening.or(sign_in).map(Way::by).unwrap_or_default());
        self.notice_faults(&there, false)?;
        self.arrive(landing, Arc::clone(&there));
        self.session.home_actions.clear();
        self.open_home()?;
        if self.is_signed_out() {
            self.session.home = there;
            return self.sign_in_again();
        }
        Ok(())
    }

    /// Writes down the way to the form that is at hand, and how it is filled in.
    fn write_login(&mut self) -> Result<(), Error> {
        let (Some(Login::Password { user, variable }), Some((form, submit))) =
            (&self.options.login, &self.here.offers.login)
        else {
            return Ok(());
        };
        let Some((name, password)) = self.here.offers.forms[*form].login_fields() else {
            return Ok(());
        };
        let mut steps = self.here.way.quick.clone();
        steps.extend(name.map(|field| Step::on(Action::Type, field.widget.clone()).with(user)));
        steps.push(
            Step::on(Action::Type, password.widget.clone()).with(Input::Env(variable.clone())),
        );
        steps.push(submit.clone());
        let file = self.run.folder().join("login.json");
        Scenario::new("Sign in", self.map.graph.url.clone(), steps).write(&file)?;
        self.session.sign_in = Some(running(&file));
        Ok(())
    }

    fn open_home(&mut self) -> Result<(), Error> {
        self.player.close_other_tabs()?;
        for step in &Arc::clone(&self.session.home).whole {
            self.attempt(step)?;
        }
        if let Some(reason) = self.report_way() {
            return Err(Error::Use(reason));
        }
        self.look_at_home()
    }

    fn look_at_home(&mut self) -> Result<(), Error> {
        let (spot, home) = (self.look()?, Arc::clone(&self.session.home));
        self.notice_faults(&home, false)?;
        self.arrive(spot, home);
        if self.session.home_actions.is_empty() {
            self.session.home_actions = self.here.actions.iter().flatten().copied().collect();
        }
        Ok(())
    }
}
