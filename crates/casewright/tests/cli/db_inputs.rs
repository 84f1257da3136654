//! What `db` does with files that are odd, broken or too large, and when it cannot finish.

use std::fs;
use std::process::Stdio;

use fastrand::Rng;

use crate::harness::{CASEWRIGHT, Project, Ran, repository};
use crate::servers::Database;

const APPLICATIONS: [(&str, &str); 3] =
    [("postgres", "helpdesk"), ("mysql", "store"), ("sqlite", "notes")];
const STOCK: [&str; 2] = ["examples/stock/stock.sql", "examples/stock/stock.toml"];

fn application(file: &str) -> String {
    fs::read_to_string(repository(&format!("benchmarks/db/applications/{file}.sql"))).unwrap()
}

/// `CASEWRIGHT_ROUNDS` makes the tests longer.
fn seeds() -> impl Iterator<Item = Rng> {
    let rounds = std::env::var("CASEWRIGHT_ROUNDS").map_or(3, |rounds| rounds.parse().unwrap());
    (0..rounds * 4).map(Rng::with_seed)
}

/// `text` with a word or two dropped, moved or replaced.
fn mutated(text: &str, random: &mut Rng) -> String {
    const ODD: &[&str] = &[
        "0 ",
        "-1 ",
        "99999999999999999999999999999999999999999 ",
        "1e400 ",
        "4294967295)",
        "(0)",
        "(40, 39)",
        "'",
        "\"",
        "''",
        "(",
        ")",
        "()",
        "[]",
        ";",
        "NULL ",
        "NOT ",
        "é",
        "\n",
        "/*",
        "$$",
        "\\",
        "? ",
        "UNIQUE ",
        "*",
    ];
    let mut words: Vec<_> = text.split_inclusive([' ', '(', ')', ',', '\n']).collect();
    for _ in 0..random.usize(1..=2) {
        let [at, other] = [0; 2].map(|_| random.usize(..words.len()));
        match random.u8(..5) {
            0 => words[at] = "",
            1 => words[at] = words[other],
            2 => words.insert(at, words[other]),
            3 => words[at] = ODD[random.usize(..ODD.len())],
            _ => words.insert(at, ODD[random.usize(..ODD.len())]),
        }
    }
    words.concat()
}

/// It has run to its end, or has named the file at fault.
#[track_caller]
fn is_orderly(ran: &Ran, files: &[&str], input: &str) {
    let is_named = files.iter().any(|file| ran.stderr.contains(&format!("{file}:")))
        || ran.stderr.contains(" refuses `");
    assert!(
        matches!(ran.code, Some(0 | 1)) || ran.code == Some(2) && is_named,
        "{}\n{input}",
        ran.stderr
    );
}

#[test]
fn a_mutated_schema_is_read_as_its_engine_reads_it() {
    for (dialect, name) in APPLICATIONS {
        for mut random in seeds() {
            let schema = mutated(&application(name), &mut random);
            let project = Project::new(&[("schema.sql", &schema)]);
            let ran =
                project.casewright(&format!("db fill schema.sql --dialect {dialect} --rows 3"));
            is_orderly(&ran, &["schema.sql"], &schema);
            let database = Database::new(dialect);
            // SQLite takes references to what is not there, and refuses only the rows.
            let is_dangling = ran.stderr.contains("which is not a table")
                || ran.stderr.contains("not match a key")
                || dialect == "sqlite"
                    && Database::new(dialect)
                        .run(&format!("{schema};PRAGMA foreign_key_check;"))
                        .code
                        != Some(0);
            // A client may drop the rest of a file without a word.
            let is_cut_off = ran.stderr.contains("comment is never closed");
            if database.run(&schema).code == Some(0) && !is_dangling && !is_cut_off {
                assert_eq!(ran.code, Some(0), "{}\n{schema}", ran.stderr);
                let loaded = database.run(&ran.stdout);
                let is_warned = ran
                    .stderr
                    .lines()
                    .any(|line| line.starts_with("not understood") && !line.contains("exclusion"));
                assert!(loaded.code == Some(0) || is_warned, "{}\n{schema}", loaded.stderr);
            }
        }
    }
}

#[test]
fn a_mutated_query_is_covered_or_refused() {
    for (dialect, name) in APPLICATIONS {
        let (project, queries) = (
            Project::new(&[("schema.sql", &application(name))]),
            application(&format!("{name}-queries")),
        );
        for mut random in seeds() {
            let query =
                mutated(random.choice(queries.lines().collect::<Vec<_>>()).unwrap(), &mut random);
            project.write("queries.sql", &query);
            let ran = project.casewright(&format!(
                "db cover schema.sql queries.sql --dialect {dialect} --max-rows 1"
            ));
            is_orderly(&ran, &["queries.sql"], &query);
        }
    }
}

#[test]
fn a_mutated_specification_is_solved_or_refused() {
    let project = Project::copying(&STOCK);
    let spec = project.read("stock.toml");
    for mut random in seeds() {
        let spec = mutated(&spec, &mut random);
        project.write("stock.toml", &spec);
        is_orderly(&project.casewright("db solve stock.toml --max-rows 3"), &["stock.toml"], &spec);
    }
}

