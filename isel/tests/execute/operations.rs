//! Every operation on odd, wide and vector types, on values from the edges of their ranges.

use crate::harness::{self, Random, Suite};
use crate::machines::{KINDS, Machine};

const TRIALS: usize = 24;

#[derive(Clone, Copy, PartialEq)]
struct Ty {
    /// The name of a float type, and the bits of its fraction.
    float: Option<(&'static str, u32)>,
    bits: u32,
    /// 0 for a scalar.
    lanes: u32,
}

const fn int(bits: u32, lanes: u32) -> Ty {
    Ty { float: None, bits, lanes }
}

const HALF: Ty = Ty { float: Some(("half", 10)), bits: 16, lanes: 0 };
const FLOAT: Ty = Ty { float: Some(("float", 23)), bits: 32, lanes: 0 };
const DOUBLE: Ty = Ty { float: Some(("double", 52)), bits: 64, lanes: 0 };
const FLOATS: [Ty; 6] = [HALF, FLOAT, DOUBLE, HALF.times(2), FLOAT.times(6), DOUBLE.times(3)];
const SCALARS: [u32; 12] = [1, 7, 8, 16, 24, 32, 33, 64, 65, 96, 128, 200];
const VECTORS: [Ty; 6] = [int(1, 8), int(8, 3), int(16, 5), int(32, 5), int(64, 2), int(24, 2)];

impl Ty {
    const fn times(self, lanes: u32) -> Ty {
        Ty { lanes, ..self }
    }

    fn of(self, bits: u32) -> Ty {
        int(bits, self.lanes)
    }

    /// The type in which its values lie in memory.
    fn stored(self) -> Ty {
        Ty { bits: self.bits.next_power_of_two().max(8), ..self }
    }

    fn constant(self, value: impl std::fmt::Display) -> String {
        if self.lanes == 0 { value.to_string() } else { format!("splat ({} {value})", self.times(0)) }
    }

    fn edge_value(self, random: &mut Random) -> Vec<bool> {
        let (bits, cut) = (self.bits, random.below(self.bits + 1));
        let pattern = random.below(7);
        let mut value: Vec<bool> = (0..self.stored().bits)
            .map(|bit| match pattern {
                0 => bit < cut,
                1 => bit == cut || bit == cut / 2 && cut % 3 == 0,
                2 => bit >= cut,
                3 => bit < cut && random.below(2) == 0,
                4 => bit >= cut || random.below(2) == 0,
                5 => (bit + 1 == bits) == (cut % 2 == 0) && cut % 3 != 0,
                _ => random.below(2) == 0,
            })
            .collect();
        if let Some((_, fraction)) = self.float {
            let all = (1 << (bits - 1 - fraction)) - 1;
            let near = [
                all / 2 + random.below(5) - 2,
                (all / 2 + random.below(70)).min(all),
                random.below(all),
                random.below(3),
            ];
            let exponent =
                random.pick(&[0, all, all - 1, near[0], near[0], near[1], near[1], near[2], near[3]]);
            (fraction..bits - 1).for_each(|bit| value[bit as usize] = exponent >> (bit - fraction) & 1 != 0);
            value[bits as usize - 1] = random.below(2) == 0;
            // Signalling NaNs have no single right answer.
            value[fraction as usize - 1] |= exponent == all && value[..fraction as usize].contains(&true);
        }
        value
    }
}

impl std::fmt::Display for Ty {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        match (self.lanes, self.float) {
            (0, Some((name, _))) => write!(out, "{name}"),
            (0, None) => write!(out, "i{}", self.bits),
            (lanes, _) => write!(out, "<{lanes} x {}>", self.times(0)),
        }
    }
}

fn integers() -> impl Iterator<Item = Ty> {
    SCALARS.map(|bits| int(bits, 0)).into_iter().chain(VECTORS)
}

#[derive(Default)]
struct Table {
    suite: Suite,
    types: Vec<Ty>,
}

