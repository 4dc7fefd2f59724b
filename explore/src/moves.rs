//! What can be done on a page.

use std::sync::LazyLock;

use regex::Regex;
use rustc_hash::FxHashMap;
use scenario::{Action, Query, Step, Widget};
use uaes::{Element, Node, Page};
use url::{Position, Url};

use crate::Options;
use crate::forms::{Field, Filling, Form, Kind};
use crate::guard::{Guard, Signs, removes};
use crate::menus;
use crate::places::{is_dialog, is_shared, tag_path};
use crate::route::{Route, fragment_route, query_shape, without_fragment};
use crate::states::Class;
use crate::words::{MARK, hash, is_made_up, pattern, without_data, words};

/// Of links that differ only in an id.
const MOST_ALIKE_LINKS: usize = 2;
/// More buttons than this around some fields are a toolbar, and not the fields' own.
const MOST_BUTTONS_OF_LOOSE_FIELDS: usize = 3;
/// In levels up to the element that has both.
const FARTHEST_FROM_ITS_BUTTON: usize = 5;
const MOST_OPTIONS: usize = 3;

static SIGNS_IN: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"\b((log|sign) ?(in|on)|auth(enticate)?|security check|sessions? new|anmelden|connexion|iniciar sesi[oó]n|entrar|войти)\b|登录|登入|ログイン|로그인",
    )
});
static LEADS_TO_LOGIN: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"\b(account|profile|admin|dashboard)\b"));

/// How an action is done.
#[derive(Clone)]
pub(crate) enum Deed {
    /// With these very steps.
    Steps(Vec<Step>),
    /// By clicking a link that does no more than load its address.
    Link(Step, Url),
    /// By filling in one of the page's forms, and then this step.
    Submit(usize, Filling, Step),
    /// By giving one field of a form a value, and then this step.
    Set(usize, usize, Option<Step>),
}

pub(crate) struct Move {
    /// Equal for the same action on another visit.
    pub(crate) key: u64,
    /// Equal for the same action in another state.
    pub(crate) identity: u64,
    /// Equal for actions that stand together, and so may well be alike.
    pub(crate) family: u64,
    pub(crate) promise: f64,
    pub(crate) description: String,
    /// Whether it may send a form.
    pub(crate) posts: bool,
    /// Whether it is worth a visit, however little the links around it have shown.
    pub(crate) is_in_menu: bool,
    pub(crate) deed: Deed,
}

#[derive(Default)]
pub(crate) struct Offers {
    pub(crate) moves: Vec<Move>,
    pub(crate) forms: Vec<Form>,
    /// A form to sign in with, and the step that sends it.
    pub(crate) login: Option<(usize, Step)>,
    /// Descriptions, with the reasons.
    pub(crate) skipped: Vec<(String, &'static str)>,
}

/// What the offers depend on, beside the page.
#[derive(Clone, Copy)]
pub(crate) struct Outlook<'a> {
    pub(crate) options: &'a Options,
    pub(crate) guard: &'a Guard,
    pub(crate) class: Class,
    pub(crate) seeks_login: bool,
}

impl Offers {
    pub(crate) fn of_dialog(text: &str, outlook: Outlook) -> Self {
        let mut offers = Self::default();
        offers.add_plain(Step::new(Action::Dismiss), 0.9, outlook);
        match outlook.guard.objection_to_dialog(text) {
            Some(reason) => {
                offers.skipped.push((format!("accept the dialog \"{text:.80}\""), reason))
            }
            None => {
                // A prompt for an address or a command gets no made-up answer.
                let is_free = recombine::roles(&[(text, "some words")]) == [recombine::Role::Text];
                let answer = is_free.then(|| scenario::Input::Fresh(format!("{MARK}reply")));
                let mut step = Step::new(Action::Accept);
                step.input = answer;
                offers.add_plain(step, 1.0, outlook);
                offers.moves[1].description = "accept the dialog".into();
            }
        }
        offers
    }

