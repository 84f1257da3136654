//! `casewright stale --judge`

use std::time::Duration;

use anyhow::{Result, bail, ensure};
use clap::Args;
use judge::{Opinion, Opinions, Server};
use stale::Report;

use crate::terminal::{self, Progress};

#[derive(Args)]
#[command(next_help_heading = "A second opinion")]
pub struct Judge {
    /// Send the changed code and its tests to this OpenAI-compatible server, such as
    /// http://localhost:8080/v1. The key is read from CASEWRIGHT_JUDGE_KEY or OPENAI_API_KEY
    #[arg(long, value_name = "URL")]
    judge: Option<String>,
    /// The model to ask, if the server has several
    #[arg(long, value_name = "NAME", requires = "judge")]
    judge_model: Option<String>,
    /// The most tests to ask about
    #[arg(long, value_name = "N", default_value_t = 100, requires = "judge")]
    judge_limit: usize,
    /// How long to wait for each answer
    #[arg(long, value_name = "TIME", default_value = "5m", requires = "judge")]
    #[arg(value_parser = humantime::parse_duration)]
    judge_timeout: Duration,
}

impl Judge {
    pub fn server(&self) -> Result<Option<Server>> {
        let server = |url| Server::new(url, self.judge_model.clone(), self.judge_timeout);
        self.judge.as_deref().map(server).transpose()
    }

    pub fn ask(&self, server: &Server, report: &mut Report, progress: &Progress) -> Opinions {
        let show = |done| progress.show("asking the judge", done);
        let opinions = judge::ask(server, report, self.judge_limit, &show);
        opinions.settle(report);
        opinions
    }
}

/// A run's verdicts stand without their second opinion. With no run, the judge is all there is.
pub fn check(report: &Report, opinions: Option<&Opinions>) -> Result<()> {
    let Some(opinions) = opinions else { return Ok(()) };
    match &opinions.error {
        Some(error) if report.ran => terminal::error(format_args!("no second opinion: {error}")),
        Some(error) => bail!("{error}"),
        None => {}
    }
    let usable = |opinion| matches!(opinion, &Opinion::Given { .. });
    ensure!(
        report.ran || opinions.tests.is_empty() || opinions.tests.values().any(usable),
        "none of the judge's answers kept to the schema"
    );
    Ok(())
}
