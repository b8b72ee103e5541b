//! Files that people type, whatever their editor saved them as.

/// The text of a file in UTF-8, UTF-16 with a byte order mark, or Windows-1252, with `\n` line endings.
pub fn decode(bytes: &[u8]) -> String {
    let text = match bytes {
        [0xff, 0xfe, rest @ ..] => utf16(rest, u16::from_le_bytes),
        [0xfe, 0xff, rest @ ..] => utf16(rest, u16::from_be_bytes),
        [0xef, 0xbb, 0xbf, rest @ ..] | rest => utf8_or_windows_1252(rest),
    };
    if text.contains('\r') { text.replace("\r\n", "\n").replace('\r', "\n") } else { text }
}

/// The file with `line` below its line number `above`, in the file's own encoding and line endings.
pub fn insert_line(bytes: &[u8], above: usize, line: &str) -> Vec<u8> {
    let encode = |text: &str| -> Vec<u8> {
        let latin1 = || text.chars().map(|c| u8::try_from(c).ok()).collect::<Option<_>>();
        match bytes {
            [0xff, 0xfe, ..] => text.encode_utf16().flat_map(u16::to_le_bytes).collect(),
            [0xfe, 0xff, ..] => text.encode_utf16().flat_map(u16::to_be_bytes).collect(),
            _ => str::from_utf8(bytes).is_err().then(latin1).flatten().unwrap_or_else(|| text.into()),
        }
    };
    let endings = ["\r\n", "\n", "\r"].map(encode);
    let [_, newline, _] = &endings;
    let (mut rest, mut ending, mut lines) = (bytes, newline, 0);
    let mut position = bytes.len();
    while let Some(after_one_unit) = rest.get(newline.len()..) {
        let Some(found) = endings.iter().find(|ending| rest.starts_with(ending)) else {
            rest = after_one_unit;
            continue;
        };
        (ending, lines) = (found, lines + 1);
        if lines == above {
            position -= rest.len();
            break;
        }
        rest = &rest[found.len()..];
    }
    let (before, after) = bytes.split_at(position);
    [before, ending, &encode(line), after].concat()
}

fn utf16(bytes: &[u8], unit: fn([u8; 2]) -> u16) -> String {
    let (pairs, _odd_byte) = bytes.as_chunks();
    char::decode_utf16(pairs.iter().copied().map(unit))
        .map(|decoded| decoded.unwrap_or(char::REPLACEMENT_CHARACTER))
        .collect()
}

/// Falls back byte by byte, so that one pasted `é` does not garble the rest of a UTF-8 file.
fn utf8_or_windows_1252(bytes: &[u8]) -> String {
    let mut text = String::with_capacity(bytes.len());
    for chunk in bytes.utf8_chunks() {
        text.push_str(chunk.valid());
        text.extend(chunk.invalid().iter().copied().map(windows_1252));
    }
    text
}

/// Latin-1, with printable characters in the place of its second set of control codes.
fn windows_1252(byte: u8) -> char {
    const FROM_0X80: &str = "€\u{fffd}‚ƒ„…†‡ˆ‰Š‹Œ\u{fffd}Ž\u{fffd}\u{fffd}‘’“”•–—˜™š›œ\u{fffd}žŸ";
    byte.checked_sub(0x80).and_then(|index| FROM_0X80.chars().nth(index.into())).unwrap_or(byte.into())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_encoding_gives_the_same_text() {
        let units = || "\u{feff}café\r\nb\rc\n".encode_utf16();
        let saved = [
            "café\nb\nc\n".into(),
            "\u{feff}café\r\nb\r\nc\r\n".into(),
            b"caf\xe9\rb\rc\r".to_vec(),
            units().flat_map(u16::to_le_bytes).collect(),
            units().flat_map(u16::to_be_bytes).collect(),
        ];
        for bytes in saved {
            assert_eq!(decode(&bytes), "café\nb\nc\n", "{bytes:?}");
        }
    }

    #[test]
    fn an_inserted_line_is_written_like_the_rest() {
        let encodings: [fn(&str) -> Vec<u8>; 4] = [
            |text| text.into(),
            |text| text.chars().map(|c| c as u8).collect(),
            |text| format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect(),
            |text| format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_be_bytes).collect(),
        ];
        for encode in encodings {
            for ending in ["\n", "\r\n", "\r"] {
                let saved = |text: &str| encode(&text.replace('/', ending));
                assert_eq!(insert_line(&saved("é//b/c/"), 3, "ü"), saved("é//b/ü/c/"));
                assert_eq!(insert_line(&saved("é/b"), 2, "ü"), saved("é/b/ü"));
            }
        }
    }

    #[test]
    fn damage_stays_where_it_is() {
        assert_eq!(decode(b"\xe2\x9c\x85 caf\xe9"), "✅ café");
        assert_eq!(decode(b"\x80\x81\x95\x9f\xa0"), "€\u{fffd}•Ÿ\u{a0}");
        assert_eq!(decode(b"\xff\xfe\x00\xd8a\x00b"), "\u{fffd}a");
    }
}