    pub(crate) fn of_page(page: &Page, outlook: Outlook) -> Self {
        let placed =
            page.elements.iter().filter_map(|element| Some((element, page.node_of(element)?)));
        let mut placed: Vec<_> = placed.collect();
        // Of a list's rows, those that the explorer has made itself are the ones to act on.
        placed.sort_by_cached_key(|&(element, node)| {
            element.row.is_some() && !node.row().is_some_and(|row| is_made_up(row.text()))
        });
        let mut reader = Reader {
            page,
            outlook,
            offers: Self::default(),
            owners: Vec::new(),
            loose: Vec::new(),
            seen: FxHashMap::default(),
        };
        let controls: Vec<_> = placed
            .into_iter()
            .filter(|&(element, node)| !reader.add_field(element, node))
            .collect();
        let loose_buttons = controls
            .iter()
            .map(|&(_, node)| node)
            .filter(|node| node.form().is_none() && node.tag() != "a");
        let loose_buttons: Vec<Node> = loose_buttons.collect();
        for &(element, node) in &controls {
            reader.add_control(element, node, &loose_buttons);
        }
        reader.add_field_moves(&controls);
        reader.offers
    }

    /// An action on no widget.
    pub(crate) fn add_plain(&mut self, step: Step, promise: f64, outlook: Outlook) {
        let class = outlook.class;
        let state = (step.action != Action::CloseTab).then_some(class.state);
        let (key, identity) = (hash((state, step.action)), hash((class.route, step.action)));
        // Where a few pages load nothing more when scrolled, a hunt need not try the rest.
        let family = if outlook.options.is_looping() { hash(step.action) } else { identity };
        let description = step.to_string();
        self.moves.push(Move {
            key,
            identity,
            family,
            promise,
            description,
            posts: true,
            is_in_menu: false,
            deed: Deed::Steps(vec![step]),
        });
    }
}

struct Reader<'a> {
    page: &'a Page,
    outlook: Outlook<'a>,
    offers: Offers,
    /// For each form: its element, or the one around its fields.
    owners: Vec<Node<'a>>,
    /// The fields that are in no form.
    loose: Vec<(&'a Element, Node<'a>)>,
    /// How many controls of each kind the page has had so far.
    seen: FxHashMap<u64, usize>,
}

impl<'a> Reader<'a> {
    fn add_field(&mut self, element: &'a Element, node: Node<'a>) -> bool {
        let Some(field) = self.field(element, node) else { return false };
        self.offers.skipped.extend(
            field.objection.map(|reason| (format!("change {}", field.widget.description), reason)),
        );
        if field.is_left_empty(self.outlook.options.pool.as_ref()) {
            let reason = "it asks for a host, a path or a command, which only --pool can give";
            self.offers.skipped.push((format!("type in {}", field.widget.description), reason));
        }
        let owner = node.form().unwrap_or_else(|| {
            self.loose.push((element, node));
            node
        });
        let is_repeated = owner == node
            && self.count(hash((field.key(), element.row.as_ref().map(|row| &row.kind)))) > 0;
        if !(is_repeated && element.row.is_some()) {
            let form = self.form_of(owner);
            self.offers.forms[form].add(field);
        }
        true
    }

    fn field(&self, element: &Element, node: Node) -> Option<Field> {
        (element.constraints.is_some() || element.checked.is_some())
            .then(|| Field::of(element, node, widget(element, node), self.outlook.guard))?
    }

    fn form_of(&mut self, owner: Node<'a>) -> usize {
        self.owners.iter().position(|&own| own == owner).unwrap_or_else(|| {
            self.owners.push(owner);
            self.offers.forms.push(Form::default());
            self.owners.len() - 1
        })
    }

    /// The fields that a button in no form stands next to.
    fn loose_form(&mut self, button: Node<'a>, buttons: &[Node]) -> Option<usize> {
        let is_near = |above: Node, field: Node| {
            field.ancestors().take(FARTHEST_FROM_ITS_BUTTON).any(|own| own == above)
                && is_shared(field) == is_shared(button)
        };
        let mut around = button.ancestors().take(FARTHEST_FROM_ITS_BUTTON);
        let around =
            around.find(|&above| self.loose.iter().any(|&(_, field)| is_near(above, field)))?;
        let count = buttons.iter().filter(|&&own| around.contains(own)).count();
        let is_apart = button
            .row()
            .is_some_and(|row| row.tag() != "tr" && (row == around || !row.contains(around)));
        if is_apart || (count > MOST_BUTTONS_OF_LOOSE_FIELDS && !is_dialog(around)) {
            return None;
        }
        let form = self.form_of(around);
        if self.offers.forms[form].fields.is_empty() {
            let inside = self.loose.iter().filter(|&&(_, node)| around.contains(node));
            let fields: Vec<_> =
                inside.filter_map(|&(element, node)| self.field(element, node)).collect();
            fields.into_iter().for_each(|field| self.offers.forms[form].add(field));
        }
        Some(form)
    }