impl Table {
    /// `body` makes `%r` from `%a`, `%b` and `%c`, which have type `t`.
    fn add(&mut self, t: Ty, result: Ty, body: &str) {
        let (stored, mut text) = (t.stored(), String::new());
        for (name, offset) in [("a", 0), ("b", 64), ("c", 128)]
            .into_iter()
            .filter(|(name, _)| body.contains(&format!("%{name}")))
        {
            let cast = if stored == t { "bitcast" } else { "trunc" };
            text += &format!(
                "%p{name} = getelementptr i8, ptr %in, i32 {offset}\n%w{name} = load {stored}, ptr %p{name}, align 64\n"
            );
            text += &format!("%{name} = {cast} {stored} %w{name} to {t}\n");
        }
        let (kept, flag) = (result.stored(), result.of(1));
        text += &match result.float {
            Some(_) => format!(
                "{body}\n%nan = fcmp uno {result} %r, %r\n%kept = select {flag} %nan, {result} {}, {result} %r",
                result.constant("7.0")
            ),
            None => format!(
                "{body}\n%kept = {} {result} %r to {kept}",
                if kept == result { "bitcast" } else { "zext" }
            ),
        };
        if !self.types.contains(&t) {
            let mut random = Random(self.types.len() as u64);
            let mut bytes: Vec<u8> = Vec::new();
            for slot in 0..3 * TRIALS {
                let bits: Vec<bool> =
                    (0..512 / stored.bits).flat_map(|_| t.edge_value(&mut random)).collect();
                match slot % 3 > 0 && random.below(8) == 0 {
                    true => bytes.extend_from_within(bytes.len() - 64..),
                    false => bytes.extend(
                        bits.chunks(8).map(|byte| byte.iter().rfold(0, |all, &bit| all << 1 | u8::from(bit))),
                    ),
                }
            }
            self.types.push(t);
            self.suite.inputs.push(bytes);
        }
        let inputs = self.types.iter().position(|&each| each == t).unwrap();
        self.suite.cases.push((format!("{text}\nstore {kept} %kept, ptr %out, align 64"), inputs));
    }

    fn call(&mut self, t: Ty, result: Ty, name: &str, count: usize, more: &str) {
        let arguments: Vec<String> =
            ["a", "b", "c"][..count].iter().map(|name| format!("{t} %{name}")).collect();
        self.add(t, result, &format!("%r = call {result} @llvm.{name}({}{more})", arguments.join(", ")));
    }
}

fn check(types: impl IntoIterator<Item = Ty>, family: impl Fn(&mut Table, Ty)) {
    let mut table = Table::default();
    types.into_iter().for_each(|t| family(&mut table, t));
    table.suite.check();
}

#[test]
fn arithmetic_and_shifts() {
    check(integers(), |table, t| {
        for op in ["add", "sub", "mul", "and", "or", "xor"] {
            table.add(t, t, &format!("%r = {op} {t} %a, %b"));
            table.add(t, t, &format!("%r = {op} {t} %a, {}", t.constant(if t.bits > 1 { -40 } else { 1 })));
        }
        for op in ["shl", "lshr", "ashr"].into_iter().filter(|_| t.bits > 1) {
            table.add(t, t, &format!("%n = urem {t} %b, {}\n%r = {op} {t} %a, %n", t.constant(t.bits)));
            for amount in [1, t.bits / 2, t.bits - 1] {
                table.add(t, t, &format!("%r = {op} {t} %a, {}", t.constant(amount)));
            }
        }
        // LLVM has no code for the wider ones.
        for op in ["fshl", "fshr"].into_iter().filter(|_| t.bits <= 128) {
            table.call(t, t, op, 3, "");
            table.call(t, t, op, 2, &format!(", {t} {}", t.constant(t.bits.min(5))));
            table.add(t, t, &format!("%r = call {t} @llvm.{op}({t} %a, {t} %a, {t} %b)"));
        }
    });
}

