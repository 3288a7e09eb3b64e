//! Vectors that fill or overflow even a register of 128 bytes.

use crate::harness::{self, INPUT_BYTES, Random, Suite};
use crate::machines::{Kind, Machine};

/// The lanes, and the bits of each.
const SHAPES: [(u32, u32); 7] = [(128, 8), (150, 8), (32, 8), (64, 16), (75, 16), (41, 32), (19, 64)];

/// `%b` is the end of the input, so that a load of spare lanes would leave it.
fn operands(lanes: u32, bits: u32) -> String {
    let (ty, last) = (format!("<{lanes} x i{bits}>"), INPUT_BYTES as u32 - lanes * bits / 8);
    format!(
        "%a = load {ty}, ptr %in, align 16\n%end = getelementptr i8, ptr %in, i32 {last}\n\
         %b = load {ty}, ptr %end, align {}\n%k = icmp slt {ty} %a, %b\n",
        bits / 8
    )
}

/// In `bodies`, `T` is the vector's type, `M` its mask's, `E` its element, `N` its lanes, and `SUFFIX` its mangled name.
fn check(bodies: impl Fn(u32, u32) -> Vec<String>) {
    let mut random = Random(5);
    let byte = |_| if random.below(4) == 0 { random.pick(&[0, 0x80, 0xff]) } else { random.next() as u8 };
    let mut suite = Suite { inputs: vec![(0..2 * INPUT_BYTES).map(byte).collect()], cases: Vec::new() };
    for (lanes, bits) in SHAPES {
        for body in bodies(lanes, bits) {
            let body = body.replace("SUFFIX", "vNE").replace('T', "<N x E>").replace('M', "<N x i1>");
            let body = body.replace('N', &lanes.to_string()).replace('E', &format!("i{bits}"));
            suite.cases.push((operands(lanes, bits) + &body, 0));
        }
    }
    suite.check();
}

fn stored(ty: &str, body: &str) -> String {
    format!("{body}\nstore {ty} %r, ptr %out, align 16")
}

fn picks(picks: impl Iterator<Item = u32>) -> (usize, String) {
    let all: Vec<String> = picks.map(|pick| format!("i32 {pick}")).collect();
    (all.len(), format!("<{} x i32> <{}>", all.len(), all.join(", ")))
}

#[test]
fn long_arithmetic_and_casts() {
    check(|_, bits| {
        let mut bodies = vec![
            stored("T", "%s = sub T %a, %b\n%r = select M %k, T %s, T %a"),
            stored("T", "%d = or T %b, splat (E 1)\n%r = udiv T %a, %d"),
            stored("T", "%r = sdiv T %a, splat (E 7)"),
            stored("T", "%r = call T @llvm.sadd.sat(T %a, T %b)"),
            stored("T", "%r = zext M %k to T"),
        ];
        if bits < 64 {
            let wide = format!("<N x i{}>", 2 * bits);
            bodies.extend(["sext", "zext"].map(|op| stored(&wide, &format!("%r = {op} T %a to {wide}"))));
        }
        if bits > 8 {
            bodies.push(stored("<N x i8>", "%r = trunc T %a to <N x i8>"));
            bodies.push(stored("<N x float>", "%r = sitofp T %a to <N x float>"));
        }
        bodies
    });
}

