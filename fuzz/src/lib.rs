//! What both fuzz targets ask of a reader.

use xllc_ir::reader::{ReadOptions, read};

/// Printing decodes all that was left for later. `None` if the source is refused.
pub fn read_and_print(source: &[u8]) -> Option<Vec<u8>> {
    let options = ReadOptions { keep_names: true, ..ReadOptions::default() };
    let unit = read(source, &options).map_err(|error| error.render("input", source)).ok()?;
    for body in &unit.bodies {
        xllc_ir::verify::verify_body(&unit.module, body).expect("a reader's body keeps its own accounts");
    }
    Some(xllc_ir::print::print_unit(&unit))
}