#[test]
fn divisions() {
    check(integers().filter(|t| t.bits > 1), |table, t| {
        for op in ["udiv", "urem", "sdiv", "srem"] {
            let (flag, one, three) = (t.of(1), t.constant(1), t.constant(3));
            let divisor = format!(
                "%n = add {t} %b, {one}\n%bad = icmp ule {t} %n, {one}\n%d = select {flag} %bad, {t} {three}, {t} %b"
            );
            table.add(t, t, &format!("{divisor}\n%r = {op} {t} %a, %d"));
            for divisor in [2, 7, 14, 10, 32, -3, -8].into_iter().filter(|_| t.bits <= 65) {
                table.add(t, t, &format!("%r = {op} {t} %a, {}", t.constant(divisor)));
            }
        }
    });
}

#[test]
fn compares() {
    check(integers().chain(FLOATS), |table, t| {
        let (op, all) = match t.float {
            Some(_) => ("fcmp", "oeq one olt oge ord ueq une ule ugt uno"),
            None => ("icmp", "eq ne ult ule ugt uge slt sle sgt sge"),
        };
        for predicate in all.split(' ') {
            table.add(t, t.of(1), &format!("%r = {op} {predicate} {t} %a, %b"));
            if t.float.is_none() && t.lanes == 0 {
                table.add(
                    t,
                    t.of(1),
                    &format!("%r = {op} {predicate} {t} %a, {}", -i32::from(predicate.ends_with(['t', 'q']))),
                );
            }
        }
        let predicate = if t.float.is_some() { "olt" } else { "slt" };
        table.add(
            t,
            t,
            &format!("%k = {op} {predicate} {t} %a, %b\n%r = select {} %k, {t} %c, {t} %a", t.of(1)),
        );
    });
}

#[test]
fn integer_intrinsics() {
    check(integers(), |table, t| {
        for name in
            ["ctpop", "bitreverse", "bswap"].into_iter().filter(|&name| name != "bswap" || t.bits % 16 == 0)
        {
            table.call(t, t, name, 1, "");
        }
        for name in ["ctlz", "cttz", "abs"] {
            table.call(t, t, name, 1, ", i1 false");
        }
        for name in ["smin", "smax", "umin", "umax", "sadd.sat", "uadd.sat", "ssub.sat", "usub.sat"] {
            table.call(t, t, name, 2, "");
        }
        for name in ["scmp", "ucmp"].into_iter().filter(|_| t.bits > 1) {
            table.call(t, t.of(8), name, 2, "");
        }
        for name in ["sadd", "uadd", "ssub", "usub", "smul", "umul"] {
            let pair = format!("{{{t}, {}}}", t.of(1));
            let call = format!("%p = call {pair} @llvm.{name}.with.overflow({t} %a, {t} %b)");
            let both = format!("%v = extractvalue {pair} %p, 0\n%o = extractvalue {pair} %p, 1");
            table.add(t, t, &format!("{call}\n{both}\n%r = select {} %o, {t} %c, {t} %v", t.of(1)));
        }
    });
}

#[test]
fn casts() {
    check(integers(), |table, t| {
        for to in [1, 8, 16, 32, 64, t.bits + 7].map(|bits| t.of(bits)).into_iter().filter(|&to| to != t) {
            for op in if to.bits < t.bits { &["trunc"][..] } else { &["sext", "zext"] } {
                table.add(t, to, &format!("%r = {op} {t} %a to {to}"));
            }
        }
        let total = t.bits * t.lanes.max(1);
        let others = [
            int(total, 0),
            int(8, total / 8),
            int(1, total.next_power_of_two()),
            int(16, total / 16),
            int(64, total / 64),
            FLOAT.times(total / 32),
            DOUBLE,
        ];
        for to in others.into_iter().filter(|to| to.bits * to.lanes.max(1) == total && to.lanes <= 32) {
            table.add(t, to, &format!("%r = bitcast {t} %a to {to}"));
            table.add(to, t, &format!("%r = bitcast {to} %a to {t}"));
        }
    });
}

