//! From the spelling of a type to what fits in it.

use super::cursor::{Cursor, Read};
use super::draft::{Domain, Draft};
use crate::{Collation, Column, Counter, Dialect, Type};

const SERIALS: &[&str] = &["serial", "serial2", "serial4", "serial8", "smallserial", "bigserial"];
/// Words that continue the name of a type.
const MODIFIERS: &[&str] = &[
    "varying",
    "precision",
    "unsigned",
    "signed",
    "zerofill",
    "with time zone",
    "without time zone",
    "varchar",
    "varbinary",
    "character",
    "char",
    "year",
    "month",
    "day",
    "hour",
    "minute",
    "second",
    "to",
    "array",
];
/// Words that start something else than a type, or more of one.
pub const OPTIONS: &[&str] = &[
    "constraint",
    "not",
    "null",
    "default",
    "primary",
    "unique",
    "check",
    "references",
    "collate",
    "generated",
    "as",
    "auto_increment",
    "autoincrement",
    "comment",
    "on update",
    "character set",
    "charset",
    "first",
    "after",
    "invisible",
    "using",
    "deferrable",
];

impl Draft {
    /// Reads a type, as a column called `name` with all that the type brings along.
    pub fn typed(&self, name: &str, at: &mut Cursor) -> Read<Domain> {
        let start = *at;
        if self.dialect == Dialect::Sqlite {
            let declared = at.until(OPTIONS);
            let ty = sqlite_type(declared);
            let column = Column { declared: declared.text(), ..Column::new(name, ty) };
            return Ok(Domain { column, constraints: Vec::new() });
        }
        if at.is_done() || at.sees_any(OPTIONS) {
            return Err(at.expected(&format!("the type of {name}")));
        }
        let type_name = at.name()?;
        let (mut words, mut arguments, mut array) = (Vec::new(), Vec::new(), false);
        loop {
            if at.sees("(") {
                arguments = at.group()?.items();
            } else if at.sees("[") {
                array = at.skip();
            } else if at.sees("character set") {
                break;
            } else if let Some(word) = at.eat_any(MODIFIERS) {
                array |= word == "array";
                words.push(word);
            } else {
                break;
            }
        }
        let base = type_name.name.to_lowercase();
        let built_in = built_in(self.dialect, &base, &words, &arguments);
        let own = self
            .find_type(&type_name)
            .filter(|_| type_name.schema.is_some() || matches!(built_in, Type::Other { .. }));
        let mut domain = match own {
            Some(own) => self.types[own].1.clone(),
            None => {
                let mut column = Column::new(name, built_in);
                column.collation = self.collation(&base, &column.ty);
                if SERIALS.contains(&&*base) {
                    (column.counter, column.nullable) =
                        (Some(Counter::Own { always: false }), false);
                }
                Domain { column, constraints: Vec::new() }
            }
        };
        if array {
            let column = Column::new(name, Type::Array(Box::new(domain.column.ty)));
            domain = Domain { column, constraints: Vec::new() };
        }
        for constraint in &mut domain.constraints {
            constraint.rule.rename(self.dialect, "value", name);
        }
        name.clone_into(&mut domain.column.name);
        domain.column.declared = { start }.take(start.tokens.len() - at.tokens.len()).text();
        Ok(domain)
    }

    fn collation(&self, base: &str, ty: &Type) -> Collation {
        let textual = matches!(ty, Type::Text { .. } | Type::Enum(_) | Type::Set(_));
        let mysql = self.dialect == Dialect::Mysql && textual;
        Collation {
            name: None,
            ignores_case: mysql || base == "citext",
            ignores_trailing_spaces: mysql || matches!(ty, Type::Text { padded: true, .. }),
        }
    }

    pub fn collate(&self, column: &mut Column, name: &str) {
        let (collation, lower) = (&mut column.collation, name.to_lowercase());
        match self.dialect {
            Dialect::Mysql => {
                collation.ignores_case = lower.ends_with("_ci");
                collation.ignores_trailing_spaces =
                    !["_0900_", "nopad", "binary"].iter().any(|mark| lower.contains(mark));
            }
            Dialect::Sqlite => {
                collation.ignores_case = lower == "nocase";
                collation.ignores_trailing_spaces = lower == "rtrim";
            }
            Dialect::Postgres => {
                collation.ignores_case |= self.loose_collations.iter().any(|loose| loose == name);
            }
        }
        collation.name = Some(name.to_owned());
    }
}