#[test]
fn masks_meet_at_any_width() {
    check(|_, bits| {
        let other = format!("<N x i{}>", if bits == 8 { 16 } else { 8 });
        let cast = format!(
            "%c = {} T %b to {other}\n%j = icmp ugt {other} %c, splat ({} 9)",
            if bits == 8 { "sext" } else { "trunc" },
            &other[5..other.len() - 1]
        );
        let mut bodies = vec![
            stored(
                &other,
                &format!("{cast}\n%m = xor M %k, %j\n%r = select M %m, {other} %c, {other} zeroinitializer"),
            ),
            stored(
                "T",
                &format!(
                    "{cast}\n%m = select M %j, M %k, M splat (i1 true)\n%f = freeze M %m\n%r = sext M %f to T"
                ),
            ),
            stored("i256", "%w = bitcast M %k to iN\n%r = zext iN %w to i256"),
            stored(
                "T",
                "%w = load i256, ptr %in\n%all = bitcast i256 %w to <256 x i1>\n\
                 %m = call M @llvm.vector.extract.vNi1.v256i1(<256 x i1> %all, i64 0)\n%r = select M %m, T %a, T %b",
            ),
            stored(
                "T",
                "br label %head\nhead: %x = load i1, ptr %out\nbr i1 %x, label %side, label %join\nside: br label %join\n\
                 join: %m = phi M [%k, %head], [zeroinitializer, %side]\n%r = select M %m, T %b, T %a",
            ),
        ];
        for name in ["and", "or", "xor"] {
            let all = format!("%m = icmp ne T %a, %b\n%t = call i1 @llvm.vector.reduce.{name}(M %m)");
            bodies.push(stored("i8", &format!("{all}\n%r = zext i1 %t to i8")));
        }
        bodies
    });
}

#[test]
fn long_shuffles_and_reductions() {
    check(|lanes, _| {
        let mut random = Random(lanes.into());
        let orders = [
            picks((0..2 * lanes).map(|lane| lane / 2 + lane % 2 * lanes)),
            picks((0..lanes).map(|lane| 2 * lane + 1)),
            picks((0..lanes).map(|_| lanes - 1)),
            picks((0..lanes + 5).map(|_| random.below(2 * lanes))),
        ];
        let mut bodies = Vec::new();
        for (count, order) in orders {
            let result = format!("<{count} x E>");
            bodies.push(stored(&result, &format!("%r = shufflevector T %a, T %b, {order}")));
            let masks = format!("%m = shufflevector M %k, M zeroinitializer, {order}");
            bodies.push(stored(&result, &format!("{masks}\n%r = sext <{count} x i1> %m to {result}")));
        }
        bodies.extend(
            ["add", "smin", "umax"]
                .map(|name| stored("E", &format!("%r = call E @llvm.vector.reduce.{name}(T %b)"))),
        );
        bodies.push(stored("T", "%e = extractelement T %b, i32 17\n%r = insertelement T %a, E %e, i32 18"));
        bodies
    });
}

#[test]
fn long_masked_accesses() {
    check(|_, _| {
        vec![
            stored("T", "%r = call T @llvm.masked.load.SUFFIX.p0(ptr align 1 %end, M %k, T %a)"),
            "call void @llvm.masked.store.SUFFIX.p0(T %b, ptr align 8 %out, M %k)".to_owned(),
        ]
    });
}

/// The instructions that are left of a body on the machine with the wide unit, without optimisation.
fn length(body: &str) -> usize {
    let source = format!("define void @f(ptr %in, ptr %out) {{\n{body}\nret void\n}}");
    let mut unit = harness::read(Kind::Wide, &source);
    let body =
        harness::transform(&Machine::new(Kind::Wide), &unit.module, unit.bodies.remove(0), false).unwrap();
    body.blocks().flat_map(|block| body.instructions(block)).count()
}

#[test]
fn the_work_is_by_registers() {
    for (lanes, registers) in [(128, 1), (512, 4)] {
        let (ty, mask) = (format!("<{lanes} x i8>"), format!("<{lanes} x i1>"));
        let start = format!("%a = load {ty}, ptr %in\n%b = load {ty}, ptr %out\n%k = icmp sgt {ty} %a, %b\n");
        let select =
            format!("%s = sub {ty} %a, %b\n%r = select {mask} %k, {ty} %s, {ty} %a\nstore {ty} %r, ptr %out");
        // Two loads, a comparison, a subtraction, a choice and a store; three addresses for each but the first.
        assert_eq!(length(&(start.clone() + &select)), 9 * registers - 3 + 1);
        let masked = format!("call void @llvm.masked.store.v{lanes}i8.p0({ty} %a, ptr %out, {mask} %k)");
        assert!(length(&(start + &masked)) < 20 * registers);
    }
}
