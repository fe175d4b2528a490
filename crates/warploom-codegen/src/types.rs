//! The types that device code can hold, with rustc's layout where it is known.

use std::fmt;
use std::sync::Arc;

/// A number or `bool`. `usize` and `isize` are their 64-bit equals.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs)]
pub enum Scalar {
    Bool,
    U8,
    U16,
    U32,
    U64,
    I8,
    I16,
    I32,
    I64,
    F32,
    F64,
}

impl Scalar {
    /// The name in Rust, which the C++ dialect shares.
    pub fn name(self) -> &'static str {
        ["bool", "u8", "u16", "u32", "u64", "i8", "i16", "i32", "i64", "f32", "f64"][self as usize]
    }

    /// The size in bytes.
    pub fn size(self) -> usize {
        [1, 1, 2, 4, 8, 1, 2, 4, 8, 4, 8][self as usize]
    }

    /// The size in bits.
    pub fn bits(self) -> u32 {
        self.size() as u32 * 8
    }

    /// The integer type of `size` bytes.
    pub fn integer(size: usize, signed: bool) -> Scalar {
        let sizes = if signed {
            [Self::I8, Self::I16, Self::I32, Self::I64]
        } else {
            [Self::U8, Self::U16, Self::U32, Self::U64]
        };
        sizes[size.ilog2() as usize]
    }

    /// Whether it is `f32` or `f64`.
    pub fn is_float(self) -> bool {
        matches!(self, Self::F32 | Self::F64)
    }

    /// Whether it is a signed integer.
    pub fn is_signed(self) -> bool {
        matches!(self, Self::I8 | Self::I16 | Self::I32 | Self::I64)
    }

    /// The bits of an integer after wrapping to this type, zero-extended.
    pub fn wrap(self, value: i128) -> u64 {
        value as u64 & (u64::MAX >> (64 - self.bits()))
    }

    /// The integer that `bits` stand for.
    pub fn value(self, bits: u64) -> i128 {
        let spare = 64 - self.bits();
        if self.is_signed() { i128::from((bits << spare) as i64 >> spare) } else { i128::from(bits) }
    }

    /// The least and greatest value of an integer type.
    pub fn limits(self) -> (i128, i128) {
        match self {
            Self::Bool => (0, 1),
            _ if self.is_signed() => (-(1 << (self.bits() - 1)), (1 << (self.bits() - 1)) - 1),
            _ => (0, (1 << self.bits()) - 1),
        }
    }
}

/// Size and alignment in bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs)]
pub struct Layout {
    pub size: usize,
    pub align: usize,
}

/// One field of a [`Struct`].
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Field {
    /// Its name in Rust, or its position in a tuple.
    pub name: String,
    /// Its type.
    pub ty: Type,
    /// Where it starts, if the struct has a layout.
    pub offset: usize,
}

/// What a [`Struct`] stands for in Rust.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum StructKind {
    /// A struct or tuple.
    Plain,
    /// An `Option`, with the fields `some` and `value`.
    Option,
    /// The captures of a closure, numbered within its program.
    Closure(usize),
}

/// A type made of fields.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Struct {
    /// Its name in Rust, without path or generics.
    pub name: &'static str,
    /// What it stands for.
    pub kind: StructKind,
    /// In the order of declaration.
    pub fields: Vec<Field>,
    /// Known when every field's is, so that the bytes mean the same on every device.
    pub layout: Option<Layout>,
}

/// An enum whose variants have no fields.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Enum {
    /// Its name in Rust.
    pub name: &'static str,
    /// The integer that it is stored as.
    pub storage: Scalar,
    /// Each variant's name and discriminant.
    pub variants: Vec<(&'static str, i128)>,
}

/// A type in device code.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Type {
    /// A number or `bool`.
    Scalar(Scalar),
    /// A struct, tuple, `Option` or closure.
    Struct(Arc<Struct>),
    /// A fieldless enum.
    Enum(Arc<Enum>),
    /// `[T; N]`.
    Array(Arc<Type>, usize),
    /// `[T]`, which exists only behind a reference.
    Slice(Arc<Type>),
    /// `&T`, or `&mut T` if the flag is set.
    Reference(Arc<Type>, bool),
    /// `*const T` or `*mut T`.
    Pointer(Arc<Type>),
    /// A type that has no description, such as a closure's: it is taken from the value. Never part of a program.
    Inferred,
}

impl Type {
    /// `bool`.
    pub const BOOL: Type = Type::Scalar(Scalar::Bool);
    /// `usize`.
    pub const USIZE: Type = Type::Scalar(Scalar::U64);

