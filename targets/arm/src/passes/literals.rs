//! Expands the last pseudo-instructions, and has the literals that they load put among the code.

use xllc_backend::machine::{Inst, MachineFunction, Opcode, Operand, Symbol, Traits};
use xllc_backend::pipeline::FunctionContext;
use xllc_backend::relax::assembly_bound;
use xllc_backend::relax::islands::{LiteralUse, Literals, place_all};
use xllc_ir::{Block, Body, Result};

use super::expand::{MOST_WORDS, branch, expand, is_pending};
use crate::encode::PC_AHEAD;
use crate::instructions::{Arm, ArmInst, Condition};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Literal {
    /// A number or a symbol, and for a distance, the label that it counts from.
    Word(Operand, Operand),
    Single(i64),
    Double(i64),
}

impl Literal {
    fn load(self) -> Arm {
        match self {
            Self::Word(..) => Arm::Ldr,
            Self::Single(_) => Arm::VldrS,
            Self::Double(_) => Arm::VldrD,
        }
    }
}

struct Pools<'a> {
    body: &'a Body,
    is_pic: bool,
}

pub fn run(context: &mut FunctionContext) -> Result<()> {
    let pools = Pools { body: &context.body, is_pic: context.shared.options.position_independent };
    place_all(&mut context.machine, &pools);
    // They are among the code now.
    context.machine.jump_tables.clear();
    Ok(())
}

impl Literals for Pools<'_> {
    type Literal = Literal;

    const JUMP_BYTES: i64 = 4;

    #[inline]
    fn is_pending(&self, inst: &Inst) -> bool {
        is_pending(inst)
    }

    #[inline]
    fn most_bytes(&self, function: &MachineFunction, inst: &Inst) -> i64 {
        match (inst.opcode, inst.operands.get(1)) {
            (Opcode::INLINE_ASM, _) => assembly_bound(self.body, inst.assembly_call(), 4),
            (_, Some(&Operand::Symbol { symbol: Symbol::JumpTable(table), .. })) => {
                8 + 4 * function.jump_tables[table as usize].len() as i64
            }
            _ if matches!(Arm::of(inst), Some(Arm::AtomicUpdate | Arm::CompareExchange)) => 4 * MOST_WORDS,
            _ if inst.is(Arm::SymbolAddress) => 8,
            _ => 4 * i64::from(!function.isa.has(inst, Traits::EMPTY)),
        }
    }

    fn falls_through(&self, function: &MachineFunction, block: Block) -> bool {
        function[block].insts.last().is_none_or(|last| {
            !function.isa.has(last, Traits::TERMINATOR)
                || Arm::of(last).is_some() && last.condition() != Condition::ALWAYS
        })
    }

    fn expand(&self, function: &mut MachineFunction, inst: Inst, out: &mut Vec<Inst>) {
        expand(function, self.is_pic, inst, out);
    }

    fn literal_of(&self, inst: &Inst) -> Option<LiteralUse<Literal>> {
        let (literal, bytes) = match Arm::of(inst)? {
            Arm::LiteralWord => (Literal::Word(inst.operands[1], inst.operands[2]), 4),
            Arm::LiteralS => (Literal::Single(inst.operands[1].imm()?), 4),
            Arm::LiteralD => (Literal::Double(inst.operands[1].imm()?), 8),
            _ => return None,
        };
        let reach = literal.load().reach().mask();
        Some(LiteralUse { literal, bytes, ahead: reach + PC_AHEAD, behind: reach - PC_AHEAD })
    }

    fn push_data(&self, literal: Literal, out: &mut Vec<Inst>) {
        let number = |bits: i64| Arm::Word.on(&[bits.into(), Operand::Undef]);
        match literal {
            Literal::Word(value, anchor) => out.push(Arm::Word.on(&[value, anchor])),
            Literal::Single(bits) => out.push(number(bits)),
            Literal::Double(bits) => out.extend([bits, bits >> 32].map(number)),
        }
    }

    fn load_from(&self, inst: &Inst, literal: Literal, label: Symbol) -> Inst {
        inst.derive(literal.load(), &[inst.operands[0], Operand::symbol(label, 0), 0.into()])
            .when(inst.condition())
    }

    fn jump_to(&self, label: Symbol) -> Inst {
        branch(Condition::ALWAYS, label)
    }
}
