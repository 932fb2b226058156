//! Text files as editors and shells really save them.

use serde::{Deserialize, Deserializer};

use super::regex;

/// Decodes UTF-8, or the UTF-16 that a byte order mark announces, and makes every line end in `\n`.
pub fn decode(bytes: &[u8]) -> String {
    let (text, _, _) = encoding_rs::UTF_8.decode(bytes);
    regex!(r"\r\n?").replace_all(&text, "\n").into_owned()
}

/// Reads a null, as a key with nothing after it is, as empty.
pub fn or_default<'de, D: Deserializer<'de>, T: Default + Deserialize<'de>>(
    input: D,
) -> Result<T, D::Error> {
    Ok(Option::deserialize(input)?.unwrap_or_default())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_encoding_gives_the_same_text() {
        let marked = "\u{feff}a\u{e9}\r\nb";
        let little: Vec<u8> = marked.encode_utf16().flat_map(u16::to_le_bytes).collect();
        let big: Vec<u8> = marked.encode_utf16().flat_map(u16::to_be_bytes).collect();
        assert_eq!(decode(marked.as_bytes()), "a\u{e9}\nb");
        assert_eq!(decode(&little), "a\u{e9}\nb");
        assert_eq!(decode(&big), "a\u{e9}\nb");
    }
}
