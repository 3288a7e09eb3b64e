//! Builds constants in the one form that LLVM gives each, however the file spells it.

use crate::table::TableWriter;
use crate::verify::{Verdict, check_operation, check_shuffle_mask, gep_type};
use crate::{
    Block, Body, Constant, ConstantExpr, ConstantKind, Cursor, Effects, Module, Op, Origin, Type, Value,
};

/// A scalar from its words, the least significant first. There is at least one.
pub fn from_words(words: Vec<u64>) -> ConstantKind {
    if words[1..].iter().all(|&word| word == 0) {
        ConstantKind::Bits(words[0])
    } else {
        ConstantKind::Wide(words.into())
    }
}

pub fn bytes(bytes: Box<[u8]>) -> ConstantKind {
    if bytes.iter().all(|&byte| byte == 0) { ConstantKind::Zero } else { ConstantKind::Bytes(bytes) }
}

pub fn splat(lane: Constant) -> ConstantKind {
    match lane.kind {
        ConstantKind::Bits(0) => ConstantKind::Zero,
        ConstantKind::Undef | ConstantKind::Poison => lane.kind,
        _ => ConstantKind::Splat(lane.into()),
    }
}

/// Collects the members of an array, a struct or a vector, which must be of the right types.
pub struct Members<'a> {
    module: &'a Module,
    ty: Type,
    /// The members so far are here for as long as they all fit, and then in `list`.
    table: Option<TableWriter<'a>>,
    list: Vec<Constant>,
    count: u64,
}

impl<'a> Members<'a> {
    pub fn new(module: &'a Module, ty: Type, expected: usize) -> Self {
        let table = TableWriter::new(module, ty, expected);
        let list = Vec::with_capacity(if table.is_some() { 0 } else { expected });
        Self { module, ty, table, list, count: 0 }
    }

    pub fn count(&self) -> u64 {
        self.count
    }

    #[inline]
    pub fn push(&mut self, member: Constant) {
        self.count += 1;
        if let Some(table) = &mut self.table {
            if table.push(&member) {
                return;
            }
            self.list.extend(table.elements());
            self.table = None;
        }
        self.list.push(member);
    }

    pub fn finish(self) -> ConstantKind {
        self.table.map_or_else(|| aggregate(self.module, self.ty, self.list), TableWriter::finish)
    }
}

fn aggregate(module: &Module, ty: Type, mut members: Vec<Constant>) -> ConstantKind {
    let all = |holds: fn(&ConstantKind) -> bool| members.iter().all(|member| holds(&member.kind));
    if all(|kind| matches!(kind, ConstantKind::Bits(0) | ConstantKind::Zero)) {
        return ConstantKind::Zero;
    }
    if all(|kind| *kind == ConstantKind::Undef) || all(|kind| *kind == ConstantKind::Poison) {
        return members.swap_remove(0).kind;
    }
    if all(|kind| matches!(kind, ConstantKind::Bits(_) | ConstantKind::Wide(_))) {
        if ty.is_vector() && members.iter().all(|lane| *lane == members[0]) {
            return ConstantKind::Splat(members.swap_remove(0).into());
        }
        if ty.is_compound() && members[0].ty == Type::I8 && module.types.as_struct(ty).is_none() {
            let byte = |member: &Constant| member.as_uniform_bits().unwrap_or(0) as u8;
            return ConstantKind::Bytes(members.iter().map(byte).collect());
        }
    }
    ConstantKind::Members(members.into())
}

/// Whether a reader takes a constant expression of `op`. `expands` says that [`materialise`] comes next.
pub fn is_readable(op: Op, expands: bool) -> bool {
    op.has_constant_expression() || expands && !op.effects().contains(Effects::MAY_TRAP)
}

/// Checks an expression of one or more operands, and works out its type; a cast's is `cast_to`.
/// A comparison, which is expanded at once, keeps its predicate as the width of `source`.
pub fn expression(module: &Module, expr: ConstantExpr, cast_to: Type) -> Verdict<Constant> {
    let (op, operands) = (expr.op, &expr.operands);
    let (first, last) = (operands[0].ty, &operands[operands.len() - 1]);
    let ty = match op {
        _ if op.is_cast() => cast_to,
        Op::Gep => {
            let indices = operands[1..].iter().map(|index| (index.ty, index.as_uniform_bits()));
            gep_type(module, expr.source, first, indices)?
        }
        Op::ICmp | Op::FCmp => module.types.with_element(first, Type::I1),
        Op::Select => last.ty,
        Op::ExtractElement => module.types.member(first, 0).unwrap_or(first),
        Op::ShuffleVector => {
            check_shuffle_mask(last, first.lanes())?;
            super::types::shuffled(&module.types, first, last.ty)?
        }
        _ => first,
    };
    if op != Op::Gep {
        let types: Vec<Type> = operands.iter().map(|operand| operand.ty).collect();
        check_operation(module, op, ty, &types)?;
    }
    if op == Op::Bitcast && ty == first {
        return Ok(expr.operands.into_vec().swap_remove(0));
    }
    Ok(Constant::new(ty, ConstantKind::Expr(expr.into())))
}

/// Whether an expression has a part for which LLVM 22 has no constant.
fn is_obsolete(constant: &Constant) -> bool {
    let ConstantKind::Expr(expr) = &constant.kind else { return false };
    !expr.op.has_constant_expression() || expr.operands.iter().any(is_obsolete)
}

/// A constant as a value for the end of `block`. Obsolete expressions become instructions in the entry
/// block, which comes before every use.
pub fn materialise(body: &mut Body, block: Block, offset: u32, constant: Constant) -> Value {
    let obsolete = is_obsolete(&constant);
    let expr = match constant.kind {
        ConstantKind::Expr(expr) if obsolete => *expr,
        _ => return body.constant(constant),
    };
    let operands: Vec<Value> =
        expr.operands.into_iter().map(|each| materialise(body, block, offset, each)).collect();
    let (value, entry) = (body.create(expr.op, constant.ty, &operands), body.entry());
    body.set_flags(value, expr.flags);
    body.set_origin(value, Origin { offset, attachments: 0 });
    match expr.op {
        Op::Gep => body.set_payload(value, expr.source.to_raw()),
        Op::ICmp | Op::FCmp => body.set_variant(value, expr.source.bits() as u8),
        _ => {}
    }
    let cursor = if block == entry { Cursor::End(entry) } else { Cursor::Before(body.terminator(entry)) };
    body.insert(value, cursor);
    value
}
