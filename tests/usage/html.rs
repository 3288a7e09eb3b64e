//! `-print-html`.

use crate::support::scratch;
use crate::{HEXAGON, functions, said, text, xllc};

fn page(name: &str, flags: &[&str], input: &str) -> (String, std::process::Output) {
    let path = scratch(name).join("page.html");
    let run = xllc(&[&[HEXAGON, "-print-html", path.to_str().unwrap()], flags].concat(), input);
    (std::fs::read_to_string(path).unwrap_or_default(), run)
}

#[test]
fn the_page_shows_each_pass_and_needs_nothing_else() {
    let input = functions(1).replace("@f0", "@\"</pre><script>\"");
    let (page, run) = page("html", &[], &input);
    assert_eq!(run.stdout, text(&[HEXAGON], &input).as_bytes());
    let column = |pass: &str| {
        page.split_once(&format!("<button>{pass}</button>")).unwrap().1.split("</pre>").next().unwrap()
    };
    assert!(
        column("input").contains("%y = mul i32 %x, 3") && column("hexagon-isel").contains("machine code for")
    );
    assert!(page.contains("<section class=\"idle\"><h2>machine-licm</h2>") && page.contains("jumpr r31"));
    assert!(
        page.contains("<option>&lt;/pre&gt;&lt;script&gt;</option>") && page.matches("<script>").count() == 1
    );
    assert!(!page.contains("src=") && !page.contains("href=") && !page.contains("url("));
}

#[test]
fn a_large_module_is_cut_short_or_filtered() {
    let (all, _) = page("html-all", &["-threads=3"], &functions(25));
    assert!(all.matches("<main>").count() == 20 && all.contains("5 more functions"));
    let (chosen, _) = page("html-chosen", &["-filter-print-funcs=f24,f2"], &functions(25));
    assert!(chosen.contains("<option>f2</option><option>f24</option></select>"));
    let (none, run) = page("html-none", &["-filter-print-funcs=g"], &functions(1));
    assert!(none.is_empty() && said(&run).contains("no function is named `g`"));
}

#[test]
fn a_failure_still_gives_the_passes_before_it() {
    let (page, run) =
        page("html-failure", &[], "define void @f() { call void @llvm.nvvm.barrier0()  ret void }");
    assert_eq!(run.status.code(), Some(1));
    assert!(
        page.contains("<button>input</button>")
            && page.contains("<pre role=\"alert\">&lt;stdin&gt;:1:20: error")
    );
}
