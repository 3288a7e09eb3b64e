//! Instructions.

use std::fmt::Write;

use super::{Binary, Block, Cast, Compare, Function, Module, Type, Value};

/// Adds instructions to the end of a block.
#[derive(Debug)]
pub struct Code<'a> {
    pub(super) module: &'a mut Module,
    pub(super) block: Block,
}

impl Code<'_> {
    fn add(&mut self, ty: Type, instruction: String) -> Value {
        let value = self.module.local(ty);
        let name = if ty == Type::VOID { String::new() } else { format!("{} = ", self.module.bare(value)) };
        if let Some(block) = self.module.blocks.get_mut(self.block.0) {
            let _ = writeln!(block.code, "  {name}{instruction}");
        }
        value
    }

    /// An instruction that gives the type of each operand.
    fn add_typed(&mut self, ty: Type, keyword: &str, operands: &[Value]) -> Value {
        self.add(ty, format!("{keyword} {}", self.module.list(operands)))
    }

    fn add_pair(&mut self, ty: Type, keyword: &str, left: Value, right: Value) -> Value {
        // The syntax has no room for a second type, so a constant of another would pass unnoticed.
        let right = if right.ty == left.ty {
            self.module.bare(right).to_string()
        } else {
            self.module.list(&[right])
        };
        self.add(ty, format!("{keyword} {}, {right}", self.module.typed(left)))
    }

    /// Arithmetic or logic, lane by lane on vectors.
    pub fn binary(&mut self, operation: Binary, left: Value, right: Value) -> Value {
        self.add_pair(left.ty, operation.keyword(), left, right)
    }

    /// Gives an `i1`, or a vector of them.
    pub fn compare(&mut self, comparison: Compare, left: Value, right: Value) -> Value {
        self.add_pair(left.ty.with_lane(Type::I1), comparison.keyword(), left, right)
    }

    /// Converts a value to the type `to`.
    pub fn cast(&mut self, cast: Cast, value: Value, to: Type) -> Value {
        self.add(to, format!("{} {} to {to}", cast.keyword(), self.module.typed(value)))
    }

    /// Chooses without a branch.
    pub fn select(&mut self, condition: Value, if_true: Value, if_false: Value) -> Value {
        self.add_typed(if_true.ty, "select", &[condition, if_true, if_false])
    }

    /// One lane of a vector.
    pub fn extract_lane(&mut self, vector: Value, lane: Value) -> Value {
        self.add_typed(vector.ty.lane(), "extractelement", &[vector, lane])
    }

    /// The vector with one lane changed.
    pub fn insert_lane(&mut self, vector: Value, lane: Value, value: Value) -> Value {
        self.add_typed(vector.ty, "insertelement", &[vector, value, lane])
    }

    /// The address of element `index` (signed) in an array of `element` at `pointer`.
    pub fn offset(&mut self, element: Type, pointer: Value, index: Value) -> Value {
        self.add_typed(pointer.ty, &format!("getelementptr {element},"), &[pointer, index])
    }

    /// Reserves bytes until the function returns. `pointer` is the type of the stack's addresses:
    /// `Type::pointer(5)` on GCN, and [`Type::PTR`] elsewhere.
    pub fn alloca(&mut self, pointer: Type, size: u64, align: u64) -> Value {
        self.add(
            pointer,
            format!("alloca [{size} x i8], align {align}, addrspace({})", pointer.address_space()),
        )
    }

    /// Reads memory at an address that is a multiple of `align`.
    pub fn load(&mut self, ty: Type, pointer: Value, align: u64) -> Value {
        self.add(ty, format!("load {ty}, {}, align {align}", self.module.typed(pointer)))
    }

    /// Writes memory likewise.
    pub fn store(&mut self, value: Value, pointer: Value, align: u64) {
        self.add(Type::VOID, format!("store {}, align {align}", self.module.list(&[value, pointer])));
    }

    /// Calls a function of the module, or an intrinsic. The result has the type [`Type::VOID`] if there is none.
    pub fn call(&mut self, function: Function, arguments: &[Value]) -> Value {
        let (result, parameters) = match self.module.function_data(function) {
            Some(data) => (data.result, data.parameters.iter().map(|each| each.ty.to_string()).collect()),
            None => (Type::VOID, Vec::new()),
        };
        // Spelling out the function's type has the arguments checked against it.
        let (callee, arguments) =
            (self.module.bare(function.address()).to_string(), self.module.list(arguments));
        self.add(result, format!("call {result} ({}) {callee}({arguments})", parameters.join(", ")))
    }

    /// Calls through a pointer, by the C convention.
    pub fn call_indirect(&mut self, result: Type, callee: Value, arguments: &[Value]) -> Value {
        self.add(
            result,
            format!("call {result} {}({})", self.module.bare(callee), self.module.list(arguments)),
        )
    }

    /// Ends the block with a jump.
    pub fn jump(mut self, to: Block) {
        self.add(Type::VOID, format!("br label %b{}", to.0));
    }

    /// Ends the block with a branch on an `i1`.
    pub fn branch(mut self, condition: Value, Block(if_true): Block, Block(if_false): Block) {
        self.add(
            Type::VOID,
            format!("br {}, label %b{if_true}, label %b{if_false}", self.module.typed(condition)),
        );
    }

    /// Ends the block with a branch on an integer.
    pub fn switch(mut self, value: Value, cases: &[(i64, Block)], Block(otherwise): Block) {
        let case = |(number, Block(to)): &(i64, Block)| format!(" {} {number}, label %b{to}", value.ty);
        let cases: String = cases.iter().map(case).collect();
        self.add(Type::VOID, format!("switch {}, label %b{otherwise} [{cases} ]", self.module.typed(value)));
    }

    /// Ends the block with a return.
    pub fn ret(mut self, value: Option<Value>) {
        self.add_typed(Type::VOID, if value.is_some() { "ret" } else { "ret void" }, value.as_slice());
    }

    /// Ends a block whose end is never reached.
    pub fn unreachable(mut self) {
        self.add(Type::VOID, "unreachable".to_owned());
    }
}
