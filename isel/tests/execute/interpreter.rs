//! Runs a function in the legal form. It shares no arithmetic with the compiler, enforces the machine's
//! alignments, and gives junk wherever a value is undefined.

use cranelift_entity::EntityRef;
use smallvec::{SmallVec, smallvec};
use xllc_backend::lowering::TargetLowering;
use xllc_ir::{Body, ConstantKind, IntPredicate, Module, Op, RmwOp, Type, Value};

use crate::harness::{INPUT_BYTES, OUTPUT_BYTES};
use crate::machines::Kind;
use crate::wide_unit::{MASK_BITS, MASKED_LOAD, PERMUTE};

/// A vector's lanes, the parts of an illegal value, or one scalar.
type Words = SmallVec<[u64; 4]>;

const JUNK: u64 = 0xa5c3_96e1_5a3c_691e;
const INPUT: usize = 256;
const OUTPUT: usize = 512;

fn low(word: u64, bits: u32) -> u64 {
    word << (64 - bits) >> (64 - bits)
}

fn signed(word: u64, bits: u32) -> i64 {
    (word as i64) << (64 - bits) >> (64 - bits)
}

fn real(word: u64, ty: Type) -> f64 {
    if ty == Type::F32 { f32::from_bits(word as u32).into() } else { f64::from_bits(word) }
}

fn unreal(value: f64, ty: Type) -> u64 {
    if ty == Type::F32 { (value as f32).to_bits().into() } else { value.to_bits() }
}

fn from_half(bits: u64) -> f64 {
    let (exponent, fraction) = ((bits >> 10 & 31) as i32, (bits & 1023) as f64);
    let magnitude = match exponent {
        31 if fraction == 0.0 => f64::INFINITY,
        31 => f64::NAN,
        0 => fraction * 2f64.powi(-24),
        _ => (1024.0 + fraction) * 2f64.powi(exponent - 25),
    };
    if bits >> 15 & 1 == 0 { magnitude } else { -magnitude }
}

fn to_half(value: f64) -> u64 {
    let exponent = ((value.to_bits() >> 52 & 2047) as i32 - 1023).max(-14);
    let steps = (value.abs() * 2f64.powi(10 - exponent.min(16))).round_ties_even().min(1e6) as u64;
    let magnitude = if value.is_nan() {
        0x7e00
    } else {
        (((exponent as u64).wrapping_add(14) << 10) + steps).min(0x7c00)
    };
    magnitude | u64::from(value.is_sign_negative()) << 15
}

struct Machine<'a> {
    module: &'a Module,
    body: &'a Body,
    kind: Kind,
    values: Vec<Words>,
    memory: Vec<u8>,
}

pub fn run(module: &Module, body: &Body, kind: Kind, input: &[u8]) -> Result<Vec<u8>, String> {
    let values = vec![Words::new(); body.value_count()];
    let mut machine = Machine { module, body, kind, values, memory: vec![0; OUTPUT + OUTPUT_BYTES] };
    machine.memory[INPUT..INPUT + INPUT_BYTES].copy_from_slice(input);
    (machine.values[0], machine.values[1]) = (smallvec![INPUT as u64], smallvec![OUTPUT as u64]);
    let mut block = body.entry();
    for _ in 0..1_000_000 {
        for value in body
            .instructions(block)
            .filter(|&each| body.op(each) != Op::Phi && !body.op(each).is_terminator())
        {
            machine.values[value.index()] = machine.execute(value)?;
        }
        let end = body.terminator(block);
        let taken = match body.op(end) {
            Op::Ret => return Ok(machine.memory[OUTPUT..OUTPUT + OUTPUT_BYTES].to_vec()),
            Op::Jump => 0,
            Op::Branch => 1 - machine.word(end, 0),
            Op::JumpTable => machine.word(end, 0),
            op => return Err(format!("reached `{}`", op.name())),
        };
        let edge = *body.outgoing(block).get(taken as usize).ok_or("a jump beyond its table")?;
        let moves: Vec<_> =
            body.phis(edge.block).map(|phi| (phi, machine.operand(phi, edge.index as usize))).collect();
        moves.into_iter().for_each(|(phi, words)| machine.values[phi.index()] = words);
        block = edge.block;
    }
    Err("does not end".into())
}

