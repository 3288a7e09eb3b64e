//! The generic intrinsics that touch memory or have no opcode of their own, as ordinary instructions.

mod bits;
mod fixed_point;
mod lanes;
mod library;
mod masked;
mod memory;
mod predicated;
mod vector;

pub use vector::concatenate;

use smallvec::SmallVec;
use xllc_backend::expr::{Emitter, Expr};
use xllc_backend::pipeline::FunctionContext;
use xllc_backend::transform::find_instructions;
use xllc_ir::{Builder, Intrinsic, Op, Result, Type, Value};

struct Call<'e> {
    emitter: &'e Emitter<'e>,
    instruction: Value,
    intrinsic: Intrinsic,
    ty: Type,
    arguments: SmallVec<[Expr<'e>; 4]>,
}

impl<'e> Call<'e> {
    /// What stands for the result of a call that has none.
    fn nothing(&self) -> Expr<'e> {
        self.emitter.with(|builder| builder.undef(Type::VOID))
    }

    /// What the `align` attribute of an argument promises.
    fn argument_align(&self, index: usize) -> u64 {
        let set = self.emitter.builder().body.call(self.instruction).attributes.param(index);
        self.emitter.module.attributes(set).int("align").unwrap_or(1)
    }
}

pub(crate) fn run(function: &mut FunctionContext) -> Result<()> {
    use Intrinsic::*;
    let module = function.module;
    let limits = memory::Limits {
        target: function.lowering,
        inline_stores: function.tti.max_inline_stores(function.optimizes_for_size()) as usize,
        may_use_vectors: !function.attributes().has(xllc_ir::AttributeFlags::NOIMPLICITFLOAT)
            && function.lowering.vector_unit().is_none_or(|unit| unit.copies_memory()),
    };
    for instruction in find_instructions(&function.body, |op| op == Op::Call) {
        let Some(intrinsic) = function.body.intrinsic(module, instruction) else { continue };
        if matches!(intrinsic, Intrinsic::Target(_)) {
            continue;
        }
        let (ty, operands): (Type, SmallVec<[Value; 4]>) =
            (function.body.ty(instruction), function.body.arguments(instruction).collect());
        let mut builder = Builder::before(module, &mut function.body, instruction);
        let emitter = Emitter::new(&mut builder);
        let arguments = operands.iter().map(|&each| emitter.wrap(each)).collect();
        let call = Call { emitter: &emitter, instruction, intrinsic, ty, arguments };
        let result = match intrinsic {
            Memcpy | Memmove | Memset | InlineMemcpy | InlineMemset => memory::lower(&call, &limits),
            MaskedLoad | Gather | ExpandLoad | MaskedStore | Scatter | CompressStore => {
                masked::lower(&call, function.lowering)
            }
            Reverse | ExtractVector | InsertVector | SpliceLeft | SpliceRight | Interleave | Deinterleave
            | StepVector | ActiveLaneMask => vector::lower(&call),
            CarrylessProduct | ExtractBits | DepositBits => bits::lower(&call),
            MaskedUDiv => bits::masked_division(&call, Op::UDiv),
            MaskedSDiv => bits::masked_division(&call, Op::SDiv),
            MaskedURem => bits::masked_division(&call, Op::URem),
            MaskedSRem => bits::masked_division(&call, Op::SRem),
            FirstSetLane => vector::first_set_lane(&call),
            SMulFix | UMulFix | SMulFixSat | UMulFixSat | SDivFix | UDivFix | SDivFixSat | UDivFixSat => {
                fixed_point::lower(&call)
            }
            Compress | LastActive | MatchLanes | VectorLength | PartialSum | WriteAfterReadMask
            | ReadAfterWriteMask | HistogramAdd | HistogramAddSat | HistogramMax | HistogramMin => {
                lanes::lower(&call)
            }
            Predicated => predicated::lower(&call, function.lowering),
            FillPattern => library::fill_with_pattern(&call),
            ElementwiseCopy | ElementwiseMove | ElementwiseSet | GetEnvironment | SetEnvironment
            | ResetEnvironment | GetModes | SetModes | ResetModes
                if function.lowering.has_runtime_library() =>
            {
                library::lower(&call)
            }
            _ => None,
        };
        drop(call);
        if let Some(result) = result.map(|result| result.value) {
            function.body.replace(instruction, result);
        }
    }
    Ok(())
}
