//! Machine IR as text, for `-print-after` and for messages. Nothing reads it back.

use std::fmt::Write;

use xllc_ir::Module;

use super::{Constraint, Inst, MachineFunction, Marks, Operand, Reg, Symbol};

impl MachineFunction {
    fn dump_reg(&self, reg: Reg) -> String {
        let range = |first: u16| match reg.width() {
            1 => format!("{first}"),
            width => format!("[{first}:{}]", first + u16::from(width) - 1),
        };
        match (reg.as_virtual(), self.bank_of(reg)) {
            (Some(register), _) if self.whole(register) == reg => register.to_string(),
            (Some(register), _) => format!("{register}.{}", range(reg.start())),
            (None, Some(bank)) => {
                let bank = &self.isa.banks[bank as usize];
                format!("${}{}", bank.name, range(reg.start() - bank.units.start))
            }
            (None, None) => format!("$unit{}", range(reg.start())),
        }
    }

    fn dump_operand(&self, module: &Module, operand: Operand) -> String {
        let plus = |offset: i32| if offset == 0 { String::new() } else { format!("{offset:+}") };
        match operand {
            Operand::Def(reg, constraint) | Operand::Use(reg, constraint) => {
                let mut text = self.dump_reg(reg);
                if let (Operand::Def(..), Some(register)) = (operand, reg.as_virtual()) {
                    text = format!("{text}:{}", self.isa.class(self.registers[register].class).name);
                }
                match constraint {
                    Constraint::Fixed(unit) if !reg.is_physical() => {
                        format!("{text}@{}", self.dump_reg(Reg::physical(unit, reg.width())))
                    }
                    Constraint::Tied(index) => format!("{text}(tied {index})"),
                    Constraint::Early => format!("{text}(early)"),
                    _ => text,
                }
            }
            Operand::Imm(value) => value.to_string(),
            Operand::Block(block) => block.to_string(),
            Operand::Slot(slot, offset) => format!("{slot}{}", plus(offset)),
            Operand::Clobbers(_) => "clobbers".to_owned(),
            Operand::Assembly(_) => "text".to_owned(),
            Operand::Undef => "undef".to_owned(),
            Operand::Symbol { symbol, offset, .. } => match symbol {
                Symbol::Global(id) => format!("@{}{}", module.globals[id].display_name(), plus(offset)),
                Symbol::External(index) => format!("@{}{}", self.externals[index as usize], plus(offset)),
                other => format!("{other:?}{}", plus(offset)),
            },
        }
    }

    pub fn dump_inst(&self, module: &Module, inst: &Inst) -> String {
        let list = |defs: bool| {
            let chosen = inst.operands.iter().filter(|operand| operand.as_def().is_some() == defs);
            chosen.map(|&operand| self.dump_operand(module, operand)).collect::<Vec<_>>().join(", ")
        };
        let (defs, name) = (list(true), self.isa.name(inst.opcode));
        let equals = if defs.is_empty() { "" } else { " = " };
        let modifiers = if inst.modifiers == 0 { String::new() } else { format!("<{:#x}>", inst.modifiers) };
        format!("{defs}{equals}{name}{modifiers} {}", list(false)).trim_end().to_owned()
    }

    pub fn dump(&self, module: &Module) -> String {
        let mut text = String::new();
        for (slot, info) in &self.frame.slots {
            let _ = writeln!(
                text,
                "; {slot}: {:?}, {} bytes, align {}, at {}",
                info.kind, info.size, info.align, info.offset
            );
        }
        for &block in &self.layout {
            let data = &self[block];
            let from: Vec<String> = data.predecessors().iter().map(ToString::to_string).collect();
            let _ = writeln!(text, "{block}: ; frequency {:.3}, from [{}]", data.frequency, from.join(", "));
            for inst in &data.insts {
                let lead = if inst.marks.contains(Marks::BUNDLED) { "| " } else { "  " };
                let _ = writeln!(text, "{lead}{}", self.dump_inst(module, inst));
            }
        }
        text
    }
}
