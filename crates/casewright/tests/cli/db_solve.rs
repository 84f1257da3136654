//! `db solve`. Each case is loaded by the engine's own client, and judged there.

use serde_json::Value;

use crate::harness::Project;
use crate::servers::{DIALECTS, Database};

fn shop(dialect: &str, givens: &[&str]) -> Project {
    let project = Project::copying(&["benchmarks/db/shop.sql"]);
    let scenario =
        |(index, given)| format!("[[scenario]]\nname = 's{index}'\ngiven = '''\n{given} '''\n");
    let scenarios: String = givens.iter().enumerate().map(scenario).collect();
    let inputs = "[inputs]\nproduct = 'product.name'\nquantity = 'integer'\n";
    project.write(
        "spec.toml",
        format!("schema = 'shop.sql'\ndialect = '{dialect}'\n{inputs}{scenarios}"),
    );
    project
}

/// The value of an SQL expression with a case's rows and inputs.
fn evaluate(
    project: &Project,
    dialect: &'static str,
    schema: &str,
    case: &str,
    expr: &str,
) -> String {
    let database = Database::holding(dialect, &project.read(schema));
    database.load(&project.read(&format!("out/{case}.sql")));
    let mut expr = expr.to_owned();
    for (name, value) in project.json(&format!("out/{case}.json"))["inputs"].as_object().unwrap() {
        let literal = value
            .as_str()
            .map_or(value.to_string(), |text| format!("'{}'", text.replace('\'', "''")));
        expr = expr.replace(&format!(":{name}"), &literal);
    }
    database.load(&format!("SELECT {expr};"))
}

fn holds(project: &Project, dialect: &'static str, schema: &str, case: &str, given: &str) -> bool {
    evaluate(project, dialect, schema, case, &format!("CASE WHEN {given} THEN 1 ELSE 0 END")) == "1"
}

fn givens(project: &Project, spec: &str) -> Vec<(String, String)> {
    let spec: toml::Table = project.read(spec).parse().unwrap();
    let text = |scenario: &toml::Value, key: &str| scenario[key].as_str().unwrap().to_owned();
    spec["scenario"]
        .as_array()
        .unwrap()
        .iter()
        .map(|each| (text(each, "name"), text(each, "given")))
        .collect()
}

#[test]
fn the_papers_example_gets_the_fewest_rows_and_its_expected_values() {
    let project = Project::copying(&["examples/stock/stock.sql", "examples/stock/stock.toml"]);
    project.casewright("db solve stock.toml --out out").exits(0).says("Checked in SQLite");
    let report = project.json("out/report.json");
    assert_eq!([&report["scenarios"][0]["rows"][0], &report["scenarios"][1]["rows"][0]], [3, 7]);
    let case = project.json("out/order-confirmed/001.json");
    assert_eq!(
        (&case["format"], &case["holds"], &case["expect"]["code"]),
        (&1.into(), &true.into(), &"CN001".into())
    );
    let total = "(SELECT price FROM product WHERE name = :product) * :quantity";
    assert_eq!(
        evaluate(&project, "sqlite", "stock.sql", "order-confirmed/001", total),
        case["expect"]["total"].to_string()
    );
}

#[test]
fn mcdc_shows_both_sides_of_each_condition() {
    let project = Project::copying(&["examples/stock/stock.sql", "examples/stock/stock.toml"]);
    project.casewright("db solve stock.toml --out out --criterion mcdc").exits(0);
    let scenario = &project.json("out/report.json")["scenarios"][0];
    let sides = scenario["conditions"].as_array().unwrap();
    assert!(
        sides.len() == 10 && sides.iter().all(|side| side["status"] == "covered"),
        "{scenario}"
    );
    assert_eq!(sides[0]["pair"], "unique-cause");
    let given = &givens(&project, "stock.toml")[0].1;
    for number in 1..=scenario["rows"].as_array().unwrap().len() {
        let case = format!("order-confirmed/{number:03}");
        assert_eq!(
            project.json(&format!("out/{case}.json"))["holds"],
            holds(&project, "sqlite", "stock.sql", &case, given)
        );
    }
    let short = sides
        .iter()
        .find(|side| side["text"] == "s.quantity >= :quantity" && side["side"] == "fails")
        .unwrap();
    let too_few = "EXISTS (SELECT 1 FROM stock WHERE warehouse = :warehouse AND product = :product AND quantity < :quantity)";
    assert!(holds(
        &project,
        "sqlite",
        "stock.sql",
        &format!("order-confirmed/{:03}", short["case"].as_u64().unwrap()),
        too_few
    ));

    // A later run with fewer cases leaves none of these behind.
    project.casewright("db solve stock.toml --out out").exits(0);
    assert!(!project.path("out/order-confirmed/002.sql").exists());
}

