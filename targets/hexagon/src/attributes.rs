//! The build attributes, which tell a disassembler and a linker what a file's code needs.

use xllc_backend::subtarget::Features;
use xllc_mc::{Section, SectionKind, Stream};

use crate::processors::{AUDIO, IEEE_FLOAT, QFLOAT, V66, V69, core_version, hvx_version};

const SHT_HEXAGON_ATTRIBUTES: u32 = 0x7000_0003;
const FILE: u8 = 1;

const ARCH: u8 = 4;
const HVX_ARCH: u8 = 5;
const HVX_IEEE_FP: u8 = 6;
const HVX_QFLOAT: u8 = 7;
const Z_REGISTER: u8 = 8;
const AUDIO_EXTENSION: u8 = 9;
const CABAC: u8 = 10;

/// Each tag that has a value.
fn tags(used: Features) -> impl Iterator<Item = [u8; 2]> {
    let all = [
        [ARCH, core_version(used) as u8],
        [HVX_ARCH, hvx_version(used).unwrap_or(0) as u8],
        [HVX_IEEE_FP, used.has(IEEE_FLOAT).into()],
        [HVX_QFLOAT, used.has(QFLOAT).into()],
        [Z_REGISTER, used.has(V66).into()],
        [AUDIO_EXTENSION, used.has(AUDIO).into()],
        [CABAC, (!used.has(V69)).into()],
    ];
    all.into_iter().filter(|&[_, value]| value != 0)
}

pub fn emit(used: Features, out: &mut Stream) {
    if !out.is_object() {
        for [tag, value] in tags(used) {
            out.text.str("\t.attribute\t").uint(tag).str(", ").uint(value).byte(b'\n');
        }
        return;
    }
    let list: Vec<u8> = tags(used).flatten().collect();
    // Each length counts its own field, and the inner one its tag too.
    let file = [&[FILE][..], &(list.len() as u32 + 5).to_le_bytes(), &list].concat();
    out.switch_to(&Section::named(b".hexagon.attributes", SectionKind::Special(SHT_HEXAGON_ATTRIBUTES)));
    out.bytes(&[&b"A"[..], &(file.len() as u32 + 12).to_le_bytes(), b"hexagon\0", &file].concat());
    out.switch_to(&Section::usual(SectionKind::Code));
}
