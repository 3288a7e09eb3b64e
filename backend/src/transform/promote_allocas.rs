//! `promote-allocas`: keeps small stack objects in registers, on targets whose stack is slow.
//!
//! It runs on legal IR whose stack accesses are at most a word wide. Each word of an object becomes a variable, and
//! an access at a variable offset chooses among them by comparisons. Phis are placed on demand, after Braun,
//! Buchwald, Hack, Leißa, Mallon and Zwinkau, with a work list in place of their recursion.

use cranelift_entity::EntityRef;
use rustc_hash::FxHashMap;
use xllc_ir::{Block, Body, Builder, Cursor, Module, Op, Type, Value};

use super::find_instructions;
use crate::analysis::{Analyses, Dominators, KnownBits, UserTable};
use crate::expr::{Emitter, Expr};

/// What a target is willing to spend.
#[derive(Clone, Copy, Debug)]
pub struct Budget {
    /// On all the objects of a function.
    pub words: u64,
    /// On one object that is indexed by a variable.
    pub indexed_words: u64,
    /// For one object: its words times its accesses at variable offsets.
    pub comparisons: u64,
}

struct Object {
    alloca: Value,
    words: u32,
    accesses: Vec<Value>,
}

/// The offset of a pointer from its alloca, if that is constant.
fn constant_offset(body: &Body, mut pointer: Value) -> Option<i64> {
    let mut total = 0i64;
    while let Some([base, bytes]) = body.matches(pointer, Op::PtrAdd) {
        (pointer, total) = (base, total.wrapping_add(body.as_signed(bytes)?));
    }
    Some(total)
}

fn survey(module: &Module, body: &Body, users: &UserTable, alloca: Value, budget: Budget) -> Option<Object> {
    const MOST_STEPS: u32 = 8;
    let size =
        module.size_of(body.element_type(alloca)).checked_mul(body.as_bits(body.operand(alloca, 0))?)?;
    let words = Some(size.div_ceil(4)).filter(|words| (1..=budget.words).contains(words))?;
    let (mut accesses, mut indexed, mut pointers) = (Vec::new(), 0, vec![(alloca, 0)]);
    while let Some((pointer, steps)) = pointers.pop() {
        for &user in users.of(pointer) {
            match body.op(user) {
                Op::PtrAdd if steps < MOST_STEPS => pointers.push((user, steps + 1)),
                Op::Load | Op::Store if body.operands(user).skip(1).all(|stored| stored != pointer) => {
                    let (access, bytes) = (body.access(user), module.store_size(body.accessed_type(user)));
                    if !access.is_plain()
                        || bytes > 4
                        || access.align() < bytes
                        || body.alloca_align(alloca) < bytes
                    {
                        return None;
                    }
                    indexed += u64::from(constant_offset(body, pointer).is_none());
                    accesses.push(user);
                }
                _ => return None,
            }
        }
    }
    let is_cheap = indexed == 0 || words <= budget.indexed_words && indexed * words <= budget.comparisons;
    is_cheap.then_some(Object { alloca, words: words as u32, accesses })
}

/// Whether anything changed. What it adds may need legalising.
pub fn promote(module: &Module, body: &mut Body, analyses: &Analyses, budget: Budget) -> bool {
    let mut allocas = find_instructions(body, |op| op == Op::Alloca);
    allocas.retain(|&alloca| body.block_of(alloca) == body.entry());
    if allocas.is_empty() {
        return false;
    }
    let users = UserTable::new(body);
    let mut objects: Vec<Object> =
        allocas.into_iter().filter_map(|alloca| survey(module, body, &users, alloca, budget)).collect();
    objects.sort_by_key(|object| object.words);
    // For each access, the variables of its object.
    let mut variables = vec![0..0; body.value_count()];
    let mut count = 0;
    objects.retain(|object| {
        object
            .accesses
            .iter()
            .filter(|_| u64::from(count + object.words) <= budget.words)
            .for_each(|access| variables[access.index()] = count..count + object.words);
        count += object.words;
        u64::from(count) <= budget.words
    });
    if objects.is_empty() {
        return false;
    }
    let (order, dominators) = (analyses.order(body), analyses.dominators(body));
    let first_new = body.value_count();
    let mut builder = Builder::new(module, body, Cursor::End(Block::new(0)));
    let mut state = Variables { at_end: FxHashMap::default(), open: Vec::new(), phis: Vec::new() };
    for &block in order.blocks() {
        let mut next = builder.first(block);
        while let Some(access) = next {
            next = builder.next(access);
            if let Some(words) =
                variables.get(access.index()).filter(|words| access.index() < first_new && !words.is_empty())
            {
                builder.seek(Cursor::Before(access));
                state.rewrite(&Emitter::new(&mut builder), access, words.clone());
            }
        }
    }
    state.fill_phis(&mut builder, &dominators);
    objects.iter().for_each(|object| body.remove_if_dead(module, object.alloca));
    true
}

