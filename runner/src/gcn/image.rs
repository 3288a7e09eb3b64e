//! Loads an ELF file into global memory, relocates it, and reads a kernel's header.

use object::read::elf::ElfFile64;
use object::{LittleEndian, Object, ObjectKind, ObjectSection, ObjectSegment, ObjectSymbol};
use object::{Relocation, RelocationFlags, RelocationTarget, SectionFlags, SegmentFlags, SymbolIndex};

use super::Chip;
use crate::error::{Error, Result, error, refuse};
use crate::memory::{Memory, read_le, write_le};

const IMAGE_BASE: u64 = 0x2_0000_0000;
const MAX_IMAGE_BYTES: u64 = 1 << 30;
/// Scalar loads get widened up to this many bytes.
pub const PADDING: u64 = 64;
const EM_AMDGPU: u64 = 224;

/// What `amd_kernel_code_t` and the kernel descriptor have in common.
#[derive(Clone, Copy)]
pub struct Header {
    pub entry: u64,
    pub rsrc1: u32,
    pub rsrc2: u32,
    pub rsrc3: u32,
    /// The first word of the kernarg segment that follows the other user SGPRs, and how many do.
    pub preloaded: (usize, usize),
    /// One bit for each kind of user SGPR that the kernel asks for.
    pub user_sgprs: u32,
    pub private_bytes: u64,
    pub has_dynamic_stack: bool,
    pub lds_bytes: u64,
    pub kernarg_bytes: u64,
    pub is_hsa: bool,
}

pub struct Image<'a> {
    file: ElfFile64<'a, LittleEndian>,
    pub chip: Chip,
    /// Where each section of a relocatable object was placed.
    sections: Vec<Option<u64>>,
    /// The ranges that hold instructions.
    pub code: Vec<std::ops::Range<u64>>,
}

fn malformed(cause: object::Error) -> Error {
    error!("malformed ELF file: {cause}")
}

impl<'a> Image<'a> {
    pub fn load(bytes: &'a [u8], memory: &mut Memory) -> Result<Self> {
        let file = ElfFile64::parse(bytes).map_err(malformed)?;
        let chip = match (read_le(&bytes[18..20]), bytes[48]) {
            (EM_AMDGPU, 0x20 | 0x21 | 0x3a) => Chip::Si,
            (EM_AMDGPU, 0x2c | 0x2d | 0x31 | 0x32) => Chip::Gfx900,
            (EM_AMDGPU, 0x2f) => Chip::Gfx906,
            (EM_AMDGPU, 0x4c) => Chip::Gfx942,
            (EM_AMDGPU, 0x41) => Chip::Gfx1100,
            (EM_AMDGPU, 0x48 | 0x4e) => Chip::Gfx1201,
            (EM_AMDGPU, other) => refuse!(
                "AMD GPU {other:#x} is not supported, only SI, gfx900, gfx906, gfx942, gfx1100 and gfx1201"
            ),
            _ => refuse!("the ELF file is not for an AMD GPU"),
        };
        let mut code = Vec::new();
        let mut map = |memory: &mut Memory, offset: u64, size: u64, data: &[u8], writable, executable| {
            if offset.max(size) > MAX_IMAGE_BYTES || data.len() as u64 > size {
                refuse!("a section or segment has an impossible place or size");
            }
            let base = IMAGE_BASE + offset;
            let place = memory.map(base, size.next_multiple_of(PADDING), writable)?;
            place[..size as usize].fill(0);
            place[..data.len()].copy_from_slice(data);
            if executable {
                code.push(base..base + size);
            }
            Ok(base)
        };
        let mut sections = Vec::new();
        if file.kind() == ObjectKind::Relocatable {
            for section in file.sections() {
                let SectionFlags::Elf { sh_flags, .. } = section.flags() else { continue };
                let flags = sh_flags.0;
                if flags & 2 != 0 {
                    let offset = (memory.end().saturating_sub(IMAGE_BASE) + 1).next_multiple_of(0x1_0000);
                    let data = section.data().map_err(malformed)?;
                    sections.resize(section.index().0, None);
                    sections.push(Some(map(
                        memory,
                        offset,
                        section.size(),
                        data,
                        flags & 1 != 0,
                        flags & 4 != 0,
                    )?));
                }
            }
        } else {
            for segment in file.segments() {
                let SegmentFlags::Elf { p_flags, .. } = segment.flags() else { continue };
                let (flags, data) = (p_flags.0, segment.data().map_err(malformed)?);
                map(memory, segment.address(), segment.size(), data, flags & 2 != 0, flags & 1 != 0)?;
            }
        }
        let image = Self { file, chip, sections, code };
        image.relocate(memory)?;
        Ok(image)
    }

    fn section_address(&self, index: object::SectionIndex) -> Option<u64> {
        self.sections.get(index.0).copied().flatten()
    }

    fn address(&self, symbol: &impl ObjectSymbol<'a>) -> Result<u64> {
        let base = match symbol.section_index() {
            _ if symbol.is_undefined() => None,
            Some(_) if self.file.kind() != ObjectKind::Relocatable => Some(IMAGE_BASE),
            Some(section) => self.section_address(section),
            None => Some(0),
        };
        let Some(base) = base else {
            refuse!("`{}` is not defined in this file", symbol.name().unwrap_or("?"))
        };
        Ok(base.wrapping_add(symbol.address()))
    }