    fn count(&mut self, kind: u64) -> usize {
        let count = self.seen.entry(kind).or_default();
        *count += 1;
        *count - 1
    }

    fn add_control(&mut self, element: &'a Element, node: Node<'a>, loose_buttons: &[Node]) {
        let target = element.href.as_ref().and_then(|href| href.parse::<Url>().ok());
        let raw = node.attribute("href").unwrap_or_default().trim();
        let is_within = |url: &Url| {
            (raw.is_empty()
                || raw.starts_with('#')
                || (url.fragment().is_some()
                    && without_fragment(url) == without_fragment(&self.page.url)))
                && fragment_route(url).is_none()
        };
        match target.filter(|url| url.scheme() != "javascript" && !is_within(url)) {
            Some(url) if !self.outlook.options.is_inside(&url) => {}
            Some(url) => self.add_link(element, node, url),
            None => self.add_button(element, node, loose_buttons),
        }
        for hidden in &element.reveals {
            self.add_revealed(element, node, hidden);
        }
    }

    fn is_refused(&mut self, element: &Element, node: Node, target: &str) -> bool {
        let markup = ["id", "name", "title", "onclick", "data-action", "data-url", "data-confirm"];
        let markup = markup.map(|name| node.attribute(name).unwrap_or_default()).join(" ");
        let objection =
            self.outlook.guard.objection(Signs { name: &element.name, markup: &markup, target });
        self.offers.skipped.extend(
            objection.map(|reason| (format!("click {}", element.widget().description), reason)),
        );
        objection.is_some()
    }

    fn add_link(&mut self, element: &Element, node: Node, url: Url) {
        let route = Route::of(&url);
        let acts = ["onclick", "data-method", "download"]
            .map(|name| node.attribute(name).map(without_data));
        let opens_tab = node.attribute("target").is_some_and(|target| target == "_blank");
        let is_looping = self.outlook.options.is_looping();
        let is_entry = is_looping && menus::is_entry(node);
        let name = (is_entry && menus::has_numbered_name(&url)).then(|| url.path());
        let kind = hash((&route, query_shape(&url), &acts, opens_tab, name));
        // The same link twice is one action, and one to another record is a second.
        if self.count(hash((kind, &url))) > 0 {
            return;
        }
        let instance = self.count(kind);
        if instance >= MOST_ALIKE_LINKS
            || self.is_refused(element, node, &url[Position::BeforePath..])
        {
            return;
        }
        let text = words(&format!("{} {}", element.name, url.path()));
        let promise = match () {
            () if self.outlook.seeks_login && SIGNS_IN.is_match(&text) => 100.0,
            () if self.outlook.seeks_login && LEADS_TO_LOGIN.is_match(&text) => 10.0,
            () if instance > 0 => 0.15,
            () if removes(&text) => 0.4,
            () if route == Route::of(&self.page.url) => 0.6,
            () => 1.0,
        };
        let is_scripted = |name: &str| {
            name.starts_with("on")
                || name.starts_with("data-")
                || name.starts_with("hx-")
                || matches!(name, "target" | "download")
        };
        let whole = self.page.url.join(raw_target(node)).ok();
        let is_plain = !node.attribute_names().any(is_scripted)
            && element.locator.path().len() == 1
            && url.fragment().is_none()
            && whole
                .is_some_and(|whole| whole.query() == url.query() && !whole.path().contains(';'));
        let step = Step::on(Action::Click, widget(element, node));
        let neighbours = hash((tag_path(node), route.parent()));
        // Records are mostly kept below the name of their kind.
        let has_own_name = name.is_none()
            || route.parent().is_empty()
            || self.count(hash((neighbours, without_data(&element.name)))) == 0;
        self.offers.moves.push(Move {
            key: hash((kind, instance)),
            identity: kind,
            family: match instance {
                0 => neighbours,
                _ if is_looping => hash("second records"),
                _ => kind,
            },
            is_in_menu: is_entry && instance == 0 && has_own_name,
            promise,
            description: step.to_string(),
            posts: acts.iter().any(Option::is_some),
            deed: if is_plain { Deed::Link(step, url) } else { Deed::Steps(vec![step]) },
        });
    }

