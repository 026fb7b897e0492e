//! Management commands, through a session and through the `kqlite` command.

use std::process::{Command, Stdio};

use kqlite::error::{Error, ErrorKind, Result};
use kqlite::runtime::Control;
use kqlite::session::{Options, Request, Session};
use kqlite::types::quote_string;

use crate::storage::{File, longs, numbers, put, read};

struct User {
    session: Session,
    folder: File,
}

impl User {
    fn new(in_file: bool) -> User {
        let folder = File::new();
        let options = Options { path: in_file.then(|| folder.path()), ..Options::default() };
        User { session: Session::open(options).unwrap(), folder }
    }

    fn path(&self, name: &str) -> std::path::PathBuf {
        self.folder.path().with_file_name(name)
    }

    /// The rows of the script's last result. `@name` stands for the path of a file in the user's folder.
    fn try_run(&mut self, script: &str) -> Result<String> {
        let word = |word: &str| match word.strip_prefix('@') {
            Some(name) => quote_string(self.path(name).to_str().unwrap()),
            None => word.to_owned(),
        };
        let script = script.split(' ').map(word).collect::<Vec<_>>().join(" ");
        let (control, mut last) = (Control::new(4, 2), String::new());
        self.session.run(&script, Request { control: &control, environment: None }, &mut |output| {
            let rows = output
                .table
                .rows()
                .map(|row| row.iter().map(ToString::to_string).collect::<Vec<_>>().join(","));
            last = rows.collect::<Vec<_>>().join(" | ");
            Ok(())
        })?;
        Ok(last)
    }

    #[track_caller]
    fn run(&mut self, script: &str) -> String {
        self.try_run(script).unwrap_or_else(|error| panic!("{error}"))
    }

    #[track_caller]
    fn refused(&mut self, script: &str, words: &str) -> Error {
        let error = self.try_run(script).expect_err(script);
        assert!(error.to_string().contains(words), "{error}");
        error
    }
}

fn everywhere(test: impl Fn(&mut User)) {
    [false, true].into_iter().for_each(|in_file| test(&mut User::new(in_file)));
}

#[test]
fn the_four_ways_to_store_a_query() {
    everywhere(|user| {
        assert_eq!(user.refused(".append T <| print n = 1", "no table `T`").kind(), ErrorKind::TableNotFound);
        assert_eq!(user.run(".set T <| range n from 1 to 5 step 1"), "T,5");
        user.refused(".set T <| print n = 1", "already exists");
        assert_eq!(user.run(".append T <| let most = 2; T | where n <= most"), "T,2");
        assert_eq!(user.run(".set-or-append T <| print n = 9; .set-or-append U <| T | count; U"), "8");
        assert_eq!(
            user.run(".set-or-replace T <| T | where n < 3 | project s = strcat('#', n); T"),
            "#1 | #2 | #1 | #2"
        );
        user.refused(".set-or-replace T <| T | where Missing", "Missing");
        assert_eq!(user.run("T | count"), "4");
    });
}

#[test]
fn appending_matches_by_name_and_changes_no_value() {
    everywhere(|user| {
        user.run(".create table T (n: long, r: real); .append T <| print r = 2, n = int(1)");
        for (row, words) in [
            ("n = 1.5, r = 1.0", "column `n` is long in table `T`, but real"),
            ("n = 1", "lack column `r`"),
            ("n = 1, R = 1.0", "did you mean `r`"),
            ("n = 1, r = 9007199254740993", "column `r` is real, which cannot hold"),
        ] {
            assert_eq!(user.refused(&format!(".append T <| print {row}"), words).kind(), ErrorKind::Schema);
        }
        user.refused(".append T with (extend_schema=true) <| print n = 'x', added = 1", "column `n`");
        assert_eq!(user.run("T"), "1,2.0");
        assert_eq!(
            user.run(".append T with (extend_schema=true) <| T | project n, N = 'x'; T"),
            "1,2.0, | 1,,x"
        );
        user.refused(".append T with (ingestIfNotExists='[]') <| T", "no property `ingestIfNotExists`");
    });
}

