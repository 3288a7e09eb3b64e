//! Functions of two bytes that call `@note`: random ones, and an interpreter that lists what they note.

use std::collections::HashMap;

use xllc_backend::analysis::Dominators;
use xllc_backend::transform::fold::evaluate_binary;
use xllc_ir::reader::{self, ReadOptions};
use xllc_ir::{Block, Body, Builder, CallInfo, Cursor, IntPredicate, Module, Op, Type, Unit, Value, mask};

/// A function that notes this much is taken to go on for ever.
const MOST_NOTES: usize = 300;

pub struct Random(pub u64);

impl Random {
    pub fn below(&mut self, count: usize) -> usize {
        self.0 = self.0.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (self.0 >> 33) as usize % count
    }
}

pub struct Subject {
    pub module: Module,
    pub body: Body,
}

impl Subject {
    pub fn read(code: &str) -> Self {
        let text = format!("declare void @note(i8)\ndefine void @f(i8 %x, i8 %y) {{\n{code}\n}}\n");
        let options = ReadOptions { keep_names: true, ..ReadOptions::default() };
        let Unit { module, mut bodies } = reader::read(text.as_bytes(), &options).unwrap();
        Self { module, body: bodies.remove(0) }
    }

    pub fn text(&self) -> String {
        String::from_utf8(xllc_ir::print::print_body(&self.module, &self.body)).unwrap()
    }

    /// Makes the end of a block note a value.
    pub fn note(&mut self, block: Block, value: Value) {
        let (end, note) = (self.body.terminator(block), self.module.global_named(b"note").unwrap());
        let callee = self.body.global(Type::PTR, note, 0);
        Builder::before(&self.module, &mut self.body, end).call(
            Type::VOID,
            callee,
            &[value],
            CallInfo::default(),
        );
    }

    pub fn run(&self, arguments: [u64; 2]) -> Vec<u64> {
        let (body, mut notes) = (&self.body, Vec::new());
        let mut values: HashMap<Value, u64> = body.params().zip(arguments).collect();
        let (mut block, mut way_in) = (body.entry(), 0);
        while notes.len() < MOST_NOTES {
            let get = |values: &HashMap<Value, u64>, user: Value, index: usize| {
                let operand = body.operand(user, index);
                body.as_bits(operand).unwrap_or_else(|| values[&operand])
            };
            let phis: Vec<_> = body.phis(block).map(|phi| (phi, get(&values, phi, way_in))).collect();
            values.extend(phis);
            for each in body.instructions(block) {
                let operand = |index| get(&values, each, index);
                let result = match body.op(each) {
                    Op::Phi => continue,
                    Op::Ret => return notes,
                    Op::Call => {
                        notes.push(operand(1));
                        continue;
                    }
                    op @ (Op::Jump | Op::Branch) => {
                        let edge = body.outgoing(block)[usize::from(op == Op::Branch && operand(0) == 0)];
                        (block, way_in) = (edge.block, edge.index as usize);
                        break;
                    }
                    Op::ICmp => body.int_predicate(each).holds(operand(0), operand(1), 8).into(),
                    Op::Trunc => operand(0) & mask(body.ty(each).bits()),
                    op => evaluate_binary(op, 8, operand(0), operand(1)).unwrap(),
                };
                values.insert(each, result);
            }
        }
        notes
    }
}

/// Any graph, endless and irreducible cycles included. Each block mixes a phi with values that dominate it.
pub fn random_function(random: &mut Random) -> Subject {
    let mut subject = Subject::read("ret void");
    let Subject { module, body } = &mut subject;
    body.remove_terminator(body.entry());
    let blocks: Vec<Block> =
        [body.entry()].into_iter().chain((0..1 + random.below(10)).map(|_| body.add_block())).collect();
    let (undecided, [x, y]) = (body.bool(true), [0, 1].map(|index| body.params().nth(index).unwrap()));
    for (index, &block) in blocks.iter().enumerate() {
        let mut builder = Builder::new(module, body, Cursor::End(block));
        let other = blocks[1 + random.below(blocks.len() - 1)];
        match (blocks.get(index + 1), random.below(8)) {
            (_, 0) => builder.jump(other),
            (None, _) => builder.ret(None),
            (Some(&next), 1..5) => builder.jump(next),
            (Some(&next), _) => builder.branch(undecided, next, other),
        };
    }

    let dominators = Dominators::new(body);
    let mut results: HashMap<Block, Value> = HashMap::new();
    for &block in dominators.preorder() {
        let above = std::iter::successors(dominators.immediate(block), |&each| dominators.immediate(each));
        let known: Vec<Value> = above.map(|each| results[&each]).chain([y]).collect();
        let end = body.terminator(block);
        let mut builder = Builder::before(module, body, end);
        let own = if block == builder.entry() { x } else { builder.phi(block, Type::I8, &[]) };
        let tripled = builder.binary_int(Op::Mul, own, 3);
        let result = builder.binary(Op::Add, tripled, known[random.below(known.len())]);
        results.insert(block, result);
        if builder.op(end) == Op::Branch {
            let condition = builder.icmp_int(IntPredicate::Ult, result, 150);
            builder.set_operand(end, 0, condition);
        }
    }
    for &block in dominators.preorder() {
        let operands: Vec<Value> =
            subject.body.predecessors(block).map(|from| *results.get(&from).unwrap_or(&x)).collect();
        let phi = subject.body.phis(block).next();
        phi.into_iter().for_each(|phi| subject.body.set_operands(phi, &operands));
        subject.note(block, results[&block]);
    }
    subject
}
