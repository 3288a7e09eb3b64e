//! Facts about a whole type tree, worked out once for each compound so that sharing costs nothing.

use crate::limits::MAX_NESTING;
use crate::{Compound, Type, TypeKind, Types};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shape {
    pub depth: u32,
    /// The type itself and its members at all levels; a vector counts once.
    pub members: u64,
    pub sized: bool,
    /// Whether it holds a scalable vector or a target extension type, for which there is no layout.
    pub exotic: bool,
}

impl Types {
    /// `None` if the type holds itself or nests too deeply. Named structs must be complete by now.
    #[inline]
    pub fn shape(&self, ty: Type) -> Option<Shape> {
        self.shape_within(ty, MAX_NESTING)
    }

    #[inline]
    pub fn is_sized(&self, ty: Type) -> bool {
        self.shape(ty).is_some_and(|shape| shape.sized)
    }

    #[inline]
    fn shape_within(&self, ty: Type, levels: u32) -> Option<Shape> {
        let Some(cell) = self.shape_cell(ty) else {
            use TypeKind::{Label, Metadata, Token, Void};
            let sized = !matches!(ty.element_kind(), Void | Label | Metadata | Token);
            return Some(Shape { depth: 0, members: 1, sized, exotic: false });
        };
        let shape = match cell.get() {
            Some(&known) => known,
            None => {
                let shape = self.compound_shape(ty, levels.checked_sub(1)?)?;
                *cell.get_or_init(|| shape)
            }
        };
        (shape.depth <= levels).then_some(shape)
    }

    fn compound_shape(&self, ty: Type, levels: u32) -> Option<Shape> {
        let mut shape = Shape { depth: 1, members: 1, sized: true, exotic: false };
        let (members, repeats) = match self.compound(ty) {
            Some(Compound::Array { element, len }) => (std::slice::from_ref(element), (*len).max(1)),
            Some(Compound::Struct(each)) => (&*each.fields, 1),
            Some(Compound::Function(_)) | None => return Some(Shape { sized: false, ..shape }),
            Some(_) => return Some(Shape { exotic: true, ..shape }),
        };
        for &member in members {
            let inner = self.shape_within(member, levels)?;
            shape.depth = shape.depth.max(inner.depth + 1);
            shape.members = shape.members.saturating_add(inner.members.saturating_mul(repeats));
            shape.sized &= inner.sized;
            shape.exotic |= inner.exotic;
        }
        Some(shape)
    }

    /// The element and the least number of lanes of a scalable vector.
    #[inline]
    pub fn as_scalable(&self, ty: Type) -> Option<(Type, u32)> {
        match self.compound(ty)? {
            &Compound::ScalableVector { element, min_lanes } => Some((element, min_lanes)),
            _ => None,
        }
    }

    /// Like [`Type::with_element`], for scalable vectors too.
    #[inline]
    pub fn with_element(&self, ty: Type, element: Type) -> Type {
        match self.as_scalable(ty) {
            Some((_, min_lanes)) => self.intern(Compound::ScalableVector { element, min_lanes }),
            None => ty.with_element(element),
        }
    }

    /// The type as LLVM writes it, clipped for a message.
    #[cold]
    pub fn spell(&self, ty: Type) -> String {
        let mut text = Vec::new();
        crate::print::write_type(&mut text, self, ty);
        crate::text::excerpt(&text)
    }
}
