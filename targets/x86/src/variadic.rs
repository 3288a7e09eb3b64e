//! The callee's side of `...`: the area in which it saves the unnamed register arguments, `va_start` and `va_arg`.
//!
//! A `va_list` is (offset of the next general register, of the next vector one, next stack argument, save area).

use xllc_backend::expr::{Emitter, Expr};
use xllc_backend::machine::{Inst, MachineFunction, Opcode, SlotKind};
use xllc_backend::pipeline::FunctionContext;
use xllc_backend::transform::find_instructions;
use xllc_ir::{Access, Builder, Op, Result, Type, Value};
use xllc_isel::call::{Assigner, CallLowering, Place};
use xllc_isel::select::Selector;

use crate::conventions::{ARGUMENTS, Family, VECTOR_ARGUMENTS};
use crate::instructions::{Address, Condition, Modifiers, Size, X};
use crate::registers::{RAX, XMM, XMM0};
use crate::select::X86Selector;

/// The bytes of general registers in the save area; the vector registers follow.
const SAVED_GENERAL: i64 = 8 * ARGUMENTS.len() as i64;
const SAVED_ALL: i64 = SAVED_GENERAL + 16 * VECTOR_ARGUMENTS as i64;

impl X86Selector<'_> {
    pub fn start_function(&mut self) {
        self.receive_parameters();
        if self.has_long_parts(self.module.signature(self.body.function).params.iter().copied()) {
            let entries = self.emitted().iter_mut().filter(|inst| inst.is(Opcode::ARGUMENTS));
            entries.for_each(|inst| inst.modifiers |= Modifiers::LONG_OUTPUTS);
        }
    }

    fn receive_parameters(&mut self) {
        let Some(area) = self.register_area else {
            self.lower_parameters(&[]);
            return;
        };
        let unnamed = self.unnamed_registers(&self.assign_parameters());
        let regs = self.lower_parameters(&unnamed).0;
        let arrived = || unnamed.iter().zip(regs.iter().copied());
        for (&(_, unit), reg) in arrived() {
            if let Some(index) =
                self.convention.family.general_arguments().iter().position(|&each| each == unit)
            {
                self.store(Place::Slot(area, 8 * index as i64), 8, reg);
            }
        }
        if unnamed.iter().all(|each| each.0 != XMM) {
            return;
        }
        // A caller that passes no float may have the vector unit turned off. These two name the entry for now.
        let entry = self.machine.entry();
        let (_, count) = arrived().find(|(each, _)| each.1 == RAX).expect("the count of vector registers");
        self.put_void(X::Test.sized(Size::Byte).with(count).on(count));
        self.put_void(X::JumpIf.imm(entry).when(Condition::EQUAL));
        for (&(_, unit), reg) in arrived().filter(|(each, _)| each.0 == XMM) {
            self.store(Place::Slot(area, SAVED_GENERAL + 16 * i64::from(unit - XMM0)), 16, reg);
        }
        self.push(Inst::jump(entry));
    }

    pub fn fill_variadic_list(&mut self, list: Value) {
        let named = self.assign_parameters();
        if named.family == Family::Windows {
            // The list is a pointer, and the caller has left room for the registers before the other arguments.
            let area = self.register_area.unwrap_or_else(|| self.machine.frame.add_incoming(0, 32));
            self.register_area = Some(area);
            let (list, next) = (self.reg(list), self.address_of(Place::Slot(area, 8 * named.general as i64)));
            return self.store(Place::Pointer(list, 0), 8, next);
        }
        let stack = self.machine.frame.add_incoming(named.stack_bytes() as i64, 0);
        let (bytes, next_vector) = if self.subtarget.has_vectors() {
            (SAVED_ALL, SAVED_GENERAL + 16 * i64::from(named.vector))
        } else {
            (SAVED_GENERAL, SAVED_ALL)
        };
        let area =
            self.register_area.unwrap_or_else(|| self.machine.frame.add(SlotKind::Local, bytes as u64, 16));
        self.register_area = Some(area);
        let list = self.reg(list);
        for (offset, value) in [(0, 8 * named.general as i64), (4, next_vector)] {
            self.put_void(X::StoreImm.imm(value).on(Address::based(list, offset)));
        }
        for (offset, slot) in [(8, stack), (16, area)] {
            let start = self.address_of(Place::Slot(slot, 0));
            self.store(Place::Pointer(list, offset), 8, start);
        }
    }
}

