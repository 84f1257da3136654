//! `report.html`, in Chromium.

use std::os::unix::fs::MetadataExt;

use serde_json::{Value, json};

use crate::harness::{Project, Ran};

/// What a visitor does. `text` is a view's text, and `follow` clicks a link and waits for the view.
const VISITOR: &str = r#"
    const all = (selector) => [...document.querySelectorAll(selector)];
    const texts = (selector) => all(selector).map((each) => each.textContent);
    const text = () => texts("main")[0];
    const ready = async () => {
        while (!document.querySelector("h1")) await new Promise((done) => setTimeout(done, 1));
    };
    const moved = () =>
        new Promise((done) => addEventListener("hashchange", done, { once: true })).then(ready);
    const follow = (name) => (all("a").find((a) => a.textContent.startsWith(name)).click(), moved());
    const press = (key) =>
        document.activeElement.dispatchEvent(new KeyboardEvent("keydown", { key, bubbles: true }));
    const type = (words) => {
        document.activeElement.value = words;
        document.activeElement.dispatchEvent(new Event("input"));
    };
"#;

/// Opens a copy of `page`, alone in its folder, and returns what the JavaScript `steps` return.
#[track_caller]
pub fn visit(page: &str, steps: &str) -> Value {
    let script = format!(
        "<script>(async () => {{ {VISITOR} await ready(); {steps} }})().catch(String).then((result) => \
         (document.title = `RESULT ${{encodeURIComponent(JSON.stringify(result))}} `))</script>"
    );
    let folder = Project::new(&[("page.html", &format!("{page}{script}"))]);
    let mut chromium = folder.command("chromium");
    chromium.args(["--headless", "--disable-gpu", "--disable-quic", "--no-first-run"]);
    chromium.args(["--disable-background-networking", "--disable-component-update"]);
    chromium.args(["--disable-sync", "--virtual-time-budget=5000", "--dump-dom"]);
    chromium.arg(format!("--user-data-dir={}", folder.path("profile").display()));
    // Chromium's sandbox does not start as root.
    if folder.path("page.html").metadata().unwrap().uid() == 0 {
        chromium.arg("--no-sandbox");
    }
    let document = Ran::of(chromium.arg(folder.path("page.html"))).exits(0).stdout;
    let (_, result) = document.split_once("<title>RESULT ").expect("the steps ran to their end");
    let result = result.split(' ').next().unwrap();
    let result: Value =
        serde_json::from_slice(&percent_encoding::percent_decode_str(result).collect::<Vec<_>>())
            .unwrap();
    assert!(result.is_object(), "{result}");
    result
}

#[track_caller]
pub fn assert_shows(view: &Value, texts: &[&str]) {
    let view = view.as_str().unwrap();
    texts.iter().for_each(|text| assert!(view.contains(text), "{text:?} is not in: {view}"));
}

#[test]
fn a_reader_gets_from_the_summary_to_a_pair_and_its_test() {
    let project = Project::copying(&["examples/brake.c"]);
    project.casewright("gen brake.c --no-confirm").exits(0);
    let seen = visit(
        &project.read("casewright-out/report.html"),
        r#"const summary = text();
        all("td a").find((a) => a.textContent === "brake").click();
        await moved();
        const [source, boxes] = [texts(".source code"), texts(".flow a text:last-child")];
        const [decision, marked] = [texts(".card")[0], all(".card tr:has(.plain) .badge").length];
        await follow("test_brake_");
        return { summary, source, boxes, decision, marked, test: text() };"#,
    );
    assert_shows(&seen["summary"], &["MC/DC100% closed3 covered", "not confirmed"]);
    let source = project.read("brake.c");
    assert_eq!(seen["source"], json!(source.lines().skip(5).collect::<Vec<_>>()));
    assert_eq!(seen["boxes"][1], "speed <= 0");
    assert_shows(&seen["decision"], &["C2 speed > limitcoveredrows", "unique-cause"]);
    assert_eq!(seen["marked"], 6);
    assert_shows(&seen["test"], &["result = brake(", "Obligations that cite it"]);
}

#[test]
fn the_flow_follows_loops_switches_and_calls_that_end_the_run() {
    let source = "#include <stdlib.h>
        int f(unsigned char n) {
            while (n > 9) {
                if (n == 77) break;
                n /= 2;
            }
            switch (n) { case 1: case 2: exit(3); case 4: return 5; }
            return 0;
        }";
    let project = Project::new(&[("f.c", source)]);
    project.casewright("gen f.c --no-confirm").exits(0);
    let report = project.report();
    let nodes = report["listing"]["flows"][0]["nodes"].as_array().unwrap();
    let name = |node: &Value| node["text"].as_str().unwrap().to_owned();
    let after = |node: &Value, key: &str| {
        let numbers = node[key].as_array().into_iter().flatten();
        numbers.map(|at| name(&nodes[at.as_u64().unwrap() as usize])).collect::<Vec<_>>().join(", ")
    };
    let describe = |n| format!("{}: {} | {}", name(n), after(n, "next"), after(n, "otherwise"));
    let expected = [
        "f: n > 9 | ",
        "n > 9: n == 77 | switch (n)",
        "n == 77: break | n /= 2",
        "break: switch (n) | ",
        "n /= 2: n > 9 | ",
    ];
    let flow: Vec<_> = nodes.iter().map(describe).collect();
    assert_eq!(flow[..5], expected);
    for step in ["case 1: exit(3) | ", "case 2: exit(3) | ", "exit(3):  | ", "return 5:  | "] {
        assert!(flow.iter().any(|line| line == step), "{step:?} is not in {flow:#?}");
    }
    let obligation = &report["obligations"][nodes[2]["obligations"][1].as_u64().unwrap() as usize];
    assert_eq!((&obligation["text"], &obligation["value"]), (&json!("n == 77"), &json!(false)));
}

