//! The search on markup alone. The tests with browsers are those of the `leakhound` command.

use uaes::{Basis, Catalog, Error, Method, Options, Page};

fn page_with(html: &str, options: &Options) -> Page {
    Page::from_html(html, &"http://localhost/page".parse().unwrap(), options).unwrap()
}

fn page(html: &str) -> Page {
    page_with(html, &Options::default())
}

fn names(page: &Page) -> Vec<&str> {
    page.elements.iter().map(|element| element.name.as_str()).collect()
}

fn selectors(page: &Page) -> Vec<String> {
    let last = |element: &uaes::Element| {
        let locator = serde_json::to_value(&element.locator).unwrap();
        locator["path"].as_array().unwrap().last().unwrap()["value"].as_str().unwrap().into()
    };
    page.elements.iter().map(last).collect()
}

#[test]
fn prefers_test_ids_then_names_then_attributes_then_containers() {
    let page = page(
        r#"<button id=go data-testid=send>Send</button> <button id=stop>Stop</button>
           <input id=f-17 name=city> <header><a href=/>Home</a></header>
           <footer><a href=/>Home</a></footer> <p><button id=b1></button><button id=b2></button>"#,
    );
    let expected = [
        "button[data-testid='send']",
        ".//button[normalize-space()='Stop']",
        "input[name='city']",
        ".//header//a[normalize-space()='Home']",
        ".//footer//a[normalize-space()='Home']",
    ];
    assert_eq!(selectors(&page)[..5], expected);
    assert_eq!(page.elements[6].locator.basis(), Basis::Position);
    assert_eq!(
        page.elements[4].locator.playwright().unwrap(),
        r#"page.locator("footer").get_by_role("link", name="Home", exact=True)"#
    );
}

#[test]
fn a_hidden_twin_counts_against_a_locator() {
    let page = page("<nav hidden><a href=/a>Shop</a></nav><main><a href=/a>Shop</a></main>");
    assert_eq!(selectors(&page), [".//main//a[normalize-space()='Shop']"]);
}

#[test]
fn rows_are_one_kind_and_a_menu_is_none() {
    let page = page(include_str!("../../fixtures/pages/src/shop.html"));
    let kind = |at: usize| page.elements[at].row.as_ref().map(|row| (&row.kind, row.instances));
    assert_eq!(names(&page)[2..6], ["Ann", "Delete", "Bo", "Delete"]);
    assert!(kind(2) == kind(4) && kind(3) == kind(5) && kind(2) != kind(3));
    assert_eq!((kind(3).unwrap().1, kind(10)), (4, None));
    assert_eq!(
        selectors(&page)[5],
        ".//a[normalize-space()='Bo']/ancestor::tr[1]//button[normalize-space()='Delete']"
    );
}

#[test]
fn unrelated_links_side_by_side_are_no_rows() {
    let rows = |targets: &str, more: &str| {
        let link = |(at, to)| format!("<a href='{to}'>{}</a>", char::from(b'A' + at as u8));
        let links: String = targets.split(' ').enumerate().map(link).collect();
        let elements = page(&format!("<div>{links}{more}</div>")).elements;
        Vec::from_iter(elements.iter().map(|own| own.row.as_ref().map_or(0, |row| row.instances)))
    };
    assert_eq!(rows("/orders;jsessionid=0A1B /users;jsessionid=0A1B", ""), [0, 0]);
    assert_eq!(rows("/oauth2 /h2-console /log4j.html /top10", ""), [0; 4]);
    assert_eq!(rows("/orders /users", &"<p><button>Delete</button></p>".repeat(2)), [0, 0, 2, 2]);
    assert_eq!(rows("/pets/1 /pets/A-2 /pets/3f2a /about", ""), [3, 3, 3, 0]);
    assert_eq!(rows("/page1.html /page2.html", ""), [2, 2]);
}

#[test]
fn a_field_without_a_label_is_called_by_its_name_attribute() {
    let page =
        page("<input name=firstName><select name=size></select><input name=q title=Search><input>");

    let source = page.page_object(uaes::Language::Python, "Form").unwrap();

    for method in ["first_name_field", "size_select", "search_field", "unnamed_field"] {
        assert!(source.contains(&format!("def {method}(")), "{method} in {source}");
    }
    assert_eq!(page.elements[0].widget().description, "the \"firstName\" textbox");
}

