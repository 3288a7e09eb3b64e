//! HVX: constants, and vectors that are built from words.

use smallvec::SmallVec;
use xllc_backend::machine::{Memory, Operand, Reg, SlotKind, Symbol};
use xllc_backend::operands;
use xllc_ir::{ConstantKind, Value};
use xllc_isel::select::Selector;

use super::HexagonSelector;
use crate::hvx::is_mask;
use crate::instructions::Hex;
use crate::registers::{VECTOR_BYTES, VECTOR_PAIR};

const BYTES: usize = VECTOR_BYTES as usize;
/// More words than this go through the stack.
const MOST_INSERTED: usize = 4;

impl HexagonSelector<'_> {
    pub(super) fn vector_constant(&mut self, value: Value) -> Reg {
        let (ty, constant) = (self.body.ty(value), self.body.as_composite(value).expect("a constant"));
        let lane = |index: u32| match constant.member(self.module, index.into())?.kind {
            ConstantKind::Bits(bits) => Some(bits),
            _ => None,
        };
        // An undefined lane copies the first that is not, to make a splat.
        let any = (0..ty.lanes()).find_map(lane).unwrap_or(0);
        let lanes = (0..ty.lanes()).map(|index| lane(index).unwrap_or(any));
        if is_mask(ty) {
            let size = BYTES / ty.lanes() as usize;
            let bytes: Vec<u8> =
                lanes.flat_map(|bit| std::iter::repeat_n((bit as u8).wrapping_neg(), size)).collect();
            return self.mask_of_bytes(&bytes);
        }
        let bytes: Vec<u8> =
            lanes.flat_map(|bits| bits.to_le_bytes().into_iter().take(ty.bits() as usize / 8)).collect();
        match bytes.split_at(BYTES) {
            (only, []) => self.vector_of_bytes(only),
            _ if bytes.iter().all(|&byte| byte == 0) => self.emit(Hex::ZeroVectors, &[]),
            (low, high) => {
                let halves = [low, high].map(|half| self.vector_of_bytes(half));
                self.collect(VECTOR_PAIR, &halves)
            }
        }
    }

    fn vector_of_bytes(&mut self, bytes: &[u8]) -> Reg {
        let repeats = |period: usize| bytes[period..] == bytes[..BYTES - period];
        let word = i32::from_le_bytes([bytes[0], bytes[1], bytes[2], bytes[3]]);
        // A half-word needs no extender.
        let (hex, number) = match word {
            _ if !repeats(4) => return self.load_from_pool(bytes),
            0 => return self.emit(Hex::ZeroVector, &[]),
            _ if repeats(2) && self.subtarget.has_row(Hex::V6_lvsplath) => {
                (Hex::V6_lvsplath, i32::from(word as i16))
            }
            _ => (Hex::V6_lvsplatw, word),
        };
        let number = self.word(number.into());
        self.emit(hex, &[number.into()])
    }

    /// The pool holds nothing but vectors, so they lie in a row, and sixteen share one address.
    fn load_from_pool(&mut self, bytes: &[u8]) -> Reg {
        let Symbol::Pool(number) = self.machine.pool_entry(bytes, VECTOR_BYTES) else {
            unreachable!("an entry")
        };
        let anchor = (number + 8) & !15;
        let base = self.symbol_address(Symbol::Pool(0), (anchor * VECTOR_BYTES).into());
        let offset = (i64::from(number) - i64::from(anchor)) * i64::from(VECTOR_BYTES);
        self.emit(Hex::LoadVectorConstant, &operands![base, offset])
    }

    fn mask_of_bytes(&mut self, bytes: &[u8]) -> Reg {
        let run = bytes.iter().take_while(|&&byte| byte == bytes[0]).count();
        if run == BYTES {
            return self.emit(if bytes[0] == 0 { Hex::MaskFalse } else { Hex::MaskTrue }, &[]);
        }
        if bytes[run..].iter().any(|&byte| byte == bytes[0]) {
            let (vector, ones) = (self.vector_of_bytes(bytes), self.word(-1));
            return self.emit(Hex::V6_vandvrt, &operands![vector, ones]);
        }
        let count = self.word(run as i64);
        let first = self.emit(Hex::V6_pred_scalar2, &[count.into()]);
        if bytes[0] == 0 { self.emit(Hex::V6_pred_not, &[first.into()]) } else { first }
    }

    pub(super) fn build_vector(&mut self, value: Value) -> Reg {
        let body = self.body;
        let defined: SmallVec<[(usize, Value); 32]> =
            body.operands(value).enumerate().filter(|&(_, word)| !body.is_undefined(word)).collect();
        let Some(&(_, first)) = defined.first() else { return self.emit(Hex::ZeroVector, &[]) };
        // The start has the constants, or else the first word everywhere.
        let has_numbers = defined.iter().any(|&(_, word)| self.imm(word).is_some());
        let is_missing = |word: Value| if has_numbers { self.imm(word).is_none() } else { word != first };
        let missing: SmallVec<[(usize, Value); 32]> =
            defined.iter().copied().filter(|&(_, word)| is_missing(word)).collect();
        if missing.len() > MOST_INSERTED {
            return self.build_on_stack(&defined);
        }
        // `vinsert` replaces the first word, so the vector turns until each lane has been there.
        let mut turned = missing.first().map_or(0, |&(lane, _)| lane);
        let mut vector = if has_numbers {
            let any = defined.iter().find_map(|&(_, word)| self.imm(word)).unwrap_or(0);
            let word =
                |lane: usize| self.imm(body.operand(value, (lane + turned) % 32)).unwrap_or(any) as i32;
            let bytes: Vec<u8> = (0..32).flat_map(|lane| word(lane).to_le_bytes()).collect();
            self.vector_of_bytes(&bytes)
        } else {
            self.on(Hex::V6_lvsplatw, [first])
        };
        for (lane, word) in missing {
            let (rotated, word) = (self.turn(vector, lane - turned), self.reg(word));
            (vector, turned) = (self.emit(Hex::V6_vinsertwr, &operands![rotated, word]), lane);
        }
        self.turn(vector, (32 - turned) % 32)
    }

    /// The vector that starts so many words further on.
    fn turn(&mut self, vector: Reg, words: usize) -> Reg {
        match words {
            0 => vector,
            1 => self.emit(Hex::V6_valignbi, &operands![vector, vector, 4]),
            31 => self.emit(Hex::V6_vlalignbi, &operands![vector, vector, 4]),
            _ => {
                let bytes = self.word(4 * words as i64);
                self.emit(Hex::V6_vror, &operands![vector, bytes])
            }
        }
    }

    fn build_on_stack(&mut self, words: &[(usize, Value)]) -> Reg {
        let slot = self.machine.frame.add(SlotKind::Local, VECTOR_BYTES.into(), VECTOR_BYTES.into());
        for &(lane, word) in words {
            let (offset, word) = (4 * lane as i64, self.reg(word));
            self.emit_void(Hex::StoreW, &operands![Operand::Slot(slot, 0), offset, word]);
            self.touches_memory(Memory::spill(slot, offset, 4));
        }
        let vector = self.emit(Hex::LoadVector, &operands![Operand::Slot(slot, 0), 0]);
        self.touches_memory(Memory::spill(slot, 0, VECTOR_BYTES));
        vector
    }
}
