use recombine::{Fate, Options, Pool};

use crate::Project;

#[test]
fn a_pool_is_the_same_however_it_is_saved() {
    let clean = Pool::from_csv("city,name\nLeeds,Ann\nYork,Bo\n").unwrap();
    assert_eq!(Pool::from_csv("\r\ncity;name\r\nLeeds; Ann\r\n;\r\nYork;Bo").unwrap(), clean);
    assert_eq!(Pool::from_csv("sep=;\ncity;name\nLeeds;Ann\nYork;Bo").unwrap(), clean);
    let rows = r#"[{"name": "Ann", "city": "Leeds"}, {"name": "Bo", "city": "York"}]"#;
    assert_eq!(Pool::from_json(rows).unwrap(), clean);
    assert!(Pool::from_csv("city\nLeeds,Ann\n").is_err());
}

#[test]
fn a_title_is_passed_over_and_a_stray_separator_makes_none() {
    let clean = Pool::from_csv("city,name\nLeeds,Ann\nYork,Bo\n").unwrap();
    for title in ["Customers\n", "Test data,\n,\n", "Customers\nas of May\n\n"] {
        let text = format!("{title}city,name\nLeeds,Ann\nYork,Bo\n");
        assert_eq!(Pool::from_csv(&text).unwrap(), clean, "{text}");
    }
    assert_eq!(Pool::from_csv("Ours, in May\ncity;name\nLeeds;Ann\nYork;Bo").unwrap(), clean);
    for text in ["Name\nLee, Ann\nRay, Bo\n", "Price\n1,5\n2,5\n", "city,\nLeeds,Ann\nYork,Bo\n"] {
        let error = Pool::from_csv(text).unwrap_err().to_string();
        assert!(error.contains("line 2 has a value that is in no named column"), "{error}");
    }
}

#[test]
fn an_unclosed_quote_is_refused_with_its_line() {
    for rows in
        ["\"York,Bo\nHull,Cy\n", "York,\"Bo\nHull,\"Cy\"\n", "\"York,Bo\n\"Hull,Cy\n", "York,\"Bo"]
    {
        for end in ["\n", "\r\n"] {
            let text = format!("city,name\nLeeds,Ann\n\n{rows}").replace('\n', end);
            let error = Pool::from_csv(&text).unwrap_err().to_string();
            assert!(error.contains("line 4 opens a quote that is not closed"), "{text}: {error}");
        }
    }
    let pool = Pool::from_csv("note,size\n\"a \"\"b\"\"\nc\",5\" nail\n").unwrap();
    assert_eq!(
        ["note", "size"].map(|own| pool.value_for(own, 0)),
        [Some("a \"b\"\nc"), Some("5\" nail")]
    );
}

#[test]
fn an_option_and_a_part_of_an_address_change_only_from_a_pool() {
    let source = "item = 'a17'\ndriver.get('http://shop/items/' + item + '?lang=en')\n\
                  Select(driver.find_element('name', 'store')).select_by_value('north')";
    let (project, mut options) = (Project::new(&[("a.py", source)]), Options::default());
    assert_eq!(project.varied(), [""; 0]);

    options.pool = Some(Pool::from_csv("item,store\nb2,south\n").unwrap());
    let written = project.recombine(&options).unwrap();

    let fates: Vec<_> = written.constants.iter().map(|own| (own.name.as_str(), own.fate)).collect();
    assert_eq!(fates, [("item", Fate::Pooled), ("lang", Fate::Kept), ("store", Fate::Pooled)]);
    assert!(
        project
            .copy("a_1")
            .contains("vary_address('http://shop/items/' + item + '?lang=en', \"item\")")
    );
}
