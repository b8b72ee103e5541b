use crossterm::event::{Event as Input, KeyCode, KeyEvent, KeyModifiers, MouseEvent, MouseEventKind};
use insta::assert_snapshot;
use ratatui::Terminal;
use ratatui::backend::TestBackend;
use ratatui::buffer::Cell;
use ratatui::layout::Rect;
use ratatui::style::{Color, Modifier};

use super::log::LINES_KEPT;
use super::model::Model;
use super::theme::Theme;
use super::{Request, render};
use crate::agents::attempt::ToolKind;
use crate::engine::event::{Event, JobState, JobSummary, Record};
use crate::engine::status::Status;
use crate::messages::events::Wording;
use crate::plan::tasks::{Task, TaskState};
use crate::ui::samples::{self, UTC, at, call, ended, says};

const ACCENT: Color = Color::Rgb(1, 2, 3);

struct View {
    model: Model,
    size: (u16, u16),
    theme: Theme,
}

impl View {
    fn of(events: Vec<Event>) -> View {
        let model = Model::new(Wording { show_agent_text: true, show_totals: false, clock: UTC }, false);
        let mut view = View { model, size: (80, 24), theme: Theme::Accented(ACCENT) };
        view.apply(events);
        view
    }

    /// In the third iteration, and then `more`.
    fn after(more: Vec<Event>) -> View {
        View::of([samples::two_iterations(), more].concat())
    }

    fn sized(self, width: u16, height: u16) -> View {
        View { size: (width, height), ..self }
    }

    fn attached(mut self) -> View {
        self.model.attached = true;
        self
    }

    fn apply(&mut self, events: Vec<Event>) {
        samples::timed(events).iter().for_each(|record| self.model.apply(record));
    }

    fn take(&mut self, input: Input) -> Option<Request> {
        let page = render::log_size(Rect::new(0, 0, self.size.0, self.size.1), &self.model);
        self.model.handle_input(input, page)
    }

    fn press(&mut self, code: KeyCode) -> Option<Request> {
        self.take(Input::Key(code.into()))
    }

    fn control(&mut self, letter: char) -> Option<Request> {
        self.take(Input::Key(KeyEvent::new(KeyCode::Char(letter), KeyModifiers::CONTROL)))
    }

    fn types(&mut self, keys: &str) -> Vec<Request> {
        keys.chars().filter_map(|key| self.press(KeyCode::Char(key))).collect()
    }

    fn wheel(&mut self, kind: MouseEventKind) {
        self.take(Input::Mouse(MouseEvent { kind, column: 0, row: 0, modifiers: KeyModifiers::NONE }));
    }

    fn backend(&self) -> TestBackend {
        let mut terminal = Terminal::new(TestBackend::new(self.size.0, self.size.1)).unwrap();
        terminal.draw(|frame| render::draw(frame, &self.model, self.theme, at(30))).unwrap();
        terminal.backend().clone()
    }

    fn screen(&self) -> String {
        let shown = self.backend().to_string();
        let rows = shown
            .lines()
            .map(|row| row[1..].split("\" Hidden by").next().unwrap().trim_end_matches(['"', ' ']));
        rows.collect::<Vec<_>>().join("\n")
    }

    /// Where `text` starts on the screen.
    fn cell(&self, text: &str) -> Cell {
        let cells = self.backend().buffer().content.clone();
        let spells = |cells: &&[Cell]| cells.iter().map(Cell::symbol).collect::<String>() == text;
        cells.windows(text.chars().count()).find(spells).unwrap_or_else(|| panic!("no {text}"))[0].clone()
    }

    #[track_caller]
    fn shows(&self, parts: &[&str]) {
        let screen = self.screen();
        assert!(parts.iter().all(|part| screen.contains(part)), "not all of {parts:?} in:\n{screen}");
    }
}

fn numbered(numbers: std::ops::Range<usize>) -> Vec<Event> {
    numbers.map(|number| says(&format!("line {number}."))).collect()
}

#[test]
fn each_state() {
    for (name, view) in [
        ("starting", View::of(Vec::new())),
        ("running", View::after(Vec::new())),
        ("verifying", View::after(vec![samples::checking()])),
        ("waiting", View::after(samples::troubles())),
        ("idle", View::after(vec![ended(Status::Paused)])),
        ("error", View::after(vec![ended(Status::AgentFailed)])),
        ("outcome", View::after(vec![ended(Status::BudgetExceeded)])),
        ("complete", View::after(vec![ended(Status::Complete)]).attached()),
    ] {
        assert_snapshot!(name, view.screen());
    }
}

