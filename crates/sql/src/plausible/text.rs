//! Text that suits a column's name.

use super::words::*;

#[derive(Clone, Copy, Debug)]
pub enum Style {
    OneOf(&'static [&'static str]),
    Person,
    Login,
    Email,
    Phone,
    Url,
    Host,
    Address,
    Ip,
    Postcode,
    Path,
    Json,
    Token,
    Code,
    Title,
    Sentence,
    /// As SQLite keeps them.
    Day,
    Moment,
}

/// The first entry that has one of a name's words decides.
const STYLES: &[(&[&str], Style)] = &[
    (&["id", "uuid", "guid", "uid"], Style::Code),
    (&["email", "mail"], Style::Email),
    (&["phone", "fax", "mobile", "tel", "telephone"], Style::Phone),
    (&["url", "uri", "website", "link", "homepage"], Style::Url),
    (&["password", "hash", "token", "secret", "digest", "salt", "checksum"], Style::Token),
    (&["first", "given", "firstname", "forename"], Style::OneOf(GIVEN)),
    (&["surname", "lastname", "family"], Style::OneOf(FAMILY)),
    (&["username", "login", "handle", "nickname", "slug"], Style::Login),
    (&["city", "town"], Style::OneOf(CITIES)),
    (&["zip", "postal", "postcode", "postalcode", "zipcode"], Style::Postcode),
    (&["country"], Style::OneOf(COUNTRIES)),
    (&["region", "district", "province", "county"], Style::OneOf(REGIONS)),
    (&["ip"], Style::Ip),
    (&["address", "street"], Style::Address),
    (&["host", "hostname", "domain"], Style::Host),
    (&["currency"], Style::OneOf(CURRENCIES)),
    (&["language", "lang", "locale"], Style::OneOf(LANGUAGES)),
    (&["timezone", "zone", "tz"], Style::OneOf(ZONES)),
    (&["status", "state", "stage"], Style::OneOf(STATES)),
    (&["type", "kind", "category", "role"], Style::OneOf(KINDS)),
    (&["color", "colour"], Style::OneOf(COLOURS)),
    (&["path", "file", "filename"], Style::Path),
    (&["json"], Style::Json),
    (&["code", "sku", "key", "number", "no", "ref", "reference"], Style::Code),
    (&["description", "comment", "note", "notes", "body", "message", "text"], Style::Sentence),
    (&["author", "owner", "contact", "fullname"], Style::Person),
];

const PEOPLE: &[&str] =
    &["user", "person", "people", "customer", "employee", "contact", "author", "member", "staff"];

impl Style {
    pub fn of(table: &str, words: &[String], length: usize) -> Self {
        let has = |word: &&str| words.iter().any(|own| own == word);
        let of_people = || PEOPLE.iter().any(|word| table.to_lowercase().contains(word));
        let ends = |endings: &[&str]| words.last().is_some_and(|last| endings.contains(&&**last));
        match STYLES.iter().find(|(names, _)| names.iter().any(has)) {
            _ if length >= 19
                && ends(&["at", "created", "updated", "modified", "timestamp", "datetime"]) =>
            {
                Self::Moment
            }
            _ if length >= 10 && ends(&["date", "on", "birthday", "birthdate", "dob"]) => Self::Day,
            Some((["country"], _)) if length < 7 || has(&"code") => Self::OneOf(COUNTRY_CODES),
            Some((_, style)) => *style,
            None if has(&"last") && has(&"name") => Self::OneOf(FAMILY),
            None if has(&"user") && has(&"name") => Self::Login,
            None if has(&"name") && of_people() => Self::Person,
            None => Self::Title,
        }
    }

