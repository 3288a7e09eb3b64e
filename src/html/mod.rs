//! `-print-html`: one page, with nothing outside it, that shows functions after each pass side by side.
//!
//! The dumps are plain `<pre>` elements. The page's script folds columns, marks what a pass changed, and
//! follows a value through the passes.

use std::fmt::Write;

use xllc_backend::pipeline::Snapshot;

/// Without `-filter-print-funcs`, only so many functions are shown, since a dump for each pass is large.
pub const MOST_FUNCTIONS: usize = 20;

/// A function as it was read, and then after each pass that ran.
#[derive(Debug)]
pub struct History {
    pub function: String,
    pub snapshots: Vec<Snapshot>,
}

fn escape(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace('"', "&quot;")
}

/// `left_out` counts the functions that the limit kept off the page; `error` is why compilation stopped.
pub fn page(title: &str, histories: &[History], left_out: usize, error: Option<&str>) -> String {
    let (title, style, script) = (escape(title), include_str!("page.css"), include_str!("page.js"));
    let choices: String =
        histories.iter().map(|history| format!("<option>{}</option>", escape(&history.function))).collect();
    let mut page = format!(
        "<!DOCTYPE html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n<title>{title}: passes</title>\n\
         <style>\n{style}</style>\n<header>\n<h1>{title}</h1>\n\
         <select id=\"function\" aria-label=\"Function\">{choices}</select>\n\
         <button id=\"open-all\">Open all</button>\n<button id=\"close-all\">Close all</button>\n\
         <label><input type=\"checkbox\" id=\"idle\"> Passes that changed nothing</label>\n\
         <p>Click a pass to open it, and a name to follow it. <ins>Marked</ins> lines are new in that pass.</p>\n"
    );
    if left_out > 0 {
        let _ =
            writeln!(page, "<p>{left_out} more functions are left out: choose with -filter-print-funcs.</p>");
    }
    page += "</header>\n";
    if let Some(error) = error {
        let _ = writeln!(page, "<pre role=\"alert\">{}</pre>", escape(error));
    }
    histories.iter().for_each(|history| write_history(&mut page, history));
    page + "<script>\n" + script + "</script>\n</html>\n"
}

fn write_history(page: &mut String, history: &History) {
    *page += "<main>\n";
    for Snapshot { pass, text } in &history.snapshots {
        let _ = match text {
            Some(text) => writeln!(
                page,
                "<section><h2><button>{pass}</button></h2><pre>{}</pre></section>",
                escape(text)
            ),
            None => writeln!(page, "<section class=\"idle\"><h2>{pass}</h2></section>"),
        };
    }
    *page += "</main>\n";
}
