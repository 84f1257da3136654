//! The chat completions protocol of OpenAI-compatible servers.

use std::net::IpAddr;
use std::thread::sleep;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail, ensure};
use report::style::shorten;
use serde_json::{Value, json};
use ureq::Agent;
use ureq::http::{HeaderValue, StatusCode, Uri};

/// Where the key is looked for, in this order.
const KEY_VARIABLES: [&str; 2] = ["CASEWRIGHT_JUDGE_KEY", "OPENAI_API_KEY"];
const ENDPOINT: &str = "/chat/completions";
const ATTEMPTS: u32 = 3;
const LONGEST_PAUSE: Duration = Duration::from_secs(30);
const QUOTED_CHARACTERS: usize = 300;

pub struct Server {
    agent: Agent,
    endpoint: String,
    model: Option<String>,
    key: Option<String>,
}

impl Server {
    /// Checks the URL and reads the key from the environment. Sends nothing.
    pub fn new(url: &str, model: Option<String>, timeout: Duration) -> Result<Self> {
        // The URL is never quoted: it may hold a password.
        let bad_url = "the judge's URL must look like http://localhost:8080/v1";
        let uri: Uri = url.parse().context(bad_url)?;
        let (Some(scheme @ ("http" | "https")), Some(authority)) =
            (uri.scheme_str(), uri.authority())
        else {
            bail!(bad_url)
        };
        let path = match uri.path().trim_end_matches('/') {
            "" => "/v1",
            path => path.trim_end_matches(ENDPOINT),
        };
        let query = uri.query().map(|query| format!("?{query}")).unwrap_or_default();

        // The code goes to the host that the user named: no redirect, and no proxy for this machine.
        let mut config = Agent::config_builder()
            .http_status_as_error(false)
            .max_redirects(0)
            .timeout_global(Some(timeout));
        if is_loopback(authority.host()) {
            config = config.proxy(None);
        }
        Ok(Self {
            agent: config.build().into(),
            endpoint: format!("{scheme}://{authority}{path}{ENDPOINT}{query}"),
            model,
            key: key()?,
        })
    }

    /// The text of the model's answer, which the server is asked to hold to `schema`.
    pub(crate) fn complete(&self, system: &str, user: &str, schema: Value) -> Result<String> {
        let mut request = json!({
            "messages": [
                { "role": "system", "content": system },
                { "role": "user", "content": user },
            ],
            "response_format": {
                "type": "json_schema",
                "json_schema": { "name": "opinion", "strict": true, "schema": schema },
            },
            "temperature": 0,
        });
        if let Some(model) = &self.model {
            request["model"] = json!(model);
        }
        let (mut status, mut body) = self.post(&request)?;
        // Reasoning models refuse to have their temperature set.
        if status == StatusCode::BAD_REQUEST && body.contains("temperature") {
            request.as_object_mut().expect("built above").remove("temperature");
            (status, body) = self.post(&request)?;
        }
        let reply: Value = serde_json::from_str(&body).unwrap_or_default();
        if !status.is_success() {
            let message = reply["error"]["message"].as_str().unwrap_or(&body);
            let hint = match status {
                StatusCode::UNAUTHORIZED => format!(" (the key is read from {})", KEY_VARIABLES[0]),
                _ => String::new(),
            };
            bail!("the judge answered {status}{hint}: {}", self.quote(message));
        }
        match reply["choices"][0]["message"]["content"].as_str() {
            Some(content) => Ok(content.to_owned()),
            None => bail!("the judge's reply is not a chat completion: {}", self.quote(&body)),
        }
    }

    /// The server's words, fit to show: on one line, with no control codes, and without the key,
    /// which servers echo in their errors.
    pub(crate) fn clean(&self, text: &str) -> String {
        let text = self.key.as_ref().map_or(text.to_owned(), |key| text.replace(key, "[key]"));
        text.replace(char::is_control, " ").trim().to_owned()
    }

    pub(crate) fn quote(&self, text: &str) -> String {
        shorten(&self.clean(text), QUOTED_CHARACTERS)
    }

    fn post(&self, request: &Value) -> Result<(StatusCode, String)> {
        let unreachable = |error| anyhow!("no answer from the judge: {error}");
        let mut attempt = 1;
        loop {
            let mut post = self.agent.post(&self.endpoint).content_type("application/json");
            if let Some(key) = &self.key {
                post = post.header("Authorization", format!("Bearer {key}"));
            }
            let mut response = post.send(request.to_string()).map_err(unreachable)?;
            let status = response.status();
            let busy = matches!(status.as_u16(), 429 | 502..=504);
            if !busy || attempt == ATTEMPTS {
                return Ok((status, response.body_mut().read_to_string().map_err(unreachable)?));
            }
            let asked = response.headers().get("Retry-After");
            let seconds = asked.and_then(|value| value.to_str().ok()?.parse().ok());
            sleep(Duration::from_secs(seconds.unwrap_or(1 << attempt)).min(LONGEST_PAUSE));
            attempt += 1;
        }
    }
}

fn key() -> Result<Option<String>> {
    let Some((name, key)) =
        KEY_VARIABLES.iter().find_map(|name| Some((name, std::env::var(name).ok()?)))
    else {
        return Ok(None);
    };
    let key = key.trim();
    ensure!(HeaderValue::from_str(key).is_ok(), "{name} holds a character that no key has");
    Ok((!key.is_empty()).then(|| key.to_owned()))
}

fn is_loopback(host: &str) -> bool {
    let address = host.trim_matches(['[', ']']).parse::<IpAddr>();
    host.eq_ignore_ascii_case("localhost") || address.is_ok_and(|address| address.is_loopback())
}
