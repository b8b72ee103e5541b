//! Quotes words for a shell, and takes the quotes off again. `toolchain::shell` reads whole scripts.
//!
//! The platform's shell is sh, or cmd on Windows. Hooks and scripts are written for sh everywhere.

/// The words of a line for the platform's shell. `None` if a quote is left open.
pub fn words(line: &str) -> Option<Vec<String>> {
    if cfg!(windows) { windows_words(line) } else { sh_words(line) }
}

/// The words of a line for sh that holds no operator. `None` if a quote is left open.
pub fn sh_words(line: &str) -> Option<Vec<String>> {
    shlex::split(line)
}

/// A line that sh reads as these words. `None` if one holds a NUL.
pub fn sh_line<'a>(words: impl IntoIterator<Item = &'a str>) -> Option<String> {
    shlex::try_join(words).ok()
}

/// `word` as one argument in a line. `None` if the shell has no way to write it.
pub fn quote(word: &str) -> Option<String> {
    if cfg!(windows) { cmd_quote(word) } else { sh_line([word]) }
}

/// What follows `cmd.exe`, unquoted, to make it run `script`.
#[cfg(any(windows, test))]
pub fn cmd_arguments(script: &str) -> String {
    // cmd stops reading at a line break, and would pass a check whose later lines it never ran.
    let lines: Vec<&str> = script.lines().map(str::trim).filter(|line| !line.is_empty()).collect();
    // /d skips the user's AutoRun commands; /s strips the outer quotes and leaves the others.
    format!("/d /s /c \"{}\"", lines.join(" && "))
}

/// A backslash separates folders and escapes nothing.
fn windows_words(line: &str) -> Option<Vec<String>> {
    // shlex keeps a backslash in single quotes and drops it elsewhere, so it must not see any.
    let words = sh_words(&line.replace('\\', "\0"))?;
    Some(words.iter().map(|word| word.replace('\0', "\\")).collect())
}

fn cmd_quote(word: &str) -> Option<String> {
    if !word.is_empty() && word.chars().all(|c| c.is_alphanumeric() || "._-/\\:".contains(c)) {
        return Some(word.to_owned());
    }
    if word.contains(['\n', '\r', '\0']) {
        return None;
    }
    // cmd expands %NAME% inside quotes too, so each percent sign goes outside them.
    let parts = word.split('%').map(|part| if part.is_empty() { String::new() } else { in_quotes(part) });
    Some(if word.is_empty() { in_quotes("") } else { parts.collect::<Vec<_>>().join("^%") })
}

fn in_quotes(text: &str) -> String {
    format!("\"{}\"", text.split('"').map(before_a_quote).collect::<Vec<_>>().join("\"\""))
}

/// Programs read backslashes before a quote in pairs, so those at the end of `text` are doubled.
fn before_a_quote(text: &str) -> String {
    format!("{text}{}", &text[text.trim_end_matches('\\').len()..])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn cmd_takes_a_quoted_word_as_data() {
        for (word, quoted) in [
            (r"tests\unit", r"tests\unit"),
            ("", r#""""#),
            ("a && b", r#""a && b""#),
            (r"my tests\", r#""my tests\\""#),
            (r#"jest "a & b""#, r#""jest ""a & b""""#),
            ("a%PATH%", r#""a"^%"PATH"^%"#),
        ] {
            assert_eq!(cmd_quote(word).unwrap(), quoted);
        }
        assert_eq!(cmd_quote("a\nb"), None);
    }

    #[test]
    fn cmd_runs_every_line_of_a_script() {
        assert_eq!(cmd_arguments("\"a b\" c\r\n\r\n  d\n"), r#"/d /s /c ""a b" c && d""#);
    }

    #[test]
    fn windows_paths_keep_their_backslashes() {
        let words = windows_words(r#"C:\a\b "C:\my tools\" '\\host\c'"#).unwrap();
        assert_eq!(words, [r"C:\a\b", r"C:\my tools\", r"\\host\c"]);
    }
}
