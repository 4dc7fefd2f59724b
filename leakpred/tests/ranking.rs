//! Training, ranking and the features file.

use leakpred::{Error, Model, Row, Table};

#[test]
fn the_weight_is_that_of_the_widest_margin() {
    // The z-scores are -1 and 1, so the pair differs by 2, which a weight of 1/2 makes a margin of 1.
    let table = Table::from_csv("script,new,open,label\na,10,7,0\nb,30,7,5\n").unwrap();
    let weights: Vec<f64> =
        Model::train(&table).unwrap().weights().map(|(_, weight)| weight).collect();
    assert_eq!(weights.len(), 1);
    assert!((weights[0] - 0.5).abs() < 1e-6, "{weights:?}");
}

#[test]
fn a_hidden_linear_order_is_learned_and_survives_its_file() {
    let mut random = fastrand::Rng::with_seed(3);
    let mut rows = |count| {
        let row = |index| {
            let (new, free, open) = (random.u32(1000..2000), random.u32(..1000), random.u32(..9));
            format!("s{index},{new},{free},{open},{}\n", new - free)
        };
        Table::from_csv(&format!(
            "script,new,free,open,label\n{}",
            (0..count).map(row).collect::<String>()
        ))
        .unwrap()
    };
    let (known, unseen) = (rows(20), rows(30));
    let model = Model::from_json(&Model::train(&known).unwrap().to_json()).unwrap();

    let label = |name: &str| unseen.rows.iter().find(|row| row.script == name).unwrap().label;
    let labels: Vec<_> =
        model.rank(&unseen).unwrap().scripts.iter().map(|s| label(&s.name)).collect();
    let pairs = (0..30).flat_map(|late| (0..late).map(move |early| (early, late)));
    assert!(pairs.filter(|&(early, late)| labels[early] < labels[late]).count() < 20);
}

#[test]
fn the_built_in_model_puts_what_survives_first() {
    let table = "script,new,free,survived_bytes\nchurns,30,30,0\nkeeps,30,28,5000\n";
    let ranking = Model::built_in().unwrap().rank(&Table::from_csv(table).unwrap()).unwrap();
    assert_eq!(ranking.scripts[0].name, "keeps");
}

#[test]
fn a_name_stays_text_in_a_spreadsheet_and_comes_back_whole() {
    let mut row = Row::new("=SUM(1,2) \"x\"");
    row.features.insert(leakpred::Feature::New, 1.5);
    let table = Table::from_iter([row]);
    let text = table.to_csv().unwrap();
    assert!(text.contains("\"'=SUM"));
    assert_eq!(Table::from_csv(&text).unwrap(), table);
}

#[test]
fn bad_files_are_refused_with_their_cause() {
    let cases = [
        ("name,new\na,1\n", "`script` column"),
        ("script,new\na,many\n", "line 2: `many` in `new`"),
        ("script,new\na,1\nTotal,1\n", "line 3: `Total` looks like a summary"),
        ("script,new,note\r\na,1,\"x\r\nb,2,y\r\n", "line 2: a quote is not closed"),
        ("script;new;note\na;1;x\nb;2;\"y", "line 3: a quote is not closed"),
        ("\"Our scripts\nscript,new\na,1\n", "line 1: a quote is not closed"),
        ("script,new\na,NaN\n", "not between"),
        ("script;new\na;1.500\n", "thousands separator"),
        ("script,new,format_version\na,1,2\n", "newer leakhound"),
    ];
    for (text, cause) in cases {
        assert!(Table::from_csv(text).unwrap_err().to_string().contains(cause), "{text}");
    }
    let equal = Table::from_csv("script,new,label\na,1,3\nb,2,3\n").unwrap();
    assert!(matches!(Model::train(&equal), Err(Error::EqualLabels)));
}

#[test]
fn an_order_that_holds_in_one_app_only_is_exposed_on_the_other() {
    let rows = "a,10,0,shop\nb,20,5,shop\nc,20,0,zoo\nd,10,5,zoo\n";
    let table = Table::from_csv(&format!("script,new,label,app\n{rows}")).unwrap();
    let figures = leakpred::Evaluation::of(&table).unwrap();
    assert_eq!((figures.by_app, figures.pairwise_accuracy, figures.a), (true, 0.0, Some(0.5)));
    assert_eq!(Table::from_csv(&table.to_csv().unwrap()).unwrap(), table);
}

#[test]
fn new_labels_leave_every_other_cell_as_it_is() {
    let labels = [("=a.py".to_owned(), Some(2.5)), ("b.py".to_owned(), None)].into();
    let relabel = |text| leakpred::relabel(text, &labels).unwrap();

    assert_eq!(
        relabel("Ours\nNote;Script;new\n\"x;y\";'=a.py;1\n;c.py;2\n"),
        "Ours\nNote;Script;new;label\n\"x;y\";'=a.py;1;2.5\n;c.py;2\n"
    );
    assert_eq!(
        relabel("script,Label,new\nb.py,3,1\nc.py,4,2\n"),
        "script,Label,new\nb.py,,1\nc.py,4,2\n"
    );
}

#[test]
fn new_measurements_leave_labels_notes_and_other_scripts_as_they_are() {
    let old = "Ours\nNote;Script;new;Label\nslow;a.py;1;13\n;b.py;2;\nold;c.py;3;4\n";
    let mut measured =
        Table::from_csv("script,new,label\na.py,10,0\nb.py,20,5\n=d.py,0,6\n").unwrap();
    measured.rows[2].features.insert(leakpred::Feature::Free, 10.125);

    let text = leakpred::remeasure(old, &measured).unwrap();

    let starts = ["Ours", "Note;Script;new;Label;free;", "slow;a.py;10;13;", ";b.py;20;5;"];
    let starts = starts.into_iter().chain(["old;c.py;3;4", ";'=d.py;0;6;10.1250;"]);
    assert_eq!(text.lines().count(), 6);
    assert!(text.lines().zip(starts).all(|(line, start)| line.starts_with(start)), "{text}");
}
