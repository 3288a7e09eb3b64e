//! Terminators and exception handling.

use super::BodyReader;
use crate::{Flags, Op, Result, Type, Value};

impl BodyReader<'_> {
    /// `label %name`: the block's next successor.
    #[inline]
    pub(super) fn successor(&mut self) -> Result<()> {
        self.parser.expect_word("label")?;
        let label = self.mention()?;
        self.edges.push((self.block, label));
        Ok(())
    }

    /// `[label %a, label %b]`
    pub(super) fn successor_list(&mut self) -> Result<()> {
        self.parser.expect(b'[')?;
        let before = self.edges.len();
        while self.parser.next_item(self.edges.len() == before, b']')? {
            self.successor()?;
        }
        Ok(())
    }

    pub(super) fn ret(&mut self) -> Result<Value> {
        let ty = self.parser.any_type()?;
        let result = if ty.is_void() { None } else { Some(self.value(ty)?) };
        Ok(self.emit(Op::Ret, Type::VOID, result.as_slice()))
    }

    pub(super) fn branch(&mut self) -> Result<Value> {
        if self.parser.peek() == b'l' {
            self.successor()?;
            return Ok(self.emit(Op::Jump, Type::VOID, &[]));
        }
        let condition = self.typed_value()?;
        for _ in 0..2 {
            self.parser.expect(b',')?;
            self.successor()?;
        }
        Ok(self.emit(Op::Branch, Type::VOID, &[condition]))
    }

    fn collect_typed_value(&mut self) -> Result<()> {
        let value = self.typed_value()?;
        self.operands.push(value);
        Ok(())
    }

    /// `type value, label %name`
    fn switch_case(&mut self) -> Result<()> {
        self.collect_typed_value()?;
        self.parser.expect(b',')?;
        self.successor()
    }

    pub(super) fn switch(&mut self) -> Result<Value> {
        self.operands.clear();
        self.switch_case()?;
        self.parser.expect(b'[')?;
        while !self.parser.eat(b']') {
            self.switch_case()?;
        }
        Ok(self.emit_collected(Op::Switch, Type::VOID))
    }

    pub(super) fn indirect_branch(&mut self) -> Result<Value> {
        let address = self.typed_value()?;
        self.parser.expect(b',')?;
        self.successor_list()?;
        Ok(self.emit(Op::IndirectBr, Type::VOID, &[address]))
    }

    pub(super) fn landing_pad(&mut self) -> Result<Value> {
        let (ty, cleanup) = (self.parser.ty()?, self.parser.eat_word("cleanup"));
        self.operands.clear();
        while self.parser.eat_word("catch") || self.parser.eat_word("filter") {
            self.collect_typed_value()?;
        }
        let value = self.emit_collected(Op::LandingPad, ty);
        self.body.set_flags(value, if cleanup { Flags::CLEANUP } else { Flags::empty() });
        Ok(value)
    }

    fn pad_after(&mut self, keyword: &str) -> Result<Value> {
        self.parser.expect_word(keyword)?;
        self.value(Type::TOKEN)
    }

    /// Whether it names a block.
    fn unwind_target(&mut self) -> Result<bool> {
        self.parser.expect_word("unwind")?;
        if self.parser.eat_word("to") {
            self.parser.expect_word("caller").map(|()| false)
        } else {
            self.successor().map(|()| true)
        }
    }

    /// The successors are the handlers, and then, if the variant is 1, the block to unwind to.
    pub(super) fn catch_switch(&mut self) -> Result<Value> {
        let parent = self.pad_after("within")?;
        self.successor_list()?;
        let unwinds = self.unwind_target()?;
        let value = self.emit(Op::CatchSwitch, Type::TOKEN, &[parent]);
        self.body.set_variant(value, unwinds.into());
        Ok(value)
    }

    pub(super) fn funclet_pad(&mut self, op: Op) -> Result<Value> {
        let parent = self.pad_after("within")?;
        self.operands.clear();
        self.operands.push(parent);
        self.parser.expect(b'[')?;
        while self.parser.next_item(self.operands.len() == 1, b']')? {
            self.collect_typed_value()?;
        }
        Ok(self.emit_collected(op, Type::TOKEN))
    }

    pub(super) fn funclet_return(&mut self, op: Op) -> Result<Value> {
        let pad = self.pad_after("from")?;
        if op == Op::CatchRet {
            self.parser.expect_word("to")?;
            self.successor()?;
        } else {
            self.unwind_target()?;
        }
        Ok(self.emit(op, Type::VOID, &[pad]))
    }
}
