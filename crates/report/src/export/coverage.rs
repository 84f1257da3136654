//! Line and branch coverage, as LCOV and as Cobertura. Neither format has a state between hit and
//! missed, so what is infeasible or justified is left out. A count is a number of tests.

use std::collections::BTreeMap;

use super::xml::{Element, element};
use crate::{File, Kind, Report, Status};

#[derive(Default)]
struct Line {
    hits: usize,
    branches: Vec<usize>,
}

type Lines = BTreeMap<u32, Line>;

fn lines(file: &File) -> Lines {
    let mut lines = Lines::new();
    let counted = file.obligations.iter().filter(|obligation| {
        matches!(obligation.kind, Kind::Statement | Kind::Branch)
            && matches!(obligation.status, Status::Covered | Status::Open)
    });
    for obligation in counted {
        let line = lines.entry(obligation.line).or_default();
        line.hits = line.hits.max(obligation.hits);
        if obligation.kind == Kind::Branch {
            line.branches.push(obligation.hits);
        }
    }
    lines
}

/// How many of `counts` are not zero, and how many there are.
fn share(counts: impl Iterator<Item = usize>) -> (usize, usize) {
    counts.fold((0, 0), |(hit, all), count| (hit + usize::from(count > 0), all + 1))
}

/// The [`share`] of lines, then of branches.
fn shares<'a>(lines: impl Iterator<Item = &'a Line> + Clone) -> [(usize, usize); 2] {
    let branches = lines.clone().flat_map(|line| line.branches.iter().copied());
    [share(lines.map(|line| line.hits)), share(branches)]
}

pub fn lcov(report: &Report) -> String {
    let mut records = vec!["TN:casewright".to_owned()];
    for file in &report.files {
        let lines = lines(file);
        records.push(format!("SF:{}", file.source));
        records.extend(file.functions.iter().map(|f| format!("FN:{},{}", f.line, f.name)));
        records.extend(file.functions.iter().map(|f| format!("FNDA:{},{}", f.hits, f.name)));
        let (hit, all) = share(file.functions.iter().map(|function| function.hits));
        records.push(format!("FNF:{all}\nFNH:{hit}"));
        for (number, line) in &lines {
            records.extend(line.branches.iter().enumerate().map(
                |(branch, hits)| match line.hits {
                    0 => format!("BRDA:{number},0,{branch},-"),
                    _ => format!("BRDA:{number},0,{branch},{hits}"),
                },
            ));
        }
        let [(lines_hit, all_lines), (branches_hit, all_branches)] = shares(lines.values());
        records.push(format!("BRF:{all_branches}\nBRH:{branches_hit}"));
        records.extend(lines.iter().map(|(number, line)| format!("DA:{number},{}", line.hits)));
        records.push(format!("LF:{all_lines}\nLH:{lines_hit}\nend_of_record"));
    }
    records.join("\n") + "\n"
}

pub fn cobertura(report: &Report) -> String {
    let files: Vec<Lines> = report.files.iter().map(lines).collect();
    let all = shares(files.iter().flat_map(Lines::values));
    let classes = report.files.iter().zip(&files).map(|(file, lines)| {
        let class = element("class").with("name", &file.source).with("filename", &file.source);
        let listed = element("lines").holding(lines.iter().map(cobertura_line));
        rated(class, shares(lines.values())).holding([element("methods"), listed])
    });
    let package = rated(element("package").with("name", "casewright"), all)
        .holding([element("classes").holding(classes)]);
    rated(element("coverage"), all)
        .with("lines-covered", all[0].0)
        .with("lines-valid", all[0].1)
        .with("branches-covered", all[1].0)
        .with("branches-valid", all[1].1)
        .with("version", &report.casewright)
        .with("timestamp", 0)
        .holding([element("packages").holding([package])])
        .document()
}

fn rated(element: Element, shares: [(usize, usize); 2]) -> Element {
    let [lines, branches] =
        shares.map(|(hit, all)| if all == 0 { 1.0 } else { hit as f64 / all as f64 });
    element.with("line-rate", lines).with("branch-rate", branches).with("complexity", 0)
}

fn cobertura_line((number, line): (&u32, &Line)) -> Element {
    let plain = element("line").with("number", number).with("hits", line.hits);
    match share(line.branches.iter().copied()) {
        (_, 0) => plain.with("branch", false),
        (hit, all) => plain
            .with("branch", true)
            .with("condition-coverage", format!("{}% ({hit}/{all})", 100 * hit / all)),
    }
}