#[test]
fn each_job_has_a_row() {
    let job = |name: &str, state| Event::Job {
        summary: JobSummary { name: name.into(), title: format!("Make {name}"), state, ..Default::default() },
        counters: samples::counters(0),
        tasks: Vec::new(),
    };
    let mut events = vec![samples::started(false)];
    events.extend(["cart", "totals", "prices", "docs"].map(|name| job(name, JobState::Running)));
    let mut view = View::of(events);
    for (name, event) in [
        ("cart", samples::started(false)),
        ("cart", Event::Turn { iteration: 1 }),
        ("totals", samples::started(false)),
        ("totals", samples::checking()),
    ] {
        view.model.apply(&Record { job: Some(name.into()), ..Record::at(at(9), event) });
    }
    view.apply(vec![job("docs", JobState::Parked)]);
    assert_snapshot!("jobs", view.screen());
}

#[test]
fn each_size() {
    for (width, height) in [(140, 40), (100, 24), (30, 8)] {
        assert_snapshot!(
            format!("{width}x{height}"),
            View::after(samples::troubles()).sized(width, height).screen()
        );
    }
}

#[test]
fn each_answer_to_a_key() {
    for (name, keys) in [("help", "?"), ("note", "nUse 日本円"), ("stopping", "s"), ("scrolled", "pg")] {
        let mut view = View::after(Vec::new());
        view.types(keys);
        assert_snapshot!(name, view.screen());
    }
}

#[test]
fn no_size_breaks_it() {
    for keys in ["", "?", "g", "na note that is longer than a narrow screen"] {
        let mut view = View::after(samples::troubles());
        view.types(keys);
        let sizes = [0, 1, 2, 3, 12, 39, 40, 100]
            .into_iter()
            .flat_map(|width| [0, 1, 2, 3, 10, 16].map(|height| (width, height)));
        for size in sizes.chain([(600, 200)]) {
            view.size = size;
            view.wheel(MouseEventKind::ScrollUp);
            let drawn: String = view.backend().buffer().content.iter().map(Cell::symbol).collect();
            assert!(size.0 < 100 || size.1 < 16 || drawn.contains("WAITING"), "{size:?}");
        }
    }
}

#[test]
fn colours_tell_the_tools_apart() {
    let view = View::after(samples::troubles()).sized(140, 40);
    let colours = ["Read ", "Edit ", "Bash ", "exit 2", "API error", "shop"].map(|text| view.cell(text).fg);
    assert_eq!(colours, [Color::Blue, Color::Green, Color::Yellow, Color::Red, Color::Red, ACCENT]);
    for text in ["Auto-continue", "Claim rejected"] {
        assert!(view.cell(text).modifier.contains(Modifier::BOLD), "{text}");
    }
}

#[test]
fn without_colour_the_words_are_the_same() {
    let coloured = View::after(samples::troubles()).sized(140, 40);
    let words = coloured.screen();
    let view = View { theme: Theme::Colourless, ..coloured };
    assert_eq!(view.screen(), words);
    assert!(
        view.backend().buffer().content.iter().all(|cell| (cell.fg, cell.bg) == (Color::Reset, Color::Reset))
    );
}

#[test]
fn escape_codes_reach_no_cell() {
    let coded = "a\x1b[2Jb\x1b]0;title\x07c\u{9b}";
    let mut started = samples::started(false);
    if let Event::Started { project, counters, tasks, .. } = &mut started {
        (*project, counters.branch) = (coded.into(), Some(coded.into()));
        *tasks = vec![Task::new(coded, TaskState::Open)];
    }
    let view = View::of(vec![started, says(coded), call(coded, ToolKind::Other, coded)]).sized(140, 40);
    assert_eq!(view.screen().matches("abc").count(), 6);
}

#[test]
fn s_stops_once_and_starts_what_can_go_on() {
    let mut view = View::after(Vec::new());
    assert_eq!(view.types("ss"), [Request::Stop]);
    view.apply(vec![ended(Status::Paused), says("Late output.")]);
    view.shows(&["IDLE", "[s] Start"]);
    assert_eq!(view.types("pss"), [Request::Start]);
    view.apply(vec![Event::error("the run cannot resume")]);
    assert_eq!(view.types("s"), [Request::Start]);
    view.apply(vec![samples::started(true)]);
    view.shows(&["RUNNING", "[s] Stop", "Resumed"]);
    view.apply(vec![ended(Status::Complete)]);
    assert_eq!(view.types("spnq"), [Request::Quit]);
}

#[test]
fn a_watcher_asks_before_it_cancels_and_never_starts() {
    let mut view = View::after(Vec::new()).attached();
    assert_eq!(view.types("sns"), []);
    view.shows(&["Cancel this run?"]);
    assert_eq!(view.types("y"), [Request::Stop]);
    view.types("s");
    view.apply(vec![ended(Status::Cancelled)]);
    assert_eq!(view.types("ysy"), []);
}

#[test]
fn a_pause_can_be_taken_back() {
    assert_eq!(View::after(Vec::new()).types("pp"), [Request::Pause(true), Request::Pause(false)]);
}

