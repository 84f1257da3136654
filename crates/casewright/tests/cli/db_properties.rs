//! The meaning that `db solve` gives to SQL, against the engines', on random schemas and conditions.
//!
//! Each condition is first evaluated by the engine on random rows, and the value that it has there
//! is what is asked for. So every scenario has a solution, and "impossible" is always wrong.

use std::fmt::Write;

use fastrand::Rng;

use crate::harness::Project;
use crate::servers::Database;

const TABLES: usize = 3;
const SCENARIOS: usize = 20;

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Whole,
    Decimal,
    Text,
    Date,
}

const COLUMNS: [(&str, Kind); 7] = [
    ("id", Kind::Whole),
    ("up", Kind::Whole),
    ("n", Kind::Whole),
    ("d", Kind::Decimal),
    ("s", Kind::Text),
    ("u", Kind::Text),
    ("t", Kind::Date),
];

/// Expressions of an alias `@` that need a dialect's own functions: its letter is among the first.
const OWN: &[(&str, Kind, &str)] = &[
    ("pms", Kind::Whole, "length(@.b)"),
    ("pms", Kind::Whole, "length(substr(@.b, 2))"),
    ("ms", Kind::Text, "lower(hex(@.b))"),
    ("p", Kind::Text, "encode(@.b, 'hex')"),
    ("p", Kind::Text, "(@.j ->> 's')"),
    ("p", Kind::Whole, "(@.j #>> '{l,0}')::int"),
    ("p", Kind::Whole, "jsonb_array_length(@.j -> 'l')"),
    ("p", Kind::Whole, "(@.j @> '{\"l\": [2]}')::int"),
    ("p", Kind::Whole, "(@.j ? 's')::int"),
    ("p", Kind::Whole, "array_length(@.l, 1)"),
    ("p", Kind::Whole, "@.l[2]"),
    ("p", Kind::Whole, "(@.n = ANY (@.l))::int"),
    ("p", Kind::Whole, "(2 < ALL (@.l))::int"),
    ("p", Kind::Whole, "(@.l && ARRAY[1, 7])::int"),
    ("p", Kind::Whole, "(@.l <@ '{1,3}')::int"),
    ("p", Kind::Whole, "(SELECT count(e) FROM unnest(@.l) e)"),
    ("p", Kind::Whole, "extract(isodow FROM @.t)::int"),
    ("m", Kind::Text, "json_unquote(json_extract(@.j, '$.s'))"),
    ("m", Kind::Whole, "json_length(@.j, '$.l')"),
    ("m", Kind::Whole, "json_contains(@.j, '2', '$.l')"),
    ("m", Kind::Whole, "find_in_set(@.s, 'b,a')"),
    ("m", Kind::Whole, "week(@.t)"),
    ("m", Kind::Whole, "timestampdiff(MONTH, @.t, '2024-03-30')"),
    ("m", Kind::Date, "last_day(@.t)"),
    ("s", Kind::Text, "json_extract(@.j, '$.s')"),
    ("s", Kind::Whole, "(@.j ->> '$.l[0]')"),
    ("s", Kind::Whole, "(SELECT count(*) FROM json_each(@.j, '$.l'))"),
    ("pm", Kind::Text, "lpad(@.s, 2, 'a')"),
    ("pm", Kind::Text, "concat_ws('a', @.s, @.u)"),
];

/// Queries with the columns of a table `@`, where `*` is all but the first three.
const DERIVED: &[(&str, &str)] = &[
    ("pms", "SELECT id, up, lag(n) OVER (ORDER BY id) AS n, * FROM @"),
    (
        "pms",
        "SELECT id, up, sum(n) OVER (ORDER BY id ROWS BETWEEN 1 FOLLOWING AND 2 FOLLOWING) AS n, * FROM @",
    ),
    (
        "pms",
        "SELECT id, ntile(2) OVER w AS up, first_value(n) OVER w AS n, * FROM @ WINDOW w AS (ORDER BY id DESC)",
    ),
    (
        "ps",
        "WITH RECURSIVE r (i, k) AS (SELECT id, 0 FROM @ UNION ALL \
            SELECT id, k + 1 FROM @ JOIN r ON up = i AND id > i) SELECT id, up, k AS n, * FROM r JOIN @ ON id = i",
    ),
    ("p", "SELECT DISTINCT ON (up) id, up, n, * FROM @ ORDER BY up, id DESC"),
    (
        "p",
        "SELECT count(*) AS id, up, grouping(up, s) AS n, min(d) AS d, s, min(u) AS u, min(t) AS t, \
           NULL::bytea AS b, NULL::jsonb AS j, NULL::int[] AS l FROM @ GROUP BY ROLLUP (up, s)",
    ),
];

