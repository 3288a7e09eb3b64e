//! Long arrays of numbers, which the readers keep as they lie in memory.

use std::process::Command;

use crate::support::{XLLC, llvm, run, scratch};
use crate::{TARGETS, Target};

/// Each is an element's type and its value, in which `#` stands for a number.
const ELEMENTS: [(&str, &str); 10] = [
    ("i1", "true"),
    ("i8", "#"),
    ("i24", "-#"),
    ("i64", "-#000000000"),
    ("float", "#.0"),
    ("{ i8, double, i16 }", "{ i8 #, double #.5, i16 -# }"),
    ("<{ i8, i32 }>", "<{ i8 1, i32 # }>"),
    ("{ [3 x i8], [2 x i32] }", "{ [3 x i8] c\"a\\00b\", [2 x i32] [i32 0, i32 #] }"),
    (
        "[16 x i16]",
        "[i16 #, i16 0, i16 2, i16 3, i16 4, i16 5, i16 6, i16 7, i16 8, i16 9, i16 1, i16 1, i16 2, i16 3, i16 4, i16 #]",
    ),
    ("<2 x i16>", "<i16 #, i16 1>"),
];

/// A table of each type with a run of zeros inside, and another that an undefined element keeps from being flat.
fn tables(target: &Target, length: usize) -> String {
    let table = |(number, ((ty, value), odd_one)): (usize, (&(&str, &str), &str))| {
        let element = |index: usize| match index {
            5..45 => format!("{ty} zeroinitializer"),
            47 => format!("{ty} {odd_one}"),
            _ => format!("{ty} {}", value.replace('#', &(index % 120).to_string())),
        };
        let elements: Vec<String> = (0..length).map(element).collect();
        format!("@t{number} = SPACE global [{length} x {ty}] [{}], align 16\n", elements.join(", "))
    };
    let kinds = ELEMENTS.iter().flat_map(|each| [(each, "zeroinitializer"), (each, "undef")]);
    target.spell(&kinds.enumerate().map(table).collect::<String>())
}

#[test]
fn tables_hold_the_bytes_that_llc_gives_them() {
    let folder = scratch("tables");
    let [source, bitcode, assembly, object] = ["t.ll", "t.bc", "t.s", "t.o"].map(|file| folder.join(file));
    let data = || {
        let dump = folder.join("data");
        run(llvm("llvm-objcopy").arg(format!("--dump-section=.data={}", dump.display())).arg(&object));
        std::fs::read(dump).unwrap()
    };
    for (target, length) in TARGETS.iter().filter(|target| target.has_objects()).zip([3000, 50, 50, 50, 50]) {
        std::fs::write(&source, tables(target, length)).unwrap();
        run(llvm("llvm-as").arg(&source).arg("-o").arg(&bitcode));
        let flags = [format!("-mtriple={}", target.triple), format!("-mcpu={}", target.cpu)];
        run(llvm("llc").args(&flags).args(["-filetype=obj", "-o"]).args([&object, &source]));
        let expected = data();
        assert!(expected.len() > 100 * length);
        for input in [&source, &bitcode] {
            run(Command::new(XLLC).args(&flags).args(["-filetype=obj", "-o"]).args([&object, input]));
            assert!(data() == expected, "{} {input:?}", target.triple);
        }
        run(Command::new(XLLC).args(&flags).arg("-o").args([&assembly, &source]));
        let triple = format!("-triple={}", target.triple);
        run(llvm("llvm-mc").args([&triple, &flags[1], "-filetype=obj", "-o"]).args([&object, &assembly]));
        assert!(data() == expected, "{} in assembly", target.triple);
    }
}

#[test]
fn tables_print_as_they_were_read() {
    let folder = scratch("printed-tables");
    let [source, printed] = ["t.ll", "printed.ll"].map(|file| folder.join(file));
    std::fs::write(&source, format!("source_filename = \"t\"\n{}", tables(&TARGETS[0], 50))).unwrap();
    run(Command::new(env!("CARGO_BIN_EXE_xllc-opt"))
        .args(["-passes=verify", "-S", "-o"])
        .args([&printed, &source]));
    let [ours, theirs] = [&printed, &source].map(|file| {
        let text = run(llvm("opt").arg("-S").arg(file));
        text.lines().filter(|line| line.starts_with('@')).map(str::to_owned).collect::<Vec<_>>()
    });
    assert_eq!(ours.len(), 2 * ELEMENTS.len());
    assert_eq!(ours, theirs);
}

#[test]
fn an_element_of_a_table_is_a_value_like_any_other() {
    let elements: Vec<String> =
        (0..20).map(|index| format!("{{ i8, i32 }} {{ i8 1, i32 {} }}", 9000 + index)).collect();
    let source = format!(
        "define i32 @f() {{\n  %x = extractvalue [20 x {{ i8, i32 }}] [{}], 17, 1\n  ret i32 %x\n}}",
        elements.join(", ")
    );
    let output = xllc::compile(source.as_bytes(), &TARGETS[0].options()).unwrap();
    let text = String::from_utf8_lossy(output.bytes());
    assert!(text.contains("r0 = #9017"), "{text}");
}
