//! Exceptions in the Itanium style, for targets that unwind.
//!
//! The pass gives each `invoke` a landing pad of its own, so that no code is ever needed on the edge, and turns
//! `resume` and `llvm.eh.typeid.for` into plain IR. The selection helpers do the rest.

use xllc_backend::emit::{TypeInfo, type_id, type_info};
use xllc_backend::machine::{Class, Constraint, Inst, Opcode, Operand, Unit};
use xllc_backend::pipeline::{FunctionContext, Pass, Product};
use xllc_ir::{Block, Builder, Cursor, Intrinsic, Op, Result, Type, Value};

use crate::cpu::CpuSelector;
use crate::select::{Regs, Selector};

/// For [`Point::Prepared`](xllc_backend::pipeline::Point::Prepared).
pub const PREPARE_EXCEPTIONS: Pass = Pass::required("prepare-exceptions", run);

/// The types whose numbers the code already holds.
pub struct KnownTypes(pub Vec<TypeInfo>);

impl Product for KnownTypes {
    const MAKER: &'static str = "prepare-exceptions";
}

fn run(context: &mut FunctionContext) -> Result<()> {
    let (module, body) = (context.module, &mut context.body);
    if module.function(body.function).personality.is_none() && !module.declares(Intrinsic::TypeId) {
        context.products.put(KnownTypes(Vec::new()));
        return Ok(());
    }
    let all: Vec<Value> = body.blocks().flat_map(|block| body.instructions(block)).collect();
    let mut builder = Builder::new(module, body, Cursor::End(body.entry()));
    let mut types = Vec::new();
    for value in all {
        builder.seek(Cursor::Before(value));
        let block = builder.block();
        match builder.op(value) {
            Op::LandingPad if builder.incoming(block).len() > 1 => separate_pads(&mut builder, block, value),
            Op::Invoke
                if builder.incoming(builder.successor(block, 0)).len() > 1
                    || builder.phis(builder.successor(block, 0)).next().is_some() =>
            {
                builder.split_edge(block, 0);
            }
            Op::Resume => {
                let thrown = builder.operand(value, 0);
                let exception = if module.types.member(builder.ty(thrown), 0).is_some() {
                    builder.extract_value(thrown, 0)
                } else {
                    thrown
                };
                builder.call_external(Type::VOID, "_Unwind_Resume", &[exception]);
                builder.rewrite(value, Op::Unreachable, &[]);
            }
            Op::Call if builder.intrinsic(module, value) == Some(Intrinsic::TypeId) => {
                let info = builder.arguments(value).next().and_then(|first| type_info(&builder, first));
                let (ty, number) = (builder.ty(value), type_id(&mut types, info));
                let number = builder.int(ty, number);
                builder.replace(value, number);
            }
            Op::CatchPad | Op::CleanupPad | Op::CatchSwitch => {
                return Err(builder.error(value, "Windows-style exceptions are not supported"));
            }
            _ => {}
        }
    }
    context.products.put(KnownTypes(types));
    Ok(())
}

fn separate_pads(builder: &mut Builder, shared: Block, landing: Value) {
    let (ty, clauses): (_, Vec<Value>) = (builder.ty(landing), builder.operands(landing).collect());
    let edges = builder.incoming(shared).len();
    let clone_on = |index: usize| {
        let edge = builder.incoming(shared)[index];
        let pad = builder.split_edge(edge.block, edge.index as usize);
        builder.seek(Cursor::Before(builder.terminator(pad)));
        builder.emit_like(landing, ty, &clauses)
    };
    let clones: Vec<Value> = (0..edges).map(clone_on).collect();
    let merged = builder.phi(shared, ty, &clones);
    builder.replace(landing, merged);
}

/// Emits an `invoke`: its call between two labels, for the exception table, and a jump to what follows.
pub fn lower_invoke<'a>(selector: &mut impl CpuSelector<'a>, invoke: Value) -> Result<()> {
    if selector.body.intrinsic(selector.module, invoke).is_some() {
        return Err(selector.unsupported());
    }
    let [start, end] = [(); 2].map(|()| Operand::symbol(selector.machine.new_label(), 0));
    selector.emit_void(Opcode::LABEL, &[start]);
    if selector.body.as_inline_asm(selector.body.operand(invoke, 0)).is_some() {
        selector.machine.frame.has_calls = true;
        selector.select_assembly(invoke)?;
    } else {
        selector.lower_call(invoke)?;
    }
    selector.emit_void(Opcode::LABEL, &[end]);
    let next = selector.body.successor(selector.block, 0);
    selector.push(Inst::jump(next));
    Ok(())
}

/// Defines a landing pad's value from the registers in which the unwinder leaves the exception and the selector.
pub fn lower_landing_pad<'a>(
    selector: &mut impl Selector<'a>,
    landing: Value,
    registers: [(Class, Unit); 2],
) -> Result<()> {
    if selector.context.lowering.parts(selector.module, selector.body.ty(landing)).len() > registers.len() {
        return Err(selector.unsupported());
    }
    let regs: Regs = registers.iter().map(|&(class, _)| selector.machine.new_reg(class)).collect();
    selector.emit_void(
        Opcode::ARGUMENTS,
        &[0, 1].map(|index| Operand::Def(regs[index], Constraint::Fixed(registers[index].1))),
    );
    selector.define_parts(landing, &regs);
    Ok(())
}
