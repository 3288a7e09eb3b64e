//! The types and operations that Hexagon has.

use xllc_backend::lowering::{Action, AtomicAction, AtomicOp, TargetLowering, default_action};
use xllc_backend::vectors::{Passing, VectorUnit};
use xllc_ir::{Builder, CallingConvention, CustomOp, Effects, Module, Op, Type, Value};
use xllc_isel::call::result_locations;

use crate::abi::{self, Convention};
use crate::hvx;
use crate::machine::Subtarget;
use crate::processors::{V60, V66, V67};
use crate::registers::VECTOR_BYTES;

/// Hexagon's own IR operations, by [`CustomOp::id`].
pub mod custom {
    use super::{CustomOp, Effects};

    pub const LOAD_LOCKED: u32 = 0;
    pub const STORE_LOCKED: u32 = 1;
    pub const LOOP_START: u32 = 2;
    pub const LOOP_END: u32 = 3;
    pub const INSERT: u32 = 4;
    pub const EXTRACT: u32 = 5;
    pub const EXTRACT_SIGNED: u32 = 6;
    pub const VECTOR: u32 = 7;
    pub const LOW: u32 = 8;
    pub const HIGH: u32 = 9;
    pub const JOIN: u32 = 10;
    pub const LOAD_AROUND: u32 = 11;
    pub const STORE_AROUND: u32 = 12;

    const LOOP: Effects = Effects::ORDERED.union(Effects::PINNED);

    pub static OPS: [CustomOp; 13] = [
        CustomOp::new("hexagon.load.locked", LOAD_LOCKED, Effects::UNKNOWN),
        CustomOp::new("hexagon.store.locked", STORE_LOCKED, Effects::UNKNOWN),
        // (count, level, loop number)
        CustomOp::new("hexagon.loop.start", LOOP_START, LOOP),
        // (level, loop number): whether the loop goes round again. Only its latch's branch uses it.
        CustomOp::new("hexagon.loop.end", LOOP_END, LOOP),
        // (into, field, width, offset)
        CustomOp::new("hexagon.insert", INSERT, Effects::NONE),
        // (from, width, offset)
        CustomOp::new("hexagon.extractu", EXTRACT, Effects::NONE),
        CustomOp::new("hexagon.extract", EXTRACT_SIGNED, Effects::NONE),
        // (row of the instruction table, its inputs...)
        CustomOp::new("hexagon.hvx", VECTOR, Effects::NONE),
        CustomOp::new("hexagon.lo", LOW, Effects::NONE),
        CustomOp::new("hexagon.hi", HIGH, Effects::NONE),
        CustomOp::new("hexagon.join", JOIN, Effects::NONE),
        // (pointer, size, offset, truth): if the truth holds, the aligned value around the byte at the offset. Only what
        // lies within the size from the pointer counts.
        CustomOp::new("hexagon.load.around", LOAD_AROUND, Effects::READS.union(Effects::MAY_TRAP)),
        // (pointer, size, offset, mask, vector): stores there the bytes of the mask, which lie within the size.
        CustomOp::new("hexagon.store.around", STORE_AROUND, Effects::READS.union(Effects::WRITES)),
    ];

    pub fn op(id: u32) -> &'static CustomOp {
        &OPS[id as usize]
    }
}

const SCALAR_TYPES: usize = 4;
#[rustfmt::skip]
static TYPES: [Type; 11] = [
    Type::I32, Type::I64, Type::F32, Type::F64,
    hvx::register(8), hvx::register(16), hvx::register(32), hvx::PAIR, hvx::mask(8), hvx::mask(16), hvx::mask(32),
];

impl TargetLowering for Subtarget {
    fn legal_types(&self) -> &[Type] {
        &TYPES[..if self.has_hvx() { TYPES.len() } else { SCALAR_TYPES }]
    }

    fn vector_unit(&self) -> Option<&dyn VectorUnit> {
        self.has_hvx().then_some(self)
    }

    fn allows_access(&self, _space: u32, bytes: u64, align: u64) -> bool {
        align >= bytes || bytes >= VECTOR_BYTES.into()
    }