#[test]
fn a_note_is_edited_and_sent() {
    let mut view = View::after(Vec::new());
    assert_eq!(view.types("nskip the quux "), []);
    view.control('w');
    view.take(Input::Paste("slow\r\n\x1b[1mtests!".into()));
    view.press(KeyCode::Backspace);
    assert_eq!(view.press(KeyCode::Enter), Some(Request::Note("skip the slow tests".into())));
    for (keys, last) in [("n  ", KeyCode::Enter), ("nnever mind", KeyCode::Esc)] {
        view.types(keys);
        assert_eq!(view.press(last), None);
        view.shows(&["[s] Stop"]);
    }
}

#[test]
fn every_ctrl_c_is_a_quit_and_a_paste_is_no_key() {
    let mut view = View::after(Vec::new());
    assert_eq!([view.take(Input::Paste("qs".into())), view.control('s')], [None, None]);
    view.types("n");
    assert_eq!([view.control('c'), view.control('c')], [Some(Request::Quit), Some(Request::Quit)]);
}

#[test]
fn the_log_follows_the_end_until_scrolled() {
    let mut view = View::after(numbered(0..100));
    view.wheel(MouseEventKind::ScrollUp);
    view.apply(numbered(100..110));
    view.shows(&["line 79.", "line 96.", "End follows"]);
    assert!(!view.screen().contains("line 97."));
    view.press(KeyCode::PageDown);
    view.apply(numbered(110..150));
    view.shows(&["line 149."]);
}

#[test]
fn a_line_taller_than_the_page_scrolls_by_rows() {
    let words: Vec<_> = (0..300).map(|number| format!("w{number}.")).collect();
    let mut view = View::of(vec![says(&words.join(" "))]).sized(40, 12);
    view.types("gj");
    view.shows(&["w10."]);
    assert!(!view.screen().contains("w0."));
    view.sized(140, 40).shows(&["w0.", "w299."]);
}

#[test]
fn the_history_is_bounded_and_a_scrolled_page_stays_put() {
    let mut view = View::of(numbered(0..LINES_KEPT));
    view.types("b");
    let top = |view: &View| view.screen().lines().nth(3).unwrap().to_owned();
    let before = top(&view);
    view.apply(numbered(LINES_KEPT..LINES_KEPT + 100));
    assert_eq!(top(&view), before);
    view.types("g");
    assert!(top(&view).contains("line 100."), "{}", top(&view));
}

#[test]
fn a_long_message_keeps_its_end() {
    let mut view = View::of(vec![says(&("more\n".repeat(10_000) + "Done."))]);
    view.shows(&["Done."]);
    view.types("g");
    view.shows(&["9800 lines left out"]);
}

#[test]
fn a_long_task_list_shows_the_next_task() {
    let mut started = samples::started(false);
    if let Event::Started { tasks, .. } = &mut started {
        let state = |number| if number < 70 { TaskState::Done } else { TaskState::Open };
        *tasks = (0..100).map(|number| Task::new(format!("Item {number}"), state(number))).collect();
    }
    View::of(vec![started]).sized(100, 24).shows(&["70/100", "▸ Item 70", "same error"]);
}

#[test]
fn another_run_starts_with_a_clean_panel_and_keeps_the_log() {
    let mut next = samples::started(false);
    if let Event::Started { run, .. } = &mut next {
        *run = crate::engine::run::RunId::new("second");
    }
    let view = View::after(vec![ended(Status::Complete), next]).sized(140, 40);
    view.shows(&["iter 1/10", "not checked yet", "Claim rejected"]);
}

#[test]
fn a_review_shows_its_rounds_its_findings_and_its_cost() {
    use crate::cost::money::{Dollars, Money};
    use crate::gates::review::history::FindingState::{Confirmed, Dropped, Fixed, Unproved};
    use crate::gates::review::history::{Review, ReviewFinding, Round};

    let findings = (1..).zip([Dropped, Fixed, Confirmed, Unproved]).map(|(line, state)| ReviewFinding {
        file: "totals.py".into(),
        line: Some(line),
        summary: "Cents are lost.".into(),
        state,
        ..ReviewFinding::default()
    });
    let cost = Dollars(Money::from_micros(840_000));
    let review =
        Review { rounds: vec![Round::default(); 2], findings: findings.collect(), cost, failure: None };
    assert_snapshot!("review", View::after(vec![Event::Review { review }]).sized(120, 32).screen());
}

#[test]
fn no_time_is_shown_that_has_not_passed() {
    let later = |millis| at(0) + chrono::TimeDelta::milliseconds(millis);
    let mut view = View::of(Vec::new());
    view.model.apply(&Record::at(later(900), samples::started(false)));
    assert_eq!([1_100, 1_900].map(|millis| view.model.run.counters(later(millis)).elapsed_seconds), [0, 1]);
    assert_eq!(crate::messages::events::span(1.9), "1s");
}