    /// What a control is known by, whichever row or state it is in. `None` for a later row's.
    fn identity(&mut self, element: &Element, node: Node) -> Option<u64> {
        let route = (!is_shared(node)).then_some(self.outlook.class.route);
        let name = without_data(&element.name);
        // In rows, a name that each row has for itself is data, and one that they share is a verb.
        let is_data = element.row.as_ref().is_some_and(|row| {
            let same = |own: &&Element| own.row.as_ref().is_some_and(|own| own.kind == row.kind);
            row.instances > 5
                && self
                    .page
                    .elements
                    .iter()
                    .filter(same)
                    .take(6)
                    .filter(|own| own.name == element.name)
                    .count()
                    < 2
        });
        let kind = hash((
            route,
            tag_path(node),
            Some(name).filter(|_| !is_data),
            node.lasting("name"),
            node.lasting("id"),
        ));
        let is_in_rows = element.row.is_some() || (node.row().is_some() && element.name.is_empty());
        let place = is_in_rows.then(|| node.index());
        match self.count(hash((kind, place))) {
            1.. if is_in_rows => None,
            earlier => Some(hash((kind, place, earlier.min(MOST_OPTIONS)))),
        }
    }

    fn push(&mut self, identity: u64, promise: f64, description: String, deed: Deed, node: Node) {
        let state = (!is_shared(node)).then_some(self.outlook.class.state);
        // A form that shows its errors is the same form.
        let promise = if self.outlook.class.shows_errors { promise / 2.0 } else { promise };
        let family = match &deed {
            Deed::Steps(steps) => {
                // A hunt has to try "Delete", however little "Follow" next to it has shown.
                let name = self.outlook.options.is_looping().then(|| without_data(&description));
                hash((tag_path(node), node.lasting("id"), steps[0].action, name))
            }
            _ => identity,
        };
        self.offers.moves.push(Move {
            key: hash((state, identity)),
            identity,
            family,
            promise,
            description,
            posts: true,
            is_in_menu: false,
            deed,
        });
    }

    fn add_button(&mut self, element: &Element, node: Node<'a>, loose_buttons: &[Node]) {
        let Some(identity) = self.identity(element, node) else { return };
        let is_button =
            matches!(node.tag(), "button" | "input") && node.attribute("type") != Some("reset");
        let target = self.target_of(node);
        if self.is_refused(element, node, if is_button { &target } else { raw_target(node) }) {
            return;
        }
        let promise = if removes(&element.name) { 0.4 } else { 1.0 };
        let form = match node.form() {
            Some(form) => is_button.then(|| self.form_of(form)),
            None => (node.tag() != "a").then(|| self.loose_form(node, loose_buttons)).flatten(),
        };
        for action in std::iter::once(&element.action).chain(&element.other_actions) {
            let (action, share) = match action {
                uaes::Action::Click if node.tag() == "a" => (Action::Click, 0.6),
                uaes::Action::Click => (Action::Click, 1.0),
                uaes::Action::DoubleClick => (Action::DoubleClick, 0.8),
                uaes::Action::Hover
                    if element.action == uaes::Action::Hover && element.reveals.is_empty() =>
                {
                    (Action::Hover, 0.3)
                }
                _ => continue,
            };
            let step = Step::on(action, widget(element, node));
            match form.filter(|_| action == Action::Click) {
                Some(form) => self.add_submit(form, identity, promise, step, node),
                None => self.push(
                    hash((identity, action)),
                    promise * share,
                    step.to_string(),
                    Deed::Steps(vec![step]),
                    node,
                ),
            }
        }
    }