#[test]
fn the_benchmark_scenarios_hold() {
    for spec in ["scenarios.toml", "large.toml"] {
        let project =
            Project::copying(&["benchmarks/db/shop.sql", &format!("benchmarks/db/{spec}")]);
        project.casewright(&format!("db solve {spec} --out out")).exits(0);
        for (name, given) in givens(&project, spec) {
            assert!(
                holds(&project, "sqlite", "shop.sql", &format!("{name}/001"), &given),
                "{name}"
            );
        }
    }
}

#[test]
fn every_dialect_is_checked_in_its_engine_and_text_stays_text() {
    for dialect in DIALECTS {
        let backslash = if dialect == "mysql" { r"\\" } else { r"\" };
        let given = format!(
            "EXISTS (SELECT 1 FROM stock WHERE warehouse = 'O''Né{backslash}; --' AND product = :product AND quantity > :quantity)"
        );
        let (project, database) = (shop(dialect, &[&given]), Database::new(dialect));
        project
            .casewright(&format!("db solve spec.toml --out out --database '{}'", database.url()))
            .exits(0);
        assert_eq!(project.json("out/s0/001.json")["checked"], true);
        assert_eq!(
            evaluate(&project, dialect, "shop.sql", "s0/001", "name FROM warehouse"),
            r"O'Né\; --"
        );
    }
    shop("postgres", &[":quantity > 0"])
        .casewright("db solve spec.toml --out out")
        .exits(0)
        .says("Not checked");
}

#[test]
fn a_proof_names_the_smallest_clashing_set() {
    let project = shop(
        "sqlite",
        &[
            ":quantity > 0 AND EXISTS (SELECT 1 FROM stock WHERE product = :product AND quantity < 0)",
            "(SELECT count(*) FROM product WHERE name = :product) = 2",
            "EXISTS (SELECT 1 FROM line) AND NOT EXISTS (SELECT 1 FROM customer)",
            "(SELECT max(price) FROM product) < 5 AND EXISTS (SELECT 1 FROM product WHERE price > 9)",
            ":quantity > 0",
        ],
    );
    project.casewright("db solve spec.toml --out out").exits(1).says("impossible");
    let report = project.json("out/report.json");
    let clash = |index: usize| report["scenarios"][index]["clash"].clone();
    assert_eq!(clash(0), Value::from(["quantity < 0", "stock CHECK (quantity >= 0)"]));
    assert!(clash(1).to_string().contains("product PRIMARY KEY (name)"));
    assert!(clash(2).to_string().contains("orders FOREIGN KEY (customer) REFERENCES customer"));
    assert_eq!(report["scenarios"][3]["status"], "infeasible");
    assert!(project.path("out/s4/001.sql").exists());
}

#[test]
fn too_few_rows_are_never_called_impossible() {
    let chain = "EXISTS (SELECT 1 FROM product a, product b, product c WHERE a.price < b.price AND b.price < c.price)";
    let project = shop("sqlite", &[chain]);
    let ran = project
        .casewright("db solve spec.toml --out out --max-rows 2")
        .exits(1)
        .says("not within 2 rows");
    assert!(!ran.stdout.contains("impossible"));
    assert_eq!(project.json("out/report.json")["scenarios"][0]["status"], "open");
    project.casewright("db solve spec.toml --out out").exits(0).says("3 rows");
}

#[test]
fn faults_are_given_with_file_line_and_cause() {
    for (given, fault) in [
        ("1 = 1 AND\nEXISTS (SELECT 1 FROM stok)", "spec.toml:10: there is no table stok"),
        (
            "EXISTS (SELECT 1\nFROM stock\nWHERE amount > 0)",
            "spec.toml:11: there is no column amount",
        ),
        (":count > 0", "spec.toml:9: there is no input :count"),
        ("1 = 1 AND\n(2 >", "spec.toml:10: Expected"),
        ("soundex(:product) = 'A'", "spec.toml:9: the function soundex is not supported"),
    ] {
        shop("sqlite", &[given]).casewright("db solve spec.toml --out out").exits(2).says(fault);
    }
    let project = shop("sqlite", &["1 = 1"]);
    let spec = project.read("spec.toml");
    for (from, to, fault) in [
        ("given", "gven", "spec.toml:8: unknown field `gven`"),
        ("'s0'", "'../up'", "spec.toml:7: the scenario's name"),
        ("product.name", "product.title", "spec.toml:4: there is no column product.title"),
        ("'integer'", "'integre'", "spec.toml:5: `integre` is neither"),
        ("shop.sql", "none.sql", "spec.toml:1: none.sql"),
    ] {
        project.write("spec.toml", spec.replace(from, to));
        project.casewright("db solve spec.toml --out out").exits(2).says(fault);
    }
    project.write("spec.toml", format!("\u{FEFF}{}", spec.replace('\n', "\r\n")));
    project.write("out/s0/001.sql", "-- mine");
    project.casewright("db solve spec.toml --out out").exits(2).says("left as it is");
    assert_eq!(project.read("out/s0/001.sql"), "-- mine");
    project.casewright("db solve spec.toml --out other").exits(0);
}
