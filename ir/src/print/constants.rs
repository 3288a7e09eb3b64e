//! Constants and flags.

use super::Printer;
use super::syntax::{put, write_number};
use crate::{Compound, Constant, ConstantKind, Flags, GlobalId, Op, Type};

const FLAGS: [(Flags, &str); 15] = [
    (Flags::FAST, "fast"),
    (Flags::INBOUNDS, "inbounds"),
    (Flags::NUW, "nuw"),
    (Flags::NSW, "nsw"),
    (Flags::EXACT, "exact"),
    (Flags::DISJOINT, "disjoint"),
    (Flags::NNEG, "nneg"),
    (Flags::SAMESIGN, "samesign"),
    (Flags::REASSOC, "reassoc"),
    (Flags::NNAN, "nnan"),
    (Flags::NINF, "ninf"),
    (Flags::NSZ, "nsz"),
    (Flags::ARCP, "arcp"),
    (Flags::CONTRACT, "contract"),
    (Flags::AFN, "afn"),
];

impl Printer<'_> {
    /// Those of `flags` that LLVM allows on an `op` whose result is a `ty`.
    pub(super) fn flags(&mut self, op: Op, ty: Type, flags: Flags) {
        let mut flags = flags & op.allowed_flags();
        if op != Op::FCmp
            && !self
                .module
                .types
                .member(ty, 0)
                .filter(|_| self.is_homogeneous(ty))
                .unwrap_or(ty)
                .element()
                .is_float()
        {
            flags -= Flags::FAST;
        }
        for (flag, keyword) in FLAGS {
            if flags.contains(flag) {
                self.keyword(if flag == Flags::NSW && matches!(op, Op::Gep | Op::PtrAdd) {
                    "nusw"
                } else {
                    keyword
                });
                flags -= flag;
            }
        }
    }

    fn is_homogeneous(&self, ty: Type) -> bool {
        let types = &self.module.types;
        types.name(ty).is_none()
            && types.as_struct(ty).is_none_or(|each| each.fields.iter().all(|&field| field == each.fields[0]))
    }

    pub(super) fn global_name(&mut self, id: GlobalId) {
        let global = &self.module.globals[id];
        if global.unnamed {
            put!(self.out, "@{}", global.display_name())
        } else {
            self.name("@", &global.name)
        }
    }

    /// The address of a global plus `offset`, cast to `ty` if a pass has given it another type.
    pub(super) fn global_address(&mut self, ty: Type, id: GlobalId, offset: i64) {
        let own = self.module.globals[id].pointer_type();
        if ty != own {
            put!(self.out, "{} ({own} ", if ty.is_ptr() { "addrspacecast" } else { "ptrtoint" });
        }
        if offset != 0 {
            put!(self.out, "getelementptr (i8, {own} ");
        }
        self.global_name(id);
        if offset != 0 {
            put!(self.out, ", {} {offset})", self.module.layout.index_type(own));
        }
        if ty != own {
            put!(self.out, " to {ty})");
        }
    }

    pub(super) fn bits(&mut self, ty: Type, bits: u64) {
        match bits {
            0 if ty.is_ptr() => self.text("null"),
            _ if ty.is_ptr() => put!(self.out, "inttoptr (i64 {} to {ty})", bits as i64),
            _ => write_number(&mut self.out, ty, &[bits]),
        }
    }

    pub(super) fn typed_constant(&mut self, constant: &Constant) {
        self.ty(constant.ty);
        self.text(" ");
        self.constant(constant);
    }

    pub(super) fn constant(&mut self, constant: &Constant) {
        let ty = constant.ty;
        match &constant.kind {
            &ConstantKind::Bits(bits) => self.bits(ty, bits),
            ConstantKind::Wide(words) => write_number(&mut self.out, ty, words),
            ConstantKind::Zero => self.text(if ty == Type::TOKEN { "none" } else { "zeroinitializer" }),
            ConstantKind::Undef => self.text("undef"),
            ConstantKind::Poison => self.text("poison"),
            &ConstantKind::Global(id) => self.global_address(ty, id, 0),
            &ConstantKind::DsoLocalEquivalent(id) => {
                self.keyword("dso_local_equivalent");
                self.global_name(id);
            }
            &ConstantKind::NoCfi(id) => {
                self.keyword("no_cfi");
                self.global_name(id);
            }
            ConstantKind::Bytes(bytes) => {
                self.text("c");
                self.string(bytes);
            }
            ConstantKind::Table(_) => {
                let module = self.module;
                self.text("[");
                let elements = (0..).map_while(|index| constant.member(module, index));
                self.list(elements, |printer, element| printer.typed_constant(&element));
                self.text("]");
            }
            ConstantKind::Members(members) => {
                let (open, close) = match self.module.types.compound(ty) {
                    Some(Compound::Struct(each)) if each.packed => ("<{ ", " }>"),
                    Some(Compound::Struct(_)) => ("{ ", " }"),
                    Some(_) => ("[", "]"),
                    None => ("<", ">"),
                };
                self.text(open);
                self.list(members, Self::typed_constant);
                self.text(close);
            }
            ConstantKind::Splat(each) => {
                self.text("splat (");
                self.typed_constant(each);
                self.text(")");
            }
            // As in LLVM, the address of a deleted block is 1.
            ConstantKind::BlockAddress(id)
                if self.live_addresses.as_ref().is_some_and(|live| !live.contains(id)) =>
            {
                self.bits(ty, 1)
            }
            &ConstantKind::BlockAddress(id) => {
                let address = &self.module.block_addresses[id];
                self.text("blockaddress(");
                self.global_name(address.function);
                self.name(", %", &address.label);
                self.text(")");
            }
            ConstantKind::Expr(expr) => {
                self.keyword(expr.op.name());
                self.flags(expr.op, ty, if expr.op.is_cast() { Flags::empty() } else { expr.flags });
                self.text("(");
                if expr.op == Op::Gep {
                    self.ty(expr.source);
                    self.text(", ");
                }
                self.list(&expr.operands, Self::typed_constant);
                if expr.op.is_cast() {
                    self.text(" to ");
                    self.ty(ty);
                }
                self.text(")");
            }
        }
    }
}
