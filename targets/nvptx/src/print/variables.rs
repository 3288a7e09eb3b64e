//! Writes variables and their initialisers.

use xllc_backend::emit::{Address, Image, Piece};
use xllc_backend::machine::Symbol;
use xllc_ir::{Diagnostic, GlobalId, Linkage, Module, Result};
use xllc_mc::Text;

use super::variable_space;
use crate::instructions::Space;
use crate::plan::{MANAGED, ModulePlan};
use crate::processors::{COMMON_LINKAGE, MASKED_ADDRESSES};

/// How many elements of an initialiser share a line.
const LINE: u64 = 32;

pub struct Variables<'a> {
    pub module: &'a Module,
    pub plan: &'a ModulePlan,
    /// The least version of PTX that has all that was written.
    pub version: u8,
}

impl Variables<'_> {
    #[cold]
    fn error(&self, id: GlobalId, message: impl std::fmt::Display) -> Box<Diagnostic> {
        let global = &self.module.globals[id];
        Diagnostic::at(global.offset, format!("in the variable `{}`: {message}", global.display_name()))
    }

    /// Writes a declaration, or with `defines` the definition. An announced variable is never internal.
    pub fn write(&mut self, out: &mut Text, id: GlobalId, defines: bool, is_announced: bool) -> Result<()> {
        let (module, global) = (self.module, &self.module.globals[id]);
        let (variable, space) = (global.as_variable().expect("a variable"), variable_space(global));
        self.plan.check_name(module, id)?;
        if global.thread_local.is_some() || matches!(space, Space::Parameter | Space::Cluster) {
            return Err(
                self.error(id, "PTX has no thread-local variables, and none in the address spaces 7 and 101")
            );
        }
        let image = self.image(id, space)?;
        out.str(match global.linkage {
            _ if !defines => ".extern ",
            Linkage::Private | Linkage::Internal if !is_announced => "",
            Linkage::Common if space == Space::Global && self.plan.subtarget.has(COMMON_LINKAGE) => {
                ".common "
            }
            linkage if linkage.is_weak() => ".weak ",
            _ => ".visible ",
        });
        out.str(space.spelling());
        if module.attributes(variable.attributes).string(MANAGED).is_some() {
            out.str(" .attribute(.managed)");
        }
        let size =
            if module.types.is_sized(global.value_type) { module.store_size(global.value_type) } else { 0 };
        let align = module.global_align(id);
        let in_words = image
            .as_ref()
            .is_some_and(|image| align >= 8 && size.is_multiple_of(8) && has_whole_addresses(image));
        out.str(" .align ").uint(align).str(match &image {
            _ if in_words => " .u64 ",
            Some(image) if image.has_addresses() => " .u8 ",
            _ => " .b8 ",
        });
        out.raw(self.plan.name(id)).byte(b'[');
        if size > 0 || global.is_defined() {
            out.uint(if in_words { size / 8 } else { size.max(1) });
        }
        out.byte(b']');
        if let Some(image) = image.filter(|_| defines) {
            self.write_initializer(out, id, &image, if in_words { 8 } else { 1 })?;
        }
        out.str(";\n");
        Ok(())
    }

    /// Without its trailing zeros, with which memory starts; `None` if nothing else is left.
    fn image(&self, id: GlobalId, space: Space) -> Result<Option<Image>> {
        let global = &self.module.globals[id];
        let initializer = global.as_variable().and_then(|variable| variable.initializer.as_ref());
        let Some(initializer) =
            initializer.filter(|each| global.is_defined() && !each.is_zero_or_undefined())
        else {
            return Ok(None);
        };
        if matches!(space, Space::Shared | Space::Local) {
            return Err(self.error(
                id,
                format!("`{}` memory cannot be initialised: use `undef`, and store to it", space.spelling()),
            ));
        }
        let mut image =
            Image::new(self.module, initializer).map_err(|error| self.error(id, error.message))?;
        loop {
            match image.pieces.last_mut() {
                Some(Piece::Bytes(bytes)) if bytes.iter().any(|&byte| byte != 0) => {
                    bytes.truncate(bytes.iter().rposition(|&byte| byte != 0).map_or(0, |last| last + 1));
                    return Ok(Some(image));
                }
                Some(Piece::Address(..)) => return Ok(Some(image)),
                Some(_) => _ = image.pieces.pop(),
                None => return Ok(None),
            }
        }
    }

    fn write_initializer(&mut self, out: &mut Text, id: GlobalId, image: &Image, width: u64) -> Result<()> {
        let mut list = List { out, count: 0, width, word: 0, filled: 0 };
        for piece in &image.pieces {
            match *piece {
                Piece::Bytes(ref bytes) => bytes.iter().for_each(|&byte| list.byte(byte)),
                Piece::Zeros(count) => (0..count).for_each(|_| list.byte(0)),
                Piece::Address(address, _) if width == 8 => {
                    self.write_address(list.element(), id, address)?
                }
                Piece::Address(address, size) => {
                    let what = || "an address that is not an aligned word".to_owned();
                    let outcome = self.plan.subtarget.require(MASKED_ADDRESSES, &mut self.version, what);
                    outcome.map_err(|message| self.error(id, message))?;
                    for byte in 0..size as u32 {
                        self.write_address(
                            list.element().str("0x").hex(0xff << (8 * byte), 2).byte(b'('),
                            id,
                            address,
                        )?;
                        list.out.byte(b')');
                    }
                }
            }
        }
        while list.filled > 0 {
            list.byte(0);
        }
        list.out.byte(b'}');
        Ok(())
    }

    fn write_address(&self, out: &mut Text, id: GlobalId, address: Address) -> Result<()> {
        let (Some(Symbol::Global(named)), None) = (address.plus, address.minus) else {
            return Err(self.error(
                id,
                "PTX can initialise it with the address of a global, but not of a block or with a difference",
            ));
        };
        let (target, further) = self.plan.globals[named].target;
        let global = &self.module.globals[target];
        if matches!(variable_space(global), Space::Shared | Space::Local) {
            return Err(self.error(
                id,
                format!(
                    "the address of `{}` is known only at run time: store it in the kernel",
                    global.display_name()
                ),
            ));
        }
        let is_generic =
            global.as_variable().is_some() && address.cast_to.unwrap_or(global.address_space) == 0;
        out.str(if is_generic { "generic(" } else { "" }).raw(self.plan.name(target)).str(if is_generic {
            ")"
        } else {
            ""
        });
        let offset = address.offset.wrapping_add(further);
        if offset != 0 {
            out.byte(b'+').int(offset);
        }
        Ok(())
    }
}

