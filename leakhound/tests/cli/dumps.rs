//! Dumps that users take themselves.

use std::fs;
use std::io::{Read, Write};
use std::net::TcpStream;
use std::process::Command;

use crate::support::{Desk, Server};

fn visit(zoo: &Server, times: usize) {
    for _ in 0..times {
        let mut stream =
            TcpStream::connect(zoo.url.replace("http://localhost", "127.0.0.1")).unwrap();
        stream.write_all(b"GET /footprint HTTP/1.0\r\n\r\n").unwrap();
        stream.read_to_end(&mut Vec::new()).unwrap();
    }
}

#[test]
fn two_dumps_give_suspects_five_give_a_leak_and_a_cut_one_a_message() {
    let (desk, zoo) = (Desk::new(), Server::zoo("-Xmx256m"));
    let names = ["0.hprof", "1.hprof.gz", "2.hprof", "3.hprof.gz", "4.hprof"];
    for name in names {
        visit(&zoo, 60);
        let mut jcmd = Command::new("jcmd");
        jcmd.args([&zoo.pid, "GC.heap_dump"]).args(name.ends_with("gz").then_some("-gz=1"));
        assert!(jcmd.arg(desk.path(name)).output().unwrap().status.success());
    }

    let two = desk.run(&["heap", names[1], names[0]]);
    assert_eq!(
        (two.status, &two.finding("Shapes.footprints")["verdict"]),
        (3, &"inconclusive".into())
    );

    let five = desk.run(&[&["heap", "--rounds-between", "60"], &names[..]].concat());
    let footprints = five.finding("Shapes.footprints");
    assert_eq!(
        (&footprints["verdict"], &footprints["bytes_per_round"]),
        (&"leak".into(), &100.0.into())
    );

    for name in &names[..2] {
        let whole = fs::read(desk.path(name)).unwrap();
        desk.write("cut", &whole[..whole.len() / 2]);
        desk.run(&["heap", names[2], "cut"]).assert_refused("cut: the dump is cut off");
    }
}