#[test]
fn tables_are_created_merged_and_described() {
    everywhere(|user| {
        user.run(".create tables T (a: long), ['my table'] (['b c']: guid) with (folder='f', docstring='d')");
        user.run(".ingest inline into table T [1] [2]");
        user.run(".create table T (other: string) with (folder='ignored'); .create-merge table T (s: string, a: long)");
        user.refused(
            ".create-merge table T (x: int, a: string)",
            "column `a` of table `T` is long, not string",
        );
        user.refused(".create table Twice (a: long, a: long)", "`a`");
        assert_eq!(user.run(".ingest inline into table T <|\n3,\"x,y\"\n\nT"), "1, | 2, | 3,x,y");
        assert_eq!(user.run(".show tables | project TableName, Folder, DocString"), "T,f,d | my table,f,d");
        assert_eq!(user.run(".show table T"), "a,long | s,string");
        assert_eq!(user.run(".show table ['my table'] cslschema | project Schema"), "['b c']:guid");
        let json =
            r#"{"Name":"my table","OrderedColumns":[{"Name":"b c","Type":"System.Guid","CslType":"guid"}]}"#;
        assert_eq!(user.run(".show table ['my table'] schema as json | project Schema"), json);
        assert_eq!(user.run(".show tables details | project TotalRowCount"), "3 | 0");
        user.refused(".show table t details", "no table `t`");
    });
}

#[test]
fn tables_are_renamed_cleared_and_dropped() {
    everywhere(|user| {
        user.run(".set A <| print x = 'a'; .set B <| print x = 'b'");
        assert_eq!(user.run(".rename tables A = B, B = A; union A, B"), "b | a");
        assert_eq!(user.run(".rename tables C = Missing ifexists, A = A ifexists; union A, B"), "b | a");
        user.refused(".rename table A to B", "table `B` already exists");
        assert_eq!(user.run(".rename table A to b; union b, B"), "b | a");
        assert_eq!(user.run(".show tables details | project TotalExtents"), "1 | 1");
        assert_eq!(user.run(".clear table B data; .append B <| b; B"), "b");
        user.refused(".drop tables (B, Gone)", "no table `Gone`");
        assert_eq!(user.run(".drop tables (b, Gone) ifexists | project TableName"), "B");
    });
}

#[test]
fn delete_removes_only_the_rows_that_match() {
    everywhere(|user| {
        user.run(".set T <| datatable(n: long) [1, 2, long(null), 3, 4, 5]");
        assert_eq!(user.run(".delete table T records with (whatif=true) <| T | where n > 1"), "T,4");
        let command = ".delete table T records <| let least = 1; T | where n > least | extend odd = n % 2 | where odd == 1 | project odd";
        assert_eq!(user.run(command), "T,2");
        for query in [
            "T",
            "T | where n > 0 | take 1",
            "T | extend n = 1 | where n == 1",
            "let T = print n = 1; T | where n == 1",
        ] {
            assert_eq!(
                user.refused(&format!(".delete table T records <| {query}"), "").kind(),
                ErrorKind::Unsupported
            );
        }
        assert_eq!(user.run("T"), "1 | 2 |  | 4");
        let delete = ".delete table T records <| T | where n == 1";
        user.refused(&format!("let T = print n = 7; {delete}"), "other than the stored table");
        user.refused(
            &format!(".create function T() {{ print n = 7 }}; {delete}"),
            "other than the stored table",
        );
    });
}

#[test]
fn functions_are_stored_called_and_dropped() {
    everywhere(|user| {
        user.refused(".alter function F() { 1 }", "no stored function `F`");
        assert_eq!(
            user.run(".create function with (folder=maths) F(n: long) { n * 2 }"),
            "F,(n: long),{ n * 2 },maths,"
        );
        user.refused(".create function F() { 1 }", "already exists");
        assert_eq!(user.run(".create function ifnotexists F() { 1 }; print F(4)"), "8");
        assert_eq!(
            user.run(".create-or-alter function F() { 3 }; .create function G() { print F() }; G"),
            "3"
        );
        assert_eq!(user.run(".show functions | project Name, Folder"), "F,maths | G,");
        assert_eq!(user.run(".drop function G; .drop functions (G, H) ifexists | project Name"), "F");
        user.refused(".drop function G", "no stored function `G`");
        assert_eq!(user.run(".create function with (view=true) V() { print 5 }; union *"), "5");
    });
}

