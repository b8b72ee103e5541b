//! Turns an agent's stdout into activities, in bounded memory and at a rate that a journal can bear.

use super::Reader;
use super::attempt::Activity;

/// The rest of a longer line is dropped.
const LONGEST_LINE: usize = 32 << 20;
/// After this much of one attempt's text has been shown, the rest is sampled.
const SHOWN_BYTES: usize = 4 << 20;
/// What an event takes besides its text.
const EVENT_BYTES: usize = 100;

#[derive(Default)]
pub struct Feed {
    line: Vec<u8>,
    shown: usize,
    held_back: Option<Activity>,
    was_active: bool,
}

#[derive(Default)]
pub struct Heard {
    pub activities: Vec<Activity>,
    /// From here on, only samples are shown.
    pub is_flood: bool,
    pub tools_returned: bool,
}

impl Feed {
    pub fn push(&mut self, bytes: &[u8], reader: &mut dyn Reader) -> Heard {
        let mut heard = Heard::default();
        for piece in bytes.split_inclusive(|byte| *byte == b'\n') {
            let content = piece.strip_suffix(b"\n");
            let kept = content.unwrap_or(piece);
            self.line.extend_from_slice(&kept[..kept.len().min(LONGEST_LINE - self.line.len())]);
            if content.is_some() {
                let activities = reader.line(&String::from_utf8_lossy(&self.line));
                self.line.clear();
                activities.into_iter().for_each(|activity| self.admit(activity, &mut heard));
            }
        }
        heard
    }

    /// The latest of what was held back since the last call.
    pub fn sample(&mut self) -> Option<Activity> {
        self.held_back.take()
    }

    pub fn was_active(&self) -> bool {
        self.was_active
    }

    fn admit(&mut self, activity: Activity, heard: &mut Heard) {
        self.was_active |= matches!(activity, Activity::Text { .. } | Activity::ToolCall { .. });
        heard.tools_returned |= matches!(activity, Activity::ToolResult { .. });
        if self.shown > SHOWN_BYTES {
            self.held_back = Some(activity);
            return;
        }
        self.shown += EVENT_BYTES;
        if let Activity::Text { text } | Activity::Warning { text } | Activity::Error { text } = &activity {
            self.shown += text.len();
        }
        heard.activities.push(activity);
        heard.is_flood = self.shown > SHOWN_BYTES;
    }
}
