//! Nothing is called infeasible that an engine can be brought to hold.

use crate::harness::Project;
use crate::servers::Database;

/// The state of the target that `query` gives a row.
fn state(dialect: &str, schema: &str, query: &str) -> String {
    let project = Project::new(&[("schema.sql", schema), ("queries.sql", query)]);
    let command = format!("db cover schema.sql queries.sql --dialect {dialect} --max-rows 2");
    project.casewright(&command).exits(0);
    let report = project.json("casewright-out/report.json");
    report["queries"][0]["targets"][0]["status"].as_str().unwrap().to_owned()
}

/// After `rows`, the engine gives a row for `query`, so there must be no proof that none can.
#[track_caller]
fn is_feasible(dialect: &'static str, schema: &str, rows: &str, query: &str) {
    let count = format!("{rows}; SELECT count(*) FROM ({query}) q;");
    assert_ne!(Database::holding(dialect, schema).load(&count), "0");
    assert_ne!(state(dialect, schema, query), "infeasible");
}

const TWINS: &str = "SELECT a FROM t GROUP BY a HAVING count(*) > 1";
const NEGATIVE: &str = "SELECT a FROM t WHERE a < 0";

#[test]
fn an_update_can_reach_what_a_trigger_keeps_from_an_insert() {
    is_feasible(
        "sqlite",
        "CREATE TABLE t (a int); CREATE TRIGGER start BEFORE INSERT ON t
         BEGIN SELECT RAISE(ABORT, 'no') WHERE new.a <> 0; END;",
        "INSERT INTO t VALUES (0); UPDATE t SET a = -1",
        NEGATIVE,
    );
}

#[test]
fn a_key_binds_neither_other_partitions_nor_heirs() {
    let partitions = "CREATE TABLE t (a int, b int) PARTITION BY LIST (b);
        CREATE TABLE t1 PARTITION OF t FOR VALUES IN (1); ALTER TABLE t1 ADD PRIMARY KEY (a);
        CREATE TABLE t2 PARTITION OF t FOR VALUES IN (2); ALTER TABLE t2 ADD PRIMARY KEY (a);";
    is_feasible("postgres", partitions, "INSERT INTO t VALUES (1, 1), (1, 2)", TWINS);
    let keyed = "CREATE TABLE t (a int PRIMARY KEY);";
    let heir = format!("{keyed} CREATE TABLE u () INHERITS (t);");
    is_feasible("postgres", &heir, "INSERT INTO u VALUES (1), (1)", TWINS);
    assert_eq!(state("postgres", keyed, TWINS), "infeasible");
}

#[test]
fn a_constraint_is_gone_under_whatever_name_it_was_dropped() {
    let checked = "CREATE TABLE t (a int CHECK (a > 0));";
    assert_eq!(state("postgres", checked, NEGATIVE), "infeasible");
    for (dialect, schema) in [
        (
            "postgres",
            "CREATE TABLE s (a int UNIQUE CHECK (a > 0)); ALTER TABLE s RENAME TO t;
          ALTER TABLE t DROP CONSTRAINT s_a_check, DROP CONSTRAINT s_a_key;",
        ),
        (
            "postgres",
            "CREATE TABLE t (a int CONSTRAINT old CHECK (a > 0)); CREATE UNIQUE INDEX ON t (a);
          ALTER TABLE t RENAME CONSTRAINT old TO new; ALTER TABLE t DROP CONSTRAINT new;
          ALTER INDEX t_a_idx RENAME TO other; DROP INDEX other;",
        ),
        (
            "postgres",
            "CREATE DOMAIN d AS int CHECK (VALUE > 0); CREATE TABLE t (a d);
          ALTER DOMAIN d DROP CONSTRAINT d_check;",
        ),
        (
            "postgres",
            "CREATE TABLE s (a int PRIMARY KEY CHECK (a > 0)); CREATE TABLE t (a int REFERENCES s);
          DROP TABLE s CASCADE;",
        ),
        (
            "mysql",
            "CREATE TABLE t (a int UNIQUE, CHECK (a > 0)); ALTER TABLE t DROP INDEX a;
          ALTER TABLE t DROP CONSTRAINT CONSTRAINT_1;",
        ),
    ] {
        let both = format!("{TWINS} AND a < 0");
        is_feasible(dialect, schema, "INSERT INTO t VALUES (-1), (-1)", &both);
    }
}

#[test]
fn a_function_among_the_outputs_can_repeat_a_row() {
    is_feasible(
        "postgres",
        "CREATE TABLE s (a int PRIMARY KEY, l int[]); CREATE VIEW t AS SELECT a, unnest(l) FROM s;",
        "INSERT INTO s VALUES (1, '{1,2}')",
        TWINS,
    );
}

#[test]
fn mysql_holds_more_than_its_types_suggest() {
    for condition in ["y = 0", "hour(s) > 30", "a < 0 AND CAST(a AS UNSIGNED) > 0"] {
        is_feasible(
            "mysql",
            "CREATE TABLE t (a int, y year, s time);",
            "INSERT INTO t VALUES (-1, 0, '40:00')",
            &format!("SELECT a FROM t WHERE {condition}"),
        );
    }
}

#[test]
fn what_no_engine_would_confirm_is_not_covered_without_one() {
    let schema = "CREATE TABLE t (a int, r real);";
    for condition in ["r = 0.1", "ARRAY[a] IS NULL"] {
        assert_eq!(
            state("postgres", schema, &format!("SELECT 1 FROM t WHERE {condition}")),
            "open"
        );
    }
}
