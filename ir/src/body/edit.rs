//! Creating, changing, moving and deleting instructions, with use counts kept exact.

use smallvec::SmallVec;

use super::{Block, Body, INLINE_OPERANDS, Node, Origin, Place, Value};
use crate::{Access, Flags, Module, Op, Type};

/// Where an instruction goes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cursor {
    Before(Value),
    End(Block),
}

impl Body {
    /// A new instruction that is in no block yet. It counts as a use of its operands.
    #[inline]
    pub fn create(&mut self, op: Op, ty: Type, operands: &[Value]) -> Value {
        let place =
            Place { block: None.into(), previous: None.into(), next: None.into(), origin: Origin::UNKNOWN };
        self.places.push(place);
        self.note_op(op);
        let value = self.nodes.push(Node::new(op, ty));
        self.store_operands(value, operands);
        value
    }

    /// A new instruction at the end of a block, as a reader adds them.
    #[inline(never)]
    pub(crate) fn append(&mut self, block: Block, op: Op, ty: Type, operands: &[Value]) -> Value {
        let value = self.create(op, ty, operands);
        self.insert(value, Cursor::End(block));
        value
    }

    /// The same for an `insertvalue`, or with nothing to insert an `extractvalue` that gives a `member`.
    pub(crate) fn append_member_access(
        &mut self,
        block: Block,
        aggregate: Value,
        inserted: Option<Value>,
        member: Type,
        indices: &[u32],
    ) -> Value {
        let value = match inserted {
            Some(inserted) => self.append(block, Op::InsertValue, self.ty(aggregate), &[aggregate, inserted]),
            None => self.append(block, Op::ExtractValue, member, &[aggregate]),
        };
        self.nodes[value].payload = self.add_indices(indices);
        value
    }

    /// An instruction like `model` in all but its type and operands, in no block yet.
    pub fn create_like(&mut self, model: Value, ty: Type, operands: &[Value]) -> Value {
        let Node { op, variant, flags, mut payload, .. } = self.nodes[model];
        if op.is_call() {
            payload = self.add_call(self.call(model).clone());
        }
        let value = self.create(op, ty, operands);
        self.nodes[value] = Node { variant, flags, payload, ..self.nodes[value] };
        self.set_origin(value, self.origin(model));
        value
    }

    #[inline]
    fn store_operands(&mut self, value: Value, operands: &[Value]) {
        let start = self.pool.len();
        let mut words = self.nodes[value].words;
        for (index, &operand) in operands.iter().enumerate() {
            let operand = self.resolve(operand);
            self.nodes[operand].uses += 1;
            if operands.len() <= INLINE_OPERANDS {
                words[index] = operand;
            } else {
                self.pool.push(operand);
            }
        }
        if operands.len() > INLINE_OPERANDS {
            (words[0], words[1]) = (Value(start as u32), Value(operands.len() as u32));
        }
        let node = &mut self.nodes[value];
        (node.words, node.count) = (words, operands.len() as u32);
    }

    #[inline]
    fn stored_operands_mut(&mut self, value: Value) -> &mut [Value] {
        let node = &mut self.nodes[value];
        let count = node.count as usize;
        if count <= INLINE_OPERANDS {
            &mut node.words[..count]
        } else {
            &mut self.pool[node.words[0].0 as usize..][..count]
        }
    }

    #[inline]
    fn release_operands(&mut self, value: Value) {
        for index in 0..self.operand_count(value) {
            let operand = self.operand(value, index);
            self.nodes[operand].uses -= 1;
        }
        self.nodes[value].count = 0;
    }

    #[inline]
    pub fn set_operand(&mut self, value: Value, index: usize, operand: Value) {
        let (old, new) = (self.operand(value, index), self.resolve(operand));
        self.nodes[old].uses -= 1;
        self.nodes[new].uses += 1;
        self.stored_operands_mut(value)[index] = new;
    }

    pub fn set_operands(&mut self, value: Value, operands: &[Value]) {
        self.release_operands(value);
        self.store_operands(value, operands);
    }

    pub fn push_operand(&mut self, value: Value, operand: Value) {
        let operand = self.resolve(operand);
        self.nodes[operand].uses += 1;
        let Node { count, words, .. } = self.nodes[value];
        let count = count as usize;
        if count == INLINE_OPERANDS || count > INLINE_OPERANDS && count == words[1].0 as usize {
            let start = self.pool.len();
            if count == INLINE_OPERANDS {
                self.pool.extend_from_slice(&words);
            } else {
                self.pool.extend_from_within(words[0].0 as usize..words[0].0 as usize + count);
            }
            self.pool.resize(start + 2 * count, operand);
            self.nodes[value].words[..2].copy_from_slice(&[Value(start as u32), Value(2 * count as u32)]);
        }
        self.nodes[value].count += 1;
        self.stored_operands_mut(value)[count] = operand;
    }

