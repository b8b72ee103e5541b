//! ralph's block in a `.gitignore`. It works on bytes, since git gives the file no encoding.

const HEADING: &[u8] = b"# ralph";

/// Adds the patterns that the file lacks, under ralph's heading.
pub fn add(content: &[u8], patterns: &[&str]) -> Vec<u8> {
    let mut lines = split(content);
    let listed = |pattern: &[u8]| {
        let bare = lines.iter().map(|line| line.trim_ascii_end());
        // A negated pattern is the user's decision to track that file.
        bare.map(|line| line.strip_prefix(b"!").unwrap_or(line))
            .any(|line| line.strip_prefix(b"/").unwrap_or(line) == pattern)
    };
    let missing: Vec<_> = patterns.iter().map(|p| p.as_bytes()).filter(|pattern| !listed(pattern)).collect();
    if missing.is_empty() {
        return content.to_vec();
    }
    match lines.iter().position(|line| *line == HEADING) {
        Some(heading) => drop(lines.splice(heading + 1..heading + 1, missing)),
        None => {
            let gap = (!content.is_empty()).then_some(&b""[..]);
            let end = lines.len() - usize::from(lines.last().is_some_and(|line| line.is_empty()));
            lines.splice(end..end, gap.into_iter().chain([HEADING]).chain(missing));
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

/// A file that ends in a newline has an empty last line. In a file of mixed endings, a line keeps its `\r`.
fn split(content: &[u8]) -> Vec<&[u8]> {
    let crlf = line_ending(content) == b"\r\n";
    let lines = content.split(|&byte| byte == b'\n');
    lines.map(|line| line.strip_suffix(b"\r").filter(|_| crlf).unwrap_or(line)).collect()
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
    fn lines_appended_to_the_block_survive_it() {
        assert_eq!(remove(b"x\n\n# ralph\na.log\nb.log\nmine\n", &PATTERNS), b"x\nmine\n");
    }
}
