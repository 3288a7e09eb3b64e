use crate::{opt, try_read};

/// `»` marks the place that the message must name.
fn assert_refused(marked: &str, says: &str) {
    let (before, source) = (marked.split('»').next().unwrap(), marked.replace('»', ""));
    let place = format!(
        "in.ll:{}:{}: error: ",
        before.split('\n').count(),
        before.rsplit('\n').next().unwrap().len() + 1
    );
    let error = try_read(&source).err().unwrap_or_else(|| panic!("accepted: {source}"));
    assert!(error.starts_with(&place) && error.contains(says), "wanted {place}{says}, got {error}");
    assert!(opt(&source).is_err(), "LLVM accepts {source}");
}

#[test]
fn faults_in_a_body_are_located() {
    for (code, says) in [
        ("%y = add i32 »%missing, 1", "undefined value `%missing`"),
        ("br label »%missing\nb:", "undefined label"),
        ("call void »@missing()", "undefined value `@missing`"),
        ("»%x = add i32 1, 1", "redefinition"),
        ("%5 = add i32 1, 1 »%4 = add i32 1, 1", "6 or more"),
        ("%y = »nand i32 1, 1", "expected an instruction"),
        ("%y = fneg float »%x", "has type `i32`"),
        ("%y = fneg float »%z  %z = add i32 1, 1", "has type `i32`"),
        ("»%y = fadd i32 %x, %x", "do not fit"),
        ("»%y = zext i32 %x to i8", "do not fit"),
        ("»%y = add i32 %y, 1", "dominate"),
        (
            "br i1 true, label %a, label %b\na: %y = add i32 1, 1 br label %b\nb: »%z = add i32 %y, 1",
            "dominate",
        ),
        ("br label %a\na: »%y = phi i32 [ 0, %a ]", "each predecessor"),
        ("br label %a\na: %z = add i32 1, 1 »%y = phi i32 [ 0, %entry ]", "only phis"),
        ("»switch i32 %x, label %a [ i32 1, label %a i32 1, label %a ]\na:", "twice"),
        ("»br label %entry\na:", "entry block"),
        ("»ret i32 0\na:", "another type"),
        ("»%y = store i32 0, ptr %p", "cannot be named"),
        ("store i32 0, ptr %p, align »3", "power of two"),
        ("»%y = load atomic i32, ptr %p release, align 4", "ordering"),
        ("»%y = getelementptr { i8 }, ptr %p, i32 0, i32 1", "no such field"),
        ("»%y = shufflevector <1 x i8> undef, <1 x i8> undef, <1 x i32> <i32 2>", "mask"),
        ("»%y = call i32 @llvm.smax.i32(i32 1)", "do not fit"),
        ("»call void asm \"\", \"r\"()", "constraints"),
        ("store float »0x3FB99999A0000001, ptr %p", "not a floating-point value"),
        ("store float »1.0e39, ptr %p", "not a floating-point value"),
        ("store float »1.0e-50, ptr %p", "not a floating-point value"),
        ("store float »f0x3F80, ptr %p", "not a floating-point value"),
        ("store i32 0, ptr %p, !tbaa »!3", "undefined metadata"),
    ] {
        assert_refused(&format!("define void @f(i32 %x, ptr %p) {{\nentry:\n{code}\nret void\n}}"), says);
    }
}

#[test]
fn faults_outside_bodies_are_located() {
    for (source, says) in [
        ("»int main(void) {}", "top-level entity"),
        ("@a = global i8 0\n»junk", "top-level entity"),
        ("source_filename = »\"a", "never closed"),
        ("define void @f() »{\nret void", "never closed"),
        ("@a = global i8 0\n»@a = global i8 0", "redefinition"),
        ("@a = global »%t zeroinitializer", "undefined type"),
        ("@a = global ptr »@b\n@b = addrspace(1) global i8 0", "has type"),
        ("@a = global [2 x i8] »[i8 1]", "does not have the type"),
        ("»%t = type { i8, %t }", "holds itself"),
        ("»@a = alias i8, ptr @a", "cycle"),
        ("»@a = common global i8 1", "common"),
        ("declare internal void »@f()", "declaration"),
        ("declare void »@f(float zeroext)", "integer"),
        ("@a = global ptr blockaddress(@f, »%b)\ndefine void @f() { ret void }", "no block"),
    ] {
        assert_refused(source, says);
    }
}

#[test]
fn limits_are_refused() {
    let deep = |open: &str, middle: &str, close: &str| {
        format!("{}{middle}{}", open.repeat(20_000), close.repeat(20_000))
    };
    let chain = |count: usize, link: fn(usize) -> String| (0..count).map(link).collect::<String>();
    let stored =
        |ty: &str| format!("define void @f(ptr %p) {{ store {ty} zeroinitializer, ptr %p ret void }}");
    for source in [
        format!("@g = global {} zeroinitializer", deep("[1 x ", "i8", "]")),
        format!("@g = global {} zeroinitializer", deep("{", "i8", "}")),
        format!("@g = global {} null", deep("void (", "i8", ")*")),
        format!("@g = global i32 {}", deep("add (i32 ", "1", ", i32 1)")),
        format!("!0 = {}", deep("!{", "", "}")),
        chain(20_000, |n| format!("%t{n} = type {{ %t{} }}\n", n + 1)) + "%t20000 = type {}",
        chain(20_000, |n| format!("%t{} = type {{ %t{n} }}\n", n + 1)) + "%t0 = type {}",
        chain(60, |n| format!("%t{} = type {{ %t{n}, %t{n} }}\n", n + 1))
            + "%t0 = type {}\n"
            + &stored("%t60"),
        stored("i8388608"),
        stored("<1000000000 x i8>"),
        stored("[1000000000 x i8]"),
        format!("@g = global [{0} x [{0} x i64]] zeroinitializer", 1u64 << 62),
    ] {
        let error = try_read(&source).err().unwrap_or_else(|| panic!("accepted: {:.80}", source));
        assert!(error.contains("limit") && error.len() < 1000, "{error:.1000}");
    }
}

#[test]
fn large_numbers_and_long_chains_cost_nothing() {
    let chain: String = (0..20_000).map(|n| format!("!{n} = !{{!{}}}\n", n + 1)).collect();
    let source = "define i32 @f(i32 %x) { %4000000000 = add i32 %x, 1 ret i32 %4000000000 } !4000000000 = !{} !20000 = !{}";
    let unit = crate::unit(&(chain + source));
    assert_eq!((unit.bodies[0].value_count(), unit.module.metadata.declared_count()), (4, 20_002));
}

#[test]
fn a_message_shows_the_line_and_a_caret() {
    let error = try_read("; é\n@\"é\" =\tglobal i8 oops\r\n").unwrap_err();
    let lines = [
        "in.ll:2:19: error: expected a value, found `oops`",
        "@\"é\" = global i8 oops",
        "                 ^",
    ];
    assert_eq!(error.lines().collect::<Vec<_>>(), lines);
}