struct Maker {
    random: Rng,
    dialect: &'static str,
    /// The tables in sight are `a0`, `a1` and so on, from `first` up to this.
    aliases: usize,
    first: usize,
}

impl Maker {
    fn pick<T: Copy>(&mut self, all: &[T]) -> T {
        all[self.random.usize(..all.len())]
    }

    fn kind(&mut self) -> Kind {
        self.pick(&[Kind::Whole, Kind::Whole, Kind::Decimal, Kind::Text, Kind::Text, Kind::Date])
    }

    fn literal(&mut self, kind: Kind) -> &'static str {
        self.pick(match kind {
            Kind::Whole => &["0", "1", "2", "3", "7", "-2"],
            Kind::Decimal => &["0.25", "1.50", "2.00", "-0.75"],
            Kind::Text => &["'a'", "'A'", "'ab'", "'b'", "''", "'it''s'"],
            Kind::Date => &["'2023-12-31'", "'2024-01-01'", "'2024-02-29'"],
        })
    }

    /// The schema, and one INSERT a row.
    fn schema(&mut self) -> (String, Vec<String>) {
        let (mut schema, mut rows) = (String::new(), Vec::new());
        let own = match self.dialect {
            "postgres" => "b bytea, j jsonb, l int[]",
            _ => "b blob, j json, l text",
        };
        for table in 0..TABLES {
            let parent = self.random.usize(..=table);
            let [n, s] = [0; 2].map(|_| self.pick(&["", "", " NOT NULL"]));
            let rule = self.pick(&[
                "",
                ", CHECK (n >= 0)",
                ", CHECK (n <> id)",
                ", UNIQUE (n, s)",
                ", UNIQUE (u)",
            ]);
            let _ = writeln!(
                schema,
                "CREATE TABLE t{table} (id int NOT NULL PRIMARY KEY, up int, n int{n}, d decimal(6, 2), s varchar(8){s}, \
                 u varchar(8), t date, {own}, FOREIGN KEY (up) REFERENCES t{parent} (id){rule});"
            );
            let mut others = ["'a'", "'b'", "'ab'"];
            self.random.shuffle(&mut others);
            for (id, other) in (1..=self.random.usize(1..=2)).zip(others) {
                let mut value = |kind, rule: &str| {
                    if rule.is_empty() && self.random.u8(..4) == 0 {
                        "NULL"
                    } else {
                        self.literal(kind)
                    }
                };
                let (d, s, t) =
                    (value(Kind::Decimal, ""), value(Kind::Text, s), value(Kind::Date, ""));
                let (up, n) = (if id == 1 && parent == table { "NULL" } else { "1" }, id * 2 + 1);
                let b = self.pick(&["", "ab", "00ff01"]);
                let b = if self.dialect == "postgres" {
                    format!("'\\x{b}'")
                } else {
                    format!("x'{b}'")
                };
                let j = self.pick(&[
                    "NULL",
                    "'{}'",
                    r#"'{"s": "a", "l": [2, 3]}'"#,
                    r#"'{"s": "ab", "l": []}'"#,
                ]);
                let l = self.pick(&["NULL", "'{}'", "'{3}'", "'{1,NULL}'", "'{7,3,1}'"]);
                rows.push(format!( "INSERT INTO t{table} VALUES ({id}, {up}, {n}, {d}, {s}, {other}, {t}, {b}, {j}, {l});"
                ));
            }
        }
        (schema, rows)
    }

    fn column(&mut self, kind: Kind) -> String {
        let names: Vec<_> =
            COLUMNS.iter().filter(|column| column.1 == kind).map(|column| column.0).collect();
        let near = self.random.u8(..4) > 0;
        format!(
            "a{}.{}",
            self.random.usize(if near { self.first } else { 0 }..self.aliases),
            self.pick(&names)
        )
    }

    fn value(&mut self, kind: Kind, depth: u32) -> String {
        let column = self.column(kind);
        let mysql = self.dialect == "mysql";
        match (if depth == 0 { 0 } else { self.random.u8(..12) }, kind) {
            (1, _) => format!("coalesce({column}, {})", self.column(kind)),
            (2, _) => format!("CASE WHEN {} THEN {column} END", self.test(0)),
            (3, Kind::Whole | Kind::Decimal) => {
                format!("({column} {} {})", self.pick(&["+", "-"]), self.value(kind, depth - 1))
            }
            (4, Kind::Whole) => {
                format!("({column} {} 3)", self.pick(&["*", "%", if mysql { "DIV" } else { "/" }]))
            }
            (5, Kind::Whole) => format!("length({})", self.column(Kind::Text)),
            (6, Kind::Whole | Kind::Decimal) => format!("abs({column})"),
            (4, Kind::Decimal) => format!("round({column})"),
            (3, Kind::Text) => format!("{}({column})", self.pick(&["upper", "lower", "trim"])),
            (4, Kind::Text) => format!("substr({column}, 1, 1)"),
            (5, Kind::Text) => format!("nullif({column}, 'a')"),
            (7..=9, _) => {
                let suits =
                    |own: &&(&str, Kind, &str)| own.0.contains(&self.dialect[..1]) && own.1 == kind;
                let own = self.random.choice(OWN.iter().filter(suits).collect::<Vec<_>>());
                own.map_or(column.clone(), |own| {
                    own.2.replace("@.", &column[..=column.find('.').unwrap()])
                })
            }
            _ => column,
        }
    }

    fn operator(&mut self) -> &'static str {
        self.pick(&["=", "=", "<>", "<", "<=", ">", ">="])
    }

    fn test(&mut self, depth: u32) -> String {
        let kind = self.kind();
        let left = self.value(kind, depth.min(1));
        match self.random.u8(..if depth == 0 { 7 } else { 12 }) {
            0 | 1 => format!("{left} {} {}", self.operator(), self.literal(kind)),
            2 | 3 => format!("{left} {} {}", self.operator(), self.value(kind, depth.min(1))),
            4 => format!("{left} IS {}NULL", self.pick(&["", "NOT "])),
            5 => format!(
                "{} LIKE {}",
                self.column(Kind::Text),
                self.pick(&["'a%'", "'%b'", "'_'", "'A_'"])
            ),
            6 => format!(
                "{left} {}IN ({}, {})",
                self.pick(&["", "NOT "]),
                self.literal(kind),
                self.column(kind)
            ),
            7 => format!("NOT ({})", self.test(depth - 1)),
            8 | 9 => format!(
                "({} {} {})",
                self.test(depth - 1),
                self.pick(&["AND", "AND", "OR"]),
                self.test(depth - 1)
            ),
            10 => {
                let word = self.pick(&["IN", "NOT IN"]);
                format!(
                    "{left} {word} ({})",
                    self.select(depth - 1, |maker| (maker.own(kind), String::new()))
                )
            }
            _ => self.question(depth - 1),
        }
    }

    /// A column of the innermost query, as an aggregate needs.
    fn own(&mut self, kind: Kind) -> String {
        let column = self.column(kind);
        format!("a{}.{}", self.aliases - 1, column.split_once('.').unwrap().1)
    }

    /// `ends` makes the outputs, and what follows WHERE.
    fn select(&mut self, depth: u32, ends: impl FnOnce(&mut Self) -> (String, String)) -> String {
        let outer = (self.first, self.aliases);
        self.first = self.aliases;
        let mut table = format!("t{}", self.random.usize(..TABLES));
        let (dialects, query) = self.pick(DERIVED);
        if dialects.contains(&self.dialect[..1]) && self.random.u8(..4) == 0 {
            table =
                format!("({})", query.replace(", *", ", d, s, u, t, b, j, l").replace('@', &table));
        }
        let mut from = format!("{table} a{}", self.first);
        self.aliases += 1;
        if self.random.u8(..3) == 0 {
            let full = if self.dialect == "mysql" { "LEFT" } else { "FULL" };
            let (kind, table, first) = (
                self.pick(&["INNER", "LEFT", "RIGHT", full]),
                self.random.usize(..TABLES),
                self.first,
            );
            let _ = write!(
                from,
                " {kind} JOIN t{table} a{0} ON a{0}.{1} = a{first}.id",
                first + 1,
                self.pick(&["up", "n"])
            );
            self.aliases += 1;
        }
        let (filter, (outputs, rest)) = (self.test(depth), ends(self));
        (self.first, self.aliases) = outer;
        format!("SELECT {outputs} FROM {from} WHERE {filter}{rest}")
    }

    fn aggregate(&mut self, kind: Kind) -> String {
        let any = self.kind();
        match (self.random.u8(..5), kind) {
            (0, Kind::Whole) => "count(*)".into(),
            (1, Kind::Whole) => {
                format!("count({}{})", self.pick(&["", "DISTINCT "]), self.own(any))
            }
            (2, Kind::Whole | Kind::Decimal) => {
                format!("{}({})", self.pick(&["sum", "avg"]), self.own(kind))
            }
            _ => format!("{}({})", self.pick(&["min", "max"]), self.own(kind)),
        }
    }

    /// A condition on a subquery.
    fn question(&mut self, depth: u32) -> String {
        let (kind, key) = (self.kind(), self.kind());
        let comparison = format!("{} {}", self.operator(), self.literal(kind));
        let (not, style) = (self.pick(&["", "", "NOT "]), self.random.u8(..4));
        let select = self.select(depth, |maker| match style {
            0 => (maker.aggregate(kind), String::new()),
            1 => (
                "1".into(),
                format!(
                    " GROUP BY {} HAVING {} {comparison}",
                    maker.own(key),
                    maker.aggregate(kind)
                ),
            ),
            _ => ("1".into(), String::new()),
        });
        if style == 0 {
            format!("({select}) {comparison}")
        } else {
            format!("{not}EXISTS ({select})")
        }
    }
}

