//! A pair of VGPRs is made and used whole as an address, and word by word in a sum. These keep the two views in the same
//! registers.

use cranelift_entity::EntityRef;
use xllc_backend::machine::{Inst, MachineFunction, Opcode, Operand, Reg, Tour, Virtual, insert_all};
use xllc_backend::pipeline::FunctionContext;
use xllc_ir::{Block, Result};

use crate::registers::{V32, class};

#[derive(Clone, Copy, Default)]
struct Life {
    home: Option<Block>,
    /// Whether a phi or another block uses it.
    escapes: bool,
    uses_left: u32,
    whole_uses_left: u32,
    /// What its later users read: the words of a pair, or a word's place in one.
    heirs: [Option<Reg>; 2],
}

/// `si-pairs`, once the order is final.
pub fn run(context: &mut FunctionContext) -> Result<()> {
    let order = context.analyses.order(&context.machine);
    let function = &mut context.machine;
    let (mut lives, mut splits) = (survey(function, order.blocks()), Vec::new());
    let (mut tour, mut used_whole) = (Tour::new(order.blocks()), Vec::new());
    while let Some(block) = tour.next(function) {
        let mut insts = std::mem::take(&mut function[block].insts);
        for (next, inst) in (1..).zip(&mut insts).filter(|(_, inst)| !inst.is(Opcode::PHI)) {
            for operand in &mut inst.operands {
                let Operand::Use(reg, _) = operand else { continue };
                let Some(value) = reg.as_virtual().filter(|value| value.index() < lives.len()) else {
                    continue;
                };
                let life = &mut lives[value.index()];
                life.uses_left -= 1;
                if reg.width() == 1 {
                    *reg = life.heirs.get(usize::from(reg.start())).copied().flatten().unwrap_or(*reg);
                } else {
                    life.whole_uses_left -= 1;
                    used_whole.extend((life.whole_uses_left == 0).then_some(value));
                }
            }
            // Only now, since the instruction may also read a word.
            for value in used_whole.drain(..) {
                let life = &mut lives[value.index()];
                let is_pair = function.registers[value].class == class(true, 2);
                if is_pair && life.uses_left > 1 && !life.escapes {
                    splits.push((next, split(function, function.whole(value), life)));
                }
            }
            lend_words(function, inst, block, &mut lives);
        }
        insert_all(&mut insts, &mut splits);
        function[block].insts = insts;
    }
    Ok(())
}

fn survey(function: &MachineFunction, order: &[Block]) -> Vec<Life> {
    let mut lives = vec![Life::default(); function.registers.len()];
    for &block in order {
        for inst in &function[block].insts {
            for operand in &inst.operands {
                let Some((reg, value)) = operand.reg().and_then(|reg| Some((reg, reg.as_virtual()?))) else {
                    continue;
                };
                let life = &mut lives[value.index()];
                if operand.as_def().is_some() {
                    life.home = Some(block);
                } else if inst.is(Opcode::PHI) {
                    life.escapes = true;
                } else {
                    life.escapes |= life.home != Some(block);
                    life.uses_left += 1;
                    life.whole_uses_left += u32::from(reg.width() > 1);
                }
            }
        }
    }
    lives
}

/// After the last use of the whole, each word frees its register by itself.
fn split(function: &mut MachineFunction, pair: Reg, life: &mut Life) -> Inst {
    let words = [(); 2].map(|()| function.new_reg(V32));
    life.heirs = words.map(Some);
    Inst::new(Opcode::SPLIT, &[Operand::def(words[0]), Operand::def(words[1]), pair.into()])
}

/// Where both words of a new pair live on, their later users read them there.
fn lend_words(function: &MachineFunction, inst: &Inst, block: Block, lives: &mut [Life]) {
    let (Opcode::COLLECT, &[Operand::Def(pair, _), Operand::Use(low, _), Operand::Use(high, _)]) =
        (inst.opcode, &inst.operands[..])
    else {
        return;
    };
    let lives_on = |word: Reg| {
        let life = |value: &Virtual| {
            lives.get(value.index()).is_some_and(|life| life.home == Some(block) && life.uses_left > 0)
        };
        word.as_virtual().filter(life).filter(|&value| function.registers[value].class == V32)
    };
    if let (Some(low), Some(high), Some(whole)) = (lives_on(low), lives_on(high), pair.as_virtual()) {
        lives[low.index()].heirs[0] = Some(pair.low());
        lives[high.index()].heirs[0] = Some(pair.high());
        // Its new users are not counted, so it stays whole.
        lives[whole.index()].escapes = true;
    }
}