    /// `()`.
    pub fn unit() -> Type {
        Type::structure("Tuple", Vec::new(), Layout { size: 0, align: 1 })
    }

    /// A struct or tuple, which keeps `layout` if all of its fields have one.
    pub fn structure(name: &'static str, fields: Vec<Field>, layout: Layout) -> Type {
        let layout = fields.iter().all(|field| field.ty.layout().is_some()).then_some(layout);
        Type::Struct(Arc::new(Struct { name, kind: StructKind::Plain, fields, layout }))
    }

    /// A struct whose layout is the C++ compiler's to choose.
    pub fn record(name: &'static str, kind: StructKind, fields: impl IntoIterator<Item = (String, Type)>) -> Type {
        let fields = fields.into_iter().map(|(name, ty)| Field { name, ty, offset: 0 }).collect();
        Type::Struct(Arc::new(Struct { name, kind, fields, layout: None }))
    }

    /// `Option<Self>`.
    pub fn optional(self) -> Type {
        Type::record("Option", StructKind::Option, [("some".into(), Type::BOOL), ("value".into(), self)])
    }

    /// `&Self` or `&mut Self`.
    pub fn reference(self, mutable: bool) -> Type {
        Type::Reference(Arc::new(self), mutable)
    }

    /// `*mut Self`.
    pub fn pointer(self) -> Type {
        Type::Pointer(Arc::new(self))
    }

    /// The size and alignment, if they and all offsets are the same in Rust and in the generated C++.
    pub fn layout(&self) -> Option<Layout> {
        match self {
            Type::Scalar(_) | Type::Enum(_) => self.scalar().map(|s| Layout { size: s.size(), align: s.size() }),
            Type::Struct(structure) => structure.layout,
            Type::Array(element, len) => element.layout().map(|one| Layout { size: one.size * len, ..one }),
            Type::Reference(target, _) | Type::Pointer(target) => {
                (!matches!(**target, Type::Slice(_))).then_some(Layout { size: 8, align: 8 })
            }
            Type::Slice(_) | Type::Inferred => None,
        }
    }

    /// The scalar that it is, or that an enum is stored as.
    pub fn scalar(&self) -> Option<Scalar> {
        match self {
            Type::Scalar(scalar) => Some(*scalar),
            Type::Enum(enumeration) => Some(enumeration.storage),
            _ => None,
        }
    }

    /// What a reference or pointer points to.
    pub fn target(&self) -> Option<&Type> {
        match self {
            Type::Reference(target, _) | Type::Pointer(target) => Some(target),
            _ => None,
        }
    }

    /// The element type of a reference to a slice.
    pub fn slice_element(&self) -> Option<&Type> {
        match self.target() {
            Some(Type::Slice(element)) => Some(element),
            _ => None,
        }
    }

    /// The fields of a struct; nothing for any other type.
    pub fn fields(&self) -> &[Field] {
        match self {
            Type::Struct(structure) => &structure.fields,
            _ => &[],
        }
    }

    /// Whether it holds no data. C++ has no such types, so their values are never stored.
    pub fn is_empty(&self) -> bool {
        match self {
            Type::Struct(structure) => structure.fields.iter().all(|field| field.ty.is_empty()),
            Type::Array(element, len) => *len == 0 || element.is_empty(),
            _ => false,
        }
    }

    /// Whether any part of it is [`Type::Inferred`].
    pub(crate) fn is_open(&self) -> bool {
        match self {
            Type::Inferred => true,
            Type::Struct(structure) => structure.fields.iter().any(|field| field.ty.is_open()),
            Type::Array(inner, _) | Type::Slice(inner) | Type::Reference(inner, _) | Type::Pointer(inner) => {
                inner.is_open()
            }
            Type::Scalar(_) | Type::Enum(_) => false,
        }
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Type::Scalar(scalar) => f.write_str(scalar.name()),
            Type::Struct(structure) if structure.name == "Tuple" => {
                let fields: Vec<_> = structure.fields.iter().map(|field| field.ty.to_string()).collect();
                write!(f, "({})", fields.join(", "))
            }
            Type::Struct(structure) => f.write_str(structure.name),
            Type::Enum(enumeration) => f.write_str(enumeration.name),
            Type::Array(element, len) => write!(f, "[{element}; {len}]"),
            Type::Slice(element) => write!(f, "[{element}]"),
            Type::Reference(target, mutable) => write!(f, "&{}{target}", if *mutable { "mut " } else { "" }),
            Type::Pointer(target) => write!(f, "*mut {target}"),
            Type::Inferred => f.write_str("_"),
        }
    }
}