struct Variables {
    /// For a variable and a block, its latest value there.
    at_end: FxHashMap<(u32, Block), Value>,
    /// Phis without operands yet, and their variables.
    open: Vec<(Value, u32)>,
    phis: Vec<Value>,
}

impl Variables {
    /// All that dominates `block` is rewritten already.
    fn read(&mut self, builder: &mut Builder, variable: u32, block: Block) -> Value {
        let mut at = block;
        let value = loop {
            match (self.at_end.get(&(variable, at)), builder.incoming(at)) {
                (Some(&known), _) => break known,
                (None, []) => break builder.undef(Type::I32),
                (None, [only]) => at = only.block,
                (None, _) => {
                    let phi = builder.phi(at, Type::I32, &[]);
                    self.open.push((phi, variable));
                    self.at_end.insert((variable, at), phi);
                    break phi;
                }
            }
        };
        self.at_end.insert((variable, block), value);
        value
    }

    fn fill_phis(mut self, builder: &mut Builder, dominators: &Dominators) {
        while let Some((phi, variable)) = self.open.pop() {
            let block = builder.block_of(phi);
            for index in 0..builder.incoming(block).len() {
                let from = builder.incoming(block)[index].block;
                let operand = self.read(builder, variable, from);
                builder.push_operand(phi, operand);
            }
            self.phis.push(phi);
        }
        // In this order one round removes the needless phis of a region, and one more those of a loop around it.
        const ROUNDS: usize = 8;
        let mut ranks = vec![0; builder.block_count()];
        dominators.preorder().iter().enumerate().for_each(|(rank, block)| ranks[block.index()] = rank);
        self.phis.sort_by_key(|&phi| ranks[builder.block_of(phi).index()]);
        for _ in 0..ROUNDS {
            self.phis.retain(|&phi| {
                let mut others = builder.operands(phi).filter(|&each| each != phi);
                let only = others.next().filter(|&first| others.all(|other| other == first));
                drop(others);
                only.inspect(|&only| builder.replace(phi, only)).is_none()
            });
            self.phis.reverse();
        }
    }

    fn rewrite<'e>(&mut self, emitter: &'e Emitter<'e>, access: Value, words: std::ops::Range<u32>) {
        let pointer = emitter.operand(access, 0);
        let (block, details, ty, is_load) = {
            let body = emitter.builder();
            (body.block_of(access), body.access(access), body.ty(access), body.op(access) == Op::Load)
        };
        let (mut base, mut offset) = (pointer.value, emitter.int(Type::I32, 0));
        while let Some([inner, bytes]) = { emitter.builder().matches(base, Op::PtrAdd) } {
            (base, offset) = (inner, offset + emitter.wrap(bytes).to(Type::I32));
        }
        let known = KnownBits::of(emitter.module, &emitter.builder(), offset.value);
        let is_possible = |index: &u32| {
            (4 * u64::from(*index)) & known.zeros == 0
                && (4 * u64::from(*index)) & known.ones == known.ones & !3
        };
        let candidates: Vec<u32> = (0..words.len() as u32).filter(is_possible).collect();
        let bits = 8 * u32::from(details.narrow_bytes);
        let (start, shift) =
            if bits == 0 { (offset, offset.number(0)) } else { (offset & -4, (offset & 3) << 3) };
        let is_at = |index: u32| {
            if candidates.len() == 1 { emitter.int(Type::I1, 1) } else { start.equals(4 * index) }
        };
        let mut current = |index: u32| emitter.with(|builder| self.read(builder, words.start + index, block));
        let mut whole = || {
            let choose = |earlier: Option<Expr<'e>>, &index: &u32| {
                Some(earlier.map_or(current(index), |earlier| is_at(index).select(current(index), earlier)))
            };
            candidates
                .iter()
                .fold(None, choose)
                .unwrap_or_else(|| emitter.with(|builder| builder.undef(Type::I32)))
        };
        if is_load {
            let loaded = match (bits, details.signed) {
                (0, _) => whole().bits_as(ty),
                (_, true) => (whole() >> shift).sext_in_reg(bits).resize(ty, true),
                (_, false) => (whole() >> shift).zext_in_reg(bits).to(ty),
            };
            emitter.builder().replace(access, loaded.value);
        } else {
            let mut stored = emitter.operand(access, 1).to_bits().to(Type::I32);
            if bits != 0 {
                stored = whole() & !(emitter.ones(Type::I32, 0..bits) << shift)
                    | stored.zext_in_reg(bits) << shift;
            }
            for &index in &candidates {
                let old = (candidates.len() > 1)
                    .then(|| emitter.with(|builder| self.read(builder, words.start + index, block)));
                self.at_end.insert(
                    (words.start + index, block),
                    old.map_or(stored, |old| is_at(index).select(stored, old)).value,
                );
            }
            emitter.builder().remove(access);
        }
        emitter.builder().remove_if_dead(emitter.module, pointer.value);
    }
}
