//! Tells a command to ralph from any other prompt.

/// What a prompt asks of ralph.
#[derive(Debug, PartialEq)]
pub enum Prompt<'a> {
    Start(&'a str),
    Status,
    Cancel,
    Resume,
    Approve,
    Help,
    /// Background work woke the session. This is not the user.
    Notification,
    Plain(&'a str),
}

impl<'a> Prompt<'a> {
    pub fn parse(prompt: &'a str) -> Prompt<'a> {
        let prompt = prompt.trim();
        if prompt.starts_with("<task-notification>") || prompt.starts_with("<system_notification>") {
            return Prompt::Notification;
        }
        let (command, arguments) = prompt.split_once(char::is_whitespace).unwrap_or((prompt, ""));
        // The plugin's command may carry the plugin's name.
        if !matches!(command, "/ralph" | "/ralph:ralph") {
            return Prompt::Plain(prompt);
        }
        let arguments = arguments.trim_start();
        match arguments.to_ascii_lowercase().as_str() {
            "" | "help" | "--help" => Prompt::Help,
            "status" => Prompt::Status,
            "cancel" | "stop" => Prompt::Cancel,
            "approve" => Prompt::Approve,
            "resume" => Prompt::Resume,
            _ => Prompt::Start(arguments),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_bare_words_are_commands() {
        let prompts = [
            "/ralph",
            " /ralph Status\n",
            "/ralph status page\nis broken",
            "/ralphs x",
            "<task-notification>\n",
        ];
        let expected = [
            Prompt::Help,
            Prompt::Status,
            Prompt::Start("status page\nis broken"),
            Prompt::Plain("/ralphs x"),
            Prompt::Notification,
        ];
        assert_eq!(prompts.map(Prompt::parse), expected);
    }
}
