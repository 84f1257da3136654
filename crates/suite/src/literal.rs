//! Numbers as a person would write them.

use ir::{Float, Int, TypeId, TypeKind, Word};

use crate::{Writer, text};

/// Shorter runs of one value are written out.
pub const LONG_RUN: usize = 12;

impl Writer<'_> {
    pub(crate) fn int(&self, ty: TypeId, value: Word) -> String {
        let int = match &self.program.types[ty].kind {
            TypeKind::Enum { int, names } => {
                match names.iter().find(|(_, named)| int.wrap(*named) == value) {
                    Some((name, _)) => return name.clone(),
                    None => *int,
                }
            }
            TypeKind::Char(int) => {
                match u8::try_from(value).ok().and_then(|byte| text::escape(byte, b'\'')) {
                    Some(character) => return format!("'{character}'"),
                    None if value == 0 => return "'\\0'".into(),
                    None if value < 0 => return format!("'\\x{:02X}'", value as u8),
                    None => *int,
                }
            }
            TypeKind::Int(Int::BOOL) if self.has_true => return (value != 0).to_string(),
            TypeKind::Int(int) => *int,
            _ => Int::I64,
        };
        self.names.respell(&number(int, self.program.target.int_bits, value))
    }

    pub(crate) fn float(&self, ty: Float, value: f64) -> String {
        self.names.respell(&float(ty, value))
    }

    /// An element of an array. Those of unsigned bytes are data, which reads best in hex.
    pub(crate) fn element(&self, ty: TypeId, value: Word) -> String {
        match self.program.types[ty].kind {
            TypeKind::Int(Int::U8) if value > 9 => format!("0x{value:02X}"),
            _ => self.int(ty, value),
        }
    }

    /// The bytes, if an array of `ty` that holds them reads best as a string.
    pub(crate) fn as_text(&self, ty: TypeId, values: &[Word]) -> Option<Vec<u8>> {
        let bytes: Vec<u8> = values.iter().map(|&value| value as u8).collect();
        let content = bytes.iter().filter(|&&byte| byte != 0).count();
        let readable = bytes.iter().filter(|&&byte| text::escape(byte, b'"').is_some()).count();
        let is_text = match self.program.types[ty].kind {
            TypeKind::Char(_) => 2 * readable + 1 >= bytes.len() && 2 * readable >= content,
            TypeKind::Int(Int { bits: 8, .. }) => {
                let letters = bytes.iter().filter(|byte| byte.is_ascii_alphanumeric()).count();
                readable >= 3 && readable + 1 >= bytes.len() && 2 * letters > readable
            }
            _ => false,
        };
        is_text.then_some(bytes)
    }
}

fn number(int: Int, int_bits: u8, value: Word) -> String {
    let fits_a_literal = if value < 0 {
        int.signed && i64::try_from(value).is_ok()
    } else {
        u64::try_from(value).is_ok()
    };
    if !fits_a_literal {
        let wide = format!("WIDE(0x{:X}, 0x{:X})", (value >> 64) as u64, value as u64);
        return if int.signed { format!("(__int128){wide}") } else { wide };
    }
    let limit = match (int.signed, int.bits) {
        (true, bits) if bits == int_bits => Some("INT"),
        (true, 32) => Some("INT32"),
        (true, 64) => Some("INT64"),
        _ => None,
    };
    match limit {
        Some(limit) if value == int.min() => format!("{limit}_MIN"),
        Some(limit) if value == int.max() => format!("{limit}_MAX"),
        _ if value == i64::MIN.into() => "INT64_MIN".into(),
        _ if reads_better_in_hex(int, value) => format!("0x{value:X}"),
        _ => value.to_string(),
    }
}

fn reads_better_in_hex(int: Int, value: Word) -> bool {
    let near_round = |step: Word| (value + 1) % step <= 2;
    let digits = format!("{value:X}");
    let like_a_mask = 2 * digits.matches(['0', 'F']).count() > digits.len();
    match value {
        ..0x80 => false,
        0x80..0x100 => int.bits == 8 && !near_round(10),
        0x100..0x1000 => false,
        0x1000..0x10000 => !int.signed && like_a_mask && !near_round(100),
        _ => value > i64::MAX.into() || ((like_a_mask || !int.signed) && !near_round(1000)),
    }
}

/// The shortest form that reads back as the same value.
fn float(float: Float, value: f64) -> String {
    let sign = if value.is_sign_negative() { "-" } else { "" };
    match float {
        _ if value.is_nan() => format!("{sign}NAN"),
        _ if value.is_infinite() => format!("{sign}INFINITY"),
        Float::Single => format!("{:?}f", value as f32),
        Float::Double | Float::Extended => format!("{value:?}"),
    }
}
