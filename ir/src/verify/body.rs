//! The shape of a body: its blocks and edges, and that definitions come before their uses.

use cranelift_entity::EntityRef;

use super::instruction;
use super::rules::{Verdict, check_operation, check_value_type, require};
use crate::Dominators;
use crate::{Block, Body, Diagnostic, Module, Op, Origin, Result, Type, Value};

/// Buffers that last from one body to the next.
#[derive(Default)]
pub(crate) struct Verifier {
    dominators: Dominators,
    /// By value: whether the walk has passed it.
    passed: Vec<bool>,
    types: Vec<Type>,
}

#[cold]
fn describe(module: &Module, body: &Body, value: Value, message: &str) -> Box<Diagnostic> {
    let name = body.intrinsic_name(module, value).unwrap_or(body.op(value).name());
    let spell = |value| module.types.spell(body.ty(value));
    let operands: Vec<String> =
        body.operands(value).skip(body.op(value).is_call().into()).take(8).map(spell).collect();
    body.error(value, format!("invalid `{name}` ({}) -> {}: {message}", operands.join(", "), spell(value)))
}

/// The first computation with the wrong types, in a body that was read only in part.
#[cold]
pub(crate) fn check_unfinished(module: &Module, body: &Body) -> Result<()> {
    let computes =
        |op: Op| op.is_binary() || op.is_cast() || op.is_intrinsic() || (Op::ICmp..Op::Phi).contains(&op);
    for value in body.blocks().flat_map(|block| body.instructions(block)) {
        if computes(body.op(value)) && body.origin(value).offset != Origin::NOWHERE {
            let operands: Vec<Type> = body.operands(value).map(|operand| body.ty(operand)).collect();
            check_operation(module, body.op(value), body.ty(value), &operands)
                .map_err(|message| describe(module, body, value, message))?;
        }
    }
    Ok(())
}

impl Verifier {
    pub fn verify(&mut self, module: &Module, body: &Body) -> Result<()> {
        let start = module.globals[body.function].offset;
        if let Some(edge) = body.incoming(body.entry()).first() {
            let offset = body.last(edge.block).map_or(start, |branch| body.origin(branch).offset);
            return Err(Diagnostic::at(offset, "the entry block cannot have predecessors"));
        }
        self.dominators = Dominators::new(body);
        self.passed.clear();
        self.passed.resize(body.value_count(), false);
        for block in body.blocks() {
            let Some(last) = body.last(block) else {
                return Err(Diagnostic::at(start, format!("block {block} is empty")));
            };
            let mut only_phis = true;
            for value in body.instructions(block) {
                let op = body.op(value);
                let is_pad = matches!(op, Op::LandingPad | Op::CatchPad | Op::CleanupPad | Op::CatchSwitch);
                let verdict = if op.is_terminator() != (value == last) {
                    Err("a block must have one terminator, at its end")
                } else if (op == Op::Phi || is_pad) && !only_phis {
                    Err("only phis may come before it in its block")
                } else {
                    self.check(module, body, block, value)
                };
                verdict.map_err(|message| describe(module, body, value, message))?;
                only_phis &= op == Op::Phi;
                self.passed[value.index()] = true;
            }
        }
        Ok(())
    }

    #[inline]
    fn check(&mut self, module: &Module, body: &Body, block: Block, value: Value) -> Verdict {
        let is_phi = body.op(value) == Op::Phi;
        require(
            !is_phi || body.operand_count(value) == body.incoming(block).len(),
            "it needs one operand for each predecessor",
        )?;
        check_value_type(module, body.ty(value))?;
        self.types.clear();
        for (index, operand) in body.operands(value).enumerate() {
            let (op, ty) = (body.op(operand), body.ty(operand));
            self.types.push(ty);
            if !op.is_instruction() {
                check_value_type(module, ty)?;
                continue;
            }
            let home = body.defining_block(operand).ok_or("an operand was deleted")?;
            let user = if is_phi { body.incoming(block)[index].block } else { block };
            let available = if matches!(op, Op::Invoke | Op::CallBr) {
                self.result_reaches(body, home, user, is_phi.then_some(block))
            } else if home == user {
                is_phi || self.passed[operand.index()] || !self.dominators.is_reachable(block)
            } else {
                self.dominates(home, user)
            };
            require(available, "the definition of an operand does not dominate this use")?;
        }
        instruction::check(module, body, block, value, &self.types)
    }

    /// Everything dominates a block that cannot be reached.
    #[inline]
    fn dominates(&self, above: Block, below: Block) -> bool {
        self.dominators.dominates(above, below) || !self.dominators.is_reachable(below)
    }

    /// The result of an `invoke` exists only past its normal edge.
    #[cold]
    fn result_reaches(&self, body: &Body, home: Block, user: Block, phi_block: Option<Block>) -> bool {
        if body.last(home).is_some_and(|last| body.op(last) == Op::CallBr) {
            return self.dominates(home, user) && (home != user || phi_block.is_some());
        }
        let Some(normal) = body.successors(home).next() else { return false };
        let only_way_in =
            || body.predecessors(normal).all(|other| other == home || self.dominates(normal, other));
        !self.dominators.is_reachable(user)
            || user == home && phi_block == Some(normal)
            || self.dominates(normal, user) && only_way_in()
    }
}

/// What only a faulty pass can get wrong: use counts, and the two ends of each edge.
pub(super) fn check_bookkeeping(body: &Body) -> Result<()> {
    let mut uses = vec![0; body.value_count()];
    for block in body.blocks() {
        for value in body.instructions(block) {
            for operand in body.operands(value) {
                uses[operand.index()] += 1;
                if uses[operand.index()] > body.use_count(operand) {
                    return Err(body.error(value, format!("the use count of {operand} is too low")));
                }
            }
        }
        let mirrored = (0..).zip(body.outgoing(block)).all(|(index, edge)| {
            let back = body.incoming(edge.block).get(edge.index as usize);
            !body.is_removed(edge.block) && back == Some(&crate::Edge { block, index })
        });
        if !mirrored || body.predecessors(block).any(|from| body.is_removed(from)) {
            return Err(
                body.error(body.terminator(block), format!("the edges of block {block} are inconsistent"))
            );
        }
    }
    Ok(())
}
