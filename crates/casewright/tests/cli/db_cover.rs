//! `db cover`. Each data set is loaded by the engine's own client, and its targets are run there.

use serde_json::Value;

use crate::harness::Project;
use crate::servers::{DIALECTS, Database};

const QUERIES: &str = "
SELECT name FROM customer WHERE credit > 100 AND (referrer IS NULL OR name LIKE 'A%');
SELECT c.name, count(o.id) FROM customer c LEFT JOIN orders o ON o.customer = c.id AND o.status = 'open'
GROUP BY c.name HAVING count(o.id) < 2;
SELECT p.name FROM product p, stock s
WHERE s.product = p.name AND p.name NOT IN (SELECT product FROM line WHERE quantity > 10);
";

fn covering(dialect: &str, queries: &str) -> (Project, Value) {
    let project = Project::copying(&["benchmarks/db/shop.sql"]);
    project.write("queries.sql", queries);
    project
        .casewright(&format!("db cover shop.sql queries.sql --dialect {dialect} --out out"))
        .exits(0);
    let report = project.json("out/report.json");
    (project, report)
}

fn target<'a>(query: &'a Value, text: &str, shows: &str) -> &'a Value {
    let mut targets = query["targets"].as_array().unwrap().iter();
    targets
        .find(|target| target["text"] == text && target["shows"] == shows)
        .unwrap_or_else(|| panic!("{text}: {shows}"))
}

#[test]
fn each_engine_confirms_every_target() {
    for dialect in DIALECTS {
        let (project, report) = covering(dialect, QUERIES);
        for query in report["queries"].as_array().unwrap() {
            let (targets, sets) =
                (query["targets"].as_array().unwrap(), query["rows"].as_array().unwrap().len());
            assert!(
                targets.iter().all(|target| target["status"] != "open") && sets <= 3,
                "{query:#}"
            );
            for case in 1..=sets {
                let database = Database::holding(dialect, &project.read("shop.sql"));
                database.load(
                    &project
                        .read(&format!("out/{}/{case:03}.sql", query["name"].as_str().unwrap())),
                );
                let own = targets.iter().filter(|target| target["case"] == case);
                let test = |target: &Value| {
                    format!(
                        "SELECT CASE WHEN EXISTS ({}) THEN 1 ELSE 0 END;",
                        target["sql"].as_str().unwrap()
                    )
                };
                let answers = database.load(&own.map(test).collect::<String>());
                assert!(
                    answers.lines().all(|line| line == "1") && !answers.is_empty(),
                    "{dialect}: {query:#}"
                );
            }
        }
        let [plain, grouped, _] = &report["queries"].as_array().unwrap()[..] else {
            panic!("{report}")
        };
        assert_eq!(target(plain, "credit > 100", "credit is NULL")["status"], "covered");
        assert_eq!(target(grouped, "count(o.id) < 2", "false")["status"], "covered");
        assert_eq!(
            target(grouped, "the join of o", "a row before it without a partner")["status"],
            "covered"
        );
        assert_eq!(target(grouped, "count(o.id)", "repeated values")["status"], "infeasible");
    }
}

/// A judge that owes nothing to our own targets.
#[test]
fn the_data_tells_a_query_from_its_mutants() {
    let query = "SELECT c.id, o.id FROM customer c LEFT JOIN orders o ON o.customer = c.id AND o.status = 'open' \
                 WHERE c.credit > 100 AND (c.referrer IS NULL OR c.name LIKE 'A%') ORDER BY 1, 2;";
    let (project, report) = covering("sqlite", query);
    let load = |case| {
        Database::holding(
            "sqlite",
            &(project.read("shop.sql") + &project.read(&format!("out/q0001/{case:03}.sql"))),
        )
    };
    let databases: Vec<_> =
        (1..=report["queries"][0]["rows"].as_array().unwrap().len()).map(load).collect();
    for (from, to) in [
        ("LEFT JOIN", "JOIN"),
        (" AND o.status = 'open'", ""),
        ("o.customer = c.id AND", ""),
        ("c.credit > 100", "(c.credit > 100) IS NOT FALSE"),
        ("100 AND", "100 OR"),
        ("NULL OR", "NULL AND"),
        ("c.referrer IS NULL OR", ""),
        (" OR c.name LIKE 'A%'", ""),
    ] {
        assert!(
            databases
                .iter()
                .any(|database| database.load(query) != database.load(&query.replace(from, to))),
            "{from}"
        );
    }
}

#[test]
fn mysql_compares_numbers_with_text_and_ignores_case() {
    let (_, report) = covering(
        "mysql",
        "SELECT 1 FROM customer WHERE id = '7' AND name = 'ann' AND name = \"ANN\"",
    );
    let query = &report["queries"][0];
    assert_eq!(
        [
            &target(query, "id = '7'", "true")["status"],
            &target(query, "id = '7'", "false")["status"]
        ],
        ["covered"; 2]
    );
    let (_, report) =
        covering("postgres", "SELECT 1 FROM customer WHERE name = 'ann' AND name = 'ANN'");
    assert_eq!(report["queries"][0]["targets"][0]["status"], "infeasible");
}

#[test]
fn queries_may_stand_one_to_a_line() {
    let lines = "\u{FEFF}SELECT * FROM stock\r\n\r\nSELECT name FROM product WHERE name = 'a;b';\r\nDELETE FROM line\r\n\
                 SELECT id FROM orders\r\nUNION\r\nSELECT id FROM customer\r\n";
    let (project, report) = covering("sqlite", lines);
    let starts: Vec<_> =
        report["queries"].as_array().unwrap().iter().map(|query| &query["line"]).collect();
    assert_eq!(starts, [1, 3, 4, 5]);
    assert!(project.path("out/q0004/001.sql").exists());
    for (bad, fault) in [
        ("SELECT nme FROM product", "queries.sql:2: there is no column nme"),
        ("SELECT 1 FROM product WHERE (", "queries.sql:"),
    ] {
        project.write("queries.sql", format!("SELECT * FROM stock\n{bad}\n"));
        project
            .casewright("db cover shop.sql queries.sql --dialect sqlite --out out")
            .exits(2)
            .says(fault);
    }
}

#[test]
fn what_is_not_understood_is_open_until_justified() {
    let query = "SELECT 1 FROM product WHERE soundex(name) = 'A500'";
    let (project, report) = covering("sqlite", query);
    assert_eq!(target(&report["queries"][0], "soundex(name) = 'A500'", "true")["status"], "open");
    let command = "db cover shop.sql queries.sql --dialect sqlite --out out --fail-under 100";
    project.casewright(command).exits(1).says("soundex is not supported");
    project.write(
        "queries.sql",
        format!(
            "-- justified: soundex => tested apart\n-- justified: the query => the same\n{query}"
        ),
    );
    project.casewright(command).exits(0).says("3 justified");
}
