//! `casewright stale`: SARIF, the web page, and the judge.

use serde_json::{Value, json};

use crate::chat_server::{ChatServer, answer, refusal};
use crate::harness::{CASEWRIGHT, Project, Ran};
use crate::html::{assert_shows, visit};

const KEY: &str = "sk-not-a-real-key";

const BEFORE: &str = r#"
inline int Half(long n) { return n / 2; }  // </pre><img src=x>
inline int Twice(int n) { return n * 2; }
inline int Sign(int n) { return n < 0; }
"#;

const AFTER: &str = r#"
inline int Half(long n) { return n / 2; }  // </pre><img src=x>
inline int Half(int n) { return n >> sizeof("</pre><img src=x>") / 18; }
inline int Twice(int value) { return value * 2; }
inline int Sign(int n) { return n < 0; }
"#;

const TESTS: &str = r#"#include <gtest/gtest.h>
#include "r&lt d.h"
TEST(Math, Halves) { EXPECT_EQ(2, Half(4)); }
TEST(Math, Doubles) { EXPECT_EQ(8, Twice(4)); }
TEST(Math, Signs) { EXPECT_EQ(0, Sign(4)); }
"#;

/// One stale test, one valid and one unaffected. A browser would misread the bare name.
fn project() -> Project {
    Project::new(&[
        ("old/r&lt d.h", BEFORE),
        ("new/r&lt d.h", AFTER),
        ("old/math test.cc", TESTS),
        ("new/math test.cc", TESTS),
    ])
}

/// Runs the command with a key in the environment, which must be in none of its output.
#[track_caller]
fn stale(project: &Project, arguments: &str) -> Ran {
    let arguments = format!("stale --before old --after new --cache cache {arguments}");
    let mut command = project.command(CASEWRIGHT);
    command.args(shell_words::split(&arguments).unwrap()).env("CASEWRIGHT_JUDGE_KEY", KEY);
    let ran = Ran::of(&mut command);
    assert!(!ran.stdout.contains(KEY) && !ran.stderr.contains(KEY), "{}{}", ran.stdout, ran.stderr);
    ran
}

fn test(ran: &Ran, name: &str) -> Value {
    let report: Value = serde_json::from_str(&ran.stdout).unwrap();
    report["tests"].as_array().unwrap().iter().find(|test| test["name"] == name).unwrap().clone()
}

fn check_sarif(project: &Project) {
    let sarif: serde_sarif::sarif::Sarif = serde_json::from_str(&project.read("a.sarif")).unwrap();
    let sarif = serde_json::to_value(sarif).unwrap();
    assert_eq!(sarif, project.json("a.sarif"), "a key is not in the schema");
    let run = &sarif["runs"][0];
    let [result] = &run["results"].as_array().unwrap()[..] else { panic!("{run:#}") };
    assert_eq!(result["ruleId"], "overloaded-call");
    assert_eq!(run["tool"]["driver"]["rules"][0]["id"], "overloaded-call");
    let place = |at: &Value| {
        let at = &at["physicalLocation"];
        json!([at["artifactLocation"]["uri"], at["region"]["startLine"]])
    };
    assert_eq!(place(&result["locations"][0]), json!(["math%20test.cc", 3]));
    let related = result["relatedLocations"].as_array().unwrap();
    assert!(related.iter().any(|at| place(at) == json!(["r%26lt%20d.h", 3])), "{result:#}");
}

fn check_page(project: &Project) {
    let page = project.read("a.html");
    assert!(!page.contains(KEY));
    // The page's policy forbids all scripts, the visitor's too.
    let seen = visit(
        &page.replace("Content-Security-Policy", "none"),
        r#"const [left, right] = all("svg").map((svg) => svg.getBoundingClientRect());
        return {
            text: texts(".cause").join(),
            elements: ["img", "script", "svg"].map((name) => all(name).length),
            differing: texts(".differs title"),
            beside: left.top == right.top && left.right < right.left,
        };"#,
    );
    assert_shows(&seen["text"], &["</pre><img src=x>", "r&lt d.h:3", "<script>"]);
    assert_eq!(seen["elements"], json!([0, 1, 4]), "the visitor, and two diagrams a test");
    assert_eq!(seen["differing"], json!(["Half(long) at r&lt d.h:2", "Half(int) at r&lt d.h:3"]));
    assert_eq!(seen["beside"], true);
}

