//! Reading types.

use clang::Cursor;
use clang::sys::*;
use ir::*;

use super::{Reader, Role};
use crate::types::Arity;

impl<'tu> Reader<'_, 'tu> {
    pub(super) fn ty(&mut self, ty: clang::Type<'tu>) -> TypeId {
        if let Some(&id) = self.known_types.get(&ty) {
            return id;
        }
        let id = self.new_type(ty);
        // A type that refers to itself has been read again meanwhile.
        *self.known_types.entry(ty).or_insert(id)
    }

    fn new_type(&mut self, ty: clang::Type<'tu>) -> TypeId {
        if ty.kind() == CXType_Invalid {
            return self.linker.types.void();
        }
        let canonical = ty.canonical();
        if (ty.is_const() || ty.is_volatile() || ty.is_restrict()) && ty.unqualified() != ty {
            let base = self.ty(ty.unqualified());
            return self.linker.types.qualified(
                base,
                canonical.is_const(),
                canonical.is_volatile(),
            );
        }
        match (ty.kind(), ty.declaration()) {
            (CXType_Elaborated, _) => self.ty(ty.named()),
            (CXType_Typedef, Some(declaration)) => {
                let target = self.ty(declaration.aliased_type());
                let align = ty.align().unwrap_or(self.linker.types[target].align);
                let in_scope = self.is_in_scope(declaration);
                self.linker.types.alias(declaration.spelling(), in_scope, target, align)
            }
            (CXType_Atomic, _) => {
                let target = self.ty(ty.value());
                let Type { spelling, align, .. } = self.linker.types[target].clone();
                let name = format!("_Atomic({})", spelling.as_deref().unwrap_or_default());
                let atomic = self.linker.types.alias(name, spelling.is_some(), target, align);
                self.linker.types.atomic.insert(atomic);
                atomic
            }
            (CXType_Pointer, _) => {
                let pointee = self.ty(ty.pointee());
                self.linker.types.pointer(pointee)
            }
            (CXType_ConstantArray | CXType_IncompleteArray, _) => {
                let element = self.ty(ty.element());
                self.linker.types.array(element, ty.length())
            }
            (CXType_VariableArray, _) => {
                let element = self.ty(ty.element());
                let align = self.linker.types[element].align;
                let kind = TypeKind::Array { element, length: None };
                let id = self.linker.types.fresh(None, kind, 0, align);
                self.variable_arrays.insert(id);
                id
            }
            (CXType_FunctionProto | CXType_FunctionNoProto, _) => self.function_type(ty),
            _ if canonical != ty => self.ty(canonical),
            (CXType_Record | CXType_Enum, Some(declaration)) => self.tagged(ty, declaration),
            _ => self.basic(ty),
        }
    }

    fn function_type(&mut self, ty: clang::Type<'tu>) -> TypeId {
        let result = self.ty(ty.result());
        let declared: Vec<_> = ty.parameters().into_iter().map(|ty| self.ty(ty)).collect();
        let parameters = declared.into_iter().map(|ty| self.linker.types.parameter(ty)).collect();
        let arity = match ty.kind() {
            CXType_FunctionNoProto => Arity::Unknown,
            _ if ty.is_variadic() => Arity::Variadic,
            _ => Arity::Fixed,
        };
        self.linker.types.function(result, parameters, arity)
    }

    fn basic(&mut self, ty: clang::Type<'tu>) -> TypeId {
        let size = ty.size().unwrap_or(0);
        let int = |signed| Int { bits: (size * 8) as u8, signed };
        let kind = match ty.kind() {
            CXType_Void => return self.linker.types.void(),
            CXType_Bool => TypeKind::Int(Int::BOOL),
            CXType_Char_U => TypeKind::Char(int(false)),
            CXType_Char_S => TypeKind::Char(int(true)),
            CXType_UChar..=CXType_UInt128 => TypeKind::Int(int(false)),
            CXType_SChar..=CXType_Int128 => TypeKind::Int(int(true)),
            CXType_Float | CXType_Double | CXType_LongDouble => TypeKind::Float(match size {
                4 => Float::Single,
                8 => Float::Double,
                _ => Float::Extended,
            }),
            _ => TypeKind::Unsupported,
        };
        self.linker.types.basic(&ty.spelling(), kind, size, ty.align().unwrap_or(1))
    }

    /// Whether code after the subject file can use this declaration's name.
    pub(super) fn is_in_scope(&self, declaration: Cursor<'tu>) -> bool {
        let mut outer = std::iter::successors(declaration.lexical_parent(), |c| c.lexical_parent());
        self.options.role == Role::Subject
            && !outer.any(|parent| parent.kind() == CXCursor_FunctionDecl)
    }

    /// A struct, union or enum. Files that include the same header share it.
    fn tagged(&mut self, ty: clang::Type<'tu>, declaration: Cursor<'tu>) -> TypeId {
        let (spelling, size, align) =
            (ty.spelling(), ty.size().unwrap_or(0), ty.align().unwrap_or(1));
        let in_scope = self.is_in_scope(declaration);
        if matches!(&*spelling, "struct __va_list_tag" | "struct __va_list") {
            return self.linker.types.fresh(None, TypeKind::VaList, size, align);
        }
        let home = declaration.location().expanded();
        let home = home.and_then(|at| Some((at.file.path().file_name()?.to_owned(), at.offset)));
        let identity = (spelling.clone(), size, home);
        if let Some(&id) = self.linker.tagged.get(&identity) {
            return id;
        }
        let name = (in_scope && !spelling.contains('(')).then_some(spelling);
        let id = if ty.kind() == CXType_Enum {
            self.enumeration(declaration, name, in_scope)
        } else {
            let is_union = declaration.kind() == CXCursor_UnionDecl;
            let kind = TypeKind::Record { is_union, fields: Vec::new() };
            let id = self.linker.types.fresh(name, kind, size, align);
            self.known_types.insert(ty, id);
            let fields = ty.fields().into_iter().filter_map(|field| self.field(field)).collect();
            self.linker.types.set_fields(id, fields);
            id
        };
        self.tagged.push((identity, id));
        id
    }

    fn enumeration(
        &mut self,
        declaration: Cursor<'tu>,
        name: Option<String>,
        in_scope: bool,
    ) -> TypeId {
        let base = self.ty(declaration.enum_integer_type());
        let types = &mut self.linker.types;
        let Some(int) = types.as_int(base) else { return types.int() };
        let members = declaration.children().into_iter();
        let names = members
            .filter(|member| in_scope && member.kind() == CXCursor_EnumConstantDecl)
            .map(|member| (member.spelling(), enumerator(member, int)))
            .collect();
        let Type { spelling, size, align, .. } = types[base].clone();
        types.fresh(name.or(spelling), TypeKind::Enum { int, names }, size, align)
    }

    fn field(&mut self, field: Cursor<'tu>) -> Option<Field> {
        let (name, position) = (member_name(field), field.field_offset_in_bits()?);
        let bits =
            field.bit_width().map(|width| Bits { shift: (position % 8) as u8, width: width as u8 });
        let is_padding = name.is_empty() && bits.is_some();
        (!is_padding).then(|| Field { name, ty: self.ty(field.ty()), offset: position / 8, bits })
    }
}

pub(super) fn enumerator(declaration: Cursor, int: Int) -> Word {
    int.wrap(declaration.enumerator_value().into())
}

/// Empty for an anonymous member, which libclang calls by its type.
pub(super) fn member_name(member: Cursor) -> String {
    Some(member.spelling()).filter(|name| !name.contains('(')).unwrap_or_default()
}
