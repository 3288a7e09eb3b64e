//! Computes trees of narrow integers at register width.
//!
//! The legaliser leaves a narrow value's upper bits unspecified, and clears them before each unsigned compare.
//! If no operation in a connected tree of narrow values can set those bits, clearing them once where values enter
//! the tree is enough, and loads do that for nothing. Trees are found by union-find, so no use lists are needed.

use cranelift_entity::{EntityRef, SecondaryMap, packed_option::PackedOption};
use smallvec::SmallVec;
use xllc_ir::{AttributeFlags, Body, Builder, Flags, Op, Result, Type, Value, mask};

use crate::pipeline::{FunctionContext, Pass};

pub const TYPE_PROMOTION: Pass = Pass::optional("typepromotion", run);

/// The part that a narrow value plays in its tree.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
enum Role {
    /// Not narrow, or a constant.
    #[default]
    Outside,
    /// Enters the tree through one zero extension.
    Source,
    /// Gives the zero extension of its result when it is given those of its operands.
    Member,
    /// Subtracts this constant and may wrap, but only a range check sees it.
    RangeOffset(u64),
    /// May set the upper bits, so its tree stays narrow.
    Blocker,
}

#[derive(Clone, Copy, Default)]
struct Node {
    role: Role,
    parent: PackedOption<Value>,
    /// Whether its extension is already counted in `gain`.
    is_counted: bool,
    /// The type that it had.
    narrow: Option<Type>,
    /// A source's extension, once made.
    extension: PackedOption<Value>,
    // The rest holds for a whole tree, in its root.
    is_blocked: bool,
    is_wanted: bool,
    /// Extensions saved less those added, weighted by loop depth.
    gain: i64,
}

struct Promoter<'a, 'f> {
    function: &'a mut FunctionContext<'f>,
    /// The register types for up to 8, 16 and 32 bits.
    holders: [Option<Type>; 3],
    nodes: SecondaryMap<Value, Node>,
    /// Extensions whose operands are now as wide. They go last, or their users would seem to be users of the narrow tree.
    needless: Vec<Value>,
}

fn run(function: &mut FunctionContext) -> Result<()> {
    let holders = [8, 16, 32].map(|bits| function.lowering.integer_holding(bits));
    let mut promoter = Promoter { function, holders, nodes: SecondaryMap::new(), needless: Vec::new() };
    let body = &promoter.function.body;
    if !(0..body.value_count()).any(|index| promoter.starts_tree(Value::new(index))) {
        return Ok(());
    }
    let is_narrow = |value: Value| promoter.wide(body.ty(value)).is_some();
    let touches_narrow =
        |&user: &Value| body.is_placed(user) && (is_narrow(user) || body.operands(user).any(is_narrow));
    let users: Vec<Value> = (0..body.value_count()).map(Value::new).filter(touches_narrow).collect();
    promoter.nodes.resize(promoter.function.body.value_count());
    promoter.gather(&users);
    promoter.weigh(&users);
    users.iter().for_each(|&user| promoter.rewrite(user));
    for extension in std::mem::take(&mut promoter.needless) {
        let body = &mut promoter.function.body;
        body.replace(extension, body.operand(extension, 0));
    }
    Ok(())
}

fn is_unsigned_compare(body: &Body, value: Value) -> bool {
    body.op(value) == Op::ICmp && !body.int_predicate(value).is_signed()
}

/// Whether an instruction's narrow operands belong to its own tree. Any other user is a sink.
fn is_connected(body: &Body, user: Value) -> bool {
    let op = body.op(user);
    op.is_binary()
        || matches!(op, Op::Phi | Op::Select | Op::UMin | Op::UMax)
        || is_unsigned_compare(body, user)
}

impl Promoter<'_, '_> {
    /// The register type of a narrow integer.
    #[inline]
    fn wide(&self, ty: Type) -> Option<Type> {
        let is_candidate = ty.is_int() && (2..32).contains(&ty.bits());
        is_candidate.then(|| self.holders[(ty.bits() as usize - 1).min(16) / 8])?.filter(|&wide| wide != ty)
    }

    #[inline]
    fn starts_tree(&self, value: Value) -> bool {
        let body = &self.function.body;
        matches!(body.op(value), Op::ICmp | Op::ZExt)
            && body.is_placed(value)
            && self.wide(body.ty(body.operand(value, 0))).is_some()
            && (is_unsigned_compare(body, value)
                || body.op(value) == Op::ZExt && body.op(body.operand(value, 0)) == Op::Phi)
    }

