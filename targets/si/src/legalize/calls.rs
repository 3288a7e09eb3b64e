//! `si-lower-intrinsics`: turns calls of the target's intrinsics into its own operations, or into plain IR.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use xllc_backend::expr::{Emitter, Expr};
use xllc_backend::pipeline::FunctionContext;
use xllc_backend::transform::find_instructions;
use xllc_backend::transform::graph::{edge_values, push_edge_values};
use xllc_ir::{Access, Builder, Cursor, FloatPredicate, IntPredicate, Op, Result, Type, Value};

use super::float::real;
use super::{custom, general, halves, instruction, lies_in, old_atomics};
use crate::abi::Input;
use crate::instructions::{Field, I, ROWS};
use crate::intrinsics::{Intrinsic, Special};
use crate::plan::{Facts, Plan};
use crate::processors::DPP;
use crate::subtarget::{Runtime, Subtarget, space};

/// Intrinsics that one instruction does: the name after `llvm.amdgcn.`, and the mnemonic. If that ends in `_`,
/// the type of the first operand completes it.
#[rustfmt::skip]
const DIRECT: &[(&str, &str)] = &[
    ("rcp", "v_rcp_"), ("rsq", "v_rsq_"), ("sqrt", "v_sqrt_"), ("exp2", "v_exp_"), ("log", "v_log_"),
    ("sin", "v_sin_"), ("cos", "v_cos_"), ("fract", "v_fract_"), ("frexp.mant", "v_frexp_mant_"),
    ("frexp.exp.i32", "v_frexp_exp_i32_"), ("frexp.exp.i16", "v_frexp_exp_i16_"), ("ldexp", "v_ldexp_"),
    ("rcp.legacy", "v_rcp_legacy_"), ("rsq.legacy", "v_rsq_legacy_"), ("rsq.clamp", "v_rsq_clamp_"),
    ("log.clamp", "v_log_clamp_"), ("fmul.legacy", "v_mul_legacy_"), ("fmad.ftz", "v_mad_"), ("fmed3", "v_med3_"),
    ("class", "v_cmp_class_"), ("trig.preop", "v_trig_preop_"), ("div.fmas", "v_div_fmas_"),
    ("div.fixup", "v_div_fixup_"), ("div.scale", "v_div_scale_"), ("cubeid", "v_cubeid_"), ("cubesc", "v_cubesc_"),
    ("cubetc", "v_cubetc_"), ("cubema", "v_cubema_"), ("cvt.pkrtz", "v_cvt_pkrtz_f16_f32"),
    ("cvt.pknorm.i16", "v_cvt_pknorm_i16_f32"), ("cvt.pknorm.u16", "v_cvt_pknorm_u16_f32"),
    ("cvt.pk.i16", "v_cvt_pk_i16_i32"), ("cvt.pk.u16", "v_cvt_pk_u16_u32"), ("cvt.pk.u8.f32", "v_cvt_pk_u8_f32"),
    ("mul.i24", "v_mul_i32_i24"), ("mul.u24", "v_mul_u32_u24"), ("mulhi.i24", "v_mul_hi_i32_i24"),
    ("mulhi.u24", "v_mul_hi_u32_u24"), ("sffbh", "v_ffbh_i32"), ("ubfe", "v_bfe_u32"), ("sbfe", "v_bfe_i32"),
    ("alignbit", "v_alignbit_b32"), ("alignbyte", "v_alignbyte_b32"), ("perm", "v_perm_b32"), ("lerp", "v_lerp_u8"),
    ("sad.u8", "v_sad_u8"), ("sad.hi.u8", "v_sad_hi_u8"), ("sad.u16", "v_sad_u16"), ("msad.u8", "v_msad_u8"),
    ("mbcnt.lo", "v_mbcnt_lo_u32_b32"), ("mbcnt.hi", "v_mbcnt_hi_u32_b32"), ("ds.swizzle", "ds_swizzle_b32"),
    ("ds.permute", "ds_permute_b32"), ("ds.bpermute", "ds_bpermute_b32"), ("s.sleep", "s_sleep"),
    ("s.setprio", "s_setprio"), ("s.sethalt", "s_sethalt"), ("s.nop", "s_nop"), ("s.waitcnt", "s_waitcnt"),
    ("s.incperflevel", "s_incperflevel"), ("s.decperflevel", "s_decperflevel"), ("s.getreg", "s_getreg_b32"),
    ("s.setreg", "s_setreg_b32"), ("s.getpc", "s_getpc_b64"), ("s.memtime", "s_memtime"),
    ("s.memrealtime", "s_memrealtime"), ("s.dcache.inv", "s_dcache_inv"), ("s.dcache.wb", "s_dcache_wb"),
    ("buffer.wbinvl1", "buffer_wbinvl1"), ("buffer.wbinvl1.vol", "buffer_wbinvl1_vol"),
];

