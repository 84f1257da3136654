//! `db fill`: each script goes to the engine's own client, with all checks on.

use std::fs;

use crate::harness::{Project, Ran, repository};
use crate::servers::{DIALECTS, Database};

/// Fills `schema` without an engine's help, and loads the script into a database that holds it.
#[track_caller]
fn filled(dialect: &'static str, schema: &str, rows: usize) -> (Database, Ran) {
    let project = Project::new(&[("schema.sql", schema)]);
    let ran = project.casewright(&format!("db fill schema.sql --dialect {dialect} --rows {rows}"));
    let (database, ran) = (Database::holding(dialect, schema), ran.exits(0));
    database.load(&ran.stdout);
    (database, ran)
}

#[track_caller]
fn holds(database: &Database, tables: &str, rows: usize) {
    for table in tables.split(' ') {
        assert_eq!(database.count(table), rows, "{table}");
    }
}

#[test]
fn awkward_shapes_load_and_leave_sequences_ready() {
    let schema = fs::read_to_string(repository("benchmarks/db/awkward.sql")).unwrap();
    let (database, _) = filled("postgres", &schema, 50);
    holds(&database, "hr.person badge team room seat booking friendship", 50);
    database.load(
        "INSERT INTO hr.person (plan, mail) VALUES ('free', 'new');
         INSERT INTO team DEFAULT VALUES; INSERT INTO room (team) VALUES (1);",
    );
}

#[test]
fn a_cycle_without_nulls_loads_in_every_engine() {
    for dialect in DIALECTS {
        let (inline, added) = match dialect {
            "sqlite" => (" REFERENCES staff (id)", ""),
            _ => ("", "ALTER TABLE store ADD FOREIGN KEY (boss) REFERENCES staff (id);"),
        };
        let schema = format!(
            "CREATE TABLE store (id int PRIMARY KEY, boss int NOT NULL UNIQUE{inline});
             CREATE TABLE staff (id int PRIMARY KEY, store int NOT NULL, mentor int NOT NULL,
               FOREIGN KEY (store) REFERENCES store (id), FOREIGN KEY (mentor) REFERENCES staff (id));
             {added}"
        );
        holds(&filled(dialect, &schema, 30).0, "store staff", 30);
    }
}

const POSTGRES: &str = r#"
CREATE DOMAIN sku AS text CHECK (VALUE ~ '^[A-Z]{3}-\d{4}$');
CREATE TABLE tenant (id uuid PRIMARY KEY, name text NOT NULL, tags text[], peer inet NOT NULL);
CREATE UNIQUE INDEX ON tenant (lower(name));
CREATE TABLE item (tenant uuid REFERENCES tenant, id sku, main boolean NOT NULL,
  price numeric(6, 2) NOT NULL CHECK (price BETWEEN 1000 AND 2000), count int NOT NULL,
  total numeric NOT NULL CHECK (total = price * count), file text NOT NULL CHECK (file LIKE '%.pdf'),
  extra jsonb NOT NULL CHECK (jsonb_typeof(extra) = 'array'), PRIMARY KEY (tenant, id));
CREATE UNIQUE INDEX ON item (main) WHERE main;
CREATE TABLE buyer (tenant uuid REFERENCES tenant, id int, PRIMARY KEY (tenant, id));
CREATE TABLE sale (tenant uuid NOT NULL, item sku NOT NULL, buyer int NOT NULL, day date NOT NULL,
  FOREIGN KEY (tenant, item) REFERENCES item, FOREIGN KEY (tenant, buyer) REFERENCES buyer)
  PARTITION BY RANGE (day);
