//! What the hook remembers about the agent's session between calls.

use std::collections::BTreeSet;

const PROMPTS_REMEMBERED: usize = 32;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Session {
    /// The prompts whose work belongs to the run.
    pub prompt_ids: Vec<String>,
    /// The user has typed since the run ended.
    pub released: bool,
    pub last_event: String,
    /// The registrations of the hook that `last_event` has reached.
    pub reached: Vec<String>,
    /// How often the agent has been sent back since the user's prompt, in a host that limits that.
    pub blocks: u32,
    /// Why ralph has just sent the agent back, until the host has echoed that as a prompt.
    pub reason_to_echo: Option<String>,
    /// Hashes of the prompts that the agent has scheduled for itself, which are not the user's.
    pub wake_ups: BTreeSet<String>,
}

impl Session {
    /// Work under this prompt belongs to the run.
    pub fn adopt(&mut self, prompt_id: Option<&str>) {
        self.released = false;
        if let Some(id) = prompt_id.filter(|id| !self.owns(Some(id))) {
            self.prompt_ids.push(id.to_owned());
        }
        if self.prompt_ids.len() > PROMPTS_REMEMBERED {
            self.prompt_ids.remove(0);
        }
    }

    pub fn release(&mut self) {
        self.released = true;
    }

    pub fn owns(&self, prompt_id: Option<&str>) -> bool {
        prompt_id.map_or(!self.released, |id| self.prompt_ids.iter().any(|known| known == id))
    }

    /// A hook that is registered twice gets each event twice. The same event through the same
    /// registration is the agent repeating itself, and is a new one.
    pub fn is_duplicate(&mut self, event: &str, registration: &str) -> bool {
        let duplicate = self.last_event == event && !self.reached.iter().any(|seen| seen == registration);
        if !duplicate {
            self.last_event = event.to_owned();
            self.reached.clear();
        }
        self.reached.push(registration.to_owned());
        duplicate
    }
}