#[test]
fn files_are_exported_and_ingested_by_name() {
    everywhere(|user| {
        user.run(".create table T (id: string, n: long, at: datetime)");
        assert_eq!(
            user.run(".export to csv @out.csv <| print n = 1, id = '007'").split(',').nth(1),
            Some("1")
        );
        user.refused(".export to csv @out.csv <| print n = 2", "overwrite=true");
        std::fs::write(user.path("portal.csv"), "at [UTC];n\n25/03/2024 10:00;2\n").unwrap();
        std::fs::write(user.path("bare.csv"), "x,3,\n").unwrap();
        assert_eq!(user.run(".ingest into table T ( @out.csv , @portal.csv , @bare.csv )"), "T,3");
        assert_eq!(user.run("T"), "007,1, | ,2,2024-03-25T10:00:00.0000000Z | x,3,");

        user.run(".export to csv @out.csv with (overwrite=true) <| print id = 'y', size = 4");
        user.refused(".ingest into table T ( @out.csv )", "a column `size`, which table `T` lacks");
        user.run(".ingest into table T ( @out.csv ) with (ignoreFirstRecord=true)");
        user.run(
            ".export to parquet @out.parquet <| T | where n == 4; .ingest into table T ( @out.parquet )",
        );
        assert_eq!(user.run("T | where n > 3"), "y,4, | y,4,");
    });
    let mut user = User::new(true);
    user.refused(".export to csv @test.db with (overwrite=true) <| print 1", "the open database");
}

#[test]
fn a_wildcard_takes_tables_by_age_after_a_replace_and_a_save() {
    let mut user = User::new(false);
    user.run(".set Older <| print n = 0; .set Newer <| print n = 2; .set-or-replace Older <| print n = 1");
    let listed = "union * | summarize strcat_array(make_list(n), '')";
    assert_eq!(user.run(listed), "12");
    assert_eq!(user.run(&format!(".save @copy.db ; .open @copy.db ; {listed}")), "12");
}

#[test]
fn open_never_drops_unsaved_work() {
    let mut user = User::new(false);
    user.run(".set T with (docstring='kept') <| print n = 1; .create function F() { T | extend m = n + 1 }");
    user.refused(".open @new.db", ".save");
    assert!(!user.path("new.db").exists());
    user.run(".save @first.db ; .append T <| T");
    user.refused(".open @first.db", ".save");
    assert_eq!(user.run(".save @second.db ; .open @first.db ; F"), "1,2");
    assert_eq!(user.run(".open @second.db ; .show tables details"), "T,second,,kept,1,2");
    user.refused(".open @no/such/folder.db", "there is no folder");
    user.refused(".open 'https://example.invalid/x.db'", "only local files");
    assert_eq!(user.run("T | count"), "2");
}

#[test]
fn a_session_updates_the_file_that_it_saved() {
    let (mut user, mut reader) = (User::new(false), User::new(false));
    let receipt =
        user.run(".set T <| print n = 1; .set Gone <| T; .create function G() { T }; .save @case.db");
    assert!(receipt.contains(",2,1,created,Later changes are not kept"), "{receipt}");
    reader.run(&format!(".open {}", quote_string(user.path("case.db").to_str().unwrap())));
    user.run(".append T <| print n = 2; .drop table Gone; .drop function G");
    assert_eq!(reader.run("T"), "1");
    assert!(user.run(".save @case.db").contains(",1,0,updated,"));
    assert_eq!(reader.run("union *"), "1 | 2");
    reader.refused("G()", "no function");
    user.run(".append T <| print n = 3; .save @./case.db ; .save @case.db ; .open @case.db");
    assert_eq!(reader.run("T"), "1 | 2 | 3");
    user.refused(".save @case.db", "is the open database");
}

#[test]
fn save_never_replaces_another_s_work() {
    for change in [".append T <| print n = 7", "copy"] {
        let (mut user, mut other) = (User::new(false), User::new(false));
        let (path, theirs) = (user.path("case.db"), other.path("theirs.db"));
        let quoted = quote_string(path.to_str().unwrap());
        user.run(".set T <| print n = 1; .save @case.db");
        if change == "copy" {
            other.run(".set T <| print n = 7; .save @theirs.db");
            other.refused(&format!(".save {quoted}"), "this session did not save it");
            std::fs::copy(theirs, &path).unwrap();
        } else {
            other.run(&format!(".open {quoted}; {change}"));
        }
        let before = std::fs::read(&path).unwrap();
        user.refused(".save @case.db", "something else has changed the file");
        assert!(std::fs::read(&path).unwrap() == before);
    }
}

