//! `db cover` on what applications send: parameters, bytes, JSON, arrays, recursion and the like.

use std::fs;

use serde_json::Value;

use crate::harness::{Project, repository};
use crate::servers::Database;

/// Covers `queries` with no engine's help but SQLite's, and has the engine's own client confirm
/// each target. Only those whose `text: shows` is in `infeasible` may be left.
#[track_caller]
fn confirmed(dialect: &'static str, queries: &str, infeasible: &[&str]) -> Project {
    let name = match dialect {
        "postgres" => "helpdesk",
        "mysql" => "store",
        _ => "notes",
    };
    let schema =
        fs::read_to_string(repository(&format!("benchmarks/db/applications/{name}.sql"))).unwrap();
    let project = Project::new(&[("schema.sql", &schema), ("queries.sql", queries)]);
    project
        .casewright(&format!(
            "db cover schema.sql queries.sql --dialect {dialect} --out out --fail-under 100"
        ))
        .exits(0);
    let (report, mut script, mut covered, mut left) =
        (project.json("out/report.json"), String::new(), Vec::new(), Vec::new());
    for query in report["queries"].as_array().unwrap() {
        let targets = query["targets"].as_array().unwrap();
        let title = |target: &Value| {
            format!("{}: {}", target["text"].as_str().unwrap(), target["shows"].as_str().unwrap())
        };
        left.extend(targets.iter().filter(|target| target["status"] != "covered").map(title));
        for case in 1..=query["rows"].as_array().unwrap().len() {
            let rows =
                project.read(&format!("out/{}/{case:03}.sql", query["name"].as_str().unwrap()));
            script += rows.strip_suffix("COMMIT;\n").unwrap();
            for target in targets.iter().filter(|target| target["case"] == case) {
                let sql = target["sql"].as_str().unwrap();
                script += &format!("SELECT CASE WHEN EXISTS ({sql}) THEN 'yes' ELSE 'no' END;\n");
                covered.push(sql);
            }
            script += "ROLLBACK;\n";
        }
    }
    let answers = Database::holding(dialect, &schema).load(&script);
    let answers: Vec<_> = answers.lines().filter(|line| ["yes", "no"].contains(line)).collect();
    assert_eq!(answers.len(), covered.len());
    answers.iter().zip(covered).for_each(|(answer, sql)| assert_eq!(*answer, "yes", "{sql}"));
    assert_eq!(left, infeasible);
    project
}

#[test]
fn bytes_are_measured_cut_and_compared_as_bytes() {
    confirmed(
        "sqlite",
        "SELECT 1 FROM files WHERE length(data) = 3 OR data = x'CAFE' OR hex(substr(data, 2)) = '00FF00'",
        &[],
    );
    confirmed(
        "mysql",
        "SELECT 1 FROM product WHERE length(thumb) = 3 AND thumb LIKE 'G%';
         SELECT 1 FROM customer WHERE uuid = unhex('00112233445566778899AABBCCDDEEFF') OR length(uuid) = 15",
        &["length(uuid) = 15: true"],
    );
    confirmed(
        "postgres",
        r"SELECT 1 FROM users WHERE length(token) = 16 AND token > '\x80'",
        &["length(token) = 16: false"],
    );
}

#[test]
fn placeholders_get_values_of_the_types_that_their_uses_need() {
    let project = confirmed(
        "postgres",
        "SELECT 1 FROM users WHERE account_id = $1 AND id = ANY($2) AND last_seen_at > now() - $3 LIMIT $4;
         SELECT 1 FROM invoices WHERE net>? AND (?::date IS NULL OR currency = %(currency)s)",
        &[],
    );
    let inputs = &project.json("out/q0001/001.json")["inputs"];
    assert_eq!((inputs["1"].as_str().unwrap().len(), &inputs["4"]), (36, &10.into()));
    assert!(project.json("out/q0002/001.json")["inputs"]["1"].is_number());
    confirmed(
        "mysql",
        "UPDATE product SET title = ? WHERE sku = ? AND price <= ? * 2 LIMIT ?",
        &[],
    );
    let project = confirmed(
        "sqlite",
        "SELECT 1 FROM notes WHERE updated_ms > :since AND title LIKE ?2 AND rating < @most",
        &[],
    );
    assert!(project.json("out/report.json")["queries"][0]["rows"].as_array().unwrap().len() <= 2);
}

