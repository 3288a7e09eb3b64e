//! `si-buffer-pointers`: keeps the resource of a fat pointer apart from its offset, through phis and selects too, since
//! the one belongs in SGPRs and the other in a VGPR. Whatever needs the bits of a buffer pointer gets them word by word.

use smallvec::SmallVec;
use xllc_backend::expr::{Emitter, Expr};
use xllc_backend::pipeline::FunctionContext;
use xllc_backend::transform::cse::remove_dead_code;
use xllc_backend::transform::structurize::remove_trivial_phis;
use xllc_ir::{Builder, Cursor, Op, Result, Type, Value};

use crate::legalize::buffers::{fat_pointer, from_words, is_buffer_pointer, split, words_of};
use crate::subtarget::space;

const FAT: Type = Type::ptr(space::FAT);
const RESOURCE: Type = Type::ptr(space::RESOURCE);

pub fn run(context: &mut FunctionContext) -> Result<()> {
    let (module, body) = (context.module, &mut context.body);
    let is_wide = |ty: Type| {
        ty.element().is_ptr()
            && ty.element().address_space() >= space::FAT
            && module.layout.scalar_bits(ty) > 64
    };
    let mut has_pointers = false;
    for (value, _) in body.ops().filter(|&(value, _)| is_wide(body.ty(value)) && body.use_count(value) > 0) {
        if !is_buffer_pointer(body.ty(value)) {
            return Err(
                body.error(value, format!("the buffer pointer `{}` is not supported", body.ty(value)))
            );
        }
        has_pointers = true;
    }
    if !has_pointers {
        return Ok(());
    }
    let mut phis = Vec::new();
    for &block in context.analyses.order(body).blocks() {
        for value in body.instructions(block).collect::<Vec<_>>() {
            if !is_buffer_pointer(body.ty(value))
                && !body.operands(value).any(|each| is_buffer_pointer(body.ty(each)))
            {
                continue;
            }
            let mut builder = Builder::before(module, body, value);
            if builder.op(value) != Op::Phi {
                let emitter = Emitter::new(&mut builder);
                rewrite(&emitter, value)?
                    .into_iter()
                    .for_each(|new| emitter.builder().replace(value, new.value));
            } else if builder.ty(value) == FAT {
                phis.push(open_phi(&mut builder, value));
            }
        }
    }
    for (old, halves) in phis {
        let block = body.block_of(old);
        for index in 0..body.operand_count(old) {
            let end = body.terminator(body.incoming(block)[index].block);
            let mut builder = Builder::before(module, body, end);
            let emitter = Emitter::new(&mut builder);
            let (resource, offset) = split(emitter.operand(old, index));
            halves
                .into_iter()
                .zip([resource, offset])
                .for_each(|(phi, half)| emitter.builder().push_operand(phi, half.value));
        }
        body.remove(old);
    }
    remove_trivial_phis(body);
    remove_dead_code(module, body);
    Ok(())
}

/// Gives a phi's users two new ones. Returns the old one, which still has its operands, and those.
fn open_phi(builder: &mut Builder, phi: Value) -> (Value, [Value; 2]) {
    let (block, old) = (builder.block_of(phi), builder.detach_users(phi));
    builder.seek(Cursor::Before(old));
    let halves = [RESOURCE, Type::I32].map(|ty| builder.emit(Op::Phi, ty, &[]));
    builder.seek(builder.after_phis(block));
    let emitter = Emitter::new(builder);
    let joined = fat_pointer(emitter.wrap(halves[0]), emitter.wrap(halves[1])).value;
    builder.replace(phi, joined);
    (old, halves)
}

fn to_integer(pointer: Expr<'_>) -> Expr<'_> {
    let ty = Type::int(pointer.bits());
    (0u32..)
        .zip(words_of(pointer))
        .fold(pointer.emitter.int(ty, 0), |all, (index, word)| all | word.to(ty) << (32 * index))
}

fn from_integer(bits: Expr<'_>, ty: Type) -> Expr<'_> {
    let width = bits.emitter.module.layout.scalar_bits(ty);
    let bits = bits.to(Type::int(width));
    let words: SmallVec<[Expr; 5]> =
        (0..width).step_by(32).map(|start| (bits >> start).to(Type::I32)).collect();
    from_words(&words, ty)
}

/// What replaces an instruction, if anything.
fn rewrite<'e>(emitter: &'e Emitter<'e>, value: Value) -> Result<Option<Expr<'e>>> {
    let ty = emitter.wrap(value).ty;
    let op = emitter.builder().op(value);
    let operand = |index: usize| emitter.operand(value, index);
    let refusal = |reason: &str| Err(emitter.builder().error(value, reason));
    Ok(Some(match op {
        _ if op.is_access() && operand(0).ty == RESOURCE => {
            return refusal("a buffer resource can be accessed only by intrinsics");
        }
        Op::AtomicRmw | Op::CmpXchg if is_buffer_pointer(operand(1).ty) => {
            return refusal("no atomic operation is as wide as a buffer pointer");
        }
        Op::PtrAdd if ty == FAT => {
            let (resource, offset) = split(operand(0));
            fat_pointer(resource, offset + operand(1))
        }
        Op::Select if ty == FAT => {
            let (one, other) = (split(operand(1)), split(operand(2)));
            fat_pointer(operand(0).select(one.0, other.0), operand(0).select(one.1, other.1))
        }
        Op::PtrMask if ty == FAT => {
            let (resource, offset) = split(operand(0));
            fat_pointer(resource, offset & operand(1).to(Type::I32))
        }
        Op::AddrSpaceCast if (operand(0).ty, ty) == (RESOURCE, FAT) => {
            fat_pointer(operand(0), emitter.int(Type::I32, 0))
        }
        Op::AddrSpaceCast => {
            return refusal("a buffer resource can be cast to a fat pointer, and neither to anything else");
        }
        Op::PtrAdd | Op::PtrMask => return refusal("a buffer resource has no offset"),
        Op::PtrToInt | Op::PtrToAddr => to_integer(operand(0)).to(ty),
        Op::IntToPtr => from_integer(operand(0), ty),
        Op::ICmp => {
            let predicate = emitter.builder().int_predicate(value);
            to_integer(operand(0)).compare(predicate, to_integer(operand(1)))
        }
        Op::Load if is_buffer_pointer(ty) => {
            let (pointer, bits) = (operand(0).value, Type::int(emitter.wrap(value).bits()));
            from_integer(emitter.with(|builder| builder.emit_like(value, bits, &[pointer])), ty)
        }
        Op::Store if is_buffer_pointer(operand(1).ty) => {
            let bits = to_integer(operand(1)).value;
            emitter.builder().set_operand(value, 1, bits);
            return Ok(None);
        }
        _ => return Ok(None),
    }))
}
