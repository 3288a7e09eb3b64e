//! `si-lower-intrinsics`: turns calls of intrinsics and variable lanes into the target's own operations or plain IR,
//! and packs the arguments of variadic calls.

mod buffers;
mod indexing;
mod lower;
mod matrices;
mod table;

use smallvec::SmallVec;
pub use table::{SYNONYMS, resolve};
use xllc_backend::expr::{Emitter, Expr};
use xllc_backend::pipeline::FunctionContext;
use xllc_backend::transform::find_instructions;
use xllc_backend::transform::variadic::{Slots, pack_arguments};
use xllc_ir::{Builder, Op, Result, RmwOp, TailKind, Value};

use crate::abi::Input;
use crate::instructions::I;
use crate::operations::Special;
use crate::plan::Plan;

pub type Intrinsics = xllc_backend::intrinsics::Intrinsics<Action>;

/// What an instruction makes of an argument.
#[derive(Clone, Copy, Debug)]
pub enum Role {
    Source,
    /// What the result keeps in part.
    Old,
    /// A constant for this field of the modifiers.
    Bits(u32),
    /// Which piece of so many bits the first source gives.
    Piece(u32),
    /// A constant that must be zero.
    Zero,
}

#[derive(Clone, Copy, Debug)]
pub enum Action {
    /// The first of these instructions that the processor has.
    Form(&'static [I], &'static [Role]),
    /// The instruction for signed lanes, and else the one that is told their signs.
    SignedDot(I, I),
    ScaledMatrix(I),
    /// (old, value, the lanes' numbers in two words, two flags)
    PermuteLanes(I),
    MakeResource,
    BufferLoad,
    BufferStore,
    /// `None` for a comparison and exchange.
    BufferAtomic(Option<RmwOp>),
    BufferLoadToLds {
        is_async: bool,
    },
    LoadToLds {
        is_async: bool,
    },
    InverseBallot,
    CycleCounter,
    /// This instruction on the arguments.
    Instruction(I),
    /// This operation on the arguments.
    Special(Special),
    /// This operation, whatever the arguments.
    Bare(Special),
    Input(Input),
    /// One of the nine words before a kernel's arguments, on the runtimes that provide them.
    GridWord(u8),
    WaveSize,
    StaticLdsSize,
    /// Whether a flat pointer is into this address space.
    LiesIn(u32),
    /// All 48 bits of the product of 24.
    WideProduct {
        signed: bool,
    },
    /// (dividend, divisor, whether to scale the dividend)
    DivideScale(I),
    /// The instruction that clamps, and else the one that does not.
    ClampedRoot(I, I),
    Ballot,
    /// A ballot of the comparison whose predicate has LLVM's number.
    Compare,
    ReadFirstLane,
    ReadLane,
    WriteLane,
    Dpp,
    ReadRegister,
    DebugTrap,
    SteadyCounter,
    /// Threads meet again as early as they can, whatever the tokens say.
    ConvergenceToken,
}

impl Action {
    /// What the function must be given for it.
    pub fn input(self) -> Option<Input> {
        match self {
            Self::Input(input) => Some(input),
            Self::GridWord(_) => Some(Input::Arguments),
            _ => None,
        }
    }
}

pub fn run(context: &mut FunctionContext) -> Result<()> {
    let (module, plan) = (context.module, context.shared.plan::<Plan>());
    let is_wanted = |op: Op| matches!(op, Op::Call | Op::ExtractElement | Op::InsertElement);
    for value in find_instructions(&context.body, is_wanted) {
        // A call that does not fit its row may yet prove dead, so it is the selector that refuses it.
        let row = plan.intrinsics.checked(context, value).unwrap_or(None);
        let mut builder = Builder::before(module, &mut context.body, value);
        if let Some(row) = row {
            lower_call(&mut builder, plan, value, row.action);
        } else if builder.op(value) != Op::Call {
            indexing::index_registers(&mut builder, value);
        } else if builder.intrinsic(module, value).is_none() {
            if builder.body.call(value).fixed_arguments.is_some() {
                if builder.body.call(value).tail == TailKind::MustTail {
                    return Err(builder.error(value, "a `musttail` call cannot be variadic on this target"));
                }
                // The arguments will lie in this function's frame.
                builder.call_mut(value).tail = TailKind::None;
            }
            pack_arguments(&mut builder, value, Slots::Words);
        }
    }
    Ok(())
}

fn lower_call(builder: &mut Builder, plan: &Plan, call: Value, action: Action) {
    let (ty, facts) = (builder.ty(call), &plan.functions[builder.function]);
    let arguments: SmallVec<[Value; 6]> = builder.arguments(call).collect();
    let emitter = Emitter::new(builder);
    let arguments: SmallVec<[Expr; 6]> = arguments.iter().map(|&each| emitter.wrap(each)).collect();
    let site = lower::Site { chip: &plan.chip, facts, emitter: &emitter, ty, arguments: &arguments };
    if let Some(result) = site.lower(action).filter(|result| result.ty == ty).map(|result| result.value) {
        emitter.builder().replace(call, result);
    }
}