/// Whether `name` is `stem`, with or without type suffixes.
fn is_overload(name: &str, stem: &str) -> bool {
    let is_type = |part: &str| {
        part.trim_start_matches(['v', 'i', 'f', 'p', 'b']).starts_with(|next: char| next.is_ascii_digit())
    };
    name.strip_prefix(stem).is_some_and(|rest| {
        rest.is_empty() || rest.strip_prefix('.').is_some_and(|rest| rest.split('.').all(is_type))
    })
}

pub fn lower_intrinsics(context: &mut FunctionContext) -> Result<()> {
    let (module, plan) = (context.module, context.shared.plan::<Plan>());
    let facts = &plan.functions[context.body.function];
    let mut rows = FxHashMap::default();
    for call in find_instructions(&context.body, |op| {
        matches!(op, Op::Call | Op::Invoke | Op::ExtractElement | Op::InsertElement)
    }) {
        let mut builder = Builder::before(module, &mut context.body, call);
        if !builder.op(call).is_call() {
            if builder.ty(builder.operand(call, 0)).is_vector() {
                general::index_registers(&mut builder, call);
            }
            continue;
        }
        if builder.op(call) == Op::Invoke {
            drop_unwinding(&mut builder, call);
        }
        let Some(name) = builder.intrinsic_name(module, call) else {
            if let Some(fixed) = builder.body.call(call).fixed_arguments {
                general::pack_variadic_arguments(&mut builder, call, fixed as usize)?;
            }
            continue;
        };
        let ty = builder.ty(call);
        let operands: SmallVec<[Value; 4]> = builder.arguments(call).collect();
        if operands.get(1).is_some_and(|&value| builder.ty(value) == ty)
            && let Some(atomic) = old_atomics::upgrade(&mut builder, name, &operands)
        {
            builder.replace(call, atomic);
            continue;
        }
        let emitter = Emitter::new(&mut builder);
        let operands: SmallVec<[Expr; 4]> = operands.iter().map(|&each| emitter.wrap(each)).collect();
        let site = Site { chip: &plan.chip, facts, emitter: &emitter, name, ty, operands: &operands };
        let row = || *rows.entry(name).or_insert_with(|| site.row());
        // What is left is for the shared passes, or else the selector refuses it.
        let Some(result) = site.lower(row).filter(|result| result.ty == ty).map(|result| result.value) else {
            continue;
        };
        emitter.builder().replace(call, result);
    }
    Ok(())
}

/// Nothing unwinds on a GPU.
pub fn drop_unwinding(builder: &mut Builder, invoke: Value) {
    let block = builder.block_of(invoke);
    let (normal, values) = (builder.successor(block, 0), edge_values(builder, block, 0));
    builder.set_op(invoke, Op::Call);
    builder.remove_terminator(block);
    builder.seek(Cursor::End(block));
    builder.jump(normal);
    push_edge_values(builder, normal, &values);
    builder.seek(Cursor::Before(invoke));
}

struct Site<'s, 'e> {
    chip: &'s Subtarget,
    facts: &'s Facts,
    emitter: &'e Emitter<'e>,
    name: &'s str,
    ty: Type,
    operands: &'s [Expr<'e>],
}

