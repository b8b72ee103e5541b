//! `ralph demo --tui`, and the picture of it in the docs.

use std::fmt::Write;
use std::fs;

use predicates::prelude::*;
use predicates::str::contains;
use vt100::{Cell, Color, Screen};

use crate::support::{Project, assert_text};
use crate::terminal::Terminal;

const CELL_WIDTH: usize = 9;
const CELL_HEIGHT: usize = 18;
const MARGIN: usize = 16;
const BACKGROUND: &str = "#16161e";
const FOREGROUND: &str = "#d8dcf0";
/// Black, red, green, yellow, blue, magenta, cyan and white.
const PALETTE: [&str; 8] =
    [BACKGROUND, "#f7768e", "#9ece6a", "#e0af68", "#7aa2f7", "#bb9af7", "#7dcfff", FOREGROUND];

fn demo(project: &mut Project) -> Terminal {
    let scratch = project.root.display().to_string();
    project.set("TMPDIR", &scratch).terminal("ralph demo --tui")
}

#[test]
fn the_demo_plays_in_the_view_and_leaves_nothing_behind() {
    let mut project = Project::folder();
    let mut terminal = demo(&mut project);
    terminal.resize(140, 70);
    terminal.shows(&[
        "COMPLETE",
        "Claim rejected",
        "changed to fit the code",
        "✓ Fix sub",
        "(metered)",
        "q leaves",
    ]);
    terminal.press("q");
    assert_eq!(terminal.exit_code(), Some(0));
    assert_text(&terminal.text(), contains("complete:").and(contains("ralph init")));
    project.sh("ls -A").stdout("");
}

#[test]
fn the_demo_can_be_cancelled_and_needs_a_terminal() {
    let mut project = Project::folder();
    let mut terminal = demo(&mut project);
    terminal.shows(&["RUNNING"]);
    terminal.press("sy");
    terminal.shows(&["CANCELLED", "q leaves"]);
    terminal.press("q");
    assert_eq!(terminal.exit_code(), Some(0));
    project.ralph(&["demo", "--tui"]).stderr(contains("needs a terminal"));
}

#[test]
#[ignore = "rewrites docs/tui.svg"]
fn remake() {
    let mut project = Project::folder();
    let terminal = demo(&mut project);
    terminal.resize(120, 32);
    // The last turn is under way, after three rejected claims.
    terminal.shows(&["RUNNING", "operands swapped", "[q]"]);
    let screen = terminal.screen();
    assert!(!screen.contents().contains("ralph-demo-"), "the scratch folder's path is in sight");
    fs::write(concat!(env!("CARGO_MANIFEST_DIR"), "/docs/tui.svg"), svg(&screen)).unwrap();
}

fn svg(screen: &Screen) -> String {
    let (rows, columns) = screen.size();
    let width = usize::from(columns.get()) * CELL_WIDTH + 2 * MARGIN;
    let height = usize::from(rows.get()) * CELL_HEIGHT + 2 * MARGIN;
    let mut svg = format!(
        "<svg xmlns=\"http://www.w3.org/2000/svg\" viewBox=\"0 0 {width} {height}\" font-size=\"15\" \
         font-family=\"Menlo, 'DejaVu Sans Mono', Consolas, monospace\">\n\
         <title>ralph's terminal view, during ralph demo --tui</title>\n\
         <rect width=\"{width}\" height=\"{height}\" rx=\"10\" fill=\"{BACKGROUND}\"/>\n"
    );
    let look = |cell: &Cell| (cell.fgcolor(), cell.bold(), cell.dim(), cell.inverse());
    for row in 0..rows.get() {
        let cells: Vec<_> = (0..columns.get()).map(|column| screen.cell(row, column).unwrap()).collect();
        let mut left = MARGIN;
        for run in cells.chunk_by(|one, next| look(one) == look(next)) {
            draw(run, left, MARGIN + usize::from(row) * CELL_HEIGHT, &mut svg);
            left += run.len() * CELL_WIDTH;
        }
    }
    svg + "</svg>\n"
}

/// Cells of one look. Each character is placed by itself, so that any font keeps to the grid.
fn draw(run: &[&Cell], left: usize, top: usize, svg: &mut String) {
    let mut colour = match run[0].fgcolor() {
        Color::Default => FOREGROUND.to_owned(),
        Color::Idx(index) => PALETTE[usize::from(index % 8)].to_owned(),
        Color::Rgb(red, green, blue) => format!("#{red:02x}{green:02x}{blue:02x}"),
    };
    if run[0].inverse() {
        let size = format!(r#"width="{}" height="{CELL_HEIGHT}""#, run.len() * CELL_WIDTH);
        writeln!(svg, r#"<rect x="{left}" y="{top}" {size} rx="3" fill="{colour}"/>"#).unwrap();
        colour = BACKGROUND.to_owned();
    }
    let inked = run.iter().enumerate().filter(|(_, cell)| !cell.contents().trim().is_empty());
    let (places, text): (Vec<_>, String) =
        inked.map(|(index, cell)| ((left + index * CELL_WIDTH).to_string(), cell.contents())).unzip();
    if !text.is_empty() {
        let (x, y, text) = (places.join(" "), top + 14, text.replace('&', "&amp;").replace('<', "&lt;"));
        let bold = if run[0].bold() { r#" font-weight="bold""# } else { "" };
        let dim = if run[0].dim() { r#" opacity=".55""# } else { "" };
        writeln!(svg, r#"<text x="{x}" y="{y}" fill="{colour}"{bold}{dim}>{text}</text>"#).unwrap();
    }
}
