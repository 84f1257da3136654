//! Literals of the types that are only compared for equality.

use super::{Style, day, mix};

/// The `n`th literal of the type called `name`; `None` if no literal of it is known.
pub fn nth(name: &str, argument: Option<&str>, n: u64) -> Option<String> {
    let (x, y) = (n % 170, (n / 170) as f64 / 1000.0);
    let (x1, y1) = (x + 1, y + 1.0);
    let octets = |count: usize| {
        let bytes = (n + (2 << (8 * count - 8))).to_be_bytes();
        bytes[8 - count..].iter().map(|b| format!("{b:02x}")).collect::<Vec<_>>().join(":")
    };
    let shape = argument.unwrap_or(name).to_lowercase();
    Some(match name {
        "inet" | "inet4" => Style::Ip.nth(n),
        "inet6" => format!("2001:db8::{:x}:{:x}", (n >> 16) & 0xFFFF, n & 0xFFFF),
        "cidr" => format!("{}/32", Style::Ip.nth(n)),
        "macaddr" => octets(6),
        "macaddr8" => octets(8),
        "interval" => match argument {
            Some(fields) if fields.contains("year") => format!("{} years", n + 1),
            Some(fields) if fields.contains("month") => format!("{} months", n + 1),
            _ => format!("{} days", n + 1),
        },
        "tsvector" | "tsquery" | "ltree" | "lquery" => format!("word{}", n + 1),
        "hstore" => format!("\"id\"=>\"{}\"", n + 1),
        "xml" => format!("<item id=\"{}\"/>", n + 1),
        "jsonpath" => format!("$.item{}", n + 1),
        "pg_lsn" => format!("0/{:X}", n + 1),
        "xid" | "xid8" | "cube" => (n + 3).to_string(),
        "regclass" => "pg_class".into(),
        // Ranges neither overlap nor touch, which meets the usual exclusion constraints.
        "int4range" | "int8range" | "numrange" => format!("[{},{})", n * 10, n * 10 + 5),
        "daterange" | "tsrange" | "tstzrange" => format!("[{},{})", day(n * 2), day(n * 2 + 1)),
        "int4multirange" | "int8multirange" | "nummultirange" | "datemultirange"
        | "tsmultirange" | "tstzmultirange" => {
            format!("{{{}}}", nth(&name.replace("multi", ""), None, n)?)
        }
        "point" => format!("({x},{y})"),
        "box" | "lseg" | "path" | "line" => format!("(({x},{y}),({x1},{y1}))"),
        "polygon" => format!("(({x},{y}),({x1},{y}),({x1},{y1}))"),
        "circle" => format!("<({x},{y}),1>"),
        "vector" | "halfvec" => {
            let size = argument.and_then(|size| size.parse().ok()).unwrap_or(3);
            let part = |i| (if i == 0 { n + 1 } else { mix(n ^ i) % 10 }).to_string();
            format!("[{}]", (0..size).map(part).collect::<Vec<_>>().join(","))
        }
        "geometry" | "geography" => {
            let (line, ring) =
                (format!("{x} {y},{x1} {y1}"), format!("({x} {y},{x1} {y},{x1} {y1},{x} {y})"));
            match shape.as_str() {
                "linestring" => format!("LINESTRING({line})"),
                "polygon" => format!("POLYGON({ring})"),
                "multipoint" => format!("MULTIPOINT({line})"),
                "multilinestring" => format!("MULTILINESTRING(({line}))"),
                "multipolygon" => format!("MULTIPOLYGON(({ring}))"),
                "geometrycollection" => format!("GEOMETRYCOLLECTION(POINT({x} {y}))"),
                _ => format!("POINT({x} {y})"),
            }
        }
        _ => return None,
    })
}

/// A version 4 UUID. The last group counts, so that no two are equal.
pub fn uuid(salt: u64, n: u64) -> String {
    let bits = mix(salt ^ n);
    let (a, b, c) = (bits >> 32, (bits >> 16) & 0xFFFF, bits & 0xFFF);
    let last = (salt.wrapping_add(n)) & 0xFFFF_FFFF_FFFF;
    format!("{a:08x}-{b:04x}-4{c:03x}-8{:03x}-{last:012x}", mix(bits) & 0xFFF)
}
