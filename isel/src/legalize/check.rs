//! Checks that a function has the legal form, which every pass after the legaliser must keep.

use xllc_backend::lowering::{Action, TargetLowering};
use xllc_ir::{Body, Module, Op, Result, Type, Value};

pub fn check(module: &Module, body: &Body, target: &dyn TargetLowering) -> Result<()> {
    let checker = Checker { module, body, target };
    let mut instructions = body.blocks().flat_map(|block| body.instructions(block));
    let Some(illegal) = instructions.find(|&each| !checker.is_legal(each)) else { return Ok(()) };
    let operands: Vec<String> = body.operands(illegal).map(|each| body.ty(each).to_string()).collect();
    let (name, ty) = (body.op(illegal).name(), body.ty(illegal));
    Err(body.error(illegal, format!("`{name}` ({}) -> {ty} is not legal", operands.join(", "))))
}

struct Checker<'a> {
    module: &'a Module,
    body: &'a Body,
    target: &'a dyn TargetLowering,
}

impl Checker<'_> {
    fn is_legal(&self, instruction: Value) -> bool {
        use Op::*;
        let (body, target) = (self.body, self.target);
        let (op, ty) = (body.op(instruction), body.ty(instruction));
        let is_legal = |value: Value| target.is_legal(body.ty(value));
        let is_held = |value: Value| is_legal(value) || target.storage_vectors().contains(&body.ty(value));
        let mut operands = body.operands(instruction);
        match op {
            Gep | Switch | InsertValue => false,
            // A target's pass may take its own operation's results apart.
            ExtractValue => body.op(body.operand(instruction, 0)) == Custom && is_legal(instruction),
            Pack => operands.all(is_legal) && body.use_count(instruction) <= 1,
            Part => is_legal(instruction),
            LandingPad => true,
            Call | Invoke | CallBr | Custom | AtomicRmw | CmpXchg | VaArg | Ret | Resume => {
                operands.all(|each| is_legal(each) || body.op(each) == Pack)
            }
            Load | Store => is_held(instruction) && operands.all(is_held) && self.is_direct(instruction),
            BuildVector | ExtractElement => is_held(instruction) && operands.all(is_held),
            ShuffleVector => is_legal(instruction) && operands.take(2).all(is_legal),
            _ if !is_legal(instruction) || !operands.all(is_legal) => false,
            Phi | PtrAdd | Alloca | Fence | Freeze | Pin | ResultAddress => true,
            _ if op.is_terminator() => true,
            _ => {
                let from = body.ty(body.operand(instruction, 0));
                matches!(target.action(op, ty, from), Action::Legal | Action::Custom)
                    || self.takes_half(instruction, from)
            }
        }
    }

    fn is_direct(&self, access: Value) -> bool {
        let (ty, details) = (self.body.accessed_type(access), self.body.access(access));
        let space = self.body.ty(self.body.operand(access, 0)).address_space();
        let bytes = self.module.store_size(ty);
        ty != Type::I1
            && (bytes == 1 || details.is_atomic() || self.target.allows_access(space, bytes, details.align()))
    }

    /// A target that holds an integer in a pair of registers can always take either half.
    fn takes_half(&self, instruction: Value, from: Type) -> bool {
        match self.body.op(instruction) {
            Op::Trunc => 2 * self.body.ty(instruction).bits() == from.bits(),
            Op::LShr => {
                self.body.as_bits(self.body.operand(instruction, 1)) == Some((from.bits() / 2).into())
            }
            _ => false,
        }
    }
}