    /// Removes an operand and puts the last one in its place.
    pub fn swap_remove_operand(&mut self, value: Value, index: usize) {
        let old = self.operand(value, index);
        self.nodes[old].uses -= 1;
        let stored = self.stored_operands_mut(value);
        let last = stored.len() - 1;
        stored[index] = stored[last];
        if last == INLINE_OPERANDS {
            self.nodes[value].words = [stored[0], stored[1], stored[2]];
        }
        self.nodes[value].count -= 1;
    }

    /// Turns an instruction into another in place; its users, type and origin stay, and its flags go.
    pub fn rewrite(&mut self, value: Value, op: Op, operands: &[Value]) {
        self.set_operands(value, operands);
        self.note_op(op);
        let node = &mut self.nodes[value];
        (node.op, node.flags, node.variant, node.payload) = (op, Flags::empty(), 0, 0);
    }

    #[inline]
    pub fn set_op(&mut self, value: Value, op: Op) {
        self.note_op(op);
        self.nodes[value].op = op;
    }

    #[inline]
    pub fn set_type(&mut self, value: Value, ty: Type) {
        self.nodes[value].ty = ty;
    }

    #[inline]
    pub fn set_flags(&mut self, value: Value, flags: Flags) {
        self.nodes[value].flags = flags;
    }

    #[inline]
    pub fn set_variant(&mut self, value: Value, variant: u8) {
        self.nodes[value].variant = variant;
    }

    #[inline]
    pub fn set_payload(&mut self, value: Value, payload: u32) {
        self.nodes[value].payload = payload;
    }

    pub fn set_access(&mut self, value: Value, access: Access) {
        self.set_payload(value, access.pack());
    }

    #[inline]
    pub fn set_origin(&mut self, value: Value, origin: Origin) {
        self.places[value].origin = origin;
    }

    /// Puts an instruction that is in no block at `cursor`.
    #[inline]
    pub fn insert(&mut self, value: Value, cursor: Cursor) {
        debug_assert!(self.places[value].block.is_none());
        let (block, previous, next) = match cursor {
            Cursor::Before(next) => (self.block_of(next), self.places[next].previous, Some(next)),
            Cursor::End(block) => (block, self.blocks[block].last, None),
        };
        let place = &mut self.places[value];
        (place.block, place.previous, place.next) = (block.into(), previous, next.into());
        match previous.expand() {
            Some(previous) => self.places[previous].next = value.into(),
            None => self.blocks[block].first = value.into(),
        }
        match next {
            Some(next) => self.places[next].previous = value.into(),
            None => self.blocks[block].last = value.into(),
        }
    }

    /// Takes an instruction out of its block, if it is in one; it keeps its operands.
    #[inline]
    pub fn unlink(&mut self, value: Value) {
        let Place { previous, next, .. } = self.places[value];
        let Some(block) = self.places[value].block.take() else { return };
        match previous.expand() {
            Some(previous) => self.places[previous].next = next,
            None => self.blocks[block].first = next,
        }
        match next.expand() {
            Some(next) => self.places[next].previous = previous,
            None => self.blocks[block].last = previous,
        }
    }

    pub fn move_to(&mut self, value: Value, cursor: Cursor) {
        self.unlink(value);
        self.insert(value, cursor);
    }

    /// Deletes an instruction whose remaining users, if any, are about to go too. A terminator's edges stay.
    #[inline]
    pub fn remove(&mut self, value: Value) {
        self.unlink(value);
        self.release_operands(value);
    }

    /// Deletes the instruction `old` and gives all its uses to `new`, which must not use it.
    #[inline]
    pub fn replace(&mut self, old: Value, new: Value) {
        let new = self.resolve(new);
        debug_assert!(old != new && self.op(old).is_instruction());
        self.remove(old);
        self.nodes[new].uses += std::mem::take(&mut self.nodes[old].uses);
        let node = &mut self.nodes[old];
        (node.op, node.words[0]) = (Op::Forward, new);
    }

    /// Moves what the instruction `value` computes to a new handle, in its place, and returns that. `value`
    /// keeps its users and leaves its block, to be [`replace`](Self::replace)d by something built on the new handle.
    pub fn detach_users(&mut self, value: Value) -> Value {
        let Node { op, ty, .. } = self.nodes[value];
        let twin = self.create(op, ty, &[]);
        self.nodes[twin] = Node { uses: 0, ..self.nodes[value] };
        self.nodes[value].count = 0;
        self.set_origin(twin, self.origin(value));
        self.insert(twin, Cursor::Before(value));
        self.unlink(value);
        twin
    }

    /// Deletes `value` if it is an unused instruction that nothing observes, then its operands likewise.
    pub fn remove_if_dead(&mut self, module: &Module, value: Value) {
        let is_dead = |body: &Self, value: Value| {
            body.use_count(value) == 0
                && body.is_placed(value)
                && !body.effects(module, value).is_observable()
        };
        if !is_dead(self, value) {
            return;
        }
        let mut work: SmallVec<[Value; 16]> = smallvec::smallvec![value];
        while let Some(value) = work.pop() {
            if is_dead(self, value) {
                work.extend(self.operands(value));
                self.remove(value);
            }
        }
    }
}
