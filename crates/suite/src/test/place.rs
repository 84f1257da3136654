//! How a test refers to an object, to its cells and to addresses within it.

use std::collections::BTreeMap;

use ir::*;

use super::path::{self, Path, Step};
use crate::Writer;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    /// The root is a variable of the type.
    Variable,
    /// The root points to one of the type.
    Pointer,
    /// The root is an array of the type, or points to one.
    Array,
}

#[derive(Clone, Debug)]
pub struct Place {
    pub root: String,
    pub form: Form,
    pub ty: TypeId,
    /// The offset in the object at which the root starts.
    pub start: i64,
    /// How many bytes the root has, if the compiler knows that too.
    pub size: Option<i64>,
    pub is_const: bool,
    pub is_volatile: bool,
    pub views: Vec<(i64, TypeId)>,
}

/// A scalar in memory, and a value that it has or gets.
#[derive(Clone, Debug)]
pub struct Item {
    pub root: String,
    pub form: Form,
    pub path: Path,
    /// The path starts at the object's own root, so an initialiser can name it.
    pub is_member: bool,
    pub value: Value,
}

impl Place {
    pub fn new(root: String, form: Form, ty: TypeId) -> Self {
        let (is_const, is_volatile, views) = (false, false, Vec::new());
        Self { root, form, ty, start: 0, size: None, is_const, is_volatile, views }
    }

    /// It is a page of fixed addresses, and the root is the first of them.
    fn is_fixed(&self) -> bool {
        self.root.starts_with("0x")
    }

    /// The element that holds `offset`, and how far into that it lies.
    fn element(&self, program: &Program, offset: i64) -> (Option<i64>, i64) {
        let (offset, stride) = (offset - self.start, program.types[self.ty].size as i64);
        match self.form {
            Form::Array if stride > 0 => {
                (Some(offset.div_euclid(stride)), offset.rem_euclid(stride))
            }
            _ => (None, offset),
        }
    }

    /// `path`, which starts at an element, from the root and with its offset in the object.
    fn rooted(&self, mut path: Path, index: Option<i64>, element_start: i64) -> Path {
        path.steps.splice(0..0, index.map(Step::Index));
        path.offset += element_start;
        path.is_const |= self.is_const;
        path.is_volatile |= self.is_volatile;
        path
    }

    fn paths(&self, program: &Program, offset: i64) -> Vec<Path> {
        let (index, inside) = self.element(program, offset);
        let paths = path::paths(program, self.ty, inside).into_iter();
        paths.map(|path| self.rooted(path, index, offset - inside)).collect()
    }

    pub fn member(&self, program: &Program, cell: &Cell) -> Option<Path> {
        let (index, inside) = self.element(program, cell.offset);
        let path = path::member(program, self.ty, inside, cell)?;
        Some(self.rooted(path, index, cell.offset - inside))
    }

    /// A pointer to the root's start, of the root's type.
    fn base(&self, program: &Program) -> String {
        match (self.form, &program.types[self.ty].kind) {
            (Form::Variable, TypeKind::Array { .. }) => self.root.clone(),
            (form, _) => address(&self.root, form, &[]),
        }
    }

    fn byte_address(&self, program: &Program, offset: i64) -> String {
        if let Some(fixed) = self.root.strip_prefix("0x") {
            let page = u64::from_str_radix(fixed, 16).expect("a page is named by its address");
            return format!("0x{:X}", page.wrapping_add_signed(offset));
        }
        let (base, offset) = (self.base(program), offset - self.start);
        let in_bounds = self.size.is_none_or(|size| (0..=size).contains(&offset));
        let is_bytes = self.form == Form::Array && program.types[self.ty].size == 1 && in_bounds;
        let cast = if is_bytes { "" } else { "(char *)" };
        match offset {
            0 => base,
            1.. => format!("{cast}{base} + {offset}"),
            _ => format!("{cast}{base} - {}", offset.unsigned_abs()),
        }
    }
}

pub fn lvalue(root: &str, form: Form, steps: &[Step]) -> String {
    let rest = path::designator(steps);
    match (form, rest.strip_prefix('.')) {
        (Form::Pointer, Some(members)) => format!("{root}->{members}"),
        (Form::Pointer, None) if steps.is_empty() => format!("*{root}"),
        (Form::Pointer, None) => format!("(*{root}){rest}"),
        _ => format!("{root}{rest}"),
    }
}

