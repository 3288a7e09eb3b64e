//! Constant expressions, as a global plus an offset where they are one, and otherwise as instructions.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use xllc_backend::transform::fold;
use xllc_ir::{Block, Builder, Constant, ConstantKind, Cursor, Flags, Op, Result, Value, mask};

use super::address;

/// What each composite became: a constant, good anywhere, or an instruction that ends a phi's predecessor.
#[derive(Default)]
pub(super) struct Lowering {
    lowered: FxHashMap<(Value, Option<Block>), Value>,
}

/// Whether a constant holds no expression, and no vector with an address in a lane.
pub(crate) fn is_plain(constant: &Constant) -> bool {
    use ConstantKind::*;
    let is_number = |lane: &Constant| matches!(lane.kind, Bits(_) | Wide(_) | Zero | Undef | Poison);
    let is_plain_member =
        |each: &Constant| if constant.ty.is_vector() { is_number(each) } else { is_plain(each) };
    match &constant.kind {
        Expr(_) | DsoLocalEquivalent(_) | NoCfi(_) => false,
        Members(members) => members.iter().all(is_plain_member),
        Splat(each) => is_plain_member(each),
        _ => true,
    }
}

impl Lowering {
    pub(super) fn lower_operands(&mut self, builder: &mut Builder, user: Value) -> Result<()> {
        for index in 0..builder.operand_count(user) {
            let operand = builder.operand(user, index);
            let Some(constant) = builder.as_composite(operand) else { continue };
            let source =
                (builder.op(user) == Op::Phi).then(|| builder.incoming(builder.block_of(user))[index].block);
            let known = self.lowered.get(&(operand, None)).or_else(|| self.lowered.get(&(operand, source)));
            let value = match known {
                Some(&known) => known,
                None if is_plain(constant) => continue,
                None => {
                    let constant = constant.clone();
                    builder.seek(Cursor::Before(source.map_or(user, |block| builder.terminator(block))));
                    let value = emit(builder, constant)?;
                    if builder.op(user) == Op::LandingPad && !builder.is_constant(value) {
                        return Err(builder.error(user, "a clause must be a global, or an array of globals"));
                    }
                    if builder.is_constant(value) || source.is_some() {
                        self.lowered.insert((operand, source.filter(|_| !builder.is_constant(value))), value);
                    }
                    value
                }
            };
            builder.set_operand(user, index, value);
        }
        Ok(())
    }
}

/// Readers bound the depth of constants, and so of this recursion.
fn emit(builder: &mut Builder, constant: Constant) -> Result<Value> {
    let (module, ty) = (builder.module, constant.ty);
    let expr = match constant.kind {
        ConstantKind::DsoLocalEquivalent(id) | ConstantKind::NoCfi(id) => {
            return Ok(builder.global(ty, id, 0));
        }
        ConstantKind::Expr(expr) => expr,
        _ if is_plain(&constant) => return Ok(builder.constant(constant)),
        _ => {
            let members =
                (0..module.types.member_count(ty).unwrap_or(0)).filter_map(|at| constant.member(module, at));
            let members: Vec<Value> = members.map(|each| emit(builder, each)).collect::<Result<_>>()?;
            if ty.is_vector() {
                return Ok(builder.emit(Op::BuildVector, ty, &members));
            }
            let empty = builder.poison(ty);
            return Ok((0..)
                .zip(members)
                .fold(empty, |whole, (at, each)| builder.insert_value(whole, each, at)));
        }
    };
    if expr.op == Op::Gep
        && ty.is_ptr()
        && let Some(offset) = expr.gep_offset(module)
    {
        let base = emit(builder, expr.operands[0].clone())?;
        return Ok(address::add_offset(builder, base, offset, Flags::empty()));
    }
    let operands: SmallVec<[Value; 4]> =
        expr.operands.iter().map(|each| emit(builder, each.clone())).collect::<Result<_>>()?;
    let folded = match (expr.op, builder.as_bits(operands[0])) {
        (Op::IntToPtr, Some(bits)) => Some(builder.bits(ty, bits & mask(module.layout.scalar_bits(ty)))),
        (op, _) if op.is_cast() => fold::cast(builder, op, operands[0], ty),
        (op, _) if op.is_binary() => fold::binary(builder, op, operands[0], operands[1]),
        (Op::Gep, _) => {
            let gep = builder.gep(expr.source, operands[0], &operands[1..]);
            let cursor = builder.cursor;
            address::lower(builder, gep)?;
            builder.cursor = cursor;
            Some(builder.resolve(gep))
        }
        _ => None,
    };
    Ok(folded.unwrap_or_else(|| builder.emit(expr.op, ty, &operands)))
}
