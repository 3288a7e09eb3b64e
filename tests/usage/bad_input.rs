//! Untidy input compiles like clean input, broken and absurd input is refused, and names stay names.

use xllc::FileType;

use crate::support::llvm;
use crate::{TARGETS, Target, assembled, made, piped};

/// The output, or the error, which must be the input's fault.
fn compile(target: &Target, source: impl AsRef<[u8]>) -> Result<Vec<u8>, String> {
    let outcome = xllc::compile(source.as_ref(), &target.options());
    let outcome = outcome.map(xllc::Output::into_bytes).map_err(|error| error.to_string());
    assert!(
        !outcome.as_ref().is_err_and(|error| error.contains("internal error")),
        "{}: {outcome:?}",
        target.cpu
    );
    outcome
}

#[test]
fn untidy_files_compile_like_clean_ones() {
    let (target, clean) = (&TARGETS[0], TARGETS[0].sample());
    let marked = format!("\u{feff}; größe\r\n{}", clean.replace('\n', "\r\n"));
    let untidy: [Vec<u8>; 5] = [
        marked.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        marked.encode_utf16().flat_map(u16::to_be_bytes).collect(),
        marked.into(),
        clean.replace("\ndefine", "\n*** IR Dump After SROAPass on f ***\ndefine").trim_end().into(),
        clean.replace("i32 %b)\n", "i32 %b) #7\n").replace("  ", "\t").into(),
    ];
    for source in untidy {
        assert_eq!(compile(target, source).unwrap(), compile(target, &clean).unwrap());
    }
}

#[test]
fn other_formats_are_named() {
    let error = compile(&TARGETS[0], std::fs::read(crate::XLLC).unwrap()).unwrap_err();
    assert_eq!(error, "in.ll: error: this is an ELF file, not LLVM IR as text or bitcode");
}

#[test]
fn absurd_sizes_are_refused() {
    const DEEP: usize = 20_000;
    let operation = |ty: &str| format!("define void @f(PTR %p) {{ %a = load {ty}, PTR %p  ret void }}");
    let cases = [
        (format!("@g = SPACE global {}i8{} zeroinitializer", "[1 x ".repeat(DEEP), "]".repeat(DEEP)), "128"),
        (format!("@g = SPACE global i32 {}1{}", "add (i32 ".repeat(DEEP), ", i32 1)".repeat(DEEP)), "128"),
        (format!("!0 = {}{}", "!{".repeat(DEEP), "}".repeat(DEEP)), "128"),
        (operation("i8388608"), "16383"),
        (operation("<1000000000 x i8>"), "16383"),
        (operation("[1000000000 x i8]"), "65536"),
        (format!("@g = SPACE global [{0} x [{0} x i64]] zeroinitializer", 1u64 << 62), "2^47"),
    ];
    for (source, limit) in cases {
        let error = compile(&TARGETS[0], TARGETS[0].spell(&source)).unwrap_err();
        assert!(error.starts_with("in.ll:1:") && error.contains(&format!("limit of {limit}")), "{error}");
    }
}

#[test]
fn types_within_the_limits_cannot_explode() {
    let with = |ty: &str, operation: &str| {
        let code =
            format!("%a = load {ty}, PTR %p  %b = load {ty}, PTR %q  %r = {}", operation.replace('T', ty));
        format!("define void @f(PTR %p, PTR %q) {{ {code}  store volatile {ty} %r, PTR %p  ret void }}")
    };
    let overflow = "call {T, i1} @llvm.umul.with.overflow(T %a, T %b)";
    for (source, message) in [
        (with("<16383 x i16383>", "add T %a, %b"), "more bits than the limit of 2^21"),
        (with("<500 x i4096>", "mul T %a, %b"), "past the limit of a million instructions"),
        (with("i16383", "udiv T %a, %b"), "wider than the limit of 16383 bits"),
        (
            with("i8200", &format!("add T %a, 1  %s = {overflow}  store {{T, i1}} %s, ptr %q")),
            "wider than the limit",
        ),
    ] {
        let error = compile(&TARGETS[1], TARGETS[1].spell(&source)).unwrap_err();
        assert!(error.contains(message), "{error}");
    }
    let copy = "declare void @g(ptr addrspace(5))
        define void @f(ptr addrspace(5) %p) { call void @g(ptr addrspace(5) byval([500000000 x i8]) %p)  ret void }";
    assert!(compile(&TARGETS[4], copy).unwrap_err().contains("larger than a lane's stack"));
}