pub fn address(root: &str, form: Form, steps: &[Step]) -> String {
    match (form, steps) {
        (Form::Pointer | Form::Array, []) => root.into(),
        (_, [array @ .., Step::Index(0)]) => lvalue(root, form, array),
        _ => format!("&{}", lvalue(root, form, steps)),
    }
}

/// `expression` as the operand of a cast.
pub fn cast(ty: &str, expression: &str) -> String {
    if expression.contains(" + ") || expression.contains(" - ") {
        format!("({ty})({expression})")
    } else {
        format!("({ty}){expression}")
    }
}

impl Item {
    pub fn lvalue(&self) -> String {
        lvalue(&self.root, self.form, &self.path.steps)
    }

    pub fn address(&self) -> String {
        address(&self.root, self.form, &self.path.steps)
    }

    /// Whether `next` is the array element after this one, and both hold integers.
    pub fn precedes(&self, next: &Item) -> bool {
        let ([array @ .., Step::Index(index)], [same @ .., Step::Index(following)]) =
            (&self.path.steps[..], &next.path.steps[..])
        else {
            return false;
        };
        let integers = matches!((self.value, next.value), (Value::Int(_), Value::Int(_)));
        integers && index + 1 == *following && array == same && self.root == next.root
    }
}

impl Writer<'_> {
    /// The address `offset` bytes into the object, fit to be stored in a pointer to `pointee`.
    pub(super) fn pointer_into(
        &self,
        place: &Place,
        offset: i64,
        pointee: Option<TypeId>,
    ) -> String {
        let program = self.program;
        let wanted = pointee.map(|pointee| &program.types[pointee]);
        let takes_any = wanted.is_none_or(|wanted| wanted.kind == TypeKind::Void);
        let drops_qualifier = |is_const: bool, is_volatile: bool| {
            wanted.is_some_and(|to| (is_const && !to.is_const) || (is_volatile && !to.is_volatile))
        };
        let in_bounds = place.size.is_none_or(|size| (0..=size).contains(&(offset - place.start)));
        let is_fixed = place.is_fixed();
        let paths = if in_bounds && !is_fixed { place.paths(program, offset) } else { Vec::new() };
        let mut starting = paths.iter().filter(|path| path.offset == offset && path.bits.is_none());
        let exact =
            starting.clone().find(|path| pointee.is_some_and(|to| self.same_type(to, path.ty)));
        let outermost =
            starting.find(|path| !matches!(program.types[path.ty].kind, TypeKind::Array { .. }));
        let (pointer, fits) = match exact.or(outermost) {
            Some(path) => (
                address(&place.root, place.form, &path.steps),
                (takes_any || exact.is_some()) && !drops_qualifier(path.is_const, path.is_volatile),
            ),
            None => {
                let is_root = offset == place.start && place.form != Form::Variable;
                let same = is_root && pointee.is_some_and(|to| self.same_type(to, place.ty));
                let fits =
                    (takes_any || same) && !drops_qualifier(place.is_const, place.is_volatile);
                (place.byte_address(program, offset), fits && !is_fixed)
            }
        };
        if fits { pointer } else { cast("void *", &pointer) }
    }

    /// The cells by the best names that they have. Where `rest_is_zero`, a member of which only
    /// some bytes are given counts as given.
    pub(super) fn items(&self, place: &Place, cells: &[Cell], rest_is_zero: bool) -> Vec<Item> {
        let program = self.program;
        let mut items = Vec::new();
        let mut misfits = Vec::new();
        for cell in cells.iter().filter(|cell| cell.value != Value::Unknown) {
            match self.named(place, cell) {
                Some(item) => items.push(item),
                None => misfits.push(cell),
            }
        }

        // Code that copies or clears memory sees bytes, where a reader wants members.
        let mut bytes = BTreeMap::new();
        let is_byte = |cell: &Cell| program.types[cell.ty].size == 1 && cell.bits.is_none();
        for cell in cells.iter().filter(|_| !misfits.is_empty()) {
            let size = program.types[cell.ty].size as i64;
            match cell.value {
                Value::Int(value) if cell.bits.is_none() => {
                    bytes.extend(
                        (0..size).map(|n| (cell.offset + n, Some((value >> (8 * n)) as u8))),
                    );
                }
                _ => bytes.extend((0..size).map(|n| (cell.offset + n, None))),
            }
        }
        let mut done = i64::MIN;
        for cell in misfits {
            if is_byte(cell) && cell.offset < done {
                continue;
            }
            let byte = |offset| bytes.get(&offset).copied().unwrap_or(rest_is_zero.then_some(0));
            let merged = if is_byte(cell) { self.merged(place, cell.offset, byte) } else { None };
            match merged {
                Some(item) => {
                    done = item.path.offset + program.types[item.path.ty].size as i64;
                    items.push(item);
                }
                None if is_byte(cell)
                    && cell.value == Value::Int(0)
                    && self.is_padding(place, cell) => {}
                None => items.extend(self.raw(place, cell)),
            }
        }
        items.sort_by_key(|item| item.path.offset);
        items
    }

    fn is_padding(&self, place: &Place, cell: &Cell) -> bool {
        let paths = place.paths(self.program, cell.offset);
        !paths.is_empty() && paths.iter().all(|path| self.program.types[path.ty].scalar().is_none())
    }

    fn named(&self, place: &Place, cell: &Cell) -> Option<Item> {
        let program = self.program;
        let item = |place: &Place, is_member| {
            let path = place.member(program, cell)?;
            let value = match (cell.value, program.types[path.ty].scalar()) {
                (Value::Int(value), Some(Scalar::Int(int))) => {
                    let bits = path.bits.map_or(int.bits, |bits| bits.width);
                    Value::Int(Int { bits, ..int }.wrap(value))
                }
                (value, _) => value,
            };
            Some(Item { root: place.root.clone(), form: place.form, path, is_member, value })
        };
        let through_view = |&(start, ty): &(i64, TypeId)| {
            path::member(program, ty, cell.offset - start, cell)?;
            let ty_name = self.declare(ty, "*")?;
            let root = format!("({})", cast(&ty_name, &place.byte_address(program, start)));
            item(&Place { start, ..Place::new(root, Form::Pointer, ty) }, false)
        };
        item(place, true).or_else(|| place.views.iter().find_map(through_view))
    }

    /// The member that holds the byte at `offset`, if all its bytes are known.
    fn merged(&self, place: &Place, offset: i64, byte: impl Fn(i64) -> Option<u8>) -> Option<Item> {
        let types = &self.program.types;
        let paths = place.paths(self.program, offset).into_iter().rev();
        let scalars = paths.filter(|path| path.bits.is_none() && types[path.ty].scalar().is_some());
        let path = scalars.max_by_key(|path| types[path.ty].size)?;
        let mut offsets = (path.offset..path.offset + types[path.ty].size as i64).rev();
        let word = offsets.try_fold(0, |word: Word, at| Some(word << 8 | Word::from(byte(at)?)))?;
        let value = match types[path.ty].scalar()? {
            Scalar::Int(Int::BOOL) if word > 1 => return None,
            Scalar::Int(int) => Value::Int(int.wrap(word)),
            Scalar::Pointer if word == 0 => Value::Address(0),
            Scalar::Float(_) if word == 0 => Value::Float(0.0),
            Scalar::Float(_) | Scalar::Pointer => return None,
        };
        Some(Item { root: place.root.clone(), form: place.form, path, is_member: true, value })
    }

    /// A cell that is no member of any type that the object is known to hold.
    fn raw(&self, place: &Place, cell: &Cell) -> Option<Item> {
        if cell.bits.is_some() {
            return None;
        }
        let address = place.byte_address(self.program, cell.offset);
        let (ty, offset) = (cell.ty, cell.offset);
        let (root, form) = match self.declare_qualified(ty, "*") {
            // A register must be reached in one access of its own width.
            Some(pointer) if place.is_fixed() && !self.program.types[ty].is_const => {
                (cast(&pointer, &address), Form::Pointer)
            }
            _ => (format!("AT({}, {address})", self.declare(ty, "")?), Form::Variable),
        };
        Some(Item {
            root,
            form,
            path: Path {
                steps: vec![],
                ty,
                bits: None,
                offset,
                is_const: false,
                is_volatile: false,
            },
            is_member: false,
            value: cell.value,
        })
    }
}