fn truth(condition: &str) -> String {
    format!(
        "SELECT CASE WHEN {condition} THEN 'yes' WHEN NOT ({condition}) THEN 'no' ELSE 'null' END;\n"
    )
}

/// Returns how many scenarios were solved.
fn round(dialect: &'static str, seed: u64) -> usize {
    let mut maker = Maker { random: Rng::with_seed(seed), dialect, aliases: 0, first: 0 };
    let (schema, rows) = maker.schema();
    let database = Database::holding(dialect, &schema);
    let questions: Vec<_> = (0..SCENARIOS * 2).map(|_| maker.question(2)).collect();
    let values = database
        .load(&(rows.concat() + &questions.iter().map(|each| truth(each)).collect::<String>()));
    let wanted = |(question, value): (&String, &str)| match value {
        "yes" => question.clone(),
        "no" => format!("NOT ({question})"),
        _ => format!("({question}) IS NULL"),
    };
    let wanted: Vec<_> = questions.iter().zip(values.lines()).map(wanted).collect();
    // Without rows most conditions would be true of an empty database.
    let filled =
        "EXISTS (SELECT 1 FROM t0) AND EXISTS (SELECT 1 FROM t1) AND EXISTS (SELECT 1 FROM t2)";
    let conditions: Vec<_> =
        wanted.chunks(2).map(|pair| format!("{} AND {filled}", pair.join(" AND "))).collect();
    let mut spec = format!("schema = 'schema.sql'\ndialect = '{dialect}'\n");
    for (index, condition) in conditions.iter().enumerate() {
        let _ = writeln!(spec, "[[scenario]]\nname = 's{index}'\ngiven = {condition:?}");
    }

    let project = Project::new(&[("schema.sql", &schema), ("spec.toml", &spec)]);
    let ran = project.casewright("db solve spec.toml --out out --max-rows 3");
    assert!(matches!(ran.code, Some(0 | 1)), "{}\n{spec}", ran.stderr);
    let report = project.json("out/report.json");
    let clear: String = (0..TABLES)
        .rev()
        .map(|t| format!("UPDATE t{t} SET up = NULL; DELETE FROM t{t};\n"))
        .collect();
    let (mut script, mut solved) = (String::new(), Vec::new());
    for (index, condition) in conditions.iter().enumerate() {
        let scenario = &report["scenarios"][index];
        let is_wrong = scenario["status"] == "infeasible"
            || scenario["reason"].as_str().is_some_and(|why| why.contains("engine"));
        assert!(!is_wrong, "{dialect}, seed {seed}: {scenario}\n{schema}{condition}");
        if scenario["status"] == "covered" {
            script +=
                &[clear.clone(), project.read(&format!("out/s{index}/001.sql")), truth(condition)]
                    .concat();
            solved.push(condition);
        }
    }
    let answers = database.load(&script);
    let answers: Vec<_> =
        answers.lines().filter(|line| ["yes", "no", "null"].contains(line)).collect();
    assert_eq!(answers.len(), solved.len());
    for (answer, condition) in answers.iter().zip(&solved) {
        assert_eq!(*answer, "yes", "{dialect}, seed {seed}:\n{schema}{condition}");
    }
    solved.len()
}

/// `CASEWRIGHT_ROUNDS` makes the test longer.
fn agrees_with(dialect: &'static str) {
    let rounds = std::env::var("CASEWRIGHT_ROUNDS").map_or(3, |rounds| rounds.parse().unwrap());
    let solved: usize = (0..rounds).map(|seed| round(dialect, seed as u64)).sum();
    println!("{dialect}: {solved} of {} solved", rounds * SCENARIOS);
    assert!(
        solved * 100 >= rounds * SCENARIOS * 90,
        "only {solved} of {} solved",
        rounds * SCENARIOS
    );
}

#[test]
fn random_conditions_mean_what_they_do_in_sqlite() {
    agrees_with("sqlite");
}

#[test]
fn random_conditions_mean_what_they_do_in_postgres() {
    agrees_with("postgres");
}

#[test]
fn random_conditions_mean_what_they_do_in_mariadb() {
    agrees_with("mysql");
}
