//! A tree of maps and lists, which is YAML in assembly and MessagePack in an object.

use xllc_mc::Text;

pub enum Node {
    Number(u64),
    Flag(bool),
    Text(String),
    List(Vec<Node>),
    Map(Entries),
}

pub type Entries = Vec<(&'static str, Node)>;

use Node::{Flag, List, Map, Number};

pub fn text(text: impl Into<String>) -> Node {
    Node::Text(text.into())
}

impl Node {
    pub fn write_packed(&self, out: &mut Vec<u8>) {
        // A small count shares its tag's byte.
        let head =
            |out: &mut Vec<u8>, count: usize, (short, limit): (u8, usize), long: u8| match count < limit {
                true => out.push(short | count as u8),
                false => out.extend(std::iter::once(long).chain((count as u32).to_be_bytes())),
            };
        let string = |out: &mut Vec<u8>, text: &str| {
            head(out, text.len(), (0xa0, 32), 0xdb);
            out.extend(text.bytes());
        };
        match self {
            Number(number) => head(out, *number as usize, (0, 128), 0xce),
            Flag(flag) => out.push(0xc2 | u8::from(*flag)),
            Node::Text(text) => string(out, text),
            List(items) => {
                head(out, items.len(), (0x90, 16), 0xdd);
                items.iter().for_each(|item| item.write_packed(out));
            }
            Map(entries) => {
                head(out, entries.len(), (0x80, 16), 0xdf);
                for (key, value) in entries {
                    string(out, key);
                    value.write_packed(out);
                }
            }
        }
    }

    pub fn write_yaml(&self, out: &mut Text, indent: usize) {
        let new_line = |out: &mut Text| {
            out.bytes.extend(std::iter::once(b'\n').chain(std::iter::repeat_n(b' ', indent)))
        };
        match self {
            Number(number) => _ = out.byte(b' ').uint(*number),
            Flag(flag) => _ = out.str(if *flag { " true" } else { " false" }),
            // The tag keeps a name such as `n` or `1` from becoming a flag or a number.
            Node::Text(text) if text.contains(char::is_control) => {
                out.str(" !str \"");
                for each in text.chars() {
                    let is_plain = !each.is_control() && !matches!(each, '"' | '\\');
                    out.str(&if is_plain { each.to_string() } else { format!("\\x{:02x}", u32::from(each)) });
                }
                out.byte(b'"');
            }
            Node::Text(text) => _ = out.str(" !str '").str(&text.replace('\'', "''")).byte(b'\''),
            List(items) if items.is_empty() => _ = out.str(" []"),
            List(items) => {
                for item in items {
                    new_line(out);
                    item.write_yaml(out.byte(b'-'), indent + 2);
                }
            }
            Map(entries) => {
                for (index, (key, value)) in entries.iter().enumerate() {
                    if index == 0 && indent > 0 {
                        out.byte(b' ');
                    } else {
                        new_line(out);
                    }
                    value.write_yaml(out.str(key).byte(b':'), indent + 2);
                }
            }
        }
    }
}
