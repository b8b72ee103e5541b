//! Fits styled text to a width, counted in the terminal's cells.

use ratatui::buffer::CellWidth;
use ratatui::style::Style;
use ratatui::text::{Line, Span, StyledGrapheme};

/// Breaks at spaces, and inside a word only if it is wider than a row. Gives at least one row.
pub fn wrap(line: &Line, width: usize) -> Vec<Line<'static>> {
    let cells: Vec<_> = line.styled_graphemes(Style::new()).collect();
    let mut rest = &cells[..];
    let mut rows = Vec::new();
    loop {
        let fit = fitting(rest, width).max(1);
        if fit >= rest.len() {
            rows.push(joined(rest));
            return rows;
        }
        let space = rest[..=fit].iter().rposition(StyledGrapheme::is_whitespace);
        let next_word_fits = |space: &usize| {
            let word = rest[space + 1..].split(StyledGrapheme::is_whitespace).next().unwrap_or_default();
            fitting(word, width) == word.len()
        };
        let (end, next) = space.filter(next_word_fits).map_or((fit, fit), |space| (space, space + 1));
        rows.push(joined(&rest[..end]));
        rest = &rest[next..];
    }
}

/// As much of the line as fits, ending in an ellipsis if anything was cut.
pub fn cut(line: Line<'static>, width: usize) -> Line<'static> {
    let cells: Vec<_> = line.styled_graphemes(Style::new()).collect();
    if fitting(&cells, width) == cells.len() {
        return line;
    }
    let kept = fitting(&cells, width.saturating_sub(1));
    joined(&cells[..kept]) + Span::styled("…", cells[kept].style)
}

/// How many of the first cells fit in `width`.
fn fitting(cells: &[StyledGrapheme], width: usize) -> usize {
    let mut used = 0;
    let fits = |cell: &&StyledGrapheme| {
        used += usize::from(cell.symbol.cell_width());
        used <= width
    };
    cells.iter().take_while(fits).count()
}

fn joined(cells: &[StyledGrapheme]) -> Line<'static> {
    let span = |run: &[StyledGrapheme]| {
        Span::styled(run.iter().map(|cell| cell.symbol).collect::<String>(), run[0].style)
    };
    cells.chunk_by(|one, next| one.style == next.style).map(span).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn words_stay_whole_where_they_can() {
        for (text, width, rows) in [
            ("FAIL: test_sub now", 10, &["FAIL:", "test_sub", "now"][..]),
            ("Read /a/very/long/path", 10, &["Read /a/ve", "ry/long/pa", "th"]),
            ("日本語です", 5, &["日本", "語で", "す"]),
            ("e\u{301}e\u{301}e\u{301}", 2, &["e\u{301}e\u{301}", "e\u{301}"]),
            ("日本", 0, &["日", "本"]),
            ("", 5, &[""]),
        ] {
            assert_eq!(wrap(&text.into(), width).iter().map(Line::to_string).collect::<Vec<_>>(), rows);
        }
    }

    #[test]
    fn a_cut_never_splits_a_wide_character() {
        let shown = [10, 6, 5, 0].map(|width| cut("日本語です".into(), width).to_string());
        assert_eq!(shown, ["日本語です", "日本…", "日本…", "…"]);
    }
}