#[test]
fn conversions() {
    check(
        [1, 8, 24, 32, 33, 64, 65, 128].map(|bits| int(bits, 0)).into_iter().chain([int(16, 2)]),
        |table, t| {
            for float in [HALF, FLOAT, DOUBLE].map(|each| each.times(t.lanes)) {
                for sign in ["s", "u"] {
                    table.add(t, float, &format!("%r = {sign}itofp {t} %a to {float}"));
                    table.call(float, t, &format!("fpto{sign}i.sat"), 1, "");
                }
            }
        },
    );
}

#[test]
fn floats() {
    check(FLOATS, |table, t| {
        for op in ["fadd", "fsub", "fmul", "fdiv", "frem"] {
            table.add(t, t, &format!("%r = {op} {t} %a, %b"));
        }
        table.add(t, t, &format!("%r = fneg {t} %a"));
        for name in ["fabs", "sqrt", "floor", "ceil", "trunc", "rint", "round"] {
            table.call(t, t, name, 1, "");
        }
        for name in ["copysign", "minimum", "maximum", "minimumnum", "maximumnum"] {
            table.call(t, t, name, 2, "");
        }
        for name in ["minnum", "maxnum"] {
            table.add(
                t,
                t,
                &format!("%m = call {t} @llvm.{name}({t} %a, {t} %b)\n%r = fadd {t} %m, zeroinitializer"),
            );
        }
        table.call(t, t, "fma", 3, "");
        for classes in [678, 345, 3, 96] {
            table.call(t, t.of(1), "is.fpclass", 1, &format!(", i32 {classes}"));
        }
        for to in [HALF, FLOAT, DOUBLE].map(|each| each.times(t.lanes)).into_iter().filter(|&to| to != t) {
            table.add(
                t,
                to,
                &format!("%r = {} {t} %a to {to}", if to.bits > t.bits { "fpext" } else { "fptrunc" }),
            );
        }
        if t.lanes == 0 {
            let shift = format!(
                "%n = load i8, ptr %in\n%e = sext i8 %n to i32\n%r = call {t} @llvm.ldexp({t} %b, i32 %e)"
            );
            table.add(t, t, &shift);
            table.add(
                t,
                t,
                &format!("%p = call {{{t}, i32}} @llvm.frexp({t} %a)\n%r = extractvalue {{{t}, i32}} %p, 0"),
            );
        }
    });
}

#[test]
fn lanes() {
    check(VECTORS.into_iter().chain([int(8, 24), int(32, 4), FLOAT.times(6), HALF.times(2)]), |table, t| {
        let (lane, count, mut random) = (t.times(0), t.lanes, Random(t.lanes.into()));
        let index = format!("%n = load i8, ptr %in\n%i = urem i8 %n, {count}");
        for (setup, at) in [(index.as_str(), "%i".to_owned()), ("", (count - 1).to_string())] {
            table.add(t, lane, &format!("{setup}\n%r = extractelement {t} %b, i8 {at}"));
            table.add(t, t, &format!("{setup}\n%e = extractelement {t} %c, i64 0\n%r = insertelement {t} %b, {lane} %e, i8 {at}"));
        }
        for length in [1, count, count + 3] {
            let mask: Vec<String> = (0..length).map(|_| format!("i32 {}", random.below(2 * count))).collect();
            table.add(
                t,
                t.times(length),
                &format!("%r = shufflevector {t} %a, {t} %b, <{length} x i32> <{}>", mask.join(", ")),
            );
        }
        let names =
            if t.float.is_some() { "fmaximum fminimum" } else { "add mul and or xor smin smax umin umax" };
        names.split(' ').for_each(|name| table.call(t, lane, &format!("vector.reduce.{name}"), 1, ""));
        for name in ["fadd", "fmul"].into_iter().filter(|_| t.float.is_some()) {
            table.add(t, lane, &format!("%r = call {lane} @llvm.vector.reduce.{name}({lane} 2.0, {t} %a)"));
        }
        let suffix = format!("v{count}{}{}", if t.float.is_some() { "f" } else { "i" }, t.bits);
        table.call(t, t, &format!("vector.reverse.{suffix}"), 1, "");
        if t.stored() == t && t.float.is_none() {
            let mask = format!("%k = icmp slt {t} %a, %b\n%spare = getelementptr i8, ptr %out, i32 64");
            let store = format!(
                "call void @llvm.masked.store.{suffix}.p0({t} %a, ptr align 8 %spare, {} %k)",
                t.of(1)
            );
            table.add(
                t,
                t,
                &format!(
                    "{mask}\n{store}\n%r = call {t} @llvm.masked.load.{suffix}.p0(ptr align 8 %pc, {} %k, {t} %c)",
                    t.of(1)
                ),
            );
        }
    });
}

