//! Writes instructions by the syntax of their rows.

use cranelift_entity::EntityRef;
use xllc_backend::machine::{Inst, MachineFunction, Opcode, Operand, Reg, Symbol, Traits, Virtual};
use xllc_backend::pipeline::FunctionContext;
use xllc_ir::{Block, Body, GlobalId, Result};
use xllc_isel::inline_asm::write_inline_asm;
use xllc_mc::{Text, push_first};

use super::function::write_parameter_name;
use super::lines::LinePrinter;
use crate::abi::CallSite;
use crate::instructions::{Keyword, Modifiers, Order, PtxType, Row, Scope, Space};
use crate::intrinsics::Choice;
use crate::plan::ModulePlan;
use crate::processors::INLINED_LOCATIONS;
use crate::registers::SPELLINGS;

pub struct Printer<'a> {
    pub out: Text,
    /// How many registers of each class have been named.
    pub counts: [u32; SPELLINGS.len()],
    pub lines: LinePrinter<'a>,
    pub(super) calls: &'a [CallSite],
    /// How many prototypes and pieces of inline assembly have been written.
    pub(super) sequence: u32,
    plan: &'a ModulePlan,
    machine: &'a MachineFunction,
    body: &'a Body,
    /// Each virtual register's name, and its length in the last byte; 0 until it is first named.
    names: Vec<[u8; 16]>,
}

impl<'a> Printer<'a> {
    pub fn new(function: &'a FunctionContext, plan: &'a ModulePlan, calls: &'a [CallSite]) -> Self {
        let machine = &function.machine;
        let size: usize = machine.layout.iter().map(|&block| machine[block].insts.len()).sum();
        Self {
            out: Text { bytes: Vec::with_capacity(40 * size) },
            counts: [0; SPELLINGS.len()],
            lines: LinePrinter::new(function, plan.subtarget.has(INLINED_LOCATIONS)),
            calls,
            sequence: 0,
            plan,
            machine,
            body: &function.body,
            names: vec![[0; 16]; machine.registers.len()],
        }
    }

    /// Whether a branch that ends `from` names `to`, itself or through a table.
    pub fn names_block(&self, from: Block, to: Block) -> bool {
        let isa = self.machine.isa;
        let mut branches =
            self.machine[from].insts.iter().rev().take_while(|inst| isa.has(inst, Traits::TERMINATOR));
        branches.any(|inst| inst.target() == Some(to) || isa.has(inst, Traits::INDIRECT))
    }

    pub fn label(&mut self, block: Block) {
        self.out.str("$L__BB").uint(block.as_u32());
    }

    #[inline]
    fn register(&mut self, reg: Reg) {
        let register = reg.as_virtual().expect("a virtual register");
        match self.names[register.index()] {
            [.., 0] => self.name(register),
            name @ [.., length] => push_first(&mut self.out.bytes, name, length.into()),
        }
    }

    /// Registers are numbered within their class, from 1, as they first appear.
    #[inline(never)]
    fn name(&mut self, register: Virtual) {
        let (class, start) = (usize::from(self.machine.registers[register].class.0), self.out.bytes.len());
        self.counts[class] += 1;
        let length = self.out.str(SPELLINGS[class].1).uint(self.counts[class]).bytes.len() - start;
        let name = &mut self.names[register.index()];
        name[..length].copy_from_slice(&self.out.bytes[start..]);
        name[15] = length as u8;
    }

    /// PTX writes a negative offset as the sum with a negative number.
    pub(super) fn offset(&mut self, offset: i64) {
        if offset != 0 {
            self.out.byte(b'+').int(offset);
        }
    }

    /// Writes an operand, and any place that it names `further` bytes on.
    #[inline]
    fn displaced(&mut self, operand: Operand, ty: PtxType, further: i64) {
        let offset = match operand {
            Operand::Def(reg, _) | Operand::Use(reg, _) => {
                self.register(reg);
                0
            }
            Operand::Imm(bits) => {
                match ty {
                    PtxType::F32 => self.out.str("0f").hex(u64::from(bits as u32), 8),
                    PtxType::F64 => self.out.str("0d").hex(bits as u64, 16),
                    _ => self.out.int(bits),
                };
                0
            }
            Operand::Block(block) => return self.label(block),
            Operand::Slot(slot, offset) => {
                self.out.str("$L__frame");
                self.machine.frame.slots[slot].offset + i64::from(offset)
            }
            Operand::Symbol { symbol, offset, .. } => self.symbol(symbol) + i64::from(offset),
            Operand::Clobbers(_) | Operand::Assembly(_) | Operand::Undef => {
                unreachable!("no row has such an operand")
            }
        };
        self.offset(offset + further);
    }

    #[inline(always)]
    pub(super) fn operand(&mut self, operand: Operand, ty: PtxType) {
        match operand.reg() {
            Some(reg) => self.register(reg),
            None => self.displaced(operand, ty, 0),
        }
    }

    /// Gives the offset that an alias adds.
    fn symbol(&mut self, symbol: Symbol) -> i64 {
        match symbol {
            Symbol::Global(id) => {
                let (target, offset) = self.plan.globals[id].target;
                self.out.raw(self.plan.name(target));
                return offset;
            }
            Symbol::Label(position) => {
                write_parameter_name(&mut self.out, self.plan, self.body.function, position)
            }
            Symbol::JumpTable(number) => _ = self.out.str("$L__table").uint(number),
            _ => unreachable!("the selector makes no such symbol"),
        }
        0
    }

