//! How values cross a call: each is a variable in the parameter space, a scalar or an array of bytes.

use smallvec::SmallVec;
use xllc_ir::{AttributeFlags, AttributeList, AttributeSet, GlobalId, Module, Type};
use xllc_mc::Text;

use crate::instructions::{PtxType, Space};
use crate::tti::is_kernel;

/// `ptxas` takes no greater alignment of a parameter.
const MAX_ALIGN: u64 = 128;

/// The declaration of a parameter or a result.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shape {
    Scalar(PtxType, u8),
    /// A kernel's pointer, with what it says of the memory behind it.
    Pointer {
        space: Space,
        align: u64,
        size: u8,
    },
    Bytes {
        size: u64,
        align: u64,
    },
}

/// The integer in which a scalar integer is passed, unless it is passed as bytes.
pub fn carrier(ty: Type, in_kernel: bool) -> Option<Type> {
    let least = if in_kernel { 8 } else { 32 };
    (ty.is_int() && ty.bits() <= 64).then(|| Type::int(ty.bits().next_power_of_two().max(least)))
}

/// Whether the selector moves a value of `ty` between one register and its parameter as it is.
pub fn is_direct(ty: Type) -> bool {
    ty.is_ptr() || matches!(ty, Type::I32 | Type::I64 | Type::F32 | Type::F64)
}

impl Shape {
    pub fn new(module: &Module, ty: Type, attributes: &AttributeSet, in_kernel: bool) -> Self {
        let natural = |ty: Type| u64::from(module.align_of(ty));
        // PTX has no empty arrays.
        let bytes = |ty: Type, align: u64| Self::Bytes {
            size: module.size_of(ty).max(1),
            align: align.min(MAX_ALIGN),
        };
        if let Some(pointee) = attributes.has(AttributeFlags::BYVAL).then(|| attributes.ty("byval")).flatten()
        {
            let asked = attributes.int("align").max(attributes.int("alignstack"));
            return bytes(pointee, asked.unwrap_or(1).max(natural(pointee)));
        }
        let size = |ty: Type| module.size_of(ty) as u8;
        match (carrier(ty, in_kernel), ty) {
            (Some(ty), _) if in_kernel => Self::Scalar(PtxType::integer(ty.bits(), false), size(ty)),
            (Some(ty), _) => Self::Scalar(PtxType::bits(ty.bits()), size(ty)),
            _ if ty.is_ptr() && in_kernel => Self::Pointer {
                space: Space::numbered(ty.address_space()),
                align: attributes.int("align").unwrap_or(1),
                size: size(ty),
            },
            (_, Type::F32 | Type::F64) if in_kernel => Self::Scalar(PtxType::float(ty), size(ty)),
            _ if ty.is_ptr() || matches!(ty, Type::F32 | Type::F64) => {
                Self::Scalar(PtxType::bits(8 * u32::from(size(ty))), size(ty))
            }
            _ => bytes(ty, attributes.int("alignstack").unwrap_or_else(|| natural(ty))),
        }
    }

    pub fn size(self) -> u64 {
        match self {
            Self::Scalar(_, size) | Self::Pointer { size, .. } => size.into(),
            Self::Bytes { size, .. } => size,
        }
    }

    pub fn align(self) -> u64 {
        if let Self::Bytes { align, .. } = self { align } else { self.size() }
    }

    /// Writes the declaration, in which `name` writes the name.
    pub fn declare(self, out: &mut Text, name: impl FnOnce(&mut Text)) {
        out.str(".param ");
        match self {
            Self::Scalar(ty, _) => out.str(ty.spelling()).byte(b' '),
            Self::Pointer { space: Space::Cluster | Space::Parameter, size, .. } => {
                out.str(".u").uint(8 * size).byte(b' ')
            }
            Self::Pointer { space, align, size } => out
                .str(".u")
                .uint(8 * size)
                .str(" .ptr")
                .str(space.spelling())
                .str(".align ")
                .uint(align)
                .byte(b' '),
            Self::Bytes { align, .. } => out.str(".align ").uint(align).str(" .b8 "),
        };
        name(out);
        if let Self::Bytes { size, .. } = self {
            out.byte(b'[').uint(size).byte(b']');
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Prototype {
    pub result: Option<Shape>,
    /// The last of a variadic function is the address of its further arguments.
    pub parameters: SmallVec<[Shape; 8]>,
}

impl Prototype {
    pub fn new(
        module: &Module,
        result: Type,
        parameters: impl Iterator<Item = Type>,
        attributes: &AttributeList,
        in_kernel: bool,
    ) -> Self {
        let shape = |ty: Type, set| Shape::new(module, ty, module.attributes(set), in_kernel);
        Self {
            result: (!result.is_void()).then(|| shape(result, attributes.result)),
            parameters: parameters
                .enumerate()
                .map(|(index, ty)| shape(ty, attributes.param(index)))
                .collect(),
        }
    }

    pub fn of(module: &Module, function: GlobalId) -> Self {
        let signature = module.signature(function);
        let parameters = signature.params.iter().copied().chain(signature.variadic.then_some(Type::PTR));
        Self::new(
            module,
            signature.result,
            parameters,
            &module.function(function).attributes,
            is_kernel(module, function),
        )
    }

    /// Whether the two differ at most in the alignment of arrays.
    pub fn is_like(&self, other: &Self) -> bool {
        let key = |shape: &Shape| (matches!(shape, Shape::Bytes { .. }), shape.size());
        self.result.as_ref().map(key) == other.result.as_ref().map(key)
            && self.parameters.iter().map(key).eq(other.parameters.iter().map(key))
    }
}

/// Where a register operand of a call lies in its parameter, or in the result.
#[derive(Clone, Copy, Debug)]
pub struct Field {
    pub parameter: u32,
    pub offset: u32,
    pub ty: PtxType,
}

#[derive(Clone, Debug, Default)]
pub struct CallSite {
    pub prototype: Prototype,
    /// One for each operand but the callee, in order.
    pub fields: Vec<Field>,
}
