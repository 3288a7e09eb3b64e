//! The glue where illegal values cross the function's boundary: `Part`s of what comes in, `Pack`s of what
//! goes out.

use smallvec::SmallVec;
use xllc_ir::{AttributeFlags, AttributeSetId, Cursor, Op, Type, Value};

use super::Legalizer;
use super::pieces::{Extension, Piece, Pieces};

impl Legalizer<'_> {
    fn attribute_extension(&self, sets: [Option<AttributeSetId>; 2]) -> Extension {
        let flags: AttributeFlags =
            sets.into_iter().flatten().map(|id| self.module.attributes(id).flags()).collect();
        match () {
            () if flags.contains(AttributeFlags::ZEROEXT) => Extension::ZERO,
            () if flags.contains(AttributeFlags::SIGNEXT) => Extension::SIGN,
            () => Extension::ANY,
        }
    }

    /// Emits the `Part`s of `whole`, whose last one was extended by the other side.
    pub(super) fn emit_parts(&mut self, whole: Value, extension: Extension) -> Pieces {
        let ty = self.builder.ty(whole);
        let trusted = ty.is_int() && self.target.trusts_extension_attributes();
        let extension = if trusted { extension } else { Extension::ANY };
        let parts = if self.follows_abi(whole) {
            self.target.passed_parts(self.module, ty)
        } else {
            self.target.parts(self.module, ty)
        };
        let emit = |(number, part): (usize, &xllc_backend::lowering::Part)| {
            let number = self.builder.int(Type::I32, number as i64);
            Piece { value: self.builder.emit(Op::Part, part.ty, &[whole, number]), extension }
        };
        parts.iter().enumerate().map(emit).collect()
    }

    /// Gives an illegal parameter or result its pieces.
    fn receive(&mut self, whole: Value, extension: Extension) {
        let (ty, parts) = (self.builder.ty(whole), self.emit_parts(whole, extension));
        if self.follows_abi(whole) && self.changes_form(ty) {
            let value = self.incoming_value(ty, &mut &parts[..]);
            self.stand_in(whole, value);
        } else {
            self.record(whole, &parts);
        }
    }

    pub(super) fn split_parameters(&mut self) {
        let Some(first) = self.builder.first(self.builder.entry()) else { return };
        self.builder.seek(Cursor::Before(first));
        let attributes = &self.module.function(self.builder.function).attributes;
        for (index, parameter) in self.builder.params().enumerate() {
            if !self.is_legal(self.builder.ty(parameter)) && self.builder.use_count(parameter) > 0 {
                let extension = self.attribute_extension([Some(attributes.param(index)), None]);
                self.receive(parameter, extension);
            }
        }
    }

    /// The extension that the ABI asks of an instruction's operand, or of its result if that is `None`.
    fn abi_extension(&self, instruction: Value, operand: Option<usize>) -> Extension {
        let (body, module) = (&*self.builder.body, self.module);
        let lists = match body.op(instruction) {
            Op::Ret => {
                return self
                    .attribute_extension([Some(module.function(body.function).attributes.result), None]);
            }
            op if op.is_call() => {
                let callee = body.callee(instruction).and_then(|id| module.globals[id].as_function());
                [Some(&body.call(instruction).attributes), callee.map(|callee| &callee.attributes)]
            }
            _ => return Extension::ANY,
        };
        self.attribute_extension(
            lists.map(|list| Some(operand.map_or(list?.result, |at| list.expect("a list").param(at - 1)))),
        )
    }

    pub(super) fn add_glue(&mut self, instruction: Value) {
        let (op, ty) = (self.builder.op(instruction), self.builder.ty(instruction));
        if op == Op::Ret && self.store_result(instruction) {
            return;
        }
        let follows_abi = self.follows_abi(instruction);
        let mut packs: SmallVec<[(usize, Pieces); 2]> = SmallVec::new();
        for index in 0..if op == Op::LandingPad { 0 } else { self.builder.operand_count(instruction) } {
            let operand = self.builder.operand(instruction, index);
            if !self.is_legal(self.builder.ty(operand)) {
                let mut pieces = self.extended(operand, self.abi_extension(instruction, Some(index)));
                if follows_abi {
                    let held = std::mem::take(&mut pieces);
                    self.outgoing_parts(self.builder.ty(operand), &held, &mut pieces);
                }
                packs.push((index, pieces));
            }
        }
        for (index, pieces) in packs {
            let parts: SmallVec<[Value; 4]> = pieces.iter().map(|piece| piece.value).collect();
            let whole = self.builder.ty(self.builder.operand(instruction, index));
            let pack = self.builder.emit(Op::Pack, whole, &parts);
            self.builder.set_operand(instruction, index, pack);
        }
        self.finalize(instruction);
        let buffer =
            (follows_abi && !self.is_legal(ty)).then(|| self.add_result_buffer(instruction)).flatten();
        if !self.is_legal(ty) && self.builder.use_count(instruction) > 0 {
            let place = match op.is_terminator() {
                true => {
                    let block = self.builder.block_of(instruction);
                    let normal = self.builder.split_edge(block, 0);
                    Cursor::Before(self.builder.terminator(normal))
                }
                false => self.builder.after_definition(instruction),
            };
            self.builder.cursor = place;
            match buffer {
                Some(buffer) => {
                    let loaded = self.load_result(ty, buffer);
                    self.stand_in(instruction, loaded);
                }
                None => self.receive(instruction, self.abi_extension(instruction, None)),
            }
        }
    }
}
