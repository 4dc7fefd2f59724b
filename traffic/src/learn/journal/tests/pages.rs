//! Apps that render pages, with forms, redirects and a token in a hidden field.

use super::*;

#[derive(Default)]
struct Clinic {
    serial: u64,
    /// The token of each session that has signed in.
    tokens: BTreeMap<String, String>,
    uses_up_tokens: bool,
    owners: Vec<String>,
    /// Each one's owner and name.
    pets: Vec<(usize, String)>,
    visits: Vec<(usize, String)>,
    deleted: BTreeSet<usize>,
    cart: usize,
    orders: usize,
}

impl App for Clinic {
    fn answer(&mut self, request: &Exchange) -> Answer {
        self.serial += 1;
        let session = request.cookies().next().unwrap_or_default().1.to_owned();
        let path: Vec<&str> =
            request.path().split(';').next().unwrap().split('/').skip(1).collect();
        let page = |content: String| {
            ok(format!(r#"<html><nav id="menu"><a href="/owners/new"></a></nav>{content}"#))
        };
        let (writes, name) = (!request.method.is_safe(), field(request, "name"));
        if path == ["login"] {
            let id = token(self.serial);
            let mut answer = match writes && field(request, "pw") == "open sesame" {
                true => redirect(format!("http://elsewhere.invalid/home;jsessionid={id}")),
                false => return page(r#"<input type="password" name="pw">"#.into()),
            };
            self.tokens.insert(id.clone(), token(self.serial + 1000));
            answer.1.push(("set-cookie", format!("JSESSIONID={id}; Path=/")));
            return answer;
        }
        let Some(csrf) = self.tokens.get_mut(&session) else { return redirect("/login") };
        if writes && field(request, "_csrf") != *csrf {
            return (403, Vec::new(), "Invalid CSRF token".into());
        }
        if writes && self.uses_up_tokens {
            *csrf = token(self.serial);
        }
        let form = format!(
            r#"<input type="hidden" value="{csrf}" data-n="{}" name="_csrf">"#,
            self.serial
        );
        let id = |at: usize| path[at].parse::<usize>().unwrap();
        match (writes, &path[..]) {
            (true, ["owners", "new"]) if self.owners.contains(&name) => page(
                form + r#"<div class="has-error"><span class="help-inline">is taken</span></div>"#,
            ),
            (true, ["owners", "new"]) => {
                self.owners.push(name);
                redirect(format!("/owners/{}", self.owners.len()))
            }
            (true, ["owners", _, "pets", "new"]) => {
                self.pets.push((id(1), name));
                redirect(format!("/owners/{}", id(1)))
            }
            (true, ["owners", _, "pets", _, "visits", "new"]) => {
                assert_eq!(
                    (self.pets[id(3) - 1].0, field(request, "petId")),
                    (id(1), path[3].into())
                );
                self.visits.push((id(3), name));
                redirect(format!("/owners/{}", id(1)))
            }
            (true, ["owners", _, "pets", _, "delete"]) if self.deleted.insert(id(3)) => {
                redirect(format!("/owners/{}", id(1)))
            }
            (true, ["cart"]) => {
                self.cart += 1;
                redirect("/home")
            }
            (true, ["checkout"]) if std::mem::take(&mut self.cart) > 0 => {
                self.orders += 1;
                redirect("/home")
            }
            (true, _) => (409, Vec::new(), "Nothing to do".into()),
            (false, ["owners"]) if self.owners.contains(&name) => redirect("/owners/1"),
            (false, ["owners"]) => page(r#"<p class="error">has not been found</p>"#.into()),
            (false, ["owners", owner]) if *owner != "new" => {
                let pets = (1..)
                    .zip(&self.pets)
                    .filter(|(pet, own)| own.0 == id(1) && !self.deleted.contains(pet));
                let mut rows: Vec<String> = pets
                    .map(|(pet, (_, name))| {
                        format!(r#"<dd>{name}</dd><a href="{owner}/pets/{pet}/visits/new"></a>"#)
                    })
                    .collect();
                rows.sort();
                page(form + &rows.concat())
            }
            _ => page(form),
        }
    }
}

impl Browser<Clinic> {
    fn signed_in() -> Self {
        let mut browser = Self::new();
        browser.app().owners.push("Old".into());
        browser.app().pets.extend([(1, "Leo".into()), (1, "Zed".into())]);
        browser.get("/home");
        browser.send("POST /login", &[FORM], "user=ann&pw=open+sesame");
        browser.sign_in(&["ann", "open sesame"]);
        browser
    }

    fn submit(&mut self, page: &str, target: &str, body: &str, typed: &[&str]) -> SeenRequest {
        let form = self.get(page);
        self.step(&[]);
        let csrf = &form.split_once("value=\"").unwrap().1[..32];
        let referer = ("referer", &*format!("http://app{page}"));
        self.send(&format!("POST {target}"), &[FORM, referer], &format!("_csrf={csrf}&{body}"));
        self.step(typed).remove(0)
    }

    fn add_visit(&mut self) -> SeenRequest {
        self.submit("/owners/new", "/owners/new", "name=Smith", &["Smith"]);
        self.submit("/owners/2/pets/new", "/owners/2/pets/new", "name=Rex", &["Rex"]);
        let form = "/owners/2/pets/3/visits/new";
        self.submit(
            form,
            form,
            "petId=3&name=cough&date=2020-01-02&note=as+it+was",
            &["cough", "2020-01-02"],
        )
    }
}

#[test]
fn an_owner_and_a_pet_are_made_once_for_many_visits() {
    let mut browser = Browser::signed_in();
    let visit = browser.add_visit();

    let recipe = browser.first_that_works(&visit);

    assert_eq!(visit.name(), "POST /owners/{id}/pets/{id}/visits/new");
    assert!(
        outline(&recipe).ends_with("| POST /owners/*/pets/*/visits/new, GET /owners/{id}"),
        "{}",
        outline(&recipe)
    );
    assert_eq!(Vec::from_iter(recipe.routine.unvaried().iter().map(|own| &own.0)), ["date"]);
    assert!(recipe.routine.is_secret() && !recipe.has_page_values);
    assert!(
        !recipe.routine.excerpt(recipe.sign_in..recipe.routine.len(), &BTreeSet::new()).is_secret()
    );
    let app = browser.app();
    let visits = BTreeSet::from_iter(app.visits.iter().filter(|(pet, _)| *pet == 4));
    assert_eq!((app.owners.len(), app.pets.len(), visits.len()), (3, 4, 5));
}

#[test]
fn a_token_that_is_used_up_is_fetched_each_time() {
    let mut browser = Browser::signed_in();
    browser.app().uses_up_tokens = true;
    let visit = browser.add_visit();

    let miss = browser.play(&browser.journal.recipes(&visit, &policy)[0]).unwrap_err();
    let recipe = browser.first_that_works(&visit);

    assert!(miss.to_string().ends_with("403 in place of 302, \"Invalid CSRF token\""), "{miss}");
    assert!(
        outline(&recipe).contains("| GET /owners/*/pets/*/visits/new, POST"),
        "{}",
        outline(&recipe)
    );
}

#[test]
fn deleting_an_old_row_is_paired_with_making_one_and_spares_the_others() {
    let mut browser = Browser::signed_in();
    browser.get("/owners/1");
    browser.submit("/owners/1/pets/new", "/owners/1/pets/new", "name=Rex", &["Rex"]);
    let deletion = browser.submit("/owners/1", "/owners/1/pets/1/delete", "", &[]);

    let recipe = browser.first_that_works(&deletion);

    assert_eq!(recipe.also_repeats, ["POST /owners/{id}/pets/new"]);
    assert_eq!(browser.app().deleted, BTreeSet::from([1, 4, 5, 6, 7, 8]));
}

#[test]
fn with_no_way_to_make_a_row_no_other_is_deleted() {
    let mut browser = Browser::signed_in();
    let deletion = browser.submit("/owners/1", "/owners/1/pets/1/delete", "", &[]);

    let recipes = browser.journal.recipes(&deletion, &policy);

    assert!(!recipes.is_empty() && recipes.iter().all(|recipe| browser.play(recipe).is_err()));
    assert_eq!(browser.app().deleted, BTreeSet::from([1]));
}

#[test]
fn a_cart_is_filled_before_each_checkout() {
    let mut browser = Browser::signed_in();
    browser.submit("/home", "/cart", "item=pen", &[]);
    let checkout = browser.submit("/home", "/checkout", "", &[]);

    assert_eq!(browser.first_that_works(&checkout).also_repeats, ["POST /cart"]);
    assert_eq!(browser.app().orders, 6);
}

#[test]
fn a_search_may_find_nothing_but_not_the_sign_in_page() {
    let mut browser = Browser::signed_in();
    browser.get("/owners?name=Old");
    let search = browser.step(&["Old"]).remove(0);

    let mut recipe = browser.first_that_works(&search);

    let inputs = recipe.routine.inputs(recipe.repeated.clone());
    assert_eq!(
        Vec::from_iter(inputs.keys()),
        ["query string", "query value name", "typed value name"]
    );
    recipe.routine.steps.drain(..recipe.sign_in);
    (recipe.sign_in, recipe.repeated) = (0, 0..2);
    assert!(browser.play(&recipe).unwrap_err().to_string().contains("sign-in page"));
}

#[test]
fn a_form_that_comes_back_with_an_error_is_refused() {
    let refused = Browser::signed_in().submit("/owners/new", "/owners/new", "name=Old", &["Old"]);
    assert_eq!(refused.refusal.as_deref(), Some("answers 200, \"is taken\""));
}

#[test]
fn a_stranger_signs_in_and_records_outlast_a_session() {
    let mut browser = Browser::signed_in();
    browser.add_visit();
    browser.cookies.clear();
    browser.send("POST /login", &[FORM], "user=ann&pw=open+sesame");
    browser.sign_in(&["ann", "open sesame"]);
    let pet = browser.submit("/owners/2/pets/new", "/owners/2/pets/new", "name=Tom", &["Tom"]);

    let (seen, recipe) = browser.journal.sign_in_recipe(&policy).unwrap();

    assert_eq!((&*seen.name(), &*outline(&recipe)), ("POST /login", "| POST /login, GET /home"));
    browser.play(&recipe).unwrap();
    assert!(outline(&browser.first_that_works(&pet)).contains("POST /owners/new"));
}

#[test]
fn a_day_is_sent_as_it_was_and_a_long_number_may_be_computed() {
    for (value, is_computed) in [("1991-12-15", false), ("15.12.1991", false), ("19911215", true)] {
        let sent = answered(request("POST /pets", &[FORM], &format!("born={value}")), ok("done"));
        let mut journal = Journal::default();
        let action = journal.add(round(vec![sent], &[])).remove(0);

        let recipe = journal.recipes(&action, &policy).remove(0);

        assert_eq!(recipe.computed_value.is_some(), is_computed, "{value}");
    }
}
