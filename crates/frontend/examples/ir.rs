//! Shows what the front end makes of a C file: `ir code|sites|probed FILE.c [FLAGS]`.

use std::io::Write;

use casewright_frontend::{Unit, compile, dump, probed, validate};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut arguments = std::env::args().skip(1);
    let (view, source) = arguments
        .next()
        .zip(arguments.next())
        .ok_or("usage: ir code|sites|probed FILE.c [FLAGS]")?;
    let unit = Unit { source: source.into(), flags: arguments.collect(), ..Unit::default() };
    let program = compile(&unit).map_err(|error| error.to_string())?.program;
    let mut out = std::io::BufWriter::new(std::io::stdout());
    match &*view {
        "code" => out.write_all(dump(&program).as_bytes())?,
        "probed" => out.write_all(&probed(&unit, &program).map_err(|error| error.to_string())?)?,
        _ => {
            let conditions = program.conditions.iter().map(|condition| {
                let is_alone = program.decisions[condition.decision].conditions.len() == 1;
                (if is_alone { "test" } else { "condition" }, &condition.site)
            });
            let cases = program.cases.iter().map(|site| ("case", site));
            let statements = program.statements.iter().map(|site| ("statement", site));
            for (kind, site) in conditions.chain(cases).chain(statements) {
                writeln!(out, "{kind}\t{}\t{}", site.location.line, site.text)?;
            }
        }
    }
    out.flush()?;
    Ok(validate(&program)?)
}