#[test]
fn documents_and_arrays_are_made_for_the_conditions_on_them() {
    confirmed(
        "postgres",
        r#"SELECT 1 FROM accounts WHERE settings->>'theme' = 'dark' AND (settings #>> '{a,b}')::int > 5 OR settings @> '{"x": [1]}';
           SELECT 1 FROM users WHERE 'owner' = ANY(roles) AND NOT roles && ARRAY['guest'];
           SELECT 1 FROM tickets WHERE cardinality(tags) > 5"#,
        &["the query: gives a row", "cardinality(tags) > 5: true"],
    );
    confirmed(
        "mysql",
        r#"SELECT 1 FROM customer WHERE json_extract(prefs, '$.a.b') > 20 AND json_contains(prefs, '"x"', '$.l')"#,
        &[],
    );
    confirmed(
        "sqlite",
        "SELECT 1 FROM files, json_each(props, '$.l') j WHERE j.value = 'x' OR size > 9;
SELECT 1 FROM files WHERE props ->> 'w' >= 640 AND json_extract(props, '$.a[2]') = 'x'",
        &[],
    );
}

#[test]
fn distinct_on_and_rollup_decide_which_rows_there_are() {
    confirmed(
        "postgres",
        "SELECT 1 FROM (SELECT DISTINCT ON (ticket_id) ticket_id, public FROM comments ORDER BY ticket_id, created_at DESC) l
         WHERE NOT l.public AND EXISTS (SELECT 1 FROM comments c WHERE c.public);
         SELECT 1 FROM invoices GROUP BY ROLLUP (currency) HAVING grouping(currency) = 1 AND count(*) > 1",
        &["l.public: l.public is NULL"],
    );
    confirmed(
        "mysql",
        "SELECT status FROM `order` GROUP BY status WITH ROLLUP HAVING count(*) > 1",
        &[],
    );
}

#[test]
fn a_recursion_goes_as_deep_as_is_asked_and_always_ends() {
    let tree = "WITH RECURSIVE tree AS (SELECT id, 0 AS depth FROM folders WHERE title = 'top' UNION ALL
                SELECT f.id, depth + 1 FROM folders f JOIN tree ON f.parent_id = tree.id) SELECT id FROM tree WHERE depth = 2;";
    let project = confirmed("sqlite", tree, &[]);
    let bounded = tree.replace(
        ") SELECT id FROM tree WHERE depth = 2",
        " LIMIT 999) SELECT count(*) < 999 FROM tree",
    );
    for case in 1..=project.json("out/report.json")["queries"][0]["rows"].as_array().unwrap().len()
    {
        let rows = project.read("schema.sql") + &project.read(&format!("out/q0001/{case:03}.sql"));
        assert_eq!(Database::holding("sqlite", &rows).load(&bounded), "1");
    }
}

#[test]
fn rows_keep_clear_of_an_exclusion_constraint() {
    confirmed("postgres", "SELECT 1 FROM shifts GROUP BY user_id HAVING count(*) >= 3", &[]);
}

#[test]
fn each_dialects_own_spellings_are_read() {
    confirmed(
        "mysql",
        "SELECT 1 FROM `order` WHERE id MOD 2 = 1 && status = 2 || placed_at > 20240101; SELECT 1 FROM DUAL",
        &[],
    );
    confirmed(
        "sqlite",
        "DELETE FROM files WHERE mime NOT GLOB 'a*' AND note_id ISNULL AND rowid > 0x10",
        &[],
    );
}

#[test]
fn an_operand_that_is_not_understood_is_never_taken_for_null() {
    let project = Project::new(&[
        ("schema.sql", "CREATE TABLE t (d date, j jsonb, l int[]);"),
        (
            "queries.sql",
            "SELECT 1 FROM t WHERE d > now() - f(); SELECT 1 FROM t WHERE j @> f(); SELECT 1 FROM t WHERE l && f();
             SELECT 1 FROM t WHERE 1 = ANY(f()); SELECT 1 FROM t WHERE f() ->> 'a' = concat_ws('', f()); SELECT 1 FROM t WHERE f() ?| l",
        ),
    ]);
    project.casewright("db cover schema.sql queries.sql --dialect postgres --out out").exits(0);
    for query in project.json("out/report.json")["queries"].as_array().unwrap() {
        assert_eq!(query["targets"][0]["status"], "open", "{query}");
    }
}

#[test]
fn operators_bind_as_in_the_engine() {
    confirmed("mysql", "SELECT 1 FROM customer WHERE !is_active = 0 AND !isnull(born)", &[]);
    confirmed("sqlite", "SELECT 1 FROM files f WHERE 2 * f.props->>'n' + 1 > 5", &[]);
}

#[test]
fn values_at_the_edges_of_their_types_are_stored_as_they_were_solved() {
    confirmed("mysql", "SELECT 1 FROM product WHERE id > 0 AND weight > 100000000", &[]);
    confirmed(
        "postgres",
        "SELECT 1 FROM tickets t (n) WHERE n <> 0 AND fields ->> 0 = 'x' AND due_at < 'today'",
        &[],
    );
}

#[test]
fn a_later_page_gets_the_rows_before_it() {
    confirmed(
        "sqlite",
        "SELECT id FROM files WHERE size > 5 ORDER BY size DESC LIMIT 20 OFFSET 40",
        &[],
    );
}