impl Machine<'_> {
    fn bits(&self, ty: Type) -> u32 {
        self.module.layout.scalar_bits(ty)
    }

    fn operand(&self, user: Value, index: usize) -> Words {
        let value = self.body.operand(user, index);
        let ty = self.body.ty(value);
        match self.body.op(value) {
            Op::Const => smallvec![self.body.as_bits(value).unwrap()],
            Op::Undef | Op::Poison => smallvec![low(JUNK, self.bits(ty)); ty.lanes() as usize],
            Op::Composite => {
                let lane = |lane| match self
                    .body
                    .as_composite(value)
                    .unwrap()
                    .member(self.module, lane)
                    .unwrap()
                    .kind
                {
                    ConstantKind::Bits(bits) => bits,
                    _ => low(JUNK, self.bits(ty)),
                };
                (0..ty.lanes().into()).map(lane).collect()
            }
            _ => self.values[value.index()].clone(),
        }
    }

    fn word(&self, user: Value, index: usize) -> u64 {
        self.operand(user, index)[0]
    }

    /// An operand of any scalar type of up to 128 bits.
    fn whole(&self, user: Value, index: usize) -> u128 {
        let parts = self.kind.parts(self.module, self.body.ty(self.body.operand(user, index)));
        self.operand(user, index)
            .iter()
            .zip(parts)
            .map(|(&word, part)| u128::from(low(word, part.bits)) << (8 * part.offset))
            .sum()
    }

    fn split(&self, whole: u128, ty: Type) -> Words {
        let word = |part: &xllc_backend::lowering::Part| {
            let junk = JUNK.checked_shl(part.bits).unwrap_or(0);
            low(low((whole >> (8 * part.offset)) as u64, part.bits) | junk, self.bits(part.ty))
        };
        self.kind.parts(self.module, ty).iter().map(word).collect()
    }

    fn bytes(&mut self, address: u64, count: usize) -> Result<&mut [u8], String> {
        let range = address as usize..(address as usize).saturating_add(count);
        self.memory
            .get_mut(range)
            .filter(|_| address >= INPUT as u64)
            .ok_or(format!("no memory at {address}"))
    }

    fn access(&mut self, value: Value) -> Result<Words, String> {
        let (body, op, address) = (self.body, self.body.op(value), self.word(value, 0));
        let (ty, access) = (body.accessed_type(value), body.access(value));
        let (size, bits) = (self.module.store_size(ty), self.bits(ty));
        if address % access.align() != 0 || !self.kind.allows_access(0, size, access.align()) || bits % 8 != 0
        {
            return Err(format!("an access of {ty} at {address}, with alignment {}", access.align()));
        }
        let lanes = self.bytes(address, size as usize)?.chunks(bits as usize / 8);
        let old: Words =
            lanes.map(|lane| lane.iter().rfold(0, |word, &byte| word << 8 | u64::from(byte))).collect();
        let is_expected = op == Op::CmpXchg && old[0] == self.word(value, 1);
        let new = match op {
            Op::Store => self.operand(value, 1),
            Op::CmpXchg if is_expected => self.operand(value, 2),
            Op::AtomicRmw if body.rmw_op(value) == RmwOp::Add => {
                smallvec![old[0].wrapping_add(self.word(value, 1))]
            }
            Op::AtomicRmw => return Err("an atomic operation that the machine lacks".into()),
            _ => old.clone(),
        };
        let new: Vec<u8> =
            new.iter().flat_map(|word| word.to_le_bytes().into_iter().take(bits as usize / 8)).collect();
        self.bytes(address, size as usize)?.copy_from_slice(&new);
        Ok(match op {
            Op::CmpXchg => smallvec![old[0], is_expected.into()],
            _ if access.signed => smallvec![low(signed(old[0], bits) as u64, self.bits(body.ty(value)))],
            _ => old,
        })
    }

    fn execute(&mut self, value: Value) -> Result<Words, String> {
        let (op, ty) = (self.body.op(value), self.body.ty(value));
        let all = |machine: &Self| {
            (0..machine.body.operand_count(value))
                .map(|at| machine.operand(value, at))
                .collect::<SmallVec<[Words; 3]>>()
        };
        Ok(match op {
            _ if op.is_access() => self.access(value)?,
            Op::Fence => Words::new(),
            Op::Call => self.call(value)?,
            Op::Alloca => {
                let start = self.memory.len().next_multiple_of(self.body.alloca_align(value) as usize);
                let size = self.module.size_of(self.body.element_type(value)) * self.word(value, 0);
                self.memory.resize(start + size as usize, JUNK as u8);
                smallvec![start as u64]
            }
            Op::Pack | Op::BuildVector | Op::Freeze => all(self).into_iter().flatten().collect(),
            Op::Part | Op::ExtractElement => smallvec![self.operand(value, 0)[self.word(value, 1) as usize]],
            Op::InsertElement => {
                let mut lanes = self.operand(value, 0);
                lanes[self.word(value, 2) as usize] = self.word(value, 1);
                lanes
            }
            Op::Select => {
                let operands = all(self);
                let is_set = |lane: usize| *operands[0].get(lane).unwrap_or(&operands[0][0]) as usize;
                (0..operands[1].len()).map(|lane| operands[2 - is_set(lane)][lane]).collect()
            }
            Op::Bitcast => {
                let (from, source) =
                    (self.bits(self.body.ty(self.body.operand(value, 0))), self.operand(value, 0));
                let bit = |at: u32| source[(at / from) as usize] >> (at % from) & 1;
                let lane =
                    |lane: u32| (0..self.bits(ty)).map(|at| bit(lane * self.bits(ty) + at) << at).sum();
                (0..ty.lanes()).map(lane).collect()
            }
            Op::Custom => self.unit_operation(value, &all(self))?,
            _ => {
                let operands = all(self);
                let lane = |lane: usize| {
                    let words = [0, 1, 2]
                        .map(|at| operands.get(at).map_or(0, |words| *words.get(lane).unwrap_or(&words[0])));
                    self.compute(value, words).map(|word| low(word, self.bits(ty)))
                };
                (0..ty.lanes() as usize).map(lane).collect::<Result<_, _>>()?
            }
        })
    }

    fn unit_operation(&mut self, value: Value, operands: &[Words]) -> Result<Words, String> {
        let (id, ty) = (self.body.as_custom(value).unwrap().id, self.body.ty(value));
        if id == PERMUTE.id {
            return Ok(operands[1].iter().map(|&pick| operands[0][pick as usize]).collect());
        } else if id == MASK_BITS.id {
            let lanes = operands[0].iter().skip(32 * operands[1][0] as usize).take(32);
            return Ok(smallvec![lanes.enumerate().map(|(at, lane)| lane << at).sum()]);
        }
        let (size, mut loaded) = (128 / operands[1].len(), Words::new());
        for (index, &is_on) in operands[1].iter().enumerate() {
            let address = operands[0][0] + (index * size) as u64;
            if is_on == 0 {
                loaded.push(low(JUNK, 8 * size as u32));
            } else if id == MASKED_LOAD.id {
                loaded.push(
                    self.bytes(address, size)?.iter().rfold(0, |word, &byte| word << 8 | u64::from(byte)),
                );
            } else {
                self.bytes(address, size)?.copy_from_slice(&operands[2][index].to_le_bytes()[..size]);
            }
        }
        Ok(if ty.is_void() { Words::new() } else { loaded })
    }

    fn compute(&self, value: Value, [a, b, c]: [u64; 3]) -> Result<u64, String> {
        use Op::*;
        let (op, ty) = (self.body.op(value), self.body.ty(value).element());
        let from = self.body.ty(self.body.operand(value, 0)).element();
        let bits = self.bits(from);
        let (signed_a, signed_b, [x, y, z]) =
            (signed(a, bits), signed(b, bits), [a, b, c].map(|word| real(word, from)));
        let joined = u128::from(a) << bits | u128::from(b);
        let converted =
            |least: f64, limit: f64, word: u64| if x.trunc() >= least && x < limit { word } else { JUNK };
        let half_range = 2f64.powi(self.bits(ty) as i32 - 1);
        Ok(match op {
            Add | PtrAdd => a.wrapping_add(b),
            Sub => a.wrapping_sub(b),
            Mul => a.wrapping_mul(b),
            UDiv | SDiv | URem | SRem if b == 0 => return Err("a division by zero".into()),
            UDiv => a / b,
            URem => a % b,
            SDiv => signed_a.wrapping_div(signed_b) as u64,
            SRem => signed_a.wrapping_rem(signed_b) as u64,
            Shl | LShr | AShr if b >= bits.into() => JUNK,
            Shl => a << b,
            LShr => a >> b,
            AShr => (signed_a >> b) as u64,
            And => a & b,
            Or => a | b,
            Xor => a ^ b,
            Trunc | ZExt | PtrToInt | IntToPtr => a,
            SExt => signed_a as u64,
            SExtInReg => signed(a, b as u32) as u64,
            Pair => a | b << bits,
            SMin => signed_a.min(signed_b) as u64,
            SMax => signed_a.max(signed_b) as u64,
            UMin => a.min(b),
            UMax => a.max(b),
            Abs => signed_a.unsigned_abs(),
            MulHiU => ((u128::from(a) * u128::from(b)) >> bits) as u64,
            MulHiS => ((i128::from(signed_a) * i128::from(signed_b)) >> bits) as u64,
            Fshl => (joined << (c % u64::from(bits)) >> bits) as u64,
            Fshr => (joined >> (c % u64::from(bits))) as u64,
            Ctlz | Cttz if a == 0 && b == 1 => JUNK,
            Ctlz => (a.leading_zeros() + bits - 64).into(),
            Cttz => a.trailing_zeros().min(bits).into(),
            Ctpop => a.count_ones().into(),
            BitReverse => a.reverse_bits() >> (64 - bits),
            ICmp => {
                let predicate = self.body.int_predicate(value);
                let order =
                    if predicate.name().starts_with('s') { signed_a.cmp(&signed_b) } else { a.cmp(&b) };
                use IntPredicate::*;
                u64::from(match predicate {
                    Eq => order.is_eq(),
                    Ne => order.is_ne(),
                    Ugt | Sgt => order.is_gt(),
                    Uge | Sge => order.is_ge(),
                    Ult | Slt => order.is_lt(),
                    Ule | Sle => order.is_le(),
                })
            }
            FCmp => {
                let outcome = x.partial_cmp(&y).map_or(3, |order| [2, 0, 1][(order as i32 + 1) as usize]);
                u64::from(self.body.float_predicate(value) as u8 >> outcome & 1)
            }
            FNeg => a ^ 1 << (bits - 1),
            FAdd => unreal(x + y, ty),
            FSub => unreal(x - y, ty),
            FMul => unreal(x * y, ty),
            FDiv => unreal(x / y, ty),
            Sqrt => unreal(x.sqrt(), ty),
            FTrunc => unreal(x.trunc(), ty),
            MinNum => unreal(x.min(y), ty),
            MaxNum => unreal(x.max(y), ty),
            Fma if ty == Type::F32 => (x as f32).mul_add(y as f32, z as f32).to_bits().into(),
            Fma => x.mul_add(y, z).to_bits(),
            FpExt | FpTrunc => unreal(x, ty),
            FpToSi => converted(-half_range, half_range, x as i64 as u64),
            FpToUi => converted(0.0, 2.0 * half_range, x as u64),
            SiToFp => from_integer(signed_a.unsigned_abs().into(), signed_a < 0, ty),
            UiToFp => from_integer(a.into(), false, ty),
            _ => return Err(format!("the interpreter has no `{}`", op.name())),
        })
    }

    fn call(&mut self, call: Value) -> Result<Words, String> {
        let name = self.body.as_external(self.body.operand(call, 0)).ok_or("a call of no helper")?;
        let (ty, from) = (self.body.ty(call), self.body.ty(self.body.operand(call, 1)));
        let [a, b, c] =
            [1, 2, 3].map(|at| if at < self.body.operand_count(call) { self.whole(call, at) } else { 0 });
        let [signed_a, signed_b] =
            [a, b].map(|whole| (whole as i128) << (128 - self.bits(from)) >> (128 - self.bits(from)));
        let (x, y) = (real(a as u64, from), real(b as u64, from));
        let is = |prefix: &str| name.starts_with(prefix);
        let float = |value: f64| u128::from(unreal(value, ty));
        let result = match name {
            "memcpy" | "memmove" | "memset" => {
                let bytes = if name == "memset" {
                    vec![b as u8; c as usize]
                } else {
                    self.bytes(b as u64, c as usize)?.to_vec()
                };
                self.bytes(a as u64, c as usize)?.copy_from_slice(&bytes);
                return Ok(Words::new());
            }
            "__divsf3" | "__divdf3" => float(x / y),
            "__extendhfsf2" => float(from_half(a as u64)),
            "__truncsfhf2" | "__truncdfhf2" => to_half(x).into(),
            _ if is("__udiv") => a / b,
            _ if is("__umod") => a % b,
            _ if is("__div") => (signed_a / signed_b) as u128,
            _ if is("__mod") => (signed_a % signed_b) as u128,
            _ if is("__floatun") => from_integer(a, false, ty).into(),
            _ if is("__float") => from_integer(signed_a.unsigned_abs(), signed_a < 0, ty).into(),
            _ if is("__fixuns") => x as u128,
            _ if is("__fix") => x as i128 as u128,
            _ if is("fmod") => float(x % y),
            _ if is("floor") => float(x.floor()),
            _ if is("ceil") => float(x.ceil()),
            _ if is("trunc") => float(x.trunc()),
            _ if is("round") => float(x.round()),
            _ if is("rint") => float(x.round_ties_even()),
            _ => return Err(format!("the interpreter has no `{name}`")),
        };
        Ok(self.split(result, ty))
    }
}

fn from_integer(magnitude: u128, negative: bool, ty: Type) -> u64 {
    let rounded = if ty == Type::F32 { (magnitude as f32).into() } else { magnitude as f64 };
    unreal(if negative { -rounded } else { rounded }, ty)
}
