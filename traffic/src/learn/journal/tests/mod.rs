//! A browser uses a small app in memory, and a player repeats what it learns over a socket.

mod identity;
mod pages;
mod refusals;
mod scripts;
mod session_ids;
mod visits;
mod wizards;

use std::collections::{BTreeMap, BTreeSet};
use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpListener;
use std::sync::{Arc, Mutex, MutexGuard};

use hyper::header::HeaderName;
use supervise::Cancel;
use url::Url;

use crate::round::{Exchange, redirect_target};
use crate::routine::Source;
use crate::{Journal, Miss, Player, Recipe, Round, SeenRequest, Use, Visitor};

const FORM: (&str, &str) = ("content-type", "application/x-www-form-urlencoded");

type Headers<'a> = &'a [(&'a str, &'a str)];
type Answer = (u16, Vec<(&'static str, String)>, String);

trait App: Default + Send + 'static {
    fn answer(&mut self, request: &Exchange) -> Answer;
}

fn ok(body: impl ToString) -> Answer {
    (200, Vec::new(), body.to_string())
}

fn redirect(to: impl Into<String>) -> Answer {
    (302, vec![("location", to.into())], String::new())
}

fn policy(fields: &[(&str, &str)]) -> Vec<Use> {
    let usage = |&(name, _): &(&str, &str)| match name {
        "password" | "secret" => Use::Secret,
        "date" => Use::Fixed,
        _ => Use::Free,
    };
    fields.iter().map(usage).collect()
}

fn request(line: &str, headers: Headers, body: &str) -> Exchange {
    let (method, target) = line.split_once(' ').unwrap();
    let header = |(name, value): &(&str, &str)| {
        (name.parse::<HeaderName>().unwrap(), value.parse().unwrap())
    };
    Exchange {
        method: method.parse().unwrap(),
        target: target.into(),
        headers: headers.iter().map(header).collect(),
        body: body.into(),
        is_whole: true,
        ..Exchange::default()
    }
}

fn answered(mut exchange: Exchange, (status, headers, body): Answer) -> Exchange {
    (exchange.status, exchange.answer) = (status.try_into().unwrap(), body.into());
    for (name, value) in headers {
        exchange.answer_headers.append(name, value.parse().unwrap());
    }
    exchange
}

fn round(exchanges: Vec<Exchange>, typed: &[&str]) -> Round {
    Round { exchanges, ..Round::default() }
        .with_typed(typed.iter().map(|&text| text.into()).collect())
}

fn field(request: &Exchange, name: &str) -> String {
    let mut pairs = request.query().chain(url::form_urlencoded::parse(&request.body));
    pairs.find(|(own, _)| own == name).map(|(_, value)| value.into()).unwrap_or_default()
}

fn token(serial: u64) -> String {
    format!("{:032x}", fastrand::Rng::with_seed(serial).u128(..))
}

struct Browser<A> {
    app: Arc<Mutex<A>>,
    url: Url,
    cookies: BTreeMap<String, String>,
    sent: Vec<Exchange>,
    journal: Journal,
}

impl<A: App> Browser<A> {
    fn new() -> Self {
        let (listener, app) =
            (TcpListener::bind("127.0.0.1:0").unwrap(), Arc::<Mutex<A>>::default());
        let url = format!("http://{}", listener.local_addr().unwrap()).parse().unwrap();
        let served = Arc::clone(&app);
        std::thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                let mut reader = BufReader::new(&stream);
                let lines = reader.by_ref().lines().map(Result::unwrap);
                let head: Vec<String> = lines.take_while(|line| !line.is_empty()).collect();
                let headers: Vec<_> =
                    head.iter().filter_map(|line| line.split_once(": ")).collect();
                let mut asked = request(head[0].trim_end_matches(" HTTP/1.1"), &headers, "");
                let length = asked.header("content-length").parse().unwrap_or(0);
                reader.take(length).read_to_end(&mut asked.body).unwrap();
                let (status, headers, body) = served.lock().unwrap().answer(&asked);
                let headers =
                    headers.iter().map(|(name, value)| [name, ": ", value, "\r\n"].concat());
                let answer =
                    format!("HTTP/1.0 {status} -\r\n{}\r\n{body}", String::from_iter(headers));
                (&stream).write_all(answer.as_bytes()).unwrap();
            }
        });
        Self { app, url, cookies: BTreeMap::new(), sent: Vec::new(), journal: Journal::default() }
    }

    fn app(&self) -> MutexGuard<'_, A> {
        self.app.lock().unwrap()
    }

    /// Keeps cookies, follows redirects, and gives the last answer.
    fn send(&mut self, line: &str, headers: Headers, body: &str) -> String {
        let cookies: Vec<String> =
            self.cookies.iter().map(|(name, value)| format!("{name}={value}")).collect();
        let asked = request(line, &[headers, &[("cookie", &cookies.join("; "))]].concat(), body);
        let answer = self.app().answer(&asked);
        let cookies = answer.1.iter().filter(|(name, _)| *name == "set-cookie");
        let pairs = cookies.filter_map(|(_, cookie)| cookie.split(';').next()?.split_once('='));
        self.cookies.extend(pairs.map(|(name, value)| (name.into(), value.into())));
        let (text, exchange) = (answer.2.clone(), answered(asked, answer));
        let next = redirect_target(&exchange.target, &exchange.answer_headers);
        self.sent.push(exchange);
        next.map_or(text, |next| self.get(&next))
    }

    fn get(&mut self, target: &str) -> String {
        self.send(&format!("GET {target}"), &[], "")
    }

    fn sign_in(&mut self, typed: &[&str]) {
        self.journal.begin_session(round(std::mem::take(&mut self.sent), typed));
    }

    fn step(&mut self, typed: &[&str]) -> Vec<SeenRequest> {
        self.journal.add(round(std::mem::take(&mut self.sent), typed))
    }

    /// Plays a stored recipe as an engine does, with five repetitions.
    fn play(&self, recipe: &Recipe) -> Result<(), Miss> {
        let stored = serde_json::to_string(&recipe.routine).unwrap();
        let mut routine: crate::Routine = serde_json::from_str(&stored).unwrap();
        let is_secret = |(_, own): &(String, Source)| matches!(own, Source::Secret { .. });
        routine.values.extend(recipe.routine.values.clone().into_iter().filter(is_secret));
        let mut player = Player::new(&self.url, routine, &Cancel::new()).unwrap();
        let inputs = recipe.routine.inputs(recipe.repeated.clone());
        let typed = inputs.into_keys().filter(|name| name.starts_with("typed")).collect();
        let (mut visitor, none) = (Visitor::default(), BTreeSet::new());
        player.play(&mut visitor, 0..recipe.sign_in, &none)?;
        player.play(&mut visitor, recipe.sign_in..recipe.repeated.start, &none)?;
        for _ in 0..5 {
            player.rest();
            player.play(&mut visitor, recipe.repeated.clone(), &typed)?;
        }
        assert!(player.requests_sent() >= 5);
        player.play(&mut visitor, recipe.repeated.end..recipe.routine.len(), &none)
    }

    fn first_that_works(&self, action: &SeenRequest) -> Recipe {
        let mut misses = Vec::new();
        for recipe in self.journal.recipes(action, &policy) {
            match self.play(&recipe) {
                Ok(()) => return recipe,
                Err(miss) => misses.push((recipe.routine.step_names(), miss)),
            }
        }
        panic!("no recipe works for {}: {misses:#?}", action.name());
    }
}