#[test]
fn files_as_windows_saves_them_give_the_same_rows() {
    let project = Project::new(&[]);
    for (dialect, name) in APPLICATIONS {
        let schema = application(name);
        let [plain, saved] = [
            schema.clone(),
            format!("\u{FEFF}\r\n{}", schema.trim_end().replace('\n', " \r\n\r\n")),
        ]
        .map(|text| {
            project.write("my schema.SQL", text);
            project
                .casewright(&format!("db fill 'my schema.SQL' --dialect {dialect} --rows 3"))
                .exits(0)
                .stdout
        });
        assert_eq!(plain, saved);
    }
}

#[test]
fn sql_past_the_limits_is_refused_or_left_open() {
    let project = Project::new(&[("schema.sql", "CREATE TABLE t (n int);")]);
    let doubling: String =
        (1..40).map(|n| format!(", c{n} AS (SELECT a.n FROM c{0} a, c{0} b)", n - 1)).collect();
    for (query, code, message) in [
        (
            format!("SELECT 1 FROM t WHERE n IN (1{})", ", 1".repeat(20_000)),
            2,
            "queries.sql:1: the SQL has more than 20000 words",
        ),
        (format!("SELECT 1 FROM t WHERE n{}", " + 1".repeat(3_000)), 2, "more than 2000 operators"),
        (
            format!("SELECT 1 FROM t WHERE {}n{}", "(".repeat(500), ")".repeat(500)),
            2,
            "nested too deeply",
        ),
        (format!("SELECT 1 FROM t WHERE n{}", " + 1".repeat(1_900)), 0, "nested this deeply"),
        (format!("SELECT 1 FROM t WHERE n{}", " % 7".repeat(60)), 0, "this large"),
        (format!("WITH c0 AS (SELECT n FROM t){doubling} SELECT 1 FROM c39"), 0, "this large"),
    ] {
        project.write("queries.sql", query);
        project
            .casewright("db cover schema.sql queries.sql --dialect sqlite")
            .exits(code)
            .says(message);
    }
    fs::File::create(project.path("schema.sql")).unwrap().set_len(65 << 20).unwrap();
    project.casewright("db fill schema.sql --dialect sqlite").exits(2).says("limit of 64 MiB");
}

/// Every file but the hidden ones, with its text.
fn contents(project: &Project) -> String {
    project
        .run("sh", "-c 'find out -type f ! -name \".*\" | sort | xargs tail -n +1'")
        .exits(0)
        .stdout
}

#[test]
fn a_run_that_cannot_write_or_is_killed_leaves_earlier_results_whole() {
    let project = Project::copying(&STOCK);
    let (solve, fill) = (
        "db solve stock.toml --out out",
        "db fill stock.sql --dialect postgres --out out/rows.sql",
    );
    [solve, fill].iter().for_each(|command| drop(project.casewright(command).exits(0)));
    let before = contents(&project);
    for command in [format!("{solve} --seed 1"), format!("{fill} --rows 5000")] {
        // A limit on the size of files fails a write as a full disk does.
        let limited =
            format!("-c 'trap \"\" XFSZ; ulimit -f 16; exec \"$0\" {command}' '{CASEWRIGHT}'");
        project.run("sh", &limited).exits(2).says("cannot write out/");
        assert_eq!(contents(&project), before);
    }
    assert_eq!(project.run("find", "out -name .casewright-*").stdout, "");

    for signal in ["TERM", "KILL"] {
        let mut endless = project.command(CASEWRIGHT);
        let mut endless = endless
            .args(fill.split(' '))
            .args(["--rows", "100000000"])
            .stderr(Stdio::null())
            .spawn()
            .unwrap();
        while project.run("find", "out -name .casewright-* -size +0").stdout.is_empty() {
            assert!(endless.try_wait().unwrap().is_none());
        }
        project.run("sh", &format!("-c 'kill -s {signal} {}'", endless.id())).exits(0);
        assert!(!endless.wait().unwrap().success());
        assert_eq!(contents(&project), before);
        assert_eq!(
            project.run("find", "out -name .casewright-*").stdout.is_empty(),
            signal == "TERM"
        );
    }
}

#[test]
fn a_report_records_what_it_was_made_from() {
    let project = Project::copying(&STOCK);
    project.casewright("db solve stock.toml --out out --seed 7 --max-rows 5").exits(0);
    let report = project.json("out/report.json");
    let line = |source: &serde_json::Value| {
        format!("{}  {}\n", source["sha256"].as_str().unwrap(), source["source"].as_str().unwrap())
    };
    let listed: String = report["sources"].as_array().unwrap().iter().map(line).collect();
    assert_eq!(listed, project.run("sha256sum", "stock.toml stock.sql").stdout);
    let run = report["run"].to_string();
    assert!(
        ["\"seed\":7", "--max-rows 5", "Z3 ", "SQLite 3"].iter().all(|part| run.contains(part)),
        "{run}"
    );
}
