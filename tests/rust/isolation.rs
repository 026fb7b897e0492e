//! What one session or query may use: its files and its memory.

use std::sync::Barrier;

use kqlite::file::FileAccess;
use kqlite::runtime::Control;
use kqlite::session::{Options, Session};

use crate::support;

const MIB: usize = 1 << 20;

fn run(session: &Session, kql: &str) -> Result<usize, String> {
    support::last(session, kql, &Control::default())
        .map(|table| table.rows().count())
        .map_err(|e| e.to_string())
}

#[test]
fn every_path_goes_through_the_sessions_file_access() {
    let root = tempfile::TempDir::new().unwrap();
    let (inside, outside) = (root.path().join("case"), root.path().join("other.csv"));
    std::fs::create_dir(&inside).unwrap();
    for path in [&inside.join("own.csv"), &outside] {
        std::fs::write(path, "n\n1\n").unwrap();
    }
    let mut paths = vec![outside.display().to_string(), "../other.csv".into(), "new/../../other.csv".into()];
    #[cfg(unix)]
    {
        std::os::unix::fs::symlink(&outside, inside.join("link.csv")).unwrap();
        paths.push("link.csv".into());
    }
    let open = |files| Session::open(Options { files, ..Options::default() }).unwrap();
    let (confined, barred) = (open(FileAccess::Within(inside.clone())), open(FileAccess::None));
    for kql in [
        "file(PATH)",
        "externaldata(n: string) [PATH]",
        ".create table T (n: long); .ingest into table T (PATH)",
        ".export to csv (PATH) with (overwrite=true) <| print n = 2",
        ".save PATH",
        ".open PATH",
        "set geoip_database = PATH; print geo_info_from_ip_address('192.0.2.1')",
    ] {
        for path in &paths {
            let kql = kql.replace("PATH", &format!("@'{path}'"));
            assert!(run(&confined, &kql).unwrap_err().contains("outside the folder"), "{kql}");
            assert!(run(&barred, &kql).unwrap_err().contains("no files"), "{kql}");
        }
    }
    assert_eq!(run(&confined, ".export to csv ('out.csv') <| file('own.csv'); file('o*.csv')"), Ok(2));
    assert_eq!(run(&confined, "file('*.csv')").is_err(), cfg!(unix));
    assert_eq!(std::fs::read_to_string(outside).unwrap(), "n\n1\n");
}

#[test]
fn two_queries_are_not_charged_for_each_other() {
    let barrier = Barrier::new(2);
    let hold = |bytes: usize| {
        let control = Control::default();
        control.set_memory_budget(16 * MIB);
        control.guard(|| {
            barrier.wait();
            let _held = std::hint::black_box(vec![0u8; bytes]);
            barrier.wait();
            let outcome = control.check();
            barrier.wait();
            outcome
        })
    };
    std::thread::scope(|scope| {
        let greedy = scope.spawn(|| hold(64 * MIB));
        assert!(hold(8 * MIB).is_ok());
        assert!(greedy.join().unwrap().unwrap_err().message().contains("16 MiB"));
    });
}

#[test]
fn a_refused_reservation_leaves_the_query_running() {
    let control = Control::default();
    control.set_memory_budget(16 * MIB);
    let (mut first, mut second) = (control.reservation(), control.reservation());
    assert!(first.try_grow(10 * MIB));
    assert!(!second.try_grow(10 * MIB));
    assert!(control.check().is_ok());
    drop(first);
    assert!(second.try_grow(10 * MIB));
    assert_eq!(second.size(), 10 * MIB);
}