    /// Where a control's form is sent.
    fn target_of(&self, node: Node) -> String {
        let action = node
            .attribute("formaction")
            .or(node.form().map(|form| form.attribute("action").unwrap_or_default()));
        let url = action.and_then(|action| self.page.url.join(action).ok());
        url.map(|url| url[Position::BeforePath..].into()).unwrap_or_default()
    }

    /// To a hunt, a form that names its address is the same on every page.
    fn destination(&self, button: Node, step: &Step) -> Option<u64> {
        let form = button.form().filter(|_| self.outlook.options.is_looping())?;
        form.attribute("action").filter(|own| !own.is_empty() && !own.contains(['#', ':']))?;
        let url = self.page.url.join(&self.target_of(button)).ok()?;
        let name = menus::has_numbered_name(&url).then(|| url.path());
        let markup = ["name", "value", "id"].map(|own| button.attribute(own).map(without_data));
        let is_dispatch = |field: &Node| field.attribute("type") == Some("hidden");
        let dispatch = form.children().filter(is_dispatch).filter_map(|own| own.lasting("value"));
        let sender = (without_data(&step.to_string()), markup, dispatch.collect::<Vec<_>>());
        Some(hash((Route::of(&url), query_shape(&url), name, form.attribute("method"), sender)))
    }

    fn add_submit(&mut self, at: usize, identity: u64, promise: f64, step: Step, node: Node) {
        let form = &self.offers.forms[at];
        if form.changes_a_password() {
            return self.offers.skipped.push((step.to_string(), "it changes access"));
        }
        let is_main = node.form().is_none() || !matches!(node.attribute("type"), Some("button"));
        let hints = words(&format!(
            "{step} {} {} {} {}",
            self.target_of(node),
            &self.page.url[Position::BeforePath..],
            self.page.title,
            // Its button may be disabled until it is filled in, and so be no control yet.
            if form.fields.len() <= 3 { node.text() } else { "" },
        ));
        if form.login_fields().is_some()
            && is_main
            && (SIGNS_IN.is_match(&hints) || self.outlook.class.state == 0)
        {
            self.offers.login.get_or_insert((at, step.clone()));
        }
        let identity = self.destination(node, &step).filter(|_| is_main).unwrap_or(identity);
        let (key, mut fillings) = (form.key(), form.fillings());
        if !is_main || self.outlook.options.is_looping() || self.count(hash(("submit", at))) > 0 {
            fillings.truncate(1);
        }
        for filling in fillings {
            let (share, how) = match filling {
                Filling::Full => (1.0, ""),
                Filling::Least => (0.5, ", with only what is required"),
                Filling::Wrong => (0.45, ", with wrong values"),
            };
            let deed = Deed::Submit(at, filling, step.clone());
            self.push(
                hash((identity, key, filling)),
                promise * share,
                format!("{step}{how}"),
                deed,
                node,
            );
        }
    }

    fn add_revealed(&mut self, trigger: &Element, node: Node, hidden: &Element) {
        let Some(own) = self.page.node_of(hidden).filter(|_| hidden.action == uaes::Action::Click)
        else {
            return;
        };
        let target =
            hidden.href.as_ref().and_then(|href| href.parse::<Url>().ok()).filter(Url::has_host);
        let is_outside = target.as_ref().is_some_and(|url| !self.outlook.options.is_inside(url));
        let identity = hash((tag_path(own), without_data(&hidden.name), own.lasting("class")));
        if is_outside || self.count(identity) > 0 || self.is_refused(hidden, own, raw_target(own)) {
            return;
        }
        let click = Step::on(Action::Click, widget(hidden, own));
        let (description, hover) =
            (click.to_string(), Step::on(Action::Hover, widget(trigger, node)));
        self.push(identity, 0.7, description, Deed::Steps(vec![hover, click]), node);
    }

