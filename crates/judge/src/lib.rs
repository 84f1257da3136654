//! Asks a language model, on an OpenAI-compatible server, whether tests are stale.
//!
//! This crate builds and runs nothing, and knows the detector only by its report. It is the only
//! part of `stale` that sends anything anywhere.

mod opinions;
mod prompt;
mod server;

use serde::Deserialize;
use stale::{Category, Report, Test, Verdict};

pub use opinions::{Opinion, Opinions};
pub use server::Server;

/// Asks about at most `limit` tests. If the server fails, the answers so far are kept.
pub fn ask(server: &Server, report: &Report, limit: usize, progress: &dyn Fn(f64)) -> Opinions {
    let mut tests = candidates(report);
    let mut opinions = Opinions { unasked: tests.len(), ..Opinions::default() };
    tests.truncate(limit);
    let instructions = prompt::instructions();
    for (index, test) in tests.iter().enumerate() {
        progress(index as f64 / tests.len() as f64);
        match server.complete(&instructions, &prompt::code(report, test), prompt::schema()) {
            Ok(answer) => opinions.tests.insert(test.name.clone(), read(server, &answer)),
            Err(error) => {
                opinions.error = Some(format!("{error:#}"));
                break;
            }
        };
        opinions.unasked -= 1;
    }
    opinions
}

/// The passing tests that reach a change: one of each cause first, so that a limit spares no cause.
fn candidates(report: &Report) -> Vec<&Test> {
    let groups = report.groups.iter().filter(|group| group.verdict != Verdict::Failing);
    let mut names: Vec<_> = groups.flat_map(|group| group.tests.iter().enumerate()).collect();
    names.sort_by_key(|&(rank, _)| rank);
    names.into_iter().filter_map(|(_, name)| report.test(name)).collect()
}

/// Not every server enforces the schema, so the answer is checked here too.
fn read(server: &Server, text: &str) -> Opinion {
    #[derive(Deserialize)]
    struct Answer {
        #[serde(default, alias = "reasoning", alias = "reason")]
        analysis: String,
        category: Category,
    }
    let answer = serde_json::from_str::<Answer>(text).ok();
    let given = answer.filter(|it| Category::sixteen().contains(&it.category)).and_then(|it| {
        let (verdict, reasoning) = (it.category.verdict()?, server.clean(&it.analysis));
        Some(Opinion::Given { verdict, category: it.category, reasoning })
    });
    given.unwrap_or_else(|| Opinion::Unusable {
        error: format!("the answer is not one of the sixteen categories: {}", server.quote(text)),
    })
}
