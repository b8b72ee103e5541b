//! Turns the bytes of a file that a person saved into text, whatever their editor saved it as.
//!
//! encoding_rs reads byte order marks and decodes, and chardetng names the encoding of a file without one.

use std::fmt::Display;

use anyhow::{Result, ensure};
use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::{Encoding, UTF_16BE, UTF_16LE};

/// A short file gives chardetng little to go on. Any Western domain makes it lean to Windows-1252.
const WESTERN_DOMAIN: &[u8] = b"fr";

/// The text of a file, with `\n` line endings. It is for bytes that `decode_or_refuse` has accepted before.
pub fn decode(bytes: &[u8]) -> String {
    let (text, _, _) = encoding_of(bytes).decode(bytes);
    if text.contains('\r') { text.replace("\r\n", "\n").replace('\r', "\n") } else { text.into_owned() }
}

/// As `decode`, but a file that is not text is an error, which calls it `name`.
pub fn decode_or_refuse(bytes: &[u8], name: impl Display) -> Result<String> {
    let text = decode(bytes);
    ensure!(!text.contains('\0'), "{name} is not text; save it as UTF-8");
    Ok(text)
}

fn encoding_of(bytes: &[u8]) -> &'static Encoding {
    if let Some((encoding, _)) = Encoding::for_bom(bytes) {
        return encoding;
    }
    let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
    detector.feed(bytes, true);
    detector.guess(Some(WESTERN_DOMAIN), Utf8Detection::Allow)
}

/// The file with `line` below its line number `above`, in the file's own encoding and line endings.
pub fn insert_line(bytes: &[u8], above: usize, line: &str) -> Vec<u8> {
    let encoding = encoding_of(bytes);
    let endings = ["\r\n", "\n", "\r"].map(|ending| encode(ending, encoding));
    let [_, newline, _] = &endings;
    let mut ending = newline;
    let mut lines = 0;
    let mut position = 0;
    while position < bytes.len() {
        let Some(found) = endings.iter().find(|ending| bytes[position..].starts_with(ending)) else {
            position += newline.len();
            continue;
        };
        ending = found;
        lines += 1;
        if lines == above {
            break;
        }
        position += found.len();
    }
    let (before, after) = bytes.split_at(position.min(bytes.len()));
    [before, ending, &encode(line, encoding), after].concat()
}

/// encoding_rs writes no UTF-16. A character that the encoding lacks becomes `&#N;`, which Markdown reads.
fn encode(text: &str, encoding: &'static Encoding) -> Vec<u8> {
    if encoding == UTF_16LE {
        text.encode_utf16().flat_map(u16::to_le_bytes).collect()
    } else if encoding == UTF_16BE {
        text.encode_utf16().flat_map(u16::to_be_bytes).collect()
    } else {
        encoding.encode(text).0.into_owned()
    }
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
    fn short_western_text_is_read_as_windows_1252() {
        let phrases = [
            "é",
            "à la",
            "crème brûlée",
            "naïve",
            "Noël",
            "œuvre",
            "année",
            "«\u{a0}ici\u{a0}»",
            "Größe",
            "„Spaß“",
            "ÄÖÜ",
            "año",
            "¿qué?",
            "1º",
            "ação",
            "não",
            "però",
            "così",
            "blåbær",
            "søk",
            "Þórður",
            "it’s",
            "“a”",
            "a – b",
            "a—b",
            "wait…",
            "• a",
            "5 €",
            "£5",
            "20 °C",
            "5 µs",
            "m²",
            "½",
            "©",
            "a™",
            "§ 3",
            "2 × 3",
            "±1",
            "a\u{a0}b",
        ];
        let mut misread = Vec::new();
        for phrase in phrases {
            for text in [format!("- [ ] {phrase}\n"), format!("hint = \"{phrase}\"\n"), phrase.to_owned()] {
                let read = decode_or_refuse(&encode(&text, encoding_rs::WINDOWS_1252), "it");
                if read.as_ref().ok() != Some(&text) {
                    misread.push((text, read));
                }
            }
        }
        assert!(misread.is_empty(), "{misread:?}");
    }

    #[test]
    fn damage_to_utf16_stays_where_it_is() {
        assert_eq!(decode_or_refuse(b"\xff\xfe\x00\xd8a\x00", "it").unwrap(), "\u{fffd}a");
    }
}