/// Gives the saves of the vector registers their own block, since selection cannot add one.
pub fn skip_unused_vector_saves(function: &mut MachineFunction) {
    const CHANCE_OF_FLOATS: f32 = 0.25;
    let entry = function.entry();
    let names_entry = |inst: &Inst| inst.target() == Some(entry);
    let insts = &function[entry].insts;
    let Some((skip, last)) = insts.iter().position(names_entry).zip(insts.iter().rposition(names_entry))
    else {
        return;
    };
    let rest = function.split_block(entry, last + 1);
    let saves = function.split_block(entry, skip + 1);
    function.retarget_terminators(saves, entry, rest);
    function.retarget_terminators(entry, entry, rest);
    function[entry].insts.push(Inst::jump(saves));
    function.add_edge(entry, rest, 1.0 - CHANCE_OF_FLOATS);
    function.add_edge(entry, saves, CHANCE_OF_FLOATS);
    function.add_edge(saves, rest, 1.0);
    function[saves].frequency *= CHANCE_OF_FLOATS;
    // Passes that walk the layout count on meeting a definition before its uses.
    function.layout.rotate_right(2);
    function.layout[..3].copy_from_slice(&[entry, saves, rest]);
}

/// Expands `va_arg`, which front ends seldom leave to the back end.
pub fn expand_arguments(context: &mut FunctionContext) -> Result<()> {
    let module = context.module;
    let family = Family::of(module.function(context.body.function).convention);
    if family == Family::Unsaved && module.signature(context.body.function).variadic {
        return Err(
            module.globals[context.body.function].error("a `preserve_nonecc` function cannot be variadic")
        );
    }
    for instruction in find_instructions(&context.body, |op| op == Op::VaArg) {
        let mut builder = Builder::before(module, &mut context.body, instruction);
        let ty = builder.ty(instruction);
        if ty.is_compound() || module.size_of(ty) > 16 {
            return Err(
                builder.error(instruction, "`va_arg` of an aggregate or a long vector is not supported")
            );
        }
        let emitter = Emitter::new(&mut builder);
        let list = emitter.operand(instruction, 0);
        let value =
            if family == Family::Windows { next_on_windows(list, ty) } else { next_argument(list, ty) }.value;
        builder.replace(instruction, value);
    }
    Ok(())
}

fn next_on_windows(list: Expr<'_>, ty: Type) -> Expr<'_> {
    let (emitter, access) = (list.emitter, Access::aligned(8));
    let place = emitter.load(Type::PTR, list, access);
    emitter.store(list, place.offset(8), access);
    let is_elsewhere = ty.is_vector() || ty.is_float() && ty.bits() > 64;
    emitter.load(ty, if is_elsewhere { emitter.load(Type::PTR, place, access) } else { place }, access)
}

fn next_argument(list: Expr<'_>, ty: Type) -> Expr<'_> {
    let (emitter, access) = (list.emitter, Access::aligned(4));
    let size = emitter.module.size_of(ty).next_multiple_of(8) as i64;
    let stack = emitter.load(Type::I64, list.offset(8), access);
    let mut address = (stack + (size - 1)) & -size.max(8);
    let mut rest = address + size;
    if ty != Type::F80 {
        let is_general = ty.is_int() || ty.is_ptr();
        let (field, step, end) =
            if is_general { (list, size, SAVED_GENERAL) } else { (list.offset(4), 16, SAVED_ALL) };
        let offset = emitter.load(Type::I32, field, access);
        let fits = offset.ule(end - step);
        emitter.store(field, fits.select(offset + step, offset), access);
        address =
            fits.select(emitter.load(Type::I64, list.offset(16), access) + offset.to(Type::I64), address);
        rest = fits.select(stack, rest);
    }
    emitter.store(list.offset(8), rest, access);
    emitter.load(ty, address.bits_as(Type::PTR), access)
}