/// The steps that run once after signing in, and those that are repeated.
fn outline(recipe: &Recipe) -> String {
    let names = recipe.routine.step_names();
    let (once, repeated) =
        (&names[recipe.sign_in..recipe.repeated.start], &names[recipe.repeated.clone()]);
    format!("{} | {}", once.join(", "), repeated.join(", ")).trim().into()
}

#[test]
fn a_long_journal_stays_small_and_keeps_how_a_record_was_made() {
    let mut journal = Journal::default();
    let mut add = |line, body, answer| {
        journal.add(round(vec![answered(request(line, &[], body), answer)], &[]))
    };
    add("POST /notes", "{}", ok(r#"{"id":7}"#));
    (0..80).for_each(|_| drop(add("GET /news", "", ok("x".repeat(1 << 20)))));
    let deletion = add("DELETE /notes/7", "", ok("")).remove(0);

    assert!(journal.entries.len() < 55);
    assert_eq!(outline(&journal.recipes(&deletion, &policy)[0]), "| POST /notes, DELETE /notes/*");
}

#[test]
fn a_player_can_move_to_another_thread() {
    let player =
        Player::new(&"http://127.0.0.1".parse().unwrap(), Default::default(), &Cancel::new())
            .unwrap();
    assert_eq!(std::thread::spawn(move || player.requests_sent()).join().unwrap(), 0);
}