    /// A field in no form may act by itself, and a form with no button is sent with Enter.
    fn add_field_moves(&mut self, controls: &[(&Element, Node)]) {
        for (at, owner) in self.owners.clone().into_iter().enumerate() {
            let is_form = owner.tag() == "form";
            if !is_form && self.loose.iter().all(|&(_, node)| node != owner) {
                continue;
            }
            let sends =
                |node: Node| node.form() == Some(owner) && matches!(node.tag(), "button" | "input");
            let has_button = controls.iter().any(|&(_, node)| sends(node));
            let form = &self.offers.forms[at];
            let enter = |field: &Field| Step::on(Action::Press, field.widget.clone()).with("Enter");
            let route = (!is_shared(owner)).then_some(self.outlook.class.route);
            let mut moves = Vec::new();
            for (index, field) in
                form.fields.iter().enumerate().filter(|(_, field)| field.objection.is_none())
            {
                let is_sent_anyway = is_form && has_button && !field.acts;
                if is_sent_anyway && self.outlook.options.is_looping() {
                    continue;
                }
                let promise = if is_sent_anyway { 0.1 } else { 0.8 };
                let (identity, name) =
                    (hash((route, field.key(), tag_path(owner))), &field.widget.description);
                match field.kind {
                    Kind::Text if !is_form => moves.push((
                        identity,
                        1.0,
                        format!("type in {name}"),
                        Deed::Set(at, index, Some(enter(field))),
                    )),
                    Kind::File if !is_form => moves.push((
                        identity,
                        1.0,
                        format!("upload to {name}"),
                        Deed::Set(at, index, None),
                    )),
                    Kind::Select if field.choices() > 1 => moves.push((
                        identity,
                        promise,
                        format!("select in {name}"),
                        Deed::Set(at, index, None),
                    )),
                    Kind::Checkbox | Kind::Radio => {
                        let step = Step::on(Action::Click, field.widget.clone());
                        let label = (field.kind == Kind::Radio).then_some(name);
                        moves.push((
                            hash((identity, label)),
                            promise,
                            step.to_string(),
                            Deed::Steps(vec![step]),
                        ));
                    }
                    _ => {}
                }
            }
            let last =
                form.fields.iter().rfind(|field| matches!(field.kind, Kind::Text | Kind::Password));
            let target = self.target_of(owner.children().next().unwrap_or(owner));
            let is_safe = self
                .outlook
                .guard
                .objection(Signs { target: &target, ..Signs::default() })
                .is_none();
            if let Some(step) = last.filter(|_| is_form && !has_button && is_safe).map(enter) {
                self.add_submit(at, hash(route), 1.0, step, owner);
            }
            for (identity, promise, description, deed) in moves {
                if (is_safe || !is_form) && self.count(identity) == 0 {
                    self.push(identity, promise, description, deed, owner);
                }
            }
        }
    }
}

fn raw_target(node: Node<'_>) -> &str {
    node.attribute("href").unwrap_or_default()
}

/// Each replay makes up other words, so an element that is known by one is known by the mark.
fn widget(element: &Element, node: Node) -> Widget {
    let mut widget = element.widget();
    let is_plain =
        widget.locator.iter().all(|query| query.enter != Some(scenario::Boundary::Shadow));
    let row = node.row().filter(|row| {
        is_made_up(row.text())
            && (element.row.is_some() || node.form().is_none_or(|form| row.contains(form)))
    });
    let is_known_by_data = widget.locator.last().is_some_and(|last| is_made_up(last.text()));
    let holder = std::iter::once(node).chain(node.ancestors()).find(|own| is_made_up(own.text()));
    if let (Some(holder), Some(last), true) =
        (row.or(holder.filter(|_| is_known_by_data)), widget.locator.last_mut(), is_plain)
    {
        let below = std::iter::once(node).chain(node.ancestors()).take_while(|&own| own != holder);
        let way: Vec<_> = below
            .map(|own| format!("/*[local-name()='{}'][{}]", own.tag(), own.index() + 1))
            .collect();
        let above = holder.ancestors().next().map_or("*", Node::tag);
        let mark = &MARK[1..];
        *last = Query::xpath(format!(
            "//{above}/{}[contains(.,'{mark}')]{}",
            holder.tag(),
            way.into_iter().rev().collect::<String>()
        ));
        last.index = Some(0);
    }
    widget
}