#[test]
fn open_says_what_it_created_and_names_a_near_match() {
    let mut user = User::new(false);
    user.run(".set T <| print n = 1; .save @case.db ; .export to csv @cast.db <| T");
    for (name, status, is_near) in [
        ("csae.db", "created", true),
        ("csae.db", "created", true),
        ("case", "created", true),
        ("other.db", "created", false),
        ("case.db", "opened", false),
    ] {
        let script = format!(".open {}", quote_string(user.path(name).to_str().unwrap()));
        let receipt = crate::support::outputs(&user.session, &script, &Control::default()).unwrap().remove(0);
        assert_eq!(receipt.table.cells(3).next().unwrap().as_str(), status, "{name}");
        assert_eq!(receipt.notices.len(), usize::from(is_near), "{name}");
        assert!(receipt.notices.iter().all(|notice| notice.ends_with("case.db'`.")), "{:?}", receipt.notices);
    }
}

#[test]
fn a_mistyped_folder_is_named() {
    let mut user = User::new(false);
    std::fs::create_dir_all(user.path("logs/may")).unwrap();
    user.run(".export to csv @logs/may/a.csv <| print n = 1");
    for (script, meant) in [
        ("file( @lgos/may/a.csv )", "logs/may/a.csv"),
        ("file( @lgos/mya/*.csv )", "logs/may/*.csv"),
        ("file( @lgos/*/a.csv )", "logs/*/a.csv"),
        (".save @lgos/new.db", "logs/new.db"),
        (".open @logs/mya/new.db", "logs/may/new.db"),
        (".export to csv @log/b.csv <| print 1", "logs/b.csv"),
    ] {
        let hint = user.refused(script, "did you mean").hint_text().unwrap().replace('\\', "/");
        assert!(hint.ends_with(&format!("/{meant}`?")), "{script}: {hint}");
    }
    user.refused("file( @elsewhere/a.csv )", "there is no folder");
}

#[test]
fn a_command_for_a_cluster_is_refused_by_name() {
    let error = User::new(false).refused(".alter table T policy retention '{}'", "`.alter table");
    assert_eq!(error.kind(), ErrorKind::Unsupported);
}

const ENDLESS: &str = "T <| range n from 1 to 100000000 step 1";

fn assert_untouched(file: &File) {
    assert_eq!(longs(&read(&file.open(), "T")), [0, 1, 2]);
    assert_eq!(file.ask::<i64>("SELECT count(*) FROM T"), 3);
    assert_eq!(file.ask::<String>("PRAGMA integrity_check"), "ok");
}

#[test]
fn a_writer_killed_midway_leaves_the_old_table() {
    for verb in [".append", ".set-or-replace"] {
        let file = File::new();
        put(&file.open(), "T", &numbers(0..3));
        let size = || file.path().metadata().unwrap().len();
        let before = size();
        let mut command = Command::new(env!("CARGO_BIN_EXE_kqlite"));
        command.args(["query", "--db"]).arg(file.path()).arg(format!("{verb} {ENDLESS}"));
        let mut writer = command.stdout(Stdio::null()).spawn().unwrap();
        // The file grows once uncommitted pages are in it.
        while size() == before {
            assert!(writer.try_wait().unwrap().is_none());
            std::thread::sleep(std::time::Duration::from_millis(5));
        }
        writer.kill().unwrap();
        writer.wait().unwrap();
        assert_untouched(&file);
    }
}

#[cfg(unix)]
#[test]
fn a_write_that_runs_out_of_space_leaves_the_old_table() {
    let file = File::new();
    put(&file.open(), "T", &numbers(0..3));
    let mut command = Command::new("sh");
    command.args([
        "-c",
        "trap '' XFSZ; ulimit -f 1024; exec \"$@\"",
        "sh",
        env!("CARGO_BIN_EXE_kqlite"),
        "query",
        "--db",
    ]);
    let output = command.arg(file.path()).arg(format!(".append {ENDLESS}")).output().unwrap();
    assert_eq!(output.status.code(), Some(1));
    assert!(String::from_utf8_lossy(&output.stderr).contains("nothing was changed"));
    assert_untouched(&file);
}
