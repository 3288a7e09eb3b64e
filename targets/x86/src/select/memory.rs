//! Loads, stores, operations on memory in place, and atomics.

use xllc_backend::machine::{Class, Constraint, Operand, Reg};
use xllc_ir::metadata::MetadataKind;
use xllc_ir::{Op, Ordering, RmwOp, SyncScope, Type, Value, sign_extend};
use xllc_isel::select::Selector;

use super::{X86Selector, segment_of};
use crate::instructions::families::{self, sign_extension};
use crate::instructions::{Address, Condition, Form, Modifiers, Size, X};
use crate::processors::MOVBE;
use crate::registers::{GPR, RAX, RBX, RCX, RDI, RDX, RSI};

/// The bytes of an `x86_fp80`.
const EXTENDED: u64 = 10;

impl X86Selector<'_> {
    pub(super) fn accessed_bytes(&self, access: Value) -> u64 {
        self.module.store_size(self.body.accessed_type(access))
    }

    /// Zero-extends to a register of `class`.
    pub fn load_from(&mut self, address: Address, bytes: u64, class: Class) -> Reg {
        self.put(match (class, bytes) {
            (_, EXTENDED) => {
                self.put_void(X::PushExtended.on(address));
                return self.pop_extended();
            }
            (GPR, 1) => X::ZeroExtendByte.on(address),
            (GPR, 2) => X::ZeroExtendHalf.on(address),
            (GPR, _) => X::Move.sized(Size::of_bytes(bytes)).on(address),
            (_, 4) => X::LoadSingle.on(address),
            (_, 8) => X::LoadDouble.on(address),
            _ => X::Movups.on(address).long_if(bytes == 32),
        })
    }

    pub fn store_to(&mut self, address: Address, bytes: u64, reg: Reg) {
        let form = match (self.machine.class_of(reg), bytes) {
            (_, EXTENDED) => {
                self.push_reg(reg, Type::F80);
                return self.put_void(X::PopExtended.on(address));
            }
            (GPR, _) => X::Store.sized(Size::of_bytes(bytes)),
            (_, 4) => X::StoreSingle.into(),
            (_, 8) => X::StoreDouble.into(),
            _ => Form::from(X::StoreVector).long_if(bytes == 32),
        };
        self.put_void(form.with(reg).on(address));
    }

    pub(super) fn select_load(&mut self, load: Value) -> Reg {
        let (access, bytes, address) =
            (self.body.access(load), self.accessed_bytes(load), self.address(load));
        let reg = match access.signed && access.narrow_bytes != 0 {
            true => self.put(sign_extension(bytes).sized(self.size_of(load)).on(address)),
            false => self.load_from(address, bytes, self.class_of(load)),
        };
        self.touches(load);
        reg
    }

    pub(super) fn select_store(&mut self, store: Value) -> Option<Reg> {
        let (body, bytes) = (self.body, self.accessed_bytes(store));
        let (value, size) = (body.operand(store, 1), Size::of_bytes(bytes));
        let number = body
            .as_bits(value)
            .map(|bits| sign_extend(bits, size.bits()))
            .filter(|&number| i32::try_from(number).is_ok());
        if body.access(store).ordering == Ordering::SeqCst {
            self.exchange(X::Exchange, store, false);
        } else if body.ty(value) == Type::F80 {
            let address = self.address(store);
            self.push_extended(value, 0);
            self.put_void(X::PopExtended.on(address));
        } else if let Some(form) = self.store_once(store, bytes) {
            let address = self.address(store);
            self.put_void(form.on(address));
        } else if let Some(number) = number {
            let address = self.address(store);
            self.put_void(X::StoreImm.sized(size).imm(number).on(address));
        } else if let Some(form) =
            self.update_in_place(store, size).or_else(|| self.store_of_part(store, bytes))
        {
            let address = self.address(store);
            self.put_void(form.on(address));
        } else {
            let address = self.address(store);
            let reg = match self.fold(value, Op::ExtractElement) {
                Some([vector, lane]) if bytes >= 4 => self.lowered_lane(vector, lane),
                _ => self.reg(value),
            };
            self.store_to(address, bytes, reg);
        }
        self.touches(store);
        None
    }

    /// The store, short of its address, of what is not to stay in the cache.
    fn store_once(&mut self, store: Value, bytes: u64) -> Option<Form> {
        self.body.attachment(store, MetadataKind::NONTEMPORAL).filter(|_| self.subtarget.has_vectors())?;
        let value = self.body.operand(store, 1);
        let form = match (self.class_of(value), bytes) {
            (GPR, 4 | 8) => X::StoreOnce.sized(Size::of_bytes(bytes)),
            (_, 16 | 32) if self.body.access(store).align() >= bytes => {
                Form::from(X::StoreVectorOnce).long_if(bytes == 32)
            }
            _ => return None,
        };
        self.body.access(store).is_plain().then(|| form.with(self.reg(value)))
    }

    /// The store, short of its address, that also swaps bytes, or takes a lane or a half from a vector.
    fn store_of_part(&mut self, store: Value, bytes: u64) -> Option<Form> {
        let value = self.body.operand(store, 1);
        match self.fold(value, Op::Bswap) {
            Some([source])
                if self.subtarget.has(MOVBE) && bytes == self.module.store_size(self.body.ty(value)) =>
            {
                Some(X::StoreSwapped.sized(Size::of_bytes(bytes)).with(self.reg(source)))
            }
            _ => self.store_of_lane(value, bytes),
        }
    }

    /// The instruction, short of its address, that stores the result of an operation on what was there.
    fn update_in_place(&mut self, store: Value, size: Size) -> Option<Form> {
        let (body, [pointer, value]) = (self.body, self.body.args(store));
        let rows = match body.op(value) {
            Op::Add | Op::PtrAdd => families::ADD,
            Op::Sub => families::SUB,
            Op::And => families::AND,
            Op::Or => families::OR,
            Op::Xor => families::XOR,
            _ => return None,
        };
        if !self.is_foldable(value) || self.class_of(value) != GPR || !body.access(store).is_plain() {
            return None;
        }
        let is_old = |load: Value| {
            body.op(load) == Op::Load
                && self.can_fold_load(load)
                && self.accessed_bytes(load) == self.accessed_bytes(store)
                && self.pointer_sum(body.operand(load, 0)) == self.pointer_sum(pointer)
        };
        let change = match body.args(value) {
            [old, change] if is_old(old) => change,
            [change, old] if rows != families::SUB && is_old(old) => change,
            _ => return None,
        };
        Some(match self.imm(change) {
            Some(number) => rows.immediate.sized(size).imm(sign_extend(number as u64, size.bits())),
            None => rows.to_memory.sized(size).with(self.reg(change)),
        })
    }

    fn general(&mut self, value: Value) -> Reg {
        let reg = self.reg(value);
        self.in_class(reg, GPR)
    }

    fn exchange(&mut self, x: X, atomic: Value, negates: bool) -> Reg {
        let (size, address) = (Size::of_bytes(self.accessed_bytes(atomic)), self.address(atomic));
        let mut operand = self.general(self.body.operand(atomic, 1));
        if negates {
            operand = self.put(X::Negate.sized(size.max(Size::Word)).on(operand));
        }
        self.put(x.sized(size).with(operand).on(address).modified(if x == X::Exchange {
            0
        } else {
            Modifiers::LOCK
        }))
    }

    fn exchange_pair(&mut self, atomic: Value) {
        let halves = [1, 2].into_iter().flat_map(|index| self.parts_of(self.body.operand(atomic, index)));
        let halves: Vec<Value> = halves.collect();
        let halves: Vec<Reg> = halves.into_iter().map(|half| self.reg(half)).collect();
        // A function that grows its stack may need `rbx` for its frame.
        let spares = self.machine.frame.has_dynamic_allocas;
        let pointer = self.body.operand(atomic, 0);
        let address =
            Address { modifiers: segment_of(self.body.ty(pointer)), ..Address::based(self.reg(pointer), 0) };
        let modifiers = Modifiers::LOCK | if spares { Modifiers::SPARES_RBX } else { 0 };
        self.put_void(X::CompareExchangePair.on(address).modified(modifiers));
        self.last().operands[0] =
            Operand::Use(address.base.reg().expect("a register"), Constraint::Fixed(RDI));
        for (half, unit) in halves.into_iter().zip([RAX, RDX, if spares { RSI } else { RBX }, RCX]) {
            self.also_reads(half, unit);
        }
        let old = [RAX, RDX].map(|unit| self.also_writes(unit));
        let success = self.put(Form::from(X::SetIf).when(Condition::EQUAL));
        self.define_parts(atomic, &[old[0], old[1], success]);
    }

    pub(super) fn select_atomic(&mut self, atomic: Value) -> Option<Reg> {
        let (body, access) = (self.body, self.body.access(atomic));
        match body.op(atomic) {
            Op::Fence => {
                let is_needed =
                    access.ordering == Ordering::SeqCst && access.scope != SyncScope::SingleThread;
                self.put_void(if is_needed { X::Fence } else { X::Barrier }.into());
            }
            Op::AtomicRmw => {
                let op = body.rmw_op(atomic);
                return Some(self.exchange(
                    if op == RmwOp::Xchg { X::Exchange } else { X::ExchangeAdd },
                    atomic,
                    op == RmwOp::Sub,
                ));
            }
            _ if self.accessed_bytes(atomic) == 16 => self.exchange_pair(atomic),
            _ => {
                let (size, address) = (Size::of_bytes(self.accessed_bytes(atomic)), self.address(atomic));
                let [expected, new] = [1, 2].map(|index| self.general(body.operand(atomic, index)));
                self.put_void(X::CompareExchange.sized(size).with(new).on(address).modified(Modifiers::LOCK));
                self.also_reads(expected, RAX);
                let old = self.also_writes(RAX);
                let success = self.put(Form::from(X::SetIf).when(Condition::EQUAL));
                self.define_parts(atomic, &[old, success]);
            }
        }
        None
    }
}