#[test]
fn memory() {
    check(integers().chain(FLOATS).chain([int(8, 16), int(16, 8)]), |table, t| {
        let is_padded = t.bits * t.lanes.max(1) % 8 != 0;
        for align in [1, 2, 4, 16] {
            let places = format!(
                "%from = getelementptr i8, ptr %in, i32 {align}\n%to = getelementptr i8, ptr %out, i32 {}",
                64 + align
            );
            let source = if is_padded {
                format!("%v = freeze {t} %a")
            } else {
                format!("%v = load {t}, ptr %from, align {align}")
            };
            let round_trip = format!(
                "store {t} %v, ptr %to, align {align}\n%r = load volatile {t}, ptr %to, align {align}"
            );
            let wipe = if is_padded { "store i256 0, ptr %to, align 1" } else { "" };
            table.add(t, t, &format!("{places}\n{source}\n{round_trip}\n{wipe}"));
        }
        let whole = format!("{{i8, [2 x {t}], {{}}, i16}}");
        let made = format!(
            "%x = insertvalue {whole} zeroinitializer, {t} %a, 1, 1\n%y = insertvalue {whole} %x, {t} %b, 1, 0"
        );
        let moved =
            format!("%slot = alloca {whole}\nstore {whole} %y, ptr %slot\n%z = load {whole}, ptr %slot");
        table.add(t, t, &format!("{made}\n{moved}\n%r = extractvalue {whole} %z, 1, 1"));
    });
}

#[test]
fn block_moves() {
    check([int(8, 0)], |table, t| {
        for (length, align) in ["0", "3", "15", "40", "61", "%length"]
            .into_iter()
            .flat_map(|length| [1, 4, 16].map(|align| (length, align)))
        {
            let start = format!(
                "%n = and i8 %a, 63\n%length = zext i8 %n to i32\n%r = add i8 %n, 1\n%low = getelementptr i8, ptr %out, i32 16\n\
                 %high = getelementptr i8, ptr %low, i32 {align}\n%all = load i512, ptr %in\nstore i512 %all, ptr %low, align 16"
            );
            for (name, to, from) in
                [("memcpy", "%low", "%in"), ("memmove", "%low", "%high"), ("memmove", "%high", "%low")]
            {
                table.add(t, t, &format!("{start}\ncall void @llvm.{name}(ptr align {align} {to}, ptr align {align} {from}, i32 {length}, i1 false)"));
            }
            for byte in ["%b", "-86"] {
                table.add(t, t, &format!("{start}\ncall void @llvm.memset(ptr align {align} %high, i8 {byte}, i32 {length}, i1 false)"));
            }
        }
    });
}

#[test]
fn atomics() {
    check([8, 16, 32, 64].map(|bits| int(bits, 0)), |table, t| {
        let start = format!(
            "%near = getelementptr i8, ptr %out, i32 64\nstore i128 -3, ptr %near\n%p = getelementptr {t}, ptr %near, i32 1\nstore {t} %a, ptr %p"
        );
        for op in
            "xchg add sub and nand or xor min max umin umax uinc_wrap udec_wrap usub_cond usub_sat".split(' ')
        {
            table.add(t, t, &format!("{start}\n%r = atomicrmw {op} ptr %p, {t} %b seq_cst"));
        }
        for (field, result) in [t, t.of(1)].into_iter().enumerate() {
            table.add(t, result, &format!("{start}\n%x = cmpxchg ptr %p, {t} %b, {t} %c acq_rel acquire\n%r = extractvalue {{{t}, i1}} %x, {field}"));
        }
        table.add(t, t, &format!("{start}\nstore atomic {t} %b, ptr %p release, align {0}\n%r = load atomic {t}, ptr %pa acquire, align {0}", t.bits / 8));
    });
}

