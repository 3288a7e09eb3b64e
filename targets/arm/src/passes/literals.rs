//! Expands the last pseudo-instructions, and has the literals that they load put among the code.

use cranelift_entity::EntityRef;
use xllc_backend::machine::{Inst, MachineFunction, Opcode, Operand, Symbol, Traits};
use xllc_backend::pipeline::FunctionContext;
use xllc_backend::relax::assembly_bound;
use xllc_backend::relax::islands::{LiteralUse, Literals, place_all};
use xllc_ir::{Block, Body, Result};

use super::expand::{MOST_WORDS, Style, branch, expand, is_pending};
use crate::instructions::{Arm, ArmInst, Condition, InstructionSet};
use crate::subtarget::Subtarget;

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
    style: Style,
}

pub fn run(context: &mut FunctionContext) -> Result<()> {
    let (set, is_pic) = (context.subtarget::<Subtarget>().set, context.shared.options.position_independent);
    let style = Style { set, is_pic, is_short: false, positions: Vec::new(), table_homes: Vec::new() };
    let mut pools = Pools { body: &context.body, style };
    if set.is_thumb() && !context.machine.jump_tables.is_empty() {
        pools.survey_tables(&context.machine);
    }
    place_all(&mut context.machine, &pools);
    // They are among the code now.
    context.machine.jump_tables.clear();
    Ok(())
}

impl Pools<'_> {
    fn survey_tables(&mut self, function: &MachineFunction) {
        const REACH: i64 = 0x1_fffe;
        let style = &mut self.style;
        (style.positions, style.table_homes) =
            (vec![0; function.blocks.len()], vec![0; function.jump_tables.len()]);
        for (position, &block) in function.layout.iter().enumerate() {
            style.positions[block.index()] = position;
            if let Some(&[_, Operand::Symbol { symbol: Symbol::JumpTable(table), .. }, ..]) =
                function[block].insts.last().map(|last| &last.operands[..])
            {
                style.table_homes[table as usize] = position;
            }
        }
        // A literal may bring an island of its own.
        let has_literal = |inst: &Inst| self.literal_of(inst).is_some() || inst.is(Arm::SymbolAddress);
        let bound = |inst: &Inst| self.most_bytes(function, inst) * if has_literal(inst) { 5 } else { 1 };
        self.style.is_short = function.instructions().map(bound).sum::<i64>() < REACH;
    }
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
            (Opcode::INLINE_ASM, _) => assembly_bound(self.body, inst.assembly_call(), 8) + 2,
            (_, Some(Operand::Symbol { symbol: Symbol::JumpTable(_), .. })) => {
                self.style.most_table_bytes(function, inst)
            }
            _ if matches!(Arm::of(inst), Some(Arm::AtomicUpdate | Arm::CompareExchange)) => 4 * MOST_WORDS,
            _ if inst.is(Arm::SymbolAddress) => 8,
            _ if self.style.set.is_thumb() && inst.reads_flags() => 6,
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
        expand(function, &self.style, inst, out);
    }

    fn literal_of(&self, inst: &Inst) -> Option<LiteralUse<Literal>> {
        let (literal, bytes) = match Arm::of(inst)? {
            Arm::LiteralWord => (Literal::Word(inst.operands[1], inst.operands[2]), 4),
            Arm::LiteralS => (Literal::Single(inst.operands[1].imm()?), 4),
            Arm::LiteralD => (Literal::Double(inst.operands[1].imm()?), 8),
            _ => return None,
        };
        let (set, reach) = (self.style.set, InstructionSet::A32.reach(literal.load()).mask(false));
        // In Thumb, `pc` is rounded down, and each island may be padded by half of its size.
        let (ahead, behind) = if set.is_thumb() { (reach - 2, reach / 2) } else { (reach + 8, reach - 8) };
        Some(LiteralUse { literal, bytes, ahead, behind })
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
        let mut jump = branch(Condition::ALWAYS, label);
        if self.style.set.is_thumb() {
            jump.set_wide();
        }
        jump
    }
}
