//! Where a database is. The password goes to the driver and nowhere else.

use std::fmt;

use anyhow::{Result, bail};
use percent_encoding::percent_decode_str;

use crate::Dialect;

/// A database URL. It is shown without its password and parameters.
#[derive(Clone)]
pub struct Address {
    pub dialect: Dialect,
    /// What follows `scheme:`.
    rest: String,
}

impl Address {
    pub fn parse(url: &str) -> Result<Self> {
        let known = url.split_once(':').and_then(|(scheme, rest)| {
            Some(Self { dialect: scheme.parse().ok()?, rest: rest.to_owned() })
        });
        match known {
            Some(address) if address.dialect == Dialect::Sqlite => Ok(address),
            Some(address) if address.rest.starts_with("//") => {
                // A driver would take part of such a password for the host, and show it.
                let login = address.login().unwrap_or_default();
                if login.contains(['@', '/', '#', '?']) {
                    bail!("the database URL has @, /, ? or # in its login; percent-encode it");
                }
                Ok(address)
            }
            _ => bail!("a database URL starts with postgres://, mysql:// or sqlite:"),
        }
    }

    /// `user:password`. An `@` in the parameters of a URL without a login ends none.
    fn login(&self) -> Option<&str> {
        let (login, _) = self.rest.strip_prefix("//")?.rsplit_once('@')?;
        let in_parameters = login.split_once('?').is_some_and(|(_, after)| after.contains('='));
        if in_parameters {
            login.split('?').next()?.rsplit_once('@').map(|l| l.0)
        } else {
            Some(login)
        }
    }

    pub(super) fn url(&self) -> String {
        format!("{}:{}", self.dialect, self.rest)
    }

    /// The file of `sqlite:FILE` or `sqlite://FILE`.
    pub(super) fn path(&self) -> String {
        let path = self.rest.strip_prefix("//").unwrap_or(&self.rest);
        percent_decode_str(path).decode_utf8_lossy().into_owned()
    }
}

impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let (user, place) = match self.login().filter(|_| self.dialect != Dialect::Sqlite) {
            Some(login) => {
                let user = login.split(':').next().unwrap_or_default();
                (format!("//{user}"), &self.rest[login.len() + 2..])
            }
            None => (String::new(), &*self.rest),
        };
        write!(f, "{}:{user}{}", self.dialect, place.split('?').next().unwrap_or_default())
    }
}

impl fmt::Debug for Address {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