impl<'e> Site<'_, 'e> {
    fn row(&self) -> Option<I> {
        let name = self.name.strip_prefix("llvm.amdgcn.")?;
        let &(_, mnemonic) = DIRECT.iter().find(|each| is_overload(name, each.0))?;
        let suffix = match self.operands.first().map(|first| first.ty) {
            _ if !mnemonic.ends_with('_') => "",
            Some(Type::F16) => "f16",
            Some(Type::F32) => "f32",
            Some(Type::F64) => "f64",
            _ => return None,
        };
        ROWS.iter().find(|row| row.name.strip_prefix(mnemonic) == Some(suffix)).map(|row| row.id)
    }

    fn special(&self, special: Special, ty: Type, operands: &[Expr<'e>]) -> Expr<'e> {
        custom(self.emitter, Intrinsic::Special(special), ty, operands)
    }

    fn operand(&self, index: usize) -> Option<Expr<'e>> {
        self.operands.get(index).copied()
    }

    fn int(&self, value: u32) -> Option<Expr<'e>> {
        self.ty.is_int().then(|| self.emitter.int(self.ty, value.into()))
    }

    fn input(&self, input: Input, ty: Type) -> Option<Expr<'e>> {
        let extent = input.item_dimension().map(|dimension| self.facts.limits.extents[dimension]);
        if !(ty.is_int() || ty.is_ptr())
            || self.emitter.module.layout.scalar_bits(ty) != 32 * u32::from(input.width())
        {
            return None;
        } else if extent == Some(1) || input == Input::Arguments && !self.facts.is_kernel {
            return Some(self.emitter.with(|builder| builder.zero(ty)));
        }
        let value = custom(self.emitter, Intrinsic::Input(input), ty, &[]);
        self.emitter
            .builder()
            .set_variant(value.value, extent.map_or(0, |extent| (extent - 1).ilog2() as u8 + 1));
        Some(value)
    }

    fn lower(&self, row: impl FnOnce() -> Option<I>) -> Option<Expr<'e>> {
        let (emitter, ty) = (self.emitter, self.ty);
        if let Some(input) = Input::ALL.into_iter().find(|input| input.intrinsic() == self.name) {
            return self.input(input, ty);
        }
        let Some(name) = self.name.strip_prefix("llvm.amdgcn.") else { return self.lower_general() };
        let is = |stem: &str| is_overload(name, stem);
        Some(match name {
            "s.barrier" => self.special(Special::Barrier, Type::VOID, &[]),
            "wave.barrier" | "sched.barrier" | "sched.group.barrier" | "iglp.opt" | "unreachable" => {
                self.special(Special::CompilerFence, Type::VOID, &[])
            }
            "endpgm" => self.special(Special::EndProgram, Type::VOID, &[]),
            "wavefrontsize" => self.int(64)?,
            "groupstaticsize" => self.int(self.facts.lds_bytes)?,
            "is.shared" | "is.private" => {
                let pointer = self.operand(0).filter(|pointer| pointer.ty == Type::PTR)?;
                lies_in(pointer, if name == "is.shared" { space::LOCAL } else { space::PRIVATE })
            }
            "mul.u24.i64" | "mul.i24.i64" => {
                let low = |each: Expr<'e>| {
                    if name == "mul.u24.i64" { each.zext_in_reg(24) } else { each.sext_in_reg(24) }
                };
                low(self.operand(0)?).resize(Type::I64, true) * low(self.operand(1)?).resize(Type::I64, true)
            }
            _ if is("ballot") => self.ballot(self.operand(0)?)?,
            _ if is("inverse.ballot") => self.special(
                Special::InverseBallot,
                Type::I1,
                &[self.operand(0).filter(|mask| mask.ty == Type::I64)?],
            ),
            _ if is("icmp") || is("fcmp") => {
                // The predicate has LLVM's number.
                let (left, right, code) =
                    (self.operand(0)?, self.operand(1)?, self.operand(2)?.constant()? as usize);
                let holds = match left.ty.is_float() {
                    true => FloatPredicate::ALL.get(code).map(|&predicate| left.fcmp(predicate, right)),
                    false => IntPredicate::ALL
                        .get(code.wrapping_sub(32))
                        .map(|&predicate| left.compare(predicate, right)),
                };
                holds.map_or(self.int(0), |holds| self.ballot(holds))?
            }
            _ if is("readfirstlane") => {
                self.each_word(Special::ReadFirstLane, self.operands.get(..1)?, None)?
            }
            _ if is("readlane") => {
                self.each_word(Special::ReadLane, self.operands.get(..1)?, Some(self.operand(1)?))?
            }
            _ if is("writelane") => self.each_word(
                Special::WriteLane,
                &[self.operand(0)?, self.operand(2)?],
                Some(self.operand(1)?),
            )?,
            _ if (is("update.dpp") || is("mov.dpp")) && self.chip.has(DPP) => {
                let (values, controls) =
                    self.operands.split_at_checked(self.operands.len().checked_sub(4)?)?;
                let [control, rows, banks, bound] = [0, 1, 2, 3].map(|index| controls[index].constant());
                let is_known = |control: &u64| matches!(control, 0..=0xff | 0x101..=0x10f | 0x111..=0x11f | 0x121..=0x130 | 0x134 | 0x138 | 0x13c | 0x140..=0x143);
                let word =
                    control.filter(is_known)? | (bound? & 1) << 11 | (banks? & 15) << 16 | (rows? & 15) << 20;
                self.each_word(
                    Special::UpdateDpp,
                    &[*values.first()?, *values.last()?],
                    Some(emitter.int(Type::I32, word as i64)),
                )?
            }
            _ => self.direct(row()?)?,
        })
    }

    fn lower_general(&self) -> Option<Expr<'e>> {
        let is = |stem: &str| is_overload(self.name, stem);
        let timer = |id: I| {
            Some(custom(self.emitter, Intrinsic::Row(id), Type::I64, &[])).filter(|_| id.is_on(self.chip))
        };
        Some(match self.name {
            "llvm.trap" | "llvm.ubsantrap" => self.special(Special::Trap, Type::VOID, &[]),
            "llvm.debugtrap" if self.chip.runtime == Runtime::Hsa => {
                instruction(I::s_trap, Type::VOID, &[self.emitter.int(Type::I32, 3)])
            }
            "llvm.debugtrap" => self.special(Special::CompilerFence, Type::VOID, &[]),
            "llvm.readcyclecounter" => timer(I::s_memtime)?,
            "llvm.readsteadycounter" => timer(I::s_memrealtime).or(self.int(0))?,
            // Threads meet again as early as they can, whatever the tokens say.
            name if name.starts_with("llvm.experimental.convergence.") => {
                self.emitter.with(|builder| builder.undef(Type::TOKEN))
            }
            _ if is("llvm.read_register") || is("llvm.read_volatile_register") => {
                let node = self.emitter.builder().as_metadata(self.operand(0)?.value)?;
                let lanes = self.special(Special::Ballot, Type::I64, &[self.emitter.int(Type::I1, 1)]);
                match self.emitter.module.metadata.node(node).operands.first()?.as_str()? {
                    "exec" => lanes,
                    "exec_lo" => halves(lanes)[0],
                    "exec_hi" => halves(lanes)[1],
                    _ => return None,
                }
            }
            _ if is("llvm.prefetch") => self.special(Special::CompilerFence, Type::VOID, &[]),
            _ if is("llvm.stacksave") && self.ty == Type::ptr(space::PRIVATE) => {
                self.special(Special::StackSave, self.ty, &[])
            }
            _ if is("llvm.stackrestore") && self.operand(0)?.ty == Type::ptr(space::PRIVATE) => {
                self.special(Special::StackRestore, Type::VOID, self.operands)
            }
            name => {
                // Nine words at the start of the arguments, on the runtimes that provide them.
                let (kind, dimension) = name
                    .strip_prefix("llvm.r600.read.")
                    .filter(|_| self.chip.runtime != Runtime::Hsa)?
                    .rsplit_once('.')?;
                let index =
                    3 * ["ngroups", "global.size", "local.size"].iter().position(|each| *each == kind)?
                        + ["x", "y", "z"].iter().position(|each| *each == dimension)?;
                let address =
                    self.input(Input::Arguments, Type::ptr(space::CONSTANT))?.offset(4 * index as i64);
                self.emitter.load(Type::I32, address, Access::aligned(4))
            }
        })
    }

    fn ballot(&self, condition: Expr<'e>) -> Option<Expr<'e>> {
        (condition.ty == Type::I1 && self.ty.is_int())
            .then(|| self.special(Special::Ballot, Type::I64, &[condition]).to(self.ty))
    }

    /// Applies a cross-lane operation to each 32 bits of values of any size.
    fn each_word(&self, special: Special, values: &[Expr<'e>], last: Option<Expr<'e>>) -> Option<Expr<'e>> {
        let (ty, layout) = (self.ty, &self.emitter.module.layout);
        if ty.is_compound()
            || ty.is_void()
            || values.iter().any(|each| each.ty != ty)
            || last.is_some_and(|last| last.ty != Type::I32)
        {
            return None;
        }
        let (bits, integers) = (layout.total_bits(ty), ty.with_element(Type::int(layout.scalar_bits(ty))));
        let padded = Some(bits.next_multiple_of(32)).filter(|&bits| bits <= Type::MAX_BITS).map(Type::int)?;
        let is_pointer = ty.element().is_ptr();
        let to_bits = |each: &Expr<'e>| {
            if is_pointer { each.cast(Op::PtrToInt, integers) } else { *each }.to_bits().to(padded)
        };
        let values: SmallVec<[Expr; 2]> = values.iter().map(to_bits).collect();
        let mut all = self.emitter.int(padded, 0);
        for start in (0..bits).step_by(32) {
            let words: SmallVec<[Expr; 3]> =
                values.iter().map(|&each| (each >> start).to(Type::I32)).chain(last).collect();
            all = all | self.special(special, Type::I32, &words).to(padded) << start;
        }
        let all = all.to(Type::int(bits));
        Some(if is_pointer { all.bits_as(integers).cast(Op::IntToPtr, ty) } else { all.bits_as(ty) })
    }

    fn direct(&self, id: I) -> Option<Expr<'e>> {
        let (row, ty, mut operands) = (id.row(), self.ty, SmallVec::<[Expr; 4]>::from_slice(self.operands));
        if !id.is_on(self.chip) {
            let (value, is_single) = (
                self.operand(0).filter(|_| matches!(id, I::v_rsq_clamp_f32 | I::v_rsq_clamp_f64))?,
                ty == Type::F32,
            );
            let greatest = if is_single { f32::MAX.into() } else { f64::MAX };
            let root = instruction(if is_single { I::v_rsq_f32 } else { I::v_rsq_f64 }, value.ty, &[value]);
            return Some(
                root.binary(Op::MinNum, real(root, greatest)).binary(Op::MaxNum, real(root, -greatest)),
            );
        }
        if matches!(id, I::v_div_scale_f32 | I::v_div_scale_f64) {
            let (dividend, divisor) = (self.operand(0)?, self.operand(1)?);
            operands = smallvec::smallvec![
                if self.operand(2)?.constant()? == 1 { dividend } else { divisor },
                divisor,
                dividend
            ];
        }
        let sources = &row.fields[row.result_count()..];
        let fits = |(field, each): (&Field, &Expr)| match field {
            Field::K16 => each.constant().is_some(),
            Field::Vcc => each.ty == Type::I1,
            _ => {
                !each.ty.is_compound()
                    && !each.ty.is_vector()
                    && each.bits().div_ceil(32) == field.width().into()
            }
        };
        let is_lane_move = row.format == crate::instructions::Format::Ds
            && operands.len() == 2
            && operands.iter().all(|each| each.ty == Type::I32);
        if !is_lane_move && (sources.len() != operands.len() || !sources.iter().zip(&operands).all(fits)) {
            return None;
        }
        let result = |ty: Type| custom(self.emitter, Intrinsic::Row(id), ty, &operands);
        Some(if ty.is_vector() && self.emitter.module.layout.total_bits(ty) == 32 {
            result(Type::I32).bits_as(ty)
        } else {
            result(ty)
        })
    }
}
