//! The report as one page that loads nothing.

mod charts;
mod coverage;
mod findings;
mod graph;
mod pictures;
mod ranking;

use base64::prelude::{BASE64_STANDARD, Engine};
use minijinja::{Environment, Value, context};
use run::Verdict;
use sha2::{Digest, Sha256};

use crate::report::Part;
use crate::{Error, Outcome, Report, text};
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
            csv => findings::as_csv(&self.whole.findings),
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
        let mut findings: Vec<_> = whole.findings.iter().collect();
        findings.sort_by_key(|own| {
            let rounds = own.exhaustion.as_ref().map_or(u64::MAX, |end| end.rounds);
            (own.verdict, whole.accepted.contains(&own.fingerprint), rounds)
        });
        let is_open = |own: &&run::Finding| {
            whole.findings.iter().all(|found| found.fingerprint != own.fingerprint)
        };
        let suspects = whole.suspects.iter().filter(is_open).filter(|_| whole.finished.is_none());
        let suspect =
            |own: &run::Finding| context! { headline => own.headline, rate => text::rate(own) };
        let ends =
            whole.with(Verdict::Leak).filter_map(|own| Some((own.exhaustion.as_ref()?, own)));
        let soonest = ends.min_by_key(|(end, _)| end.rounds);
        let fault = |fault: &run::Fault| {
            let has_it = |part: &&Part| {
                part.summary.exploration.faults.values().any(|own| own.scenario == fault.scenario)
            };
            let folder = self.parts.iter().find(has_it).map_or(self.folder(), |part| &part.folder);
            context! {
                picture => of_faults.embed(folder, fault.screenshot.as_ref()),
                command => shlex::try_join(["leakhound", "replay", &fault.scenario]).ok(),
                ..Value::from_serialize(fault)
            }
        };
        let run = |part: &Part| {
            context! {
                name => part.folder.file_name().map(|name| name.to_string_lossy()),
                charts => charts::course(&part.summary),
            }
        };
        context! {
            headline => self.headline(),
            tone => match self.outcome() {
                Outcome::Clean => "good",
                Outcome::Incomplete => "open",
                _ => "bad",
            },
            is_running => self.is_running,
            started => whole.started,
            jvm => whole.jvm,
            finished => whole.finished,
            duration => whole.finished.as_ref().map(|own| text::duration(own.seconds)),
            findings => findings.iter().take(MOST_LISTED).map(|own| findings::view(self, own, of_steps)).collect::<Value>(),
            suspects => suspects.map(suspect).collect::<Value>(),
            soonest => soonest.map(|(end, leak)| context! { time => text::time_to(end), text => text::exhaustion(leak) }),
            faults => whole.exploration.faults.values().take(MOST_LISTED).map(fault).collect::<Value>(),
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
}

fn render(name: &str, values: Value) -> Result<String, Error> {
    let mut environment = Environment::new();
    environment.set_trim_blocks(true);
    environment.set_lstrip_blocks(true);
    environment.add_filter("grouped", text::grouped);
    environment.add_filter("excerpt", |text: &str| match text.char_indices().nth(LONGEST_TEXT) {
        Some((end, _)) => format!("{}...", &text[..end]),
        None => text.into(),
    });
    environment
        .add_filter("counted", |count: f64, one: &str, many: &str| text::counted(count, one, many));
    let added =
        TEMPLATES.into_iter().try_for_each(|(name, text)| environment.add_template(name, text));
    let page = added.and_then(|()| environment.get_template(name)?.render(values));
    page.map_err(|error| Error::Rendering(error.to_string()))
}
