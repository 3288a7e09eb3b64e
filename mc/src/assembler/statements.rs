//! Cuts assembly text into statements, labels, operands and words.

/// The length of the string literal that starts `text`.
fn string_length(text: &str) -> usize {
    let mut is_escaped = false;
    let ends = |byte: u8| {
        let is_end = byte == b'"' && !is_escaped;
        is_escaped = byte == b'\\' && !is_escaped;
        is_end
    };
    text.bytes().skip(1).position(ends).map_or(text.len(), |at| at + 2)
}

/// The statements without their comments. Whatever stands in braces is one, with `;` between its lines.
pub fn statements(mut text: &str, comments: &[&str]) -> Vec<String> {
    let (mut all, mut current, mut in_braces) = (Vec::new(), String::new(), false);
    while let Some(first) = text.chars().next() {
        let mut length = first.len_utf8();
        let follows_packet = current.ends_with('}') && current.starts_with('{');
        match first {
            '"' => {
                length = string_length(text);
                current.push_str(&text[..length]);
            }
            // A macro's `\@` starts no comment, and `';'` ends no statement.
            _ if text.starts_with("\\@") || first == '\'' && text.as_bytes().get(2) == Some(&b'\'') => {
                length = if first == '\'' { 3 } else { 2 };
                current.push_str(&text[..length]);
            }
            _ if text.starts_with("/*") => length = text.find("*/").map_or(text.len(), |at| at + 2),
            // A line that starts with `#` is a comment on every target.
            _ if comments.iter().any(|each| text.starts_with(each)) || first == '#' && current.is_empty() => {
                length = text.find('\n').unwrap_or(text.len())
            }
            '\n' | ';' if in_braces => current.push(';'),
            '\n' | ';' => all.push(std::mem::take(&mut current)),
            _ if first.is_whitespace() && (current.is_empty() || follows_packet) => {}
            _ => {
                if follows_packet && first != ':' {
                    all.push(std::mem::take(&mut current));
                }
                in_braces = first == '{' || in_braces && first != '}';
                current.push(first);
            }
        }
        text = &text[length..];
    }
    all.push(current);
    all.iter().map(|each| each.trim()).filter(|each| !each.is_empty()).map(str::to_owned).collect()
}

pub fn is_name_letter(letter: char) -> bool {
    letter.is_ascii_alphanumeric() || matches!(letter, '_' | '.' | '$')
}

/// A leading `name:`, and what follows it. Hexagon's `r1:0` is no label.
pub fn split_label(text: &str) -> Option<(&str, &str)> {
    let (name, rest) = text.split_once(':')?;
    let name = name.trim_end();
    let quoted = name.strip_prefix('"').and_then(|name| name.strip_suffix('"'));
    let is_name = quoted.is_some() || !name.is_empty() && name.chars().all(is_name_letter);
    let is_hint = ["t ", "nt "].iter().any(|hint| name == "jump" && rest.starts_with(hint));
    (is_name && !is_hint && !rest.starts_with(|letter: char| letter.is_ascii_digit()))
        .then(|| (quoted.unwrap_or(name), rest.trim_start()))
}

/// Splits at the commas that are in no brackets or string, and trims the pieces.
pub fn split_operands(text: &str) -> Vec<&str> {
    let (mut pieces, mut start, mut at, mut depth) = (Vec::new(), 0, 0, 0);
    while let Some(&byte) = text.as_bytes().get(at) {
        match byte {
            b'"' => at += string_length(&text[at..]) - 1,
            b'\'' if text.as_bytes().get(at + 2) == Some(&b'\'') => at += 2,
            b'(' | b'[' | b'{' => depth += 1,
            b')' | b']' | b'}' => depth -= 1,
            b',' if depth == 0 => pieces.push(text[std::mem::replace(&mut start, at + 1)..at].trim()),
            _ => {}
        }
        at += 1;
    }
    pieces.extend(Some(text[start..].trim()).filter(|last| start > 0 || !last.is_empty()));
    pieces
}

fn is_word_letter(letter: char) -> bool {
    letter != '$' && is_name_letter(letter)
}

/// Of `1b` or `1f`: the number, and whether it looks forward.
pub fn numeric_label(word: &str) -> Option<(&str, bool)> {
    let number = word.strip_suffix(['b', 'f'])?;
    (!number.is_empty() && number.bytes().all(|byte| byte.is_ascii_digit()))
        .then(|| (number, word.ends_with('f')))
}

pub fn replace_words(mut text: &str, mut replacement: impl FnMut(&str) -> Option<String>) -> String {
    let mut result = String::new();
    while let Some(start) = text.find(|letter| is_word_letter(letter) || letter == '"') {
        let length = match text[start..].starts_with('"') {
            true => string_length(&text[start..]).min(text.len() - start),
            false => text[start..].find(|letter| !is_word_letter(letter)).unwrap_or(text.len() - start),
        };
        let word = &text[start..start + length];
        result.push_str(&text[..start]);
        result.push_str(replacement(word).as_deref().unwrap_or(word));
        text = &text[start + length..];
    }
    result + text
}

/// The bytes of a string literal.
pub fn unquote(text: &str) -> Option<Vec<u8>> {
    let (mut rest, mut bytes) = (text.strip_prefix('"')?.strip_suffix('"')?.as_bytes(), Vec::new());
    while let Some((&first, after)) = rest.split_first() {
        let number = |digits: &[u8], radix: u32, most: usize| {
            let values = digits.iter().take(most).map_while(|&digit| char::from(digit).to_digit(radix));
            values.fold((0u8, 0), |(value, count), digit| {
                (value.wrapping_mul(radix as u8) + digit as u8, count + 1)
            })
        };
        let (byte, length) = match (first, after) {
            (b'\\', [b'0'..=b'7', ..]) => number(after, 8, 3),
            (b'\\', [b'x', digits @ ..]) => {
                Some(number(digits, 16, usize::MAX)).map(|(byte, count)| (byte, count + 1))?
            }
            (b'\\', [letter, ..]) => {
                (b"\n\t\r\x08\x0c\\\""[b"ntrbf\\\"".iter().position(|each| each == letter)?], 1)
            }
            (b'\\', []) => return None,
            _ => (first, 0),
        };
        bytes.push(byte);
        rest = &after[length..];
    }
    Some(bytes)
}