#[test]
fn finds_the_users_classes_however_the_tag_is_written() {
    let html = r#"<SPAN CLASS = 'big  tile'>Yes</SPAN> <span class=tiles>No</span>
                  <span title=" class=tile onclick= <a ">No</span> <!-- <a href=x>No</a> -->
                  <script>"<button>No</button>"</script> <abbr>No</abbr>"#;
    let mut options = Options::default();
    options.classes = vec!["tile".into()];
    assert_eq!(names(&page_with(html, &options)), ["Yes"]);
}

#[test]
fn reads_the_pages_own_styles_shadow_roots_and_frames() {
    let page = page(
        r#"<style>.off { display: none } #on.off { display: block } @media print { b { display: none } }</style>
           <button class=off>No</button> <b><button id=on class=off>Rule</button></b>
           <x-a><template shadowrootmode=open><slot name=a></slot><button>Inner</button></template>
           <button slot=a>Slotted</button><button>No</button></x-a>
           <iframe srcdoc="<button>Framed</button>"></iframe> <template><button>No</button></template>"#,
    );
    assert_eq!(names(&page), ["Rule", "Inner", "Slotted", "Framed"]);
}

#[test]
fn the_papers_method_merges_equal_elements_and_drops_those_without_a_key() {
    let html =
        "<header><a href=/>Home</a></header><button></button><footer><a href=/>Home</a></footer>";
    let mut options = Options::default();
    options.method = Method::Paper;
    assert_eq!(names(&page_with(html, &options)), ["Home"]);
    assert_eq!(names(&page(html)), ["Home", "", "Home"]);
}

#[test]
fn a_shared_element_keeps_a_locator_for_each_page_that_needs_its_own() {
    let mut catalog = Catalog::default();
    for (path, rest) in [("a", ""), ("b", "<main><a href=/>Home</a></main>")] {
        let url = format!("http://localhost/{path}").parse().unwrap();
        let html = format!("<nav><a href=/>Home</a></nav>{rest}");
        catalog.add(&Page::from_html(&html, &url, &Options::default()).unwrap());
    }
    let [shared, own] = catalog.entries() else { panic!("{catalog:?}") };
    assert_eq!((shared.urls.len(), own.urls.len()), (2, 1));
    assert!(shared.other_locators["http://localhost/b"].selenium().contains("nav//a"));
}

#[test]
fn nesting_is_searched_up_to_the_limit_and_refused_past_it() {
    let nested = |levels| format!("{}<button>Deep</button>", "<div onclick=x>".repeat(levels));
    assert_eq!(names(&page(&nested(1_900))), ["Deep"]);
    let refused =
        Page::from_html(&nested(200_000), &"http://a/".parse().unwrap(), &Options::default());
    assert!(matches!(refused, Err(Error::TooDeep)));
}

#[test]
fn any_soup_of_tags_gives_distinct_locators() {
    #[rustfmt::skip]
    let pieces = [
        "<a href=/x>", "</a>", "<button>", "</button>", "<div onclick=x>", "</div>", "<label for=i>",
        "<label>", "</label>", "<input id=i>", "<select><option>", "<table><tr><td>", "<li>", "<nav>",
        "<h2>", "</h2>", "Save", "3", "'\"", "<svg>", "<p role=tab aria-labelledby=i id=i>", "<slot>",
        "<template shadowrootmode=open>", "</template>", "<details><summary>", "<", "&#0;", "é",
        "<iframe srcdoc='<a href=/x>'></iframe>", "<b class=a style='cursor:pointer'>",
    ];
    let mut random = fastrand::Rng::with_seed(4);
    for _ in 0..2_000 {
        let html: String =
            (0..random.usize(..40)).map(|_| pieces[random.usize(..pieces.len())]).collect();
        let page = page(&html);
        let locators = page.elements.iter().map(|element| element.locator.selenium());
        assert_eq!(
            locators.collect::<std::collections::HashSet<_>>().len(),
            page.elements.len(),
            "{html}"
        );
    }
}