    fn vector_passing(&self, module: &Module, ty: Type) -> Passing {
        abi::vector_passing(self, module, ty)
    }

    fn returns_in_registers(
        &self,
        module: &Module,
        ty: Type,
        _: CallingConvention,
        _is_variadic: bool,
    ) -> bool {
        result_locations(self, module, ty, Convention::for_results()).is_some()
    }

    fn action(&self, op: Op, ty: Type, from: Type) -> Action {
        use Op::*;
        let by_width = |narrow, wide| Action::Call(if ty == Type::I32 { narrow } else { wide });
        let since = |feature, helper| if self.has(feature) { Action::Legal } else { Action::Call(helper) };
        let is_word = ty == Type::I32 || ty == Type::I64;
        match op {
            _ if ty.is_vector() || from.is_vector() => hvx::action(self, op, ty, from),
            ZExt | SExt if from == Type::I1 => Action::Legal,
            Trunc if ty == Type::I1 => Action::Legal,
            SDiv if is_word => by_width("__hexagon_divsi3", "__hexagon_divdi3"),
            UDiv if is_word => by_width("__hexagon_udivsi3", "__hexagon_udivdi3"),
            SRem if is_word => by_width("__hexagon_modsi3", "__hexagon_moddi3"),
            URem if is_word => by_width("__hexagon_umodsi3", "__hexagon_umoddi3"),
            SMin | SMax | UMin | UMax | Abs | Ctpop | Ctlz | Cttz | Bswap | BitReverse | SExtInReg
            | SAddSat
                if is_word =>
            {
                Action::Legal
            }
            Fshl | Fshr if is_word => Action::Custom,
            MulHiU | MulHiS | SSubSat if ty == Type::I32 => Action::Legal,
            Pair | FAbs => Action::Legal,
            Fma | FMulAdd | MinNum | MaxNum if ty == Type::F32 => Action::Legal,
            MinNum | MaxNum if self.has(V67) => Action::Legal,
            FAdd if ty == Type::F64 => since(V66, "__hexagon_adddf3"),
            FSub if ty == Type::F64 => since(V66, "__hexagon_subdf3"),
            FMul if ty == Type::F64 => since(V67, "__hexagon_muldf3"),
            FDiv if ty == Type::F64 => Action::Call("__hexagon_divdf3"),
            _ => default_action(op, ty, from),
        }
    }

    fn action_on_illegal(&self, op: Op, _ty: Type, _from: Type) -> Action {
        let is_lane_move = matches!(op, Op::InsertElement | Op::ExtractElement);
        if is_lane_move && self.has_hvx() { Action::Custom } else { Action::Expand }
    }

    fn lower_custom(
        &self,
        builder: &mut Builder,
        instruction: Value,
    ) -> xllc_ir::Result<xllc_backend::lowering::Lowered> {
        use xllc_backend::lowering::Lowered;
        if !matches!(builder.op(instruction), Op::Fshl | Op::Fshr) {
            return Ok(hvx::lower(self, builder, instruction));
        }
        let [high, low, amount] = builder.args(instruction);
        let is_rotation = high == low && builder.as_bits(amount).is_some() && self.has(V60);
        Ok(if is_rotation || builder.ty(instruction) == Type::I32 { Lowered::Keep } else { Lowered::Expand })
    }

    fn atomic_action(&self, op: AtomicOp, _ty: Type, _space: u32) -> AtomicAction {
        if matches!(op, AtomicOp::Load | AtomicOp::Store) {
            AtomicAction::Legal
        } else {
            AtomicAction::LoadLinkedLoop
        }
    }

    fn load_linked(&self, builder: &mut Builder, ty: Type, pointer: Value) -> Option<Value> {
        Some(builder.custom(custom::op(custom::LOAD_LOCKED), ty, &[pointer]))
    }

    fn store_conditional(&self, builder: &mut Builder, pointer: Value, value: Value) -> Option<Value> {
        Some(builder.custom(custom::op(custom::STORE_LOCKED), Type::I1, &[pointer, value]))
    }
}
