//! Amp, built from its documented stream, which follows Claude Code's.

use super::command::CommandLine;
use super::failure::ClientWords;
use super::stream_json::{Dialect, StreamReader};
use super::tools::ToolNames;
use super::{Agent, AnswerSchema, Launch, Reader, Setup};
use crate::cost::price::Overrides;

const CLIENT: ClientWords = ClientWords { name: "amp", login: "Run `amp login`, or set AMP_API_KEY." };
const TOOLS: ToolNames =
    ToolNames { shell: &["Bash"], read: &["Read", "Grep", "glob"], write: &["create_file", "edit_file"] };
const DIALECT: Dialect = Dialect { client: CLIENT, tools: &TOOLS, how_to_allow };
const ALLOW_ALL: &str = "--dangerously-allow-all";

pub struct Amp;

impl Agent for Amp {
    fn name(&self) -> &'static str {
        CLIENT.name
    }

    fn launch(&self, setup: &Setup) -> Launch {
        let mut line = CommandLine::for_client(CLIENT.name, setup);
        let has_own_rules = line.has(&["--settings-file"]) && !line.has(&[ALLOW_ALL]);
        if !has_own_rules && !line.has(&[ALLOW_ALL]) {
            line.push(&[ALLOW_ALL]);
        }
        headless(line).into_launch(if has_own_rules {
            "what your Amp settings file allows"
        } else {
            "every tool and any shell command is allowed"
        })
    }

    /// Amp has no read-only mode, so the most that can be done is to grant nothing.
    fn launch_reviewer(&self, setup: &Setup, _: &AnswerSchema) -> anyhow::Result<Launch> {
        Ok(headless(CommandLine::for_client(CLIENT.name, setup)).into_launch("what your Amp settings allow"))
    }

    fn reader(&self, model: Option<&str>, prices: &Overrides) -> Box<dyn Reader> {
        Box::new(StreamReader::new(&DIALECT, model, prices))
    }
}

fn headless(mut line: CommandLine) -> CommandLine {
    if !line.has(&["-x", "--execute"]) {
        line.push(&["-x"]);
    }
    if !line.has(&["--stream-json", "--stream-json-thinking"]) {
        line.push(&["--stream-json"]);
    }
    line
}

fn how_to_allow(tool: &str) -> String {
    format!("allow {tool} under amp.permissions in Amp's settings")
}