/// Whether there are addresses, and each is one aligned word.
fn has_whole_addresses(image: &Image) -> bool {
    let mut offset = 0u64;
    let is_whole = |piece: &Piece| {
        let (size, is_whole) = match *piece {
            Piece::Bytes(ref bytes) => (bytes.len() as u64, true),
            Piece::Zeros(count) => (count, true),
            Piece::Address(_, size) => (size, size == 8 && offset.is_multiple_of(8)),
        };
        offset += size;
        is_whole
    };
    image.has_addresses() && image.pieces.iter().all(is_whole)
}

/// The elements of an initialiser, each of `width` bytes.
struct List<'o> {
    out: &'o mut Text,
    count: u64,
    width: u64,
    word: u64,
    filled: u64,
}

impl List<'_> {
    /// Starts the next element.
    #[inline]
    fn element(&mut self) -> &mut Text {
        self.count += 1;
        self.out.str(match self.count {
            1 => " = {",
            count if count % LINE == 1 => ",\n\t",
            _ => ", ",
        })
    }

    #[inline]
    fn byte(&mut self, byte: u8) {
        self.word |= u64::from(byte) << (8 * self.filled);
        self.filled += 1;
        if self.filled == self.width {
            let word = std::mem::take(&mut self.word);
            self.filled = 0;
            self.element().uint(word);
        }
    }
}