#[test]
fn switches() {
    check([5, 8, 32, 64, 70].map(|bits| int(bits, 0)), |table, t| {
        let mut random = Random(t.bits.into());
        for _ in 0..24 {
            let (spread, targets, start) = (
                random.pick(&[12, 30, 30, 120]).min(1 << t.bits.min(8)),
                1 + random.below(6),
                random.pick(&[0, 2, -9]),
            );
            let gap = 1 + random.below(6);
            let numbers: Vec<i32> =
                (0..spread).filter(|_| random.below(gap) == 0).map(|number| number + start).collect();
            let chosen: Vec<u32> = numbers.iter().map(|_| random.below(targets)).collect();
            let label = |target: u32| if target == 0 { "%join".to_owned() } else { format!("%to{target}") };
            let wrapped = |number: i32| if t.bits == 5 { number & 31 } else { number };
            let cases: String = numbers
                .iter()
                .zip(&chosen)
                .map(|(&number, &target)| format!("{t} {}, label {} ", wrapped(number), label(target)))
                .collect();
            let blocks: String =
                (1..=targets).map(|target| format!("to{target}: br label %join\n")).collect();
            let direct = chosen.iter().filter(|&&target| target == 0).map(|_| "[99, %head]".to_owned());
            let incoming: Vec<String> =
                direct.chain((1..=targets).map(|target| format!("[{target}, %to{target}]"))).collect();
            let value = format!(
                "%m = mul {t} %b, 11\n%s = add {t} %m, %a\n%v = srem {t} %s, {}",
                if t.bits == 5 { 15 } else { spread }
            );
            let switch = format!("br label %head\nhead: switch {t} %v, label %to{targets} [{cases}]");
            table.add(
                t,
                int(8, 0),
                &format!("{value}\n{switch}\n{blocks}join: %r = phi i8 {}", incoming.join(", ")),
            );
        }
    });
}

/// `lli` has no helper that rounds to `bfloat`, so the reference here rounds by scaling.
#[test]
fn rounding_to_bfloat() {
    for (kind, from) in KINDS.into_iter().flat_map(|kind| [(kind, FLOAT), (kind, DOUBLE)]) {
        let body = format!(
            "%a = load {from}, ptr %in\n%b = fptrunc {from} %a to bfloat\n%r = fpext bfloat %b to double"
        );
        let source =
            format!("define void @f(ptr %in, ptr %out) {{\n{body}\nstore double %r, ptr %out\nret void\n}}");
        let (mut unit, mut random) = (harness::read(kind, &source), Random(7));
        let body =
            harness::transform(&Machine::new(kind), &unit.module, unit.bodies.remove(0), true).unwrap();
        for _ in 0..500 {
            let bits = from.edge_value(&mut random).iter().rfold(0u64, |all, &bit| all << 1 | u64::from(bit));
            let value = if from == FLOAT { f32::from_bits(bits as u32).into() } else { f64::from_bits(bits) };
            let unit_in_last_place =
                2f64.powi(((value.to_bits() >> 52 & 2047) as i32 - 1023).clamp(-126, 127) - 7);
            let expected =
                f64::from(((value / unit_in_last_place).round_ties_even() * unit_in_last_place) as f32);
            let input = bits.to_le_bytes().repeat(harness::INPUT_BYTES / 8);
            let output = crate::interpreter::run(&unit.module, &body, kind, &input).unwrap();
            let found = f64::from_le_bytes(output[..8].try_into().unwrap());
            assert!(
                found.to_bits() == expected.to_bits() || found.is_nan() && expected.is_nan(),
                "{kind:?}: {value:e} gave {found:e}"
            );
        }
    }
}