    pub fn instruction(&mut self, inst: &Inst) -> Result<()> {
        // A pragma must open its block.
        self.lines.step(&mut self.out, inst, inst.is(Row::NoUnroll));
        let mut modifiers = Modifiers(inst.modifiers);
        let syntax = match (Row::of(inst.opcode), inst.opcode) {
            (Some((Row::Call, _)), _) => {
                self.call(inst);
                return Ok(());
            }
            (Some((_, "")), _) => {
                modifiers = Modifiers::NONE;
                let row = self.plan.intrinsics.declared(GlobalId::from_u32(inst.modifiers));
                &row.expect("the instruction names an intrinsic's declaration").action.syntax
            }
            (Some((_, syntax)), _) => syntax,
            (None, Opcode::COPY) => {
                modifiers = PtxType::of_class(self.machine.class_of(inst.reg(0))).into();
                "mov#t $0, $1;"
            }
            (None, Opcode::JUMP) => "bra.uni $0;",
            (None, Opcode::UNDEF) => return Ok(()),
            (None, Opcode::INLINE_ASM) => return self.inline_asm(inst),
            (None, _) => unreachable!("no pass of this target makes this instruction"),
        };
        self.out.byte(b'\t');
        self.fill(syntax.as_bytes(), inst, modifiers);
        self.out.byte(b'\n');
        Ok(())
    }

    #[inline]
    fn fill(&mut self, mut syntax: &[u8], inst: &Inst, modifiers: Modifiers) {
        let (ty, operands) = (PtxType::of(modifiers), &inst.operands[..]);
        loop {
            syntax = match syntax {
                [] => return,
                [b',', b' ', rest @ ..] => {
                    self.out.str(", ");
                    rest
                }
                [b'#', field, rest @ ..] => {
                    self.modifier(*field, modifiers, operands.len());
                    rest
                }
                [b'$', b'A', rest @ ..] => {
                    let [.., base, Operand::Imm(offset)] = *operands else {
                        unreachable!("an address comes last")
                    };
                    self.out.byte(b'[');
                    self.displaced(base, ty, offset);
                    self.out.byte(b']');
                    rest
                }
                [b'$', b'V', rest @ ..] => {
                    self.list(&operands[..operands.len() - 2], ty);
                    rest
                }
                [b'$', b'0'..=b'9', b'0'..=b'9', ..] => {
                    let digits = syntax[1..].iter().take_while(|byte| byte.is_ascii_digit());
                    let number =
                        digits.clone().fold(0, |number, digit| 10 * number + usize::from(digit - b'0'));
                    self.operand(operands[number], ty);
                    &syntax[1 + digits.count()..]
                }
                [b'?', rest @ ..] => self.choice(rest, inst),
                [b'$', digit, rest @ ..] => {
                    self.operand(operands[usize::from(digit - b'0')], ty);
                    rest
                }
                [byte, rest @ ..] => {
                    self.out.byte(*byte);
                    rest
                }
            };
        }
    }

    /// Writes the choice that `syntax` starts with, and gives what follows.
    #[inline(never)]
    fn choice<'s>(&mut self, syntax: &'s [u8], inst: &Inst) -> &'s [u8] {
        let (choice, rest) = Choice::parse(std::str::from_utf8(syntax).expect("a row's text"));
        let Operand::Imm(value) = inst.operands[choice.operand] else { unreachable!("a constant chooses") };
        self.fill(choice.pick(value).expect("the selector checks it").as_bytes(), inst, Modifiers::NONE);
        rest.as_bytes()
    }

    #[inline]
    fn modifier(&mut self, field: u8, modifiers: Modifiers, operand_count: usize) {
        let text = match field {
            b't' => PtxType::of(modifiers).spelling(),
            b's' => modifiers.source_type().spelling(),
            b'k' => Keyword::of(modifiers).spelling(),
            b'a' => Space::of(modifiers).spelling(),
            b'f' if modifiers.has(Modifiers::FLUSH) => ".ftz",
            b'!' if modifiers.has(Modifiers::NEGATED) => "!",
            b'v' if operand_count == 4 => ".v2",
            b'v' if operand_count == 6 => ".v4",
            b'o' if Order::of(modifiers) != Order::Plain || Scope::of(modifiers) != Scope::None => {
                self.out.str(Order::of(modifiers).spelling());
                Scope::of(modifiers).spelling()
            }
            _ => return,
        };
        self.out.str(text);
    }

    fn list(&mut self, operands: &[Operand], ty: PtxType) {
        if let [only] = *operands {
            return self.operand(only, ty);
        }
        for (index, &operand) in operands.iter().enumerate() {
            self.out.str(if index == 0 { "{" } else { ", " });
            self.operand(operand, ty);
        }
        self.out.byte(b'}');
    }

    fn inline_asm(&mut self, inst: &Inst) -> Result<()> {
        self.sequence += 1;
        let unique = u64::from(self.body.function.as_u32()) << 32 | u64::from(self.sequence);
        let mut out = std::mem::take(&mut self.out);
        write_inline_asm(out.byte(b'\t'), self.body, inst, unique, |out, reference| {
            let is_known = !matches!(reference.operand, Operand::Symbol { symbol, .. } if !matches!(symbol, Symbol::Global(_)));
            std::mem::swap(out, &mut self.out);
            if is_known {
                self.out.str(if reference.is_memory { "[" } else { "" });
                self.operand(reference.operand, PtxType::B64);
                self.out.str(if reference.is_memory { "]" } else { "" });
            }
            std::mem::swap(out, &mut self.out);
            is_known && matches!(reference.modifier, "" | "r" | "c")
        })?;
        out.byte(b'\n');
        self.out = out;
        Ok(())
    }
}
