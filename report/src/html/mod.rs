//! The report as one page that loads nothing.

mod charts;
mod coverage;
mod csv;
mod faults;
mod findings;
mod graph;
mod pictures;
mod ranking;

use base64::prelude::{BASE64_STANDARD, Engine};
use minijinja::{Environment, Value, context};
use sha2::{Digest, Sha256};

use crate::report::Part;
use crate::{Error, Outcome, Report, figures, text};
pub use charts::trace;
use pictures::{Pictures, ROOM_FOR_FAULTS, ROOM_FOR_STATES, ROOM_FOR_STEPS};

/// The style sheet of a report, for a page that shows its overview.
pub const STYLE: &str = concat!(
    include_str!(concat!(env!("OUT_DIR"), "/uPlot.min.css")),
    include_str!("../../web/report.css")
);
/// The script that draws `line-chart` elements, for the same.
pub const CHART_SCRIPT: &str = concat!(
    include_str!(concat!(env!("OUT_DIR"), "/uPlot.iife.min.js")),
    include_str!("../../web/line-chart.js")
);
const GRAPH_SCRIPTS: [&str; 2] = [
    include_str!(concat!(env!("OUT_DIR"), "/cytoscape.min.js")),
    include_str!("../../web/state-graph.js"),
];
const PAGE_SCRIPT: &str = include_str!("../../web/page.js");
const TEMPLATES: [(&str, &str); 4] = [
    ("page.html", include_str!("../../templates/page.html.jinja")),
    ("overview.html", include_str!("../../templates/overview.html.jinja")),
    ("finding.html", include_str!("../../templates/finding.html.jinja")),
    ("details.html", include_str!("../../templates/details.html.jinja")),
];
/// Of findings, faults, scripts and notices each. The result document has all.
const MOST_LISTED: usize = 500;
const LONGEST_TEXT: usize = 400;

impl Report {
    /// The whole report.
    pub fn to_html(&self) -> Result<String, Error> {
        let [mut of_steps, mut of_states, mut of_faults] =
            [ROOM_FOR_STEPS, ROOM_FOR_STATES, ROOM_FOR_FAULTS].map(Pictures::with_room);
        let graph = graph::view(self, &mut of_states);
        let mut scripts = vec![CHART_SCRIPT, PAGE_SCRIPT];
        scripts.extend(GRAPH_SCRIPTS.iter().filter(|_| graph.is_some()));
        let hash =
            |text: &&str| format!("'sha256-{}'", BASE64_STANDARD.encode(Sha256::digest(text)));
        let overview = self.overview(&mut of_steps, &mut of_faults);
        let page = context! {
            graph,
            style => STYLE,
            script_hashes => scripts.iter().map(hash).collect::<Vec<_>>().join(" "),
            page_scripts => scripts,
            ranking => ranking::view(&self.whole),
            csv => csv::address(&self.whole),
            pictures_left_out => of_steps.left_out + of_states.left_out + of_faults.left_out,
            version => env!("CARGO_PKG_VERSION"),
            ..overview
        };
        render("page.html", page)
    }

    /// Its first screen and the JVM's course, as a part of another page. Links lead into the report
    /// at `address`.
    pub fn to_html_overview(&self, address: &str) -> Result<String, Error> {
        let overview = self.overview(&mut Pictures::with_room(0), &mut Pictures::with_room(0));
        render("overview.html", context! { address, ..overview })
    }

    fn overview(&self, of_steps: &mut Pictures, of_faults: &mut Pictures) -> Value {
        let whole = &self.whole;
        let mut views = |all: &mut dyn Iterator<Item = &run::Finding>| -> Value {
            all.take(MOST_LISTED).map(|own| findings::view(self, own, of_steps)).collect()
        };
        let (grave, mild) =
            (views(&mut whole.grave_findings()), views(&mut whole.harmless_findings()));
        let faults = whole.exploration.faults.values().take(MOST_LISTED);
        let run = |part: &Part| {
            context! {
                name => part.folder.file_name().map(|name| name.to_string_lossy()),
                charts => charts::course(&part.summary),
            }
        };
        context! {
            told => self.answers(),
            facts => self.facts(),
            tone => match self.outcome() {
                // Known leaks do not fail the run, and are no good news either.
                Outcome::Clean if !whole.accepted.is_empty() => "accepted",
                Outcome::Clean => "good",
                Outcome::Incomplete => "open",
                _ => "bad",
            },
            is_running => self.is_running,
            started => whole.started,
            jvm => whole.jvm,
            finished => whole.finished,
            grave,
            mild,
            faults => faults.map(|own| faults::view(self, own, of_faults)).collect::<Value>(),
            scripts => whole.listed_scripts().count(),
            coverage => coverage::view(whole),
            cost => whole.cost.as_ref().map(text::coverage::cost),
            unjudged => self.scripts_without_a_verdict().collect::<Vec<_>>(),
            explored => whole.exploration.end,
            left_out => whole.exploration.left_out(),
            notices => whole.notices.iter().take(MOST_LISTED).collect::<Vec<_>>(),
            baseline => self.comparison.as_ref().map(|own| context! { tally => own.tally(), changes => own.changes() }),
            runs => self.parts.iter().map(run).collect::<Value>(),
            most_listed => MOST_LISTED,
        }
    }

    /// Which run this is.
    fn facts(&self) -> Vec<String> {
        let whole = &self.whole;
        let names = self.parts.iter().filter_map(|part| part.folder.file_name()?.to_str());
        let facts = [
            Some(format!("leakhound {}", whole.started.command)),
            Some(names.map(time_in_name).collect::<Vec<_>>().join(", ")),
            whole.seconds().map(figures::duration),
            whole.jvm.as_ref().map(|jvm| format!("Java {}", jvm.java_version)),
        ];
        facts.into_iter().flatten().filter(|own| !own.is_empty()).collect()
    }
}

/// A run's folder is named like `2026-01-31T094500Z`, unless somebody has renamed it.
fn time_in_name(name: &str) -> String {
    let time = name.split_once('T').and_then(|(day, time)| {
        let (hour, minute, second) = (time.get(..2)?, time.get(2..4)?, time.get(4..7)?);
        humantime::parse_rfc3339(&format!("{day}T{hour}:{minute}:{second}")).ok()?;
        Some(format!("{day} {hour}:{minute} UTC"))
    });
    time.unwrap_or_else(|| name.into())
}

fn render(name: &str, values: Value) -> Result<String, Error> {
    let mut environment = Environment::new();
    environment.set_trim_blocks(true);
    environment.set_lstrip_blocks(true);
    environment.add_filter("grouped", figures::grouped);
    environment.add_filter("excerpt", |text: &str| match text.char_indices().nth(LONGEST_TEXT) {
        Some((end, _)) => format!("{}...", &text[..end]),
        None => text.into(),
    });
    environment.add_filter("counted", |count: f64, one: &str, many: &str| {
        figures::counted(count, one, many)
    });
    let added =
        TEMPLATES.into_iter().try_for_each(|(name, text)| environment.add_template(name, text));
    let page = added.and_then(|()| environment.get_template(name)?.render(values));
    page.map_err(|error| Error::Rendering(error.to_string()))
}
