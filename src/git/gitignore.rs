//! ralph's lines in a `.gitignore`. Editing works on bytes, since git gives the file no encoding.

const HEADING: &[u8] = b"# ralph";

/// Adds the patterns that the file lacks, under ralph's heading.
pub fn add(content: &[u8], patterns: &[&str]) -> Vec<u8> {
    let mut lines = split(content);
    let mut missing: Vec<&[u8]> = patterns.iter().map(|pattern| pattern.as_bytes()).collect();
    missing.retain(|pattern| !lines.iter().any(|line| mentions(line, pattern)));
    if missing.is_empty() {
        return content.to_vec();
    }
    match lines.iter().position(|line| *line == HEADING) {
        Some(heading) => drop(lines.splice(heading + 1..heading + 1, missing)),
        None => {
            let mut block = if content.is_empty() { vec![HEADING] } else { vec![&[], HEADING] };
            block.extend(missing);
            let end = lines.len() - usize::from(lines.last().is_some_and(|line| line.is_empty()));
            lines.splice(end..end, block);
        }
    }
    lines.join(line_ending(content))
}

/// Takes out ralph's heading, and these patterns below it.
pub fn remove(content: &[u8], patterns: &[&str]) -> Vec<u8> {
    let mut lines = split(content);
    let Some(heading) = lines.iter().position(|line| *line == HEADING) else { return content.to_vec() };
    let block = lines.iter().skip(heading + 1).take_while(|line| !line.is_empty() && !line.starts_with(b"#"));
    let (ours, theirs): (Vec<&[u8]>, Vec<&[u8]>) =
        block.partition(|line| patterns.iter().any(|pattern| pattern.as_bytes() == **line));
    if ours.is_empty() {
        return content.to_vec();
    }
    let end = heading + 1 + ours.len() + theirs.len();
    let gap = heading.checked_sub(1).filter(|&before| lines.get(before).is_some_and(|line| line.is_empty()));
    lines.splice(gap.unwrap_or(heading)..end, theirs);
    lines.join(line_ending(content))
}

/// A line that matches this path from the root and nothing else.
pub(super) fn ignore_line(path: &str) -> String {
    let mut line = String::from("/");
    for character in path.chars() {
        if "\\*?[ ".contains(character) {
            line.push('\\');
        }
        line.push(character);
    }
    line
}

/// A negated pattern counts too, since it is the user's decision to track that file.
fn mentions(line: &[u8], pattern: &[u8]) -> bool {
    let line = line.trim_ascii_end();
    let line = line.strip_prefix(b"!").unwrap_or(line);
    line.strip_prefix(b"/").unwrap_or(line) == pattern
}

/// A file that ends in a newline has an empty last line. In a file of mixed endings, a line keeps its `\r`.
fn split(content: &[u8]) -> Vec<&[u8]> {
    let lines = content.split(|&byte| byte == b'\n');
    if line_ending(content) == b"\r\n" {
        lines.map(|line| line.strip_suffix(b"\r").unwrap_or(line)).collect()
    } else {
        lines.collect()
    }
}

fn line_ending(content: &[u8]) -> &'static [u8] {
    let newlines = memchr::memchr_iter(b'\n', content).count();
    let crlfs = memchr::memmem::find_iter(content, b"\r\n").count();
    if newlines > 0 && crlfs == newlines { b"\r\n" } else { b"\n" }
}

#[cfg(test)]
mod tests {
    use super::*;

    const PATTERNS: [&str; 2] = ["a.log", "b.log"];

    #[test]
    fn adding_is_idempotent_and_removing_undoes_it() {
        let cases: [(&[u8], &[u8]); 7] = [
            (b"", b"# ralph\na.log\nb.log\n"),
            (b"x\n", b"x\n\n# ralph\na.log\nb.log\n"),
            (b"x", b"x\n\n# ralph\na.log\nb.log"),
            (b"caf\xe9\r\n\r\n", b"caf\xe9\r\n\r\n\r\n# ralph\r\na.log\r\nb.log\r\n"),
            (b"x\r\ny\n", b"x\r\ny\n\n# ralph\na.log\nb.log\n"),
            (b"/a.log\n", b"/a.log\n\n# ralph\nb.log\n"),
            (b"!a.log\nb.log\n", b"!a.log\nb.log\n"),
        ];
        for (before, after) in cases {
            assert_eq!(add(before, &PATTERNS), after);
            assert_eq!(add(after, &PATTERNS), after);
            assert_eq!(remove(after, &PATTERNS), before);
        }
    }

    #[test]
    fn an_ignore_line_is_no_glob() {
        assert_eq!(ignore_line("a b/[x]*.json"), r"/a\ b/\[x]\*.json");
    }

    #[test]
    fn lines_appended_to_the_block_survive_it() {
        assert_eq!(remove(b"x\n\n# ralph\na.log\nb.log\nmine\n", &PATTERNS), b"x\nmine\n");
    }
}