#[test]
fn a_wrong_definition_is_blamed_before_its_user() {
    let source = TARGETS[0].sample().replace("zext i16 %e to i64", "zext i16 %e to i8");
    assert!(compile(&TARGETS[0], source).unwrap_err().contains("invalid `zext` (i16) -> i8"));
}

#[test]
fn a_name_that_is_taken_is_changed_or_refused() {
    let target = &TARGETS[1];
    let module = |name: &str, linkage: &str| {
        format!("define ptr @f() {{ ret ptr @\"{name}\" }}  @\"{name}\" = {linkage} global i8 1")
    };
    let object =
        |source: String| xllc::compile(source.as_bytes(), &target.options().file_type(FileType::Object));
    for source in [module("func_end0", "private"), module(".Lfunc_end0", "internal"), module(".", "internal")]
    {
        made(piped(llvm("llvm-mc").arg("-filetype=obj"), compile(target, &source).unwrap()));
        object(source).unwrap();
    }
    for name in [".Lfunc_end0", ".", "\\01"] {
        assert!(object(module(name, "")).unwrap_err().message().contains("the assembler's own"));
    }
    let zero = "source_filename = \"a\\00b\"  @g = global i8 1";
    object(zero.into()).unwrap();
    assert!(object(format!("{zero}, section \"a\\00b\"")).unwrap_err().message().contains("zero byte"));
}

#[test]
fn damaged_bitcode_compiles_or_is_refused() {
    for target in TARGETS {
        let (whole, mut compiled) = (assembled(&target.sample()), 0);
        for bit in (32..8 * whole.len()).step_by(29) {
            let mut damaged = whole.clone();
            damaged[bit / 8] ^= 1 << (bit % 8);
            compiled += usize::from(compile(target, damaged).is_ok());
        }
        assert!(compiled > 0 && compiled < whole.len() / 4);
    }
}

fn names(object: &[u8]) -> usize {
    let listing = made(piped(llvm("llvm-readobj").args(["--symbols", "--sections", "-"]), object));
    listing
        .split(|&byte| byte == b'\n')
        .filter(|line| line.ends_with(b"Symbol {") || line.ends_with(b"Section {"))
        .count()
}

#[test]
fn names_that_look_like_assembly_stay_names() {
    let places = [
        ("@helper", "@\"{}\""),
        ("@table", "@\"{}\""),
        ("i32 11], ", "i32 11], section \"{}\", "),
        ("sample.c", "{}"),
    ];
    for (target, (old, new)) in TARGETS
        .iter()
        .filter(|target| target.has_objects())
        .flat_map(|each| places.map(|place| (each, place)))
    {
        let both_objects = |name: &str| {
            let escaped: String = name.bytes().map(|byte| format!("\\{byte:02X}")).collect();
            let source = target.sample().replace(old, &new.replace("{}", &escaped));
            let mut assembler = llvm("llvm-mc");
            assembler.args(["-filetype=obj", "-triple", target.triple, "-mcpu", target.cpu]);
            let options = target.options().file_type(FileType::Object);
            [
                xllc::compile(source.as_bytes(), &options).unwrap().into_bytes(),
                made(piped(&mut assembler, compile(target, source).unwrap())),
            ]
        };
        let (odd, usual) =
            ("a\"b\nextra:\n; c+1, @d // #e\\", both_objects("plain").map(|object| names(&object)));
        let objects = both_objects(odd);
        assert_eq!([names(&objects[0]), names(&objects[1])], usual, "{old} on {}", target.cpu);
        assert!(old == "sample.c" || objects[0].windows(odd.len()).any(|bytes| bytes == odd.as_bytes()));
    }
}