#[test]
fn a_run_is_exported_with_a_second_opinion_that_changes_no_verdict() {
    let project = project();
    let server = ChatServer::start(vec![answer("order-change", &format!("<script>\x1b {KEY}"))]);
    let judge = format!("--judge {}/v1/ --judge-model small", server.url);
    let ran = stale(&project, &format!("{judge} --json --sarif a.sarif --html a.html")).exits(1);

    let halves = test(&ran, "Math.Halves");
    assert_eq!(halves["verdict"], "stale");
    let opinion =
        json!({ "verdict": "valid", "category": "order-change", "reasoning": "<script>  [key]" });
    assert_eq!(halves["judge"], opinion);
    assert_eq!(test(&ran, "Math.Signs")["judge"], Value::Null);
    check_sarif(&project);
    check_page(&project);

    let [first, _] = &server.requests()[..] else { panic!("one request for each affected test") };
    assert!(first.head.starts_with("POST /v1/chat/completions "), "{}", first.head);
    assert!(first.head.contains(&format!("Bearer {KEY}")));
    assert_eq!(first.body["model"], "small");
    let schema = &first.body["response_format"]["json_schema"]["schema"];
    let categories = schema["properties"]["category"]["enum"].as_array().unwrap();
    assert_eq!(categories.len(), 16);
    let [system, user] = [0, 1].map(|at| first.body["messages"][at]["content"].as_str().unwrap());
    assert!(["# Role", "# Questions", "# Categories"].iter().all(|part| system.contains(part)));
    assert!(categories.iter().all(|id| system.contains(&format!("- {}: ", id.as_str().unwrap()))));
    for part in ["# Code", "int Half(int n)", "Half(4)", halves["evidence"].as_str().unwrap()] {
        assert!(user.contains(part), "{part} is not in:\n{user}");
    }

    let broken = ChatServer::start(vec![refusal("401 Unauthorized", &format!("bad key {KEY}"))]);
    stale(&project, &format!("--judge {} --sarif a.sarif --html a.html", broken.url))
        .exits(1)
        .says("1 stale")
        .says("no second opinion: the judge answered 401")
        .says("2 tests not judged");
    assert_eq!(broken.requests().len(), 1);
}

#[test]
fn without_a_run_the_judge_decides_what_the_source_does_not() {
    let project = project();
    let server = ChatServer::start(vec![answer("output-change", "It differs.")]);
    let judge = format!("--no-run --judge {}", server.url);
    let ran = stale(&project, &format!("{judge} --json")).exits(1);
    assert_eq!(test(&ran, "Math.Halves")["category"], "overloaded-call");
    assert_eq!(test(&ran, "Math.Doubles")["category"], "output-change");
    assert_eq!(test(&ran, "Math.Doubles")["verdict"], "stale");
    assert_eq!(test(&ran, "Math.Signs")["verdict"], "unaffected");
    let requests = server.requests();
    assert_eq!(requests.len(), 2);
    assert!(requests.iter().all(|request| !request.body.to_string().contains("Calls before")));

    stale(&project, &format!("{judge} --judge-limit 1"))
        .exits(1)
        .says("1 stale, 1 undecided")
        .says("1 test not judged");
    assert_eq!(server.requests().len(), 1);
}

#[test]
fn nothing_is_sent_unless_a_judge_is_named() {
    let (project, server) = (project(), ChatServer::start(vec![answer("order-change", "")]));
    let mut command = project.command(CASEWRIGHT);
    command.args(["stale", "--before", "old", "--after", "new", "--cache", "cache", "--no-run"]);
    command.env("OPENAI_API_KEY", KEY).env("OPENAI_BASE_URL", &server.url);
    Ran::of(command.env("ALL_PROXY", &server.url)).exits(1).says("1 undecided");
    assert_eq!(server.requests().len(), 0);
}

#[test]
fn a_judge_that_is_busy_or_fussy_is_asked_again() {
    let server = ChatServer::start(vec![
        refusal("429 Too Many Requests\r\nRetry-After: 0", "slow down"),
        refusal("400 Bad Request", "'temperature' does not support 0"),
        answer("variable-renaming", "Names only."),
    ]);
    let arguments = format!("--no-run --judge {}/api/chat/completions?v=1", server.url);
    stale(&project(), &arguments).exits(1).says("1 valid");
    let requests = server.requests();
    assert!(requests[0].head.starts_with("POST /api/chat/completions?v=1 "));
    assert_eq!(requests[2].body["temperature"], Value::Null);
}

#[test]
fn a_judge_that_misbehaves_decides_nothing() {
    let project = project();
    let elsewhere = ChatServer::start(vec![answer("order-change", "")]);
    for (response, message) in [
        (answer("logic-drift", "Invented."), "not one of the sixteen categories"),
        (answer("unaffected", "Ours, but not the paper's."), "not one of the sixteen categories"),
        (refusal("200 OK", "hello"), "not a chat completion"),
        (refusal(&format!("307 Moved\r\nLocation: {}", elsewhere.url), ""), "answered 307"),
        (String::new(), "no answer from the judge"),
    ] {
        let server = ChatServer::start(vec![response]);
        let arguments = format!("--no-run --judge {}", server.url);
        stale(&project, &arguments).exits(2).says(message).says("1 undecided");
    }
    assert_eq!(elsewhere.requests().len(), 0);
}

#[test]
fn bad_outputs_are_refused_before_anything_is_built() {
    let project = project();
    project.write("notes.html", "mine");
    for (arguments, message) in [
        ("--html notes.html", "notes.html is not a report that this command wrote"),
        ("--sarif old", "old is not a report that this command wrote"),
        ("--sarif - --json", "both ask for the standard output"),
        ("--sarif x --html x", "name one file"),
        ("--judge 'not a url'", "must look like http://"),
    ] {
        stale(&project, arguments).exits(2).says(message);
    }
    assert_eq!(project.read("notes.html"), "mine");
    assert!(!project.path("cache").exists());
}