    fn role(&self, value: Value) -> Role {
        let body = &self.function.body;
        match body.op(value) {
            Op::Const | Op::Undef | Op::Poison => Role::Outside,
            _ if self.wide(body.ty(value)).is_none() => Role::Outside,
            Op::Param | Op::Load | Op::Trunc | Op::ZExt => Role::Source,
            Op::Call if self.is_extended(value) => Role::Source,
            Op::Phi | Op::Select | Op::And | Op::Or | Op::Xor => Role::Member,
            Op::LShr | Op::UDiv | Op::URem | Op::UMin | Op::UMax => Role::Member,
            Op::Add | Op::Sub | Op::Mul | Op::Shl if body.flags(value).contains(Flags::NUW) => Role::Member,
            _ => Role::Blocker,
        }
    }

    /// Whether a value arrives with its upper bits clear.
    fn is_extended(&self, value: Value) -> bool {
        let FunctionContext { module, body, .. } = &*self.function;
        let has_attribute = |id| module.attributes(id).has(AttributeFlags::ZEROEXT);
        match body.op(value) {
            Op::Param => has_attribute(module.function(body.function).attributes.param(value.index())),
            Op::Call => {
                let declared = body.callee(value).and_then(|id| module.globals[id].as_function());
                has_attribute(body.call(value).attributes.result)
                    || declared.is_some_and(|callee| has_attribute(callee.attributes.result))
            }
            op => op != Op::Trunc,
        }
    }

    fn extends_freely(&self, source: Value) -> bool {
        let is_passed = matches!(self.function.body.op(source), Op::Param | Op::Call);
        self.is_extended(source) && (!is_passed || self.function.lowering.trusts_extension_attributes())
    }

    fn root(&mut self, mut value: Value) -> Value {
        while let Some(parent) = self.nodes[value].parent.expand() {
            self.nodes[value].parent = self.nodes[parent].parent.expand().unwrap_or(parent).into();
            value = parent;
        }
        value
    }

    fn tree(&mut self, value: Value) -> &mut Node {
        let root = self.root(value);
        &mut self.nodes[root]
    }

    fn narrow_operands(&self, user: Value) -> SmallVec<[Value; 4]> {
        self.function.body.operands(user).filter(|&each| self.nodes[each].role != Role::Outside).collect()
    }

    /// Gives each value its role, and joins the trees. A compare is in the tree of its operands.
    fn gather(&mut self, users: &[Value]) {
        for &user in users {
            for index in 0..self.function.body.operand_count(user) {
                let operand = self.function.body.operand(user, index);
                self.nodes[operand].role = self.role(operand);
            }
            self.nodes[user].role = self.role(user);
        }
        for &user in users {
            if let Some((offset, amount)) = self.range_check(user) {
                self.nodes[offset].role = Role::RangeOffset(amount);
            }
            if !is_connected(&self.function.body, user) {
                continue;
            }
            for operand in self.narrow_operands(user) {
                let (one, other) = (self.root(user), self.root(operand));
                if one != other {
                    self.nodes[one].parent = other.into();
                }
            }
        }
    }

    /// For `icmp (x - amount), constant` where nothing else uses the difference: it, and the amount.
    fn range_check(&self, compare: Value) -> Option<(Value, u64)> {
        let (body, tti) = (&self.function.body, self.function.tti);
        let [offset, limit] = is_unsigned_compare(body, compare).then(|| body.args(compare))?;
        if self.nodes[offset].role != Role::Blocker || body.use_count(offset) != 1 {
            return None;
        }
        let bits = body.ty(offset).bits();
        let amount = match body.op(offset) {
            Op::Add => body.as_bits(body.operand(offset, 1))?.wrapping_neg() & mask(bits),
            Op::Sub => body.as_bits(body.operand(offset, 1))?,
            _ => return None,
        };
        let limit = body.as_bits(limit)?;
        let costs_more = tti.is_legal_compare_immediate(limit as i64)
            && !tti.is_legal_compare_immediate(adjusted_limit(limit, amount, bits))
            || tti.is_legal_add_immediate(body.as_signed(body.operand(offset, 1))?)
                && !tti.is_legal_add_immediate(-(amount as i64));
        (!costs_more).then_some((offset, amount))
    }

    fn weight(&self, value: Value) -> i64 {
        let FunctionContext { body, analyses, .. } = &*self.function;
        let depth = body.defining_block(value).map_or(0, |block| analyses.loops(body).depth_of(block));
        1 << (2 * depth.min(8))
    }

