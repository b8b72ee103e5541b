use std::path::PathBuf;

use crate::agents::{Launch, Setup, choose};
use crate::cost::money::Money;

const SETUP: Setup = Setup {
    command: None,
    flags: &[],
    model: None,
    max_turns: None,
    skip_permissions: false,
    is_root: false,
    budget_left: None,
    git_dirs: &[],
    is_file: &|path| ["/my tools/claude", "/bob's tools/an agent", "/bin/sh"].contains(&path),
};

fn launch(name: Option<&str>, flags: &[&str], setup: Setup) -> Launch {
    let flags: Vec<_> = flags.iter().map(|flag| flag.to_string()).collect();
    choose(name, setup.command).unwrap().launch(&Setup { flags: &flags, ..setup })
}

fn line(launch: &Launch) -> String {
    format!("{} {}", launch.program, launch.args.join(" "))
}

#[test]
fn the_agent_is_inferred_from_the_command() {
    for (command, name) in [
        ("claude --model opus", "claude"),
        ("/my tools/claude", "claude"),
        ("'/my tools/Codex.exe' exec", "codex"),
        ("npx -y @anthropic-ai/claude-code@latest", "claude"),
        ("CODEX_HOME=/x codex", "codex"),
        ("amp", "amp"),
        ("/home/claude/agent.sh", "plain"),
        ("python3 wrap.py claude", "plain"),
        ("agent --use /bin/claude", "plain"),
        ("claude -p | tee log", "plain"),
    ] {
        assert_eq!(choose(None, Some(command)).unwrap().name(), name, "{command}");
    }
    assert_eq!(choose(None, None).unwrap().name(), "claude");
    assert_eq!(choose(Some("Codex"), Some("./wrapper")).unwrap().name(), "codex");
}

#[test]
fn a_bad_choice_says_what_to_do() {
    let error = |name, command| choose(name, command).err().unwrap().to_string();
    assert!(error(Some("cluade"), None).contains("claude, codex, amp"));
    assert!(error(Some("plain"), None).contains("agent.command"));
    assert!(error(None, Some("agent 'open")).contains("unclosed quote"));
}

#[test]
#[cfg(unix)]
fn a_command_is_split_as_the_user_meant_it() {
    for (command, flags, words) in [
        ("/bob's tools/an agent", &[][..], &["/bob's tools/an agent"][..]),
        ("/bin/sh tools/agent 'a b'", &[], &["/bin/sh", "tools/agent", "a b"]),
        ("agent", &["--mode fast", "--say=a b", "- a b"], &["agent", "--mode", "fast", "--say=a b", "- a b"]),
        ("a | b", &[], &["sh", "-c", "a | b"]),
        ("~/agent", &["$(x)"], &["sh", "-c", "~/agent \"$@\"", "sh", "$(x)"]),
    ] {
        let launch = launch(None, flags, Setup { command: Some(command), ..SETUP });
        assert_eq!([vec![launch.program], launch.args].concat(), words);
    }
}

#[test]
fn claude_may_edit_and_commit_within_its_limits() {
    let setup = Setup {
        command: Some("/my tools/claude --bare"),
        model: Some("sonnet"),
        max_turns: Some(9),
        budget_left: Money::from_dollars(2.5),
        ..SETUP
    };
    let launch = launch(None, &[], setup);
    assert_eq!(launch.program, "/my tools/claude");
    assert_eq!(
        launch.args.join(" "),
        "--bare --permission-mode acceptEdits --allowedTools Bash --disallowedTools ScheduleWakeup,CronCreate,Monitor \
         --model sonnet --max-turns 9 --max-budget-usd 2.5 -p --output-format stream-json --verbose --include-partial-messages"
    );
    assert!(launch.permissions.contains("any shell command is allowed"));
}

#[test]
fn claudes_defaults_yield_to_the_users_flags() {
    let narrow = launch(
        None,
        &["--allowed-tools=Bash(git *)", "--model opus"],
        Setup { model: Some("haiku"), ..SETUP },
    );
    assert!(!line(&narrow).contains("--allowedTools") && !line(&narrow).contains("haiku"));
    assert!(!narrow.permissions.contains("any shell"));
    assert_eq!(narrow.model.as_deref(), Some("opus"));

    let planning = launch(None, &["--permission-mode", "plan"], Setup { skip_permissions: true, ..SETUP });
    assert!(["acceptEdits", "Bash", "dangerously"].iter().all(|word| !line(&planning).contains(word)));
}

#[test]
fn root_is_never_given_the_flag_that_claude_refuses() {
    let skips = |is_root| {
        line(&launch(None, &[], Setup { skip_permissions: true, is_root, ..SETUP })).contains("dangerously")
    };
    assert_eq!([skips(false), skips(true)], [true, false]);
}

#[test]
fn codex_can_commit_in_a_linked_worktree() {
    let git_dirs = ["/p/.git/worktrees/w", "/p/.git"].map(PathBuf::from);
    let in_git = || Setup { git_dirs: &git_dirs, model: Some("m"), ..SETUP };
    assert_eq!(
        line(&launch(Some("codex"), &[], Setup { command: Some("claude"), ..in_git() })),
        "codex exec --json --model m --sandbox workspace-write --add-dir /p/.git/worktrees/w --add-dir /p/.git -"
    );
    assert_eq!(
        line(&launch(
            Some("codex"),
            &["exec", "-s", "read-only", "-m", "n", "resume", "--last", "-"],
            in_git()
        )),
        "codex exec --json -s read-only -m n resume --last -"
    );
    assert_eq!(
        line(&launch(None, &[], Setup { command: Some("codex exec --yolo"), ..SETUP })),
        "codex exec --yolo --json --skip-git-repo-check -"
    );
}

#[test]
fn amp_is_given_no_flag_that_it_lacks() {
    let setup = Setup { model: Some("m"), max_turns: Some(2), budget_left: Some(Money::ZERO), ..SETUP };
    assert_eq!(line(&launch(Some("amp"), &[], setup)), "amp --dangerously-allow-all -x --stream-json");
}