#[test]
fn gaps_are_reached_by_keyboard_filtered_and_printed_and_text_stays_text() {
    let markup = "</script><!--<script><img src=x> &amp;";
    let source = format!(
        "\u{feff}/* {markup} */\r
        int twice(int a) {{ return a > 9 && a > 5; }}\r
        int other(int b) {{ return b < 1 && b < 2; }}\r
        int divide(short a) {{ return 100 / (a - 7); }}\r\n"
    );
    let configuration = "[function.twice]\nensures = [{ id = '<i>R-1', holds = 'result < 2' }]";
    let project = Project::new(&[("a <b>.c", &source), ("casewright.toml", configuration)]);
    project.casewright("gen 'a <b>.c' --no-confirm --seed 18446744073709551615");
    let seen = visit(
        &project.read("casewright-out/report.html"),
        r#"dispatchEvent(new Event("beforeprint"));
        const printed = text();
        dispatchEvent(new Event("afterprint"));
        await follow("a <b>.c");
        const [first, injected] = [texts(".source code")[0], all("main img, main i").length];
        press("n"); press("n"); press("p");
        const line = document.activeElement.firstChild.textContent;
        press("2");
        await moved();
        const gaps = all("tbody tr").length;
        press("/"); type("INFEASIBLE other");
        const filtered = texts("tbody tr td:nth-child(3)");
        await follow("proof");
        return { printed, first, injected, line, gaps, filtered, proof: text() };"#,
    );
    let report = project.report();
    let hash = report["sha256"].as_str().unwrap();
    let evidence = [hash, "Seed18446744073709551615", "division-by-zero", "<i>R-1", "Proof 2"];
    assert_shows(&seen["printed"], &evidence);
    assert_eq!(seen["first"], format!("/* {markup} */"));
    assert_eq!(
        [&seen["injected"], &seen["line"], &seen["gaps"]],
        [&json!(0), &json!("2"), &json!(4)]
    );
    assert_eq!(seen["filtered"], json!(["b < 2 false", "pair for b < 2"]));
    assert_shows(&seen["proof"], &["follows from", "Obligations that rest on it"]);
}

#[test]
fn a_large_report_is_compressed_and_reads_the_same() {
    let padding = "/* Nothing happens on this line, or on the next. */\n".repeat(50_000);
    let source = format!("{padding}int half(int a) {{ return a > 9 ? a / 2 : 0; }} // \u{e9}\n");
    let project = Project::new(&[("half.c", &source)]);
    project.casewright("gen half.c --no-confirm").exits(0);
    let page = project.read("casewright-out/report.html");
    assert!(page.len() < source.len() / 10);
    let seen = visit(
        &page,
        r#"all("td a").find((a) => a.textContent === "half").click();
        await moved();
        return { source: texts(".source code"), boxes: texts(".flow a text:last-child") };"#,
    );
    assert_eq!(seen["source"], json!([source.lines().last()]));
    assert_eq!(seen["boxes"][2], "a > 9");
}

#[test]
fn cover_shows_what_the_projects_own_tests_did() {
    let source = "int both(int a, int b) { return a && b; }";
    let test = "int both(int, int); int main(void) { return both(1, 1) + both(0, 1); }";
    let project = Project::new(&[("both.c", source), ("test.c", test)]);
    project.write("Makefile", "check: test\n\t./test\ntest: test.o both.o\n");
    project.casewright("cover both.c --run 'make check' --measure-only").exits(1);
    let seen = visit(
        &project.read("casewright-out/report.html"),
        r#"dispatchEvent(new Event("beforeprint")); return { printed: text() };"#,
    );
    assert_shows(&seen["printed"], &["MC/DC 1 of 2", "own tests failed", "Test commandmake check"]);
}

#[test]
fn scenarios_and_queries_link_to_their_data_sets() {
    let project = Project::copying(&["examples/stock/stock.sql", "examples/stock/stock.toml"]);
    project.write("t.sql", "CREATE TABLE t (a INTEGER NOT NULL CHECK (a > 5));");
    project.write("q.sql", "SELECT a FROM t WHERE a > 0;");
    let runs = [
        ("solve stock.toml --criterion mcdc", "order-confirmed", ":quantity > 0 false"),
        ("cover t.sql q.sql --dialect sqlite", "q0001", "infeasible"),
    ];
    for (command, name, shown) in runs {
        project.casewright(&format!("db {command} --out {name}")).exits(0);
        let steps = format!(
            r#"await follow("{name}");
            return {{ view: text(), file: all("a[href$='.sql']")[0].getAttribute("href") }};"#
        );
        let seen = visit(&project.read(&format!("{name}/report.html")), &steps);
        assert_shows(&seen["view"], &[shown]);
        assert!(project.path(name).join(seen["file"].as_str().unwrap()).is_file());
        let steps = r#"await follow("Evidence"); return { view: text() };"#;
        let hash = project.json(&format!("{name}/report.json"))["sources"][0]["sha256"].clone();
        let seen = visit(&project.read(&format!("{name}/report.html")), steps);
        assert_shows(&seen["view"], &[hash.as_str().unwrap(), "--max-rows 8", "Z3", "SQLite"]);
    }
}

#[test]
fn a_page_of_the_users_is_left_alone() {
    let project = Project::copying(&["examples/brake.c"]);
    project.write("mine/report.html", "<p>Mine");
    project.casewright("gen brake.c --out mine").exits(2).says("mine/report.html");
    assert_eq!(project.read("mine/report.html"), "<p>Mine");
}
