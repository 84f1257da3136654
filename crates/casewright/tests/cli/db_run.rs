//! `db run`, against the example's application.

use std::io::{BufRead, BufReader};
use std::process::{Child, Stdio};

use crate::harness::{Project, Ran, repository};
use crate::servers::{DIALECTS, Database};

/// An application that runs until this is dropped.
struct App {
    process: Child,
    url: String,
}

impl App {
    fn start(project: &Project, arguments: &[&str]) -> Self {
        let mut command = project.command("python3");
        command.args(arguments).stdout(Stdio::piped()).stderr(Stdio::null());
        let mut process = command.spawn().unwrap();
        let url = BufReader::new(process.stdout.take().unwrap()).lines().next().unwrap().unwrap();
        Self { process, url }
    }

    fn run(&self, project: &Project, spec: &str, database: &Database, options: &str) -> Ran {
        let (database, app) = (database.url(), &self.url);
        project.casewright(&format!("db run {spec} --database '{database}' --app {app} {options}"))
    }
}

impl Drop for App {
    fn drop(&mut self) {
        self.process.kill().and_then(|()| self.process.wait()).unwrap();
    }
}

fn stock(option: &str) -> (Project, Database, App) {
    let project = Project::copying(&["examples/stock/stock.sql", "examples/stock/orders.toml"]);
    let database = Database::holding("sqlite", &project.read("stock.sql"));
    let (script, file) =
        (repository("examples/stock/app.py"), database.url().replace("sqlite:", ""));
    let app = App::start(&project, &[script.to_str().unwrap(), &file, "0", option]);
    (project, database, app)
}

#[test]
fn the_stock_application_passes_and_its_database_is_left_empty() {
    let (project, database, app) = stock("");
    app.run(&project, "orders.toml", &database, "").exits(0).says("order 001 passed");
    assert!(project.read("casewright-out/junit.xml").contains(r#"<testsuite name="order""#));
    assert_eq!(["warehouse", "product", "stock"].map(|table| database.count(table)), [0; 3]);
}

#[test]
fn the_planted_bug_is_caught() {
    let (project, database, app) = stock("--bug");
    let ran = app.run(&project, "orders.toml", &database, "").exits(1);
    ran.says("order-of-all-that-is-left 001 failure: the status is 409, not 200");
    assert!(project.read("casewright-out/junit.xml").contains("<failure"));
}

#[test]
fn data_is_refused_and_if_allowed_is_kept() {
    let (project, database, app) = stock("");
    database.load("INSERT INTO product VALUES ('precious', 7);");
    app.run(&project, "orders.toml", &database, "").exits(2).says("already holds data, in product");
    app.run(&project, "orders.toml", &database, "--allow-data").exits(0);
    assert_eq!(database.load("SELECT * FROM product;"), "precious|7");
}

/// On each request it runs its arguments, a database client, on `event.sql`.
const INSERTING_APP: &str = r#"
import http.server, subprocess, sys
class Handler(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        subprocess.run(sys.argv[1:], stdin=open("event.sql"), check=True)
        self.send_response(200)
        self.end_headers()
server = http.server.HTTPServer(("127.0.0.1", 0), Handler)
print(f"http://127.0.0.1:{server.server_port}", flush=True)
server.serve_forever()
"#;

#[test]
fn rows_that_the_application_inserts_are_removed_only_on_request() {
    let schema = "CREATE TABLE shop (id int PRIMARY KEY); CREATE TABLE shelf (id int PRIMARY KEY);
        CREATE TABLE sale (shop int, FOREIGN KEY (shop) REFERENCES shop (id) ON DELETE CASCADE);";
    for dialect in DIALECTS {
        let spec = format!(
            "schema = 's.sql'\ndialect = '{dialect}'\n[[scenario]]\nname = 'sell'\n\
             given = 'EXISTS (SELECT 1 FROM shop) AND EXISTS (SELECT 1 FROM shelf)'\n\
             when = {{ get = '/' }}\nthen = {{ rows = 'EXISTS (SELECT 1 FROM sale)' }}"
        );
        let event = "INSERT INTO sale SELECT id FROM shop;";
        let project = Project::new(&[("s.sql", schema), ("s.toml", &spec), ("event.sql", event)]);
        let database = Database::holding(dialect, schema);
        let client = database.client();
        let mut arguments = vec!["-c", INSERTING_APP];
        arguments.extend(client.iter().map(String::as_str));
        let app = App::start(&project, &arguments);
        let counts = || ["shop", "shelf", "sale"].map(|table| database.count(table));

        app.run(&project, "s.toml", &database, "--criterion given --remove-new-rows").exits(0);
        assert_eq!(counts(), [0, 0, 0], "{dialect}");
        app.run(&project, "s.toml", &database, "--criterion given")
            .exits(0)
            .says("left in shop, sale");
        assert_eq!(counts(), [1, 0, 1], "{dialect}");
    }
}