    /// Each `n` gives another text, and the texts grow with `n`.
    pub fn nth(self, n: u64) -> String {
        let pick = |list: &[&'static str]| list[(n % list.len() as u64) as usize];
        // The lengths of lists that go together are coprime, so every pair comes once a round.
        let round = |a: &[&str], b: &[&str], gap: &str| match n / (a.len() * b.len()) as u64 {
            0 => String::new(),
            round => format!("{gap}{}", round + 1),
        };
        let login = || format!("{}.{}{}", pick(GIVEN), pick(FAMILY), round(GIVEN, FAMILY, ""));
        let slug = || {
            let suffix = round(ADJECTIVES, NOUNS, "-");
            format!("{}-{}{suffix}", pick(ADJECTIVES), pick(NOUNS)).to_ascii_lowercase()
        };
        match self {
            Self::OneOf(list) => format!("{}{}", pick(list), round(list, &[""], " ")),
            Self::Person => {
                format!("{} {}{}", pick(GIVEN), pick(FAMILY), round(GIVEN, FAMILY, " "))
            }
            Self::Login => login().to_ascii_lowercase().replace('.', "_"),
            Self::Email => login().to_ascii_lowercase() + "@example.com",
            Self::Phone => format!("+1{}55501{:02}", 201 + n / 100, n % 100),
            Self::Url => format!("https://example.com/{}", slug()),
            Self::Host => format!("{}.example.com", slug()),
            Self::Address => format!("{} {} Street", n + 1, pick(NOUNS)),
            Self::Ip => std::net::Ipv4Addr::from((n as u32).wrapping_add(0x0A00_0001)).to_string(),
            Self::Postcode => (10_001 + n).to_string(),
            Self::Path => format!("files/{}.txt", slug()),
            Self::Json => format!("{{\"id\": {}}}", n + 1),
            Self::Token => format!("{:016x}{:016x}", super::mix(n), super::mix(!n)),
            Self::Code => format!("{}{}", pick(NOUNS)[..2].to_ascii_uppercase(), 1001 + n),
            Self::Title => {
                format!("{} {}{}", pick(ADJECTIVES), pick(NOUNS), round(ADJECTIVES, NOUNS, " "))
            }
            Self::Day => super::day(n).to_string(),
            Self::Moment => format!(
                "{} {:02}:{:02}:00",
                super::day(n % 730 + n / (730 * 1440) * 730),
                (9 + n / 730 / 60) % 24,
                n / 730 % 60
            ),
            Self::Sentence => format!("Notes on the {}.", slug().replace('-', " ")),
        }
    }

    /// How many values to choose among when they need not differ.
    pub fn variety(self) -> u64 {
        match self {
            Self::OneOf(list) => list.len() as u64,
            Self::Person | Self::Login | Self::Email => (GIVEN.len() * FAMILY.len()) as u64,
            Self::Title | Self::Sentence | Self::Url => (ADJECTIVES.len() * NOUNS.len()) as u64,
            Self::Day => 730,
            _ => 8000,
        }
    }

    /// The `n`th text in at most `length` characters. It differs from the others while
    /// `n < 36^length`: what is too long gives way to a form that no style produces.
    pub fn fitted(self, n: u64, length: usize) -> String {
        if length > SHORT {
            let (text, digits) = (self.nth(n), base36(n, 1));
            if text.len() <= length {
                return text;
            }
            let room = length - digits.len().min(length);
            if matches!(self, Self::Email) && room >= "u@x.test".len() {
                return format!("u{digits}@x.test");
            }
            if room >= 2 {
                let stem = text[..room - 1].trim_end();
                return format!("{stem}~{digits}");
            }
        }
        match self {
            Self::OneOf(list) if list.iter().all(|word| word.len() == length) => {
                // The words come first, and each trades places with the code that it displaces.
                let mut at = n;
                if let Some(word) = list.get(n as usize) {
                    return (*word).to_owned();
                }
                while let Some(index) =
                    list.iter().position(|word| word.eq_ignore_ascii_case(&base36(at, length)))
                {
                    at = index as u64;
                }
                base36(at, length)
            }
            _ => base36(n, length),
        }
    }
}

/// Columns up to this length hold codes.
pub const SHORT: usize = 3;

fn base36(mut n: u64, width: usize) -> String {
    const DIGITS: &[u8; 36] = b"abcdefghijklmnopqrstuvwxyz0123456789";
    let mut digits = Vec::new();
    while n > 0 || digits.len() < width {
        digits.push(char::from(DIGITS[(n % 36) as usize]));
        n /= 36;
    }
    digits.into_iter().rev().collect()
}

/// The lower-case words of `snake_case` or `CamelCase`.
pub fn words(name: &str) -> Vec<String> {
    let mut spaced = String::new();
    let mut after_lower = false;
    for c in name.chars() {
        if c.is_uppercase() && after_lower {
            spaced.push(' ');
        }
        after_lower = c.is_lowercase();
        spaced.extend(c.to_lowercase());
    }
    spaced.split(|c: char| !c.is_alphabetic()).filter(|w| !w.is_empty()).map(Into::into).collect()
}
