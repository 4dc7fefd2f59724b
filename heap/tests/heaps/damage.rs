use heap::{Census, Error, SessionIds};

use crate::writer::Heap;

fn sample() -> Vec<u8> {
    let mut heap = Heap::default();
    let (key, text) = (heap.string("key"), heap.bytes(b"text"));
    heap.declare("java/lang/AbstractStringBuilder", None, &["value", "count#"]);
    let builder = heap.object("java/lang/AbstractStringBuilder", &[("value", text), ("count#", 4)]);
    let link = heap.object("app/Link", &[("next", builder)]);
    let chain = heap.object("app/Link", &[("next", link)]);
    let list = heap.list(&[chain, key]);
    let map = heap.map(&[(key, list)]);
    heap.set_static("app/Main", "MAP", map);
    heap.finish()
}

fn read(bytes: &[u8]) -> Result<Census, Error> {
    Census::of_bytes(bytes, &SessionIds::from_iter(["key".into()]))
}

#[test]
fn a_dump_that_ends_anywhere_early_is_called_cut_off() {
    let dump = sample();
    assert_eq!(read(&dump).unwrap().instances_of("app.Link"), 2);
    for length in 0..dump.len() {
        assert!(
            matches!(read(&dump[..length]), Err(Error::CutOff(at)) if at == length),
            "{length}"
        );
    }
}

#[test]
fn changed_bytes_give_an_error_or_a_census_that_fits_the_file() {
    let (dump, mut random) = (sample(), fastrand::Rng::with_seed(7));
    let mut refused = 0;
    for _ in 0..20_000 {
        let mut damaged = dump.clone();
        for _ in 0..random.usize(1..5) {
            let byte = [0, 16, 32, 0xff, random.u8(..)][random.usize(..5)];
            damaged[random.usize(..dump.len())] = byte;
        }
        match read(&damaged) {
            Ok(census) => assert!(census.instances_of("app.Link") < 16),
            Err(_) => refused += 1,
        }
    }
    assert!((1_000..19_000).contains(&refused), "{refused}");
}

#[test]
fn a_class_that_extends_itself_is_damage() {
    let mut heap = Heap::default();
    heap.declare("app/Loop", Some("app/Loop"), &["field"]);
    assert!(matches!(read(&heap.finish()), Err(Error::Damaged { .. })));
}

#[test]
fn a_file_past_the_limit_or_of_another_kind_is_refused_unread() {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, "Thread dump of a JVM, in text").unwrap();
    assert!(matches!(Census::of_file(&file, &SessionIds::default()), Err(Error::NotHprof)));
    file.as_file().set_len(65 << 30).unwrap();
    assert!(matches!(Census::of_file(&file, &SessionIds::default()), Err(Error::TooLarge { .. })));
}
