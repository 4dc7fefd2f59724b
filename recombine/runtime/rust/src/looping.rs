//! Runs each script in each round, for each user.

use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

use serde_json::json;
use tiny_http::{Request, Response, Server};

use crate::plan::Plan;
use crate::rounds::think;
use crate::user::User;
use crate::{Result, script};

const POLL_INTERVAL: Duration = Duration::from_millis(10);

/// Follows the plan in the folder of the package that Cargo is running.
pub fn run() -> ExitCode {
    let folder = PathBuf::from(std::env::var_os("CARGO_MANIFEST_DIR").unwrap_or(".".into()));
    let prepare = |mut plan: Plan| script::build(&mut plan.scripts, &folder).map(|()| plan);
    let outcomes =
        Plan::read(&folder).and_then(prepare).map_or_else(|error| vec![Err(error)], run_users);
    let errors: Vec<String> = outcomes.into_iter().filter_map(Result::err).collect();
    errors.iter().for_each(|error| eprintln!("{error}"));
    if errors.is_empty() { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}

fn run_users(plan: Plan) -> Vec<Result> {
    let users = if plan.checkpoint.is_some() { 1 } else { plan.users };
    let start = |user| {
        let own = Plan { user, ..plan.clone() };
        std::thread::spawn(move || Loop::new(own)?.run())
    };
    let threads: Vec<_> = (0..users).map(start).collect();
    threads
        .into_iter()
        .map(|thread| thread.join().unwrap_or(Err("a user has panicked".into())))
        .collect()
}

struct Loop {
    user: User,
    server: Server,
    /// Keeps other users of the machine from the browser.
    prefix: String,
    is_session_used: bool,
}

impl Loop {
    fn new(plan: Plan) -> Result<Self> {
        let server = Server::http("127.0.0.1:0").map_err(|error| error.to_string())?;
        let secret = std::hash::BuildHasher::hash_one(&std::hash::RandomState::new(), ());
        Ok(Self {
            user: User::new(plan),
            server,
            prefix: format!("/{secret:016x}/"),
            is_session_used: false,
        })
    }

    fn run(mut self) -> Result {
        while self.user.next_round()? {
            if let Err(error) = self.run_round() {
                self.user.rounds.fail(&error);
                self.user.session.must_forget = self.user.plan.checkpoint.is_none();
            }
        }
        self.user.rounds.conclude(&self.user.plan)
    }

    fn run_round(&mut self) -> Result {
        // leakhound decides itself which session a round begins in.
        self.is_session_used &= self.user.plan.checkpoint.is_none();
        for script in 0..self.user.plan.scripts.len() {
            for repetition in 0..self.user.plan.scripts[script].weight {
                self.run_with_fallbacks(script, repetition)?;
                think(&self.user.plan);
            }
        }
        Ok(())
    }

    fn run_with_fallbacks(&mut self, index: usize, repetition: u64) -> Result {
        self.user.session.must_forget |= self.user.plan.scripts[index].needs_new_session;
        let is_shared = self.is_session_used && !self.user.session.must_forget;
        let outcome = self.run_once(index, repetition);
        let User { plan, rounds, values, session, .. } = &mut self.user;
        let script = &mut plan.scripts[index];
        let may_keep_values =
            !script.has_passed && plan.checkpoint.is_none() && rounds.given.is_empty();
        match outcome {
            Ok(()) => {
                script.has_passed = true;
                script.has_shared_a_session |= is_shared;
                return Ok(());
            }
            Err(error) if is_shared && !script.has_shared_a_session => {
                println!(
                    "{} gets a new session each time, since in a used one: {error}",
                    script.name
                );
                script.needs_new_session = true;
            }
            // The app may know only the script's own values, such as the name of a product.
            Err(error) if may_keep_values && !values.generated().is_empty() => {
                println!("Trying the scripts' own values, since generated ones fail: {error}");
                (rounds.given, session.must_forget) = (values.generated(), true);
            }
            Err(error) => return Err(error),
        }
        self.run_with_fallbacks(index, repetition)
    }

    fn run_once(&mut self, index: usize, repetition: u64) -> Result {
        self.user.choose_values(repetition);
        (self.user.session.own_origin, self.is_session_used) = (None, true);
        let address = format!("http://{}{}", self.server.server_addr(), self.prefix);
        let mut running = self.user.plan.scripts[index].start(&address)?;
        let outcome = loop {
            match self.server.recv_timeout(POLL_INTERVAL).map_err(|error| error.to_string())? {
                Some(request) => self.serve(index, request),
                None => {
                    if let Some(outcome) = running.outcome() {
                        break outcome;
                    }
                }
            }
        };
        self.user.browser.take_back();
        self.user.session.login.take_if(|_| self.user.plan.scripts[index].signs_out);
        outcome
    }

    fn serve(&mut self, script: usize, mut request: Request) {
        let body = serde_json::from_reader(request.as_reader()).unwrap_or_default();
        let path = request.url().strip_prefix(&self.prefix).ok_or("no such address".into());
        let answer =
            path.and_then(|path| self.user.answer(script, request.method().as_str(), path, body));
        let failure = |message| json!({ "value": { "error": "unknown error", "message": message, "stacktrace": "" } });
        let (status, body) = answer.unwrap_or_else(|message| (500, failure(message)));
        let mut response = Response::from_data(body.to_string()).with_status_code(status);
        "Content-Type: application/json"
            .parse::<tiny_http::Header>()
            .into_iter()
            .for_each(|own| response.add_header(own));
        // A script that has gone is noticed by its process.
        let _ = request.respond(response);
    }
}
