use xllc_ir::reader::{ReadOptions, read};
use xllc_ir::{DataLayout, Op};

use crate::{SAMPLES, accepted, printed, unit};

fn ops(source: &str) -> Vec<Op> {
    let body = &unit(source).bodies[0];
    body.blocks().flat_map(|block| body.instructions(block)).map(|value| body.op(value)).collect()
}

#[test]
fn llvm_reads_the_same_module_from_the_printed_text() {
    for sample in SAMPLES {
        let kept: Vec<&str> = sample.lines().filter(|line| !line.contains("#dbg_")).collect();
        let text = printed(&unit(sample));
        let (ours, theirs) = (accepted(&text), accepted(&kept.join("\n")));
        ours.lines().zip(theirs.lines()).for_each(|(ours, theirs)| assert_eq!(ours, theirs));
        assert_eq!(ours.len(), theirs.len());
        assert_eq!(printed(&unit(&text)), text);
    }
}

#[test]
fn a_module_without_names_prints_as_valid_ir() {
    for sample in SAMPLES {
        accepted(&printed(&read(sample.as_bytes(), &ReadOptions::default()).unwrap()));
    }
}

#[test]
fn untidy_files_read_like_clean_ones() {
    let clean = SAMPLES[1];
    for untidy in [
        clean.replace('\n', "\r\n"),
        format!("\u{feff}{clean}; größe {{ blockaddress(@control, %nowhere)"),
        clean.replace("  ", "\t").replace('\n', " \t\n"),
        clean.replace("\ndefine ", "\n*** IR Dump After SROAPass on f ***\ndefine "),
        clean.replace("ptr %target) {", "ptr %target) #7 {"),
        format!("{clean}^0 = module: (path: \"a.o\", hash: (0, 0))\nuselistorder ptr @targets, {{ 1, 0 }}"),
    ] {
        assert_eq!(printed(&unit(&untidy)), printed(&unit(clean)));
    }
}

#[test]
fn llvm_14_is_upgraded() {
    let old = "%list = type { %list*, void (i8*)* }
        @a = global [2 x i32] zeroinitializer
        @b = global i8* bitcast ([2 x i32]* @a to i8*)
        define i64 @f(%list addrspace(1)* nocapture %l, i8* %p) argmemonly {
          call void @llvm.dbg.value(metadata i8* %p, metadata !0, metadata !DIExpression())
          %s = alloca i32
          %c = bitcast i32* %s to i8*
          call void @llvm.lifetime.start.p0i8(i64 4, i8* %c)
          call void @llvm.lifetime.start.p0i8(i64 4, i8* %p)
          br label %next
        next:
          %v = phi i64 [ zext (i1 icmp ult (i8** @b, i8** inttoptr (i64 9 to i8**)) to i64), %0 ]
          ret i64 %v
        }
        declare void @llvm.dbg.value(metadata, metadata, metadata)
        declare void @llvm.lifetime.start.p0i8(i64 immarg, i8* nocapture)
        !0 = !{}";
    assert_eq!(ops(old), [Op::Alloca, Op::Bitcast, Op::Call, Op::ICmp, Op::ZExt, Op::Jump, Op::Phi, Op::Ret]);
    let text = printed(&unit(old));
    for line in ["%list = type { ptr, ptr }", "@b = global ptr @a", "icmp ult ptr @b,", "start.p0i8(ptr %s)"]
    {
        assert!(text.contains(line), "{line} is not in {text}");
    }
}

#[test]
fn intrinsics_need_no_declaration() {
    let source = "define i32 @f(i32 %x, ptr %p) {
        call void @llvm.memset.p0.i32(ptr %p, i8 0, i32 %x, i1 false)
        %y = call i32 @llvm.umin.i32(i32 %x, i32 1)
        %q = getelementptr i8, ptr %p, i64 1
        %r = getelementptr i8, ptr %p, i32 1
        ret i32 %y
    }";
    assert_eq!(ops(source), [Op::Call, Op::UMin, Op::PtrAdd, Op::Gep, Op::Ret]);
    assert!(printed(&unit(source)).contains("declare void @llvm.memset.p0.i32(ptr, i8, i32, i1)"));
}

#[test]
fn phi_operands_follow_the_predecessors() {
    let source = "define i8 @f(i1 %c) { a: br i1 %c, label %b, label %d  b: br label %d
        d: %x = phi i8 [ 2, %b ], [ 1, %a ]  ret i8 %x }";
    assert!(printed(&unit(source)).contains("phi i8 [ 1, %a ], [ 2, %b ]"));
}

#[test]
fn the_callers_layout_gives_the_defaults() {
    let source = "target datalayout = \"i64:32\" target triple = \"mine\"
        define void @f(ptr %p) { %s = alloca i8, addrspace(\"A\")  store i64 0, ptr %p  ret void }";
    let layout =
        |triple: &str, _: &DataLayout| DataLayout::parse("i64:128-A5").ok().filter(|_| triple == "mine");
    let options = ReadOptions { layout: Some(&layout), ..ReadOptions::default() };
    let text = printed(&read(source.as_bytes(), &options).unwrap());
    assert!(text.contains("addrspace(5)") && text.contains("store i64 0, ptr %0, align 16"), "{text}");
}
