//! The application: sending it a case's inputs, and searching its reply.

use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use query::spec::When;
use sql::{Dialect, Value};
use ureq::http::{Request, Uri};

const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');
const REDIRECTS: usize = 5;

/// Inputs and expected values, by name.
pub type Named<'a> = [(&'a str, &'a Value)];

pub struct App {
    agent: ureq::Agent,
    /// Scheme and authority. It may hold a password, so it is never shown.
    origin: String,
    prefix: String,
}

pub struct Reply {
    pub status: u16,
    pub body: String,
}

impl App {
    pub fn new(url: &str, timeout: Duration) -> Result<Self> {
        let uri = url.parse::<Uri>().ok();
        let parts =
            uri.as_ref().and_then(|uri| Some((uri.scheme_str()?, uri.authority()?, uri.path())));
        let Some((scheme @ ("http" | "https"), authority, path)) = parts else {
            bail!("--app must be a URL that starts with http:// or https://");
        };
        let config = ureq::Agent::config_builder()
            .http_status_as_error(false)
            .max_redirects(0)
            .proxy(None)
            .timeout_global(Some(timeout));
        let (origin, prefix) =
            (format!("{scheme}://{authority}"), path.trim_end_matches('/').into());
        Ok(Self { agent: config.build().into(), origin, prefix })
    }

    /// Sends `inputs` as a form, a query or JSON. Redirects are followed only within the application.
    pub fn send(
        &self,
        when: &When,
        dialect: Dialect,
        inputs: &Named,
        follow: bool,
    ) -> Result<Reply> {
        let encoded = |text: &str| utf8_percent_encode(text, RESERVED).to_string();
        let field = |(name, value): &(&str, &Value)| {
            format!("{}={}", encoded(name), encoded(&shown(dialect, value)))
        };
        let given = inputs.iter().filter(|input| !input.1.is_null());
        let form = given.map(field).collect::<Vec<_>>().join("&");
        let path = filled(&when.path, dialect, inputs, |text| encoded(&text));
        let mut path = format!("{}/{}", self.prefix, path.trim_start_matches('/'));
        let mut body = None;
        if matches!(when.method, "GET" | "DELETE") {
            let mark = if path.contains('?') { "&" } else { "?" };
            path.extend([mark, &form].into_iter().filter(|_| !form.is_empty()));
        } else if when.json {
            let member = |(name, value): &(&str, &Value)| {
                ((*name).to_owned(), query::json_value(dialect, value))
            };
            let object = serde_json::Value::Object(inputs.iter().map(member).collect());
            body = Some(("application/json", object.to_string()));
        } else {
            body = Some(("application/x-www-form-urlencoded", form));
        }
        let mut method = when.method;
        for _ in 0..=REDIRECTS {
            let mut request =
                Request::builder().method(method).uri(format!("{}{path}", self.origin));
            for (name, value) in &when.headers {
                request = request.header(name, filled(value, dialect, inputs, |text| text));
            }
            let invalid = "the path or a header of `when` is not valid in HTTP";
            let sent = match &body {
                Some((kind, text)) => self
                    .agent
                    .run(request.header("content-type", *kind).body(&**text).context(invalid)?),
                None => self.agent.run(request.body(()).context(invalid)?),
            };
            let mut response = sent.map_err(unreachable)?;
            let status = response.status();
            let location = response.headers().get("location").and_then(|value| value.to_str().ok());
            let within = location.map(|to| to.strip_prefix(&self.origin).unwrap_or(to));
            match within.filter(|to| to.starts_with('/') && !to.starts_with("//")) {
                Some(to) if follow && status.is_redirection() => to.clone_into(&mut path),
                _ => {
                    let bytes = response.body_mut().read_to_vec().map_err(unreachable)?;
                    let body = String::from_utf8_lossy(&bytes).into_owned();
                    return Ok(Reply { status: status.as_u16(), body });
                }
            }
            if !matches!(status.as_u16(), 307 | 308) {
                (method, body) = ("GET", None);
            }
        }
        bail!("the application redirects more than {REDIRECTS} times")
    }
}

fn unreachable(error: ureq::Error) -> anyhow::Error {
    match error {
        // This one would quote the URL.
        ureq::Error::BadUri(_) => anyhow!("the application's URL is not valid"),
        error => anyhow!("no reply from the application: {error}"),
    }
}

/// A value as a screen shows it.
fn shown(dialect: Dialect, value: &Value) -> String {
    if value.is_null() { String::new() } else { query::plain_text(dialect, value) }
}

/// `template` with each `{name}` replaced. Other braces are text, and so is what is put in.
pub fn filled(
    template: &str,
    dialect: Dialect,
    values: &Named,
    escape: impl Fn(String) -> String,
) -> String {
    let mut parts = template.split('{');
    let start = parts.next().unwrap_or_default().to_owned();
    parts.fold(start, |text, part| {
        let known = part.split_once('}').and_then(|(name, rest)| {
            Some(escape(shown(dialect, values.iter().find(|value| value.0 == name)?.1)) + rest)
        });
        text + &known.unwrap_or_else(|| format!("{{{part}"))
    })
}

impl Reply {
    /// Whether the reply has `text`, plain or escaped for HTML. A number is not found within a longer one.
    pub fn has(&self, text: &str) -> bool {
        const ENTITIES: &[(&str, &str)] = &[
            ("&lt;", "<"),
            ("&gt;", ">"),
            ("&quot;", "\""),
            ("&#34;", "\""),
            ("&#39;", "'"),
            ("&#x27;", "'"),
            ("&amp;", "&"),
        ];
        let plain =
            ENTITIES.iter().fold(self.body.clone(), |body, (from, to)| body.replace(from, to));
        let digit = |c: char| c.is_ascii_digit();
        [&self.body, &plain].iter().any(|body| {
            body.match_indices(text).any(|(at, _)| {
                let longer_before = text.starts_with(digit) && body[..at].ends_with(digit);
                let longer_after =
                    text.ends_with(digit) && body[at + text.len()..].starts_with(digit);
                !longer_before && !longer_after
            })
        })
    }
}