CREATE TABLE sale_old PARTITION OF sale FOR VALUES FROM ('2001-01-01') TO ('2001-02-01');
CREATE TABLE "it's ""odd""" ("naïve\" text NOT NULL CHECK ("naïve\" IN ('a\b', 'l''été')));
"#;

#[test]
fn patterns_arithmetic_partitions_and_shared_keys_are_met() {
    let (database, _) = filled("postgres", POSTGRES, 40);
    holds(&database, "tenant item buyer sale", 40);
    assert_eq!(database.count(r#""it's ""odd""""#), 40);
}

#[test]
fn a_live_schema_is_filled_around_the_rows_that_it_holds() {
    let plain = "CREATE TABLE tenant (id int PRIMARY KEY, name varchar(9) NOT NULL UNIQUE);
        CREATE TABLE item (tenant int NOT NULL, FOREIGN KEY (tenant) REFERENCES tenant (id));";
    for (dialect, schema) in [("postgres", POSTGRES), ("mysql", plain), ("sqlite", plain)] {
        let (database, _) = filled(dialect, schema, 5);
        let ran = Project::new(&[]).casewright(&format!("db fill '{}' --rows 7", database.url()));
        database.load(&ran.exits(0).stdout);
        holds(&database, "tenant item", 12);
    }
}

#[test]
fn a_mysql_dump_is_checked_without_a_trace() {
    let schema = "/*!40101 SET NAMES utf8 */;
        DROP TABLE IF EXISTS `note`;
        CREATE TABLE `note` (`id` tinyint unsigned NOT NULL AUTO_INCREMENT, `title` text NOT NULL,
          `kind` enum('a','b\\\\c') NOT NULL, `flags` set('x','y'), `born` year, `bits` bit(3),
          PRIMARY KEY (`id`), UNIQUE KEY `t` (`title`(4)), KEY `k` (`kind`)) ENGINE=MyISAM;
        CREATE TABLE `copy` (`id` int PRIMARY KEY) ENGINE=MyISAM;
        CREATE TABLE `original` (`id` int PRIMARY KEY) ENGINE=InnoDB;
        DELIMITER ;;
        /*!50003 CREATE*/ /*!50003 TRIGGER t AFTER INSERT ON original FOR EACH ROW BEGIN
          INSERT INTO copy VALUES (NEW.id); END */;;
        DELIMITER ;\n";
    let (project, database) =
        (Project::new(&[("s.sql", schema)]), Database::holding("mysql", schema));
    let ran =
        project.casewright(&format!("db fill s.sql --rows 20 --database '{}'", database.url()));
    let ran = ran.exits(0).says("checked in MariaDB");
    holds(&database, "note copy original", 0);
    database.load(&ran.stdout);
    holds(&database, "note copy original", 20);
}

#[test]
fn tables_that_cannot_be_filled_are_named_with_the_cause() {
    let schema = "
        CREATE TABLE sealed (id int PRIMARY KEY);
        CREATE TABLE child (id int NOT NULL REFERENCES sealed);
        CREATE TABLE flag (state boolean PRIMARY KEY);
        CREATE TABLE adult (age int NOT NULL);
        CREATE FUNCTION no() RETURNS trigger LANGUAGE plpgsql AS $$
          BEGIN RAISE EXCEPTION 'read only'; END $$;
        CREATE FUNCTION old() RETURNS trigger LANGUAGE plpgsql AS $$
          BEGIN IF NEW.age < 500 THEN RAISE 'too young'; END IF; RETURN NEW; END $$;
        CREATE TRIGGER seal BEFORE INSERT ON sealed FOR EACH ROW EXECUTE FUNCTION no();
        CREATE TRIGGER vet BEFORE INSERT ON adult FOR EACH ROW EXECUTE FUNCTION old();";
    let (database, ran) = filled("postgres", schema, 5);
    ran.says("sealed has 0 of 5 rows: the trigger seal refuses every row (read only)")
        .says("child has 0 of 5 rows: child_id_fkey needs a row in sealed")
        .says("flag has 2 of 5 rows");
    holds(&database, "adult", 5);
}

#[test]
fn the_engine_finds_what_a_trigger_with_a_query_refuses() {
    let schema = "CREATE TABLE seat (id integer PRIMARY KEY);
        CREATE TRIGGER cap BEFORE INSERT ON seat BEGIN
          SELECT RAISE(ABORT, 'sold out') WHERE (SELECT count(*) FROM seat) >= 3; END;";
    let (database, ran) = filled("sqlite", schema, 10);
    ran.says("seat has 3 of 10 rows").says("sold out").says("the trigger cap");
    holds(&database, "seat", 3);
}

#[test]
fn text_that_a_check_reads_as_a_date_is_one() {
    let schema = "CREATE TABLE visit (day text NOT NULL CHECK (day IS date(day)));";
    holds(&filled("sqlite", schema, 10).0, "visit", 10);
}

#[test]
fn line_ends_case_and_a_byte_order_mark_change_nothing() {
    let clean = "-- a; comment\nCREATE TABLE t (\n  a int PRIMARY KEY,\n  b text NOT NULL\n);\n";
    let saved = format!("\u{FEFF}{}", clean.to_lowercase().replace('\n', "\r\n"));
    let project = Project::new(&[("a.sql", clean), ("b c.sql", &saved)]);
    let script = |rest: &str| {
        project.casewright(&format!("db fill --dialect postgres {rest}")).exits(0).stdout
    };
    assert_eq!(script("a.sql"), script("'b c.sql'"));
    assert_ne!(script("a.sql"), script("a.sql --seed 1"));
}

#[test]
fn bad_input_is_named_and_nothing_is_lost() {
    for (text, message) in [
        ("CREATE TABLE t (a int);\nCREAT TABLE u (a int);", "s.sql:2: expected a statement"),
        ("CREATE TABLE t (\na int\nb int);", "s.sql:3: expected a comma"),
        ("CREATE TABLE t (a int,\nb int REFERENCES u);", "s.sql:2: t_b_fkey refers to u"),
        ("CREATE TABLE t (a int,\nCHECK (b > 0));", "s.sql:2: t has no column b"),
        ("\nCREATE TABLE t (a text DEFAULT 'x);", "s.sql:2: this quote is never closed"),
        ("\nCREATE TABLE t (a int;", "s.sql:2: this bracket is never closed"),
    ] {
        let project = Project::new(&[("s.sql", text)]);
        project.casewright("db fill s.sql --dialect postgres").exits(2).says(message);
    }
    let project = Project::new(&[("s.sql", "CREATE TABLE t (a int);")]);
    project.casewright("db fill s.sql --dialect sqlite --out s.sql").exits(2).says("left as it is");
    assert_eq!(project.read("s.sql"), "CREATE TABLE t (a int);");
}

#[test]
fn no_output_shows_a_password() {
    let project = Project::new(&[("s.sql", "CREATE TABLE t (a int);")]);
    let nowhere = project.path("nowhere").display().to_string();
    for url in [
        format!("postgres://me:hunter2@/db?host={nowhere}"),
        format!("postgres:///db?host={nowhere}&password=hunter2"),
        format!("mysql://me:hunter2@localhost/db?socket={nowhere}"),
        "postgres://me:x/hunter2@@/db".to_owned(),
        "oracle://me:hunter2@/db".to_owned(),
    ] {
        let ran = project.casewright(&format!("db fill s.sql --database '{url}'")).exits(2);
        assert!(!(ran.stdout + &ran.stderr).contains("hunter2"), "{url}");
    }
}

#[test]
fn json_valid_refuses_null_in_older_sqlite() {
    let schema =
        "CREATE TABLE t (a text CHECK (json_valid(a)), b text CHECK (b IS NULL OR json_valid(b)));";
    let project = Project::new(&[("schema.sql", schema)]);
    let database = Database::holding("sqlite", schema);
    database.load(
        &project.casewright("db fill schema.sql --dialect sqlite --rows 200").exits(0).stdout,
    );
    assert_eq!(database.load("SELECT count(a), count(b) BETWEEN 100 AND 199 FROM t;"), "200|1");
}