    /// Decides which trees are promoted: those that save more extensions than they add.
    fn weigh(&mut self, users: &[Value]) {
        for &user in users {
            let body = &self.function.body;
            let (op, is_connected) = (body.op(user), is_connected(body, user));
            let reads_upper_bits = is_unsigned_compare(body, user)
                || matches!(op, Op::ZExt | Op::Switch | Op::LShr | Op::UDiv | Op::URem | Op::UMin | Op::UMax);
            let is_wanted =
                self.starts_tree(user) && (op == Op::ICmp || self.weight(body.operand(user, 0)) > 1);
            if self.nodes[user].role == Role::Blocker {
                self.tree(user).is_blocked = true;
            }
            for operand in self.narrow_operands(user) {
                let Node { role, is_counted, .. } = self.nodes[operand];
                let gain = match role {
                    _ if is_counted => 0,
                    Role::Member | Role::RangeOffset(_) if reads_upper_bits => self.weight(user),
                    Role::Source if is_connected && !reads_upper_bits && !self.extends_freely(operand) => {
                        -self.weight(operand)
                    }
                    _ => 0,
                };
                self.nodes[operand].is_counted |= gain != 0;
                let tree = self.tree(operand);
                tree.gain += gain;
                tree.is_wanted |= is_wanted;
                tree.is_blocked |= role == Role::Blocker;
            }
        }
    }

    fn is_promoted(&mut self, value: Value) -> bool {
        let tree = self.tree(value);
        tree.is_wanted && !tree.is_blocked && tree.gain > 0
    }

    fn rewrite(&mut self, user: Value) {
        if is_connected(&self.function.body, user) {
            if self.is_promoted(user) {
                self.widen(user);
            }
            return;
        }
        for index in 0..self.function.body.operand_count(user) {
            let operand = self.function.body.operand(user, index);
            if self.nodes[operand].role != Role::Member || !self.is_promoted(operand) {
                continue;
            }
            self.retype(operand);
            let FunctionContext { module, body, .. } = &mut *self.function;
            let (ty, wide) = (body.ty(user), body.ty(operand));
            match body.op(user) {
                Op::ZExt if ty == wide => self.needless.push(user),
                Op::ZExt if ty.bits() < wide.bits() => {
                    body.rewrite(user, Op::Trunc, &[operand]);
                    body.set_flags(user, Flags::NUW);
                }
                Op::ZExt => {}
                _ => {
                    let narrow = self.nodes[operand].narrow.expect("a member's type");
                    let truncation = Builder::before(module, body, user).cast(Op::Trunc, operand, narrow);
                    body.set_flags(truncation, Flags::NUW);
                    body.set_operand(user, index, truncation);
                }
            }
        }
    }

    /// Gives a member its wide type, once.
    fn retype(&mut self, member: Value) {
        let narrow = self.function.body.ty(member);
        let Some(wide) = self.wide(narrow) else { return };
        let body = &mut self.function.body;
        self.nodes[member].narrow = Some(narrow);
        body.set_type(member, wide);
        body.set_flags(member, body.flags(member) - Flags::NSW);
    }

    /// Gives a member or a compare wide operands.
    fn widen(&mut self, user: Value) {
        self.retype(user);
        let first = self.function.body.operand(user, 0);
        for index in 0..self.function.body.operand_count(user) {
            let operand = self.function.body.operand(user, index);
            let narrow = self.function.body.ty(operand);
            let Some(wide) = self.wide(narrow) else { continue };
            let bits = self.function.body.as_bits(operand).unwrap_or(0);
            let constant = match (self.nodes[operand].role, self.nodes[user].role, self.nodes[first].role) {
                (Role::Outside, Role::RangeOffset(amount), _) if index == 1 => {
                    self.function.body.set_op(user, Op::Add);
                    -(amount as i64)
                }
                (Role::Outside, _, Role::RangeOffset(amount)) => {
                    self.function.body.set_flags(user, Flags::empty());
                    adjusted_limit(bits, amount, narrow.bits())
                }
                (Role::Outside, ..) => bits as i64,
                (Role::Source, ..) => {
                    let extended = self.extension(operand, wide);
                    self.function.body.set_operand(user, index, extended);
                    continue;
                }
                _ => {
                    self.retype(operand);
                    continue;
                }
            };
            let constant = self.function.body.int(wide, constant);
            self.function.body.set_operand(user, index, constant);
        }
    }

    fn extension(&mut self, source: Value, wide: Type) -> Value {
        let FunctionContext { module, body, .. } = &mut *self.function;
        let extension = self.nodes[source].extension.expand().unwrap_or_else(|| {
            let cursor = body.after_definition(source);
            Builder::new(module, body, cursor).cast(Op::ZExt, source, wide)
        });
        self.nodes[source].extension = extension.into();
        extension
    }
}

/// Subtracting `amount` at register width leaves the results that wrap at the top of the wide range, in the same
/// order. A limit among them moves there too.
fn adjusted_limit(limit: u64, amount: u64, bits: u32) -> i64 {
    if limit + amount > mask(bits) { limit as i64 - (1 << bits) } else { limit as i64 }
}