fn built_in(dialect: Dialect, base: &str, words: &[&str], arguments: &[Cursor]) -> Type {
    let mysql = dialect == Dialect::Mysql;
    let number = |at: usize| arguments.get(at).and_then(Cursor::number);
    let unsigned = words.contains(&"unsigned") || words.contains(&"zerofill");
    let int = |bits| if unsigned { Type::unsigned(bits) } else { Type::signed(bits) };
    let labels = || arguments.iter().filter_map(Cursor::string).map(str::to_owned).collect();
    let varying = words.contains(&"varying") || words.contains(&"varchar");
    let text = |length| Type::Text { length, padded: false };
    let bytes = |length| Type::Bytes { length, padded: false };
    let digits = number(0).unwrap_or(if mysql { 0 } else { 6 });
    match base {
        "bool" | "boolean" if !mysql => Type::Bool,
        "bool" | "boolean" | "tinyint" | "int1" => int(8),
        "smallint" | "int2" | "smallserial" | "serial2" => int(16),
        "mediumint" | "int3" => int(24),
        "serial" if mysql => Type::unsigned(64),
        "int" | "integer" | "int4" | "serial" | "serial4" => int(32),
        "bigint" | "int8" | "bigserial" | "serial8" => int(64),
        "oid" => Type::unsigned(32),
        "year" if mysql => Type::Int { min: 1901, max: 2155 },
        "bit" if mysql => Type::unsigned(number(0).unwrap_or(1).min(64)),
        "bit" | "varbit" => Type::Bits {
            length: number(0).unwrap_or(if varying || base != "bit" { 32 } else { 1 }),
        },
        "money" => Type::Decimal { precision: Some(17), scale: Some(2), unsigned },
        "float" | "double" | "real" if number(1).is_some() => {
            Type::Decimal { precision: number(0), scale: number(1), unsigned }
        }
        "decimal" | "numeric" | "dec" | "fixed" => {
            let precision = number(0).or(mysql.then_some(10));
            Type::Decimal { precision, scale: number(1).or(precision.map(|_| 0)), unsigned }
        }
        "float" => Type::Float { single: number(0).map_or(mysql, |bits| bits <= 24) },
        "real" | "float4" => Type::Float { single: !mysql },
        "double" | "float8" => Type::Float { single: false },
        "char" | "character" | "nchar" | "national" if !varying => {
            Type::Text { length: number(0).or(Some(1)), padded: true }
        }
        "char" | "character" | "nchar" | "national" | "varchar" | "nvarchar" | "bpchar"
        | "citext" | "mediumtext" | "longtext" | "long" => text(number(0)),
        "text" => text(mysql.then_some(65_535)),
        "tinytext" => text(Some(255)),
        "name" => text(Some(63)),
        "binary" => Type::Bytes { length: number(0).or(Some(1)), padded: true },
        "varbinary" => bytes(number(0)),
        "tinyblob" => bytes(Some(255)),
        "bytea" | "blob" | "mediumblob" | "longblob" => bytes(None),
        "date" => Type::Date,
        "time" | "timetz" => Type::Time,
        "datetime" => Type::Timestamp { zoned: false, digits },
        "timestamp" => {
            Type::Timestamp { zoned: mysql || words.contains(&"with time zone"), digits }
        }
        "timestamptz" => Type::Timestamp { zoned: true, digits },
        "enum" if mysql => Type::Enum(labels()),
        "set" if mysql => Type::Set(labels()),
        "uuid" => Type::Uuid,
        "json" | "jsonb" => Type::Json,
        "interval" => Type::Other { name: base.into(), argument: words.last().map(|&w| w.into()) },
        "point" | "linestring" | "polygon" | "multipoint" | "multilinestring" | "multipolygon"
        | "geometrycollection"
            if mysql =>
        {
            Type::Other { name: "geometry".into(), argument: Some(base.into()) }
        }
        _ => Type::Other { name: base.into(), argument: arguments.first().map(|a| a.text()) },
    }
}

/// SQLite goes by parts of the name, and enforces no size. Declared sizes are kept all the same,
/// since the application expects them.
fn sqlite_type(declared: Cursor) -> Type {
    let name = declared.words().join(" ").to_lowercase();
    let has = |parts: &[&str]| parts.iter().any(|part| name.contains(part));
    let sizes: Vec<_> = declared.places().filter_map(|at| at.number()).collect();
    let (first, second) = (sizes.first().copied(), sizes.get(1).copied());
    match () {
        () if has(&["int"]) => Type::BIGINT,
        () if has(&["char", "clob", "text"]) => Type::Text { length: first, padded: false },
        () if has(&["blob", "binary", "bytea"]) => Type::Bytes { length: None, padded: false },
        () if has(&["real", "floa", "doub"]) => Type::Float { single: false },
        () if has(&["bool"]) => Type::Bool,
        () if has(&["datetime", "timestamp"]) => Type::Timestamp { zoned: false, digits: 0 },
        () if has(&["date"]) => Type::Date,
        () if has(&["time"]) => Type::Time,
        () if has(&["uuid", "guid"]) => Type::Uuid,
        () if has(&["json"]) => Type::Json,
        () if has(&["dec", "num", "money"]) => {
            Type::Decimal { precision: first, scale: second.or(first.map(|_| 0)), unsigned: false }
        }
        () if has(&["serial", "year"]) => Type::BIGINT,
        () => Type::TEXT,
    }
}