    fn relocate(&self, memory: &mut Memory) -> Result<()> {
        for section in self.file.sections() {
            let Some(base) = self.section_address(section.index()) else { continue };
            for (offset, relocation) in section.relocations() {
                let symbol = |index| self.address(&self.file.symbol_by_index(index).map_err(malformed)?);
                apply(memory, base.wrapping_add(offset), &relocation, symbol)?;
            }
        }
        for (offset, relocation) in self.file.dynamic_relocations().into_iter().flatten() {
            let symbol = |index| match self.file.dynamic_symbols().find(|symbol| symbol.index() == index) {
                Some(symbol) => self.address(&symbol),
                None => refuse!("a relocation names no symbol"),
            };
            apply(memory, IMAGE_BASE.wrapping_add(offset), &relocation, symbol)?;
        }
        Ok(())
    }

    pub fn header(&self, kernel: &str, memory: &Memory) -> Result<Header> {
        let find = |name: &str| {
            self.file.symbols().chain(self.file.dynamic_symbols()).find(|each| each.name() == Ok(name))
        };
        let descriptor = find(&format!("{kernel}.kd"));
        let is_hsa = descriptor.is_some();
        let Some(symbol) = descriptor.or_else(|| find(kernel)) else {
            refuse!("the code has no kernel `{kernel}`")
        };
        let address = self.address(&symbol)?;
        let bytes =
            memory.locate(address, if is_hsa { 64 } else { 256 }, 0, false).map(|range| &memory.bytes[range]);
        let Some(bytes) = bytes.ok().filter(|bytes| is_hsa || bytes.starts_with(&[1, 0, 0, 0])) else {
            refuse!("`{kernel}` has neither a kernel descriptor nor an amd_kernel_code_t header")
        };
        let word = |at: usize| read_le(&bytes[at..at + 4]);
        let (lds_at, private_at, kernarg_at, dynamic_bit) =
            if is_hsa { (0, 4, 8, 11) } else { (64, 60, 72, 20) };
        Ok(Header {
            entry: address.wrapping_add(read_le(&bytes[16..24])),
            rsrc1: word(48) as u32,
            rsrc2: word(52) as u32,
            rsrc3: word(44) as u32,
            preloaded: if self.chip.is_cdna() {
                (word(56) as usize >> 23, word(56) as usize >> 16 & 127)
            } else {
                (0, 0)
            },
            user_sgprs: word(56) as u32,
            private_bytes: word(private_at),
            has_dynamic_stack: word(56) >> dynamic_bit & 1 == 1,
            lds_bytes: word(lds_at),
            kernarg_bytes: word(kernarg_at),
            is_hsa,
        })
    }

    /// Names an address as the nearest function before it, plus an offset.
    pub fn describe(&self, address: u64) -> String {
        let functions = self.file.symbols().filter(|symbol| symbol.size() != 0 || symbol.is_global());
        let before = functions
            .filter_map(|each| Some((address.checked_sub(self.address(&each).ok()?)?, each.name().ok()?)));
        before.min().map_or_else(|| format!("{address:#x}"), |(offset, name)| format!("{name}+{offset:#x}"))
    }
}

fn apply(
    memory: &mut Memory,
    place: u64,
    relocation: &Relocation,
    symbol: impl Fn(SymbolIndex) -> Result<u64>,
) -> Result<()> {
    enum Base {
        Symbol,
        Place,
        Got,
        Image,
    }
    let RelocationFlags::Elf { r_type } = relocation.flags() else { return Ok(()) };
    let (base, size, shift) = match r_type.0 {
        0 => return Ok(()),
        1 | 6 => (Base::Symbol, 4, 0),
        2 => (Base::Symbol, 4, 32),
        3 => (Base::Symbol, 8, 0),
        4 | 10 => (Base::Place, 4, 0),
        11 => (Base::Place, 4, 32),
        5 => (Base::Place, 8, 0),
        7 | 8 => (Base::Got, 4, 0),
        9 => (Base::Got, 4, 32),
        13 => (Base::Image, 8, 0),
        other => refuse!("relocation type {other} is not supported"),
    };
    let target = match relocation.target() {
        RelocationTarget::Symbol(index) => symbol(index)?,
        _ => 0,
    };
    let start = match base {
        Base::Symbol => target,
        Base::Place => target.wrapping_sub(place),
        Base::Image => IMAGE_BASE,
        // Each use gets an entry of its own, close enough to the others that both halves agree.
        Base::Got => {
            let entry = memory.end().next_multiple_of(8);
            write_le(memory.map(entry, 8, false)?, target);
            entry.wrapping_sub(place)
        }
    };
    let field = memory.locate(place, size, 0, false)?;
    let field = &mut memory.bytes[field];
    let implicit = crate::bits::sign_extend(read_le(field), 8 * size as u32);
    let addend = if relocation.has_implicit_addend() { implicit } else { relocation.addend() };
    write_le(field, start.wrapping_add_signed(addend) >> shift);
    Ok(())
}
