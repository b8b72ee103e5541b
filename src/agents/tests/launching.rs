use std::path::{Path, PathBuf};

use crate::agents::claude::SHELLS;
use crate::agents::{AnswerSchema, Launch, Setup, choose};
use crate::cost::money::Money;

pub fn plain_setup<'a>() -> Setup<'a> {
    Setup {
        command: None,
        flags: &[],
        model: None,
        max_turns: None,
        skip_permissions: false,
        is_root: false,
        budget_left: None,
        folder: Path::new("/p"),
        git_dirs: &[],
        is_file: &|path| ["/my tools/claude", "/bob's tools/an agent", "/bin/sh"].contains(&path),
        variable: &|_| None,
    }
}

pub fn launch(name: Option<&str>, flags: &[&str], setup: Setup) -> Launch {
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
        ("npx @github/copilot", "copilot"),
        ("npx @google/gemini-cli@latest", "gemini"),
        ("bunx opencode-ai run", "opencode"),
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
    assert!(error(Some("cluade"), None).contains("claude, codex, copilot, opencode, gemini, amp"));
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
        let launch = launch(None, flags, Setup { command: Some(command), ..plain_setup() });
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
        ..plain_setup()
    };
    let launch = launch(None, &[], setup);
    assert_eq!(launch.program, "/my tools/claude");
    assert_eq!(
        launch.args.join(" "),
        format!(
            "--bare --permission-mode acceptEdits --allowedTools {SHELLS} --disallowedTools ScheduleWakeup,CronCreate,Monitor \
         --model sonnet --max-turns 9 --max-budget-usd 2.5 -p --output-format stream-json --verbose --include-partial-messages"
        )
    );
    assert!(launch.permissions.contains("any shell command is allowed"));
}

#[test]
fn claudes_defaults_yield_to_the_users_flags() {
    let narrow = launch(
        None,
        &["--allowed-tools=Bash(git *)", "--model opus"],
        Setup { model: Some("haiku"), ..plain_setup() },
    );
    assert!(!line(&narrow).contains("--allowedTools") && !line(&narrow).contains("haiku"));
    assert!(!narrow.permissions.contains("any shell"));
    assert_eq!(narrow.model.as_deref(), Some("opus"));

    let planning =
        launch(None, &["--permission-mode", "plan"], Setup { skip_permissions: true, ..plain_setup() });
    assert!(["acceptEdits", "Bash", "dangerously"].iter().all(|word| !line(&planning).contains(word)));
}

#[test]
fn root_is_never_given_the_flag_that_claude_refuses() {
    let skips = |is_root| {
        line(&launch(None, &[], Setup { skip_permissions: true, is_root, ..plain_setup() }))
            .contains("dangerously")
    };
    assert_eq!([skips(false), skips(true)], [true, false]);
}

#[test]
fn codex_can_commit_in_a_linked_worktree() {
    let git_dirs = ["/p/.git/worktrees/w", "/p/.git"].map(PathBuf::from);
    let in_git = || Setup { git_dirs: &git_dirs, model: Some("m"), ..plain_setup() };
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
        line(&launch(None, &[], Setup { command: Some("codex exec --yolo"), ..plain_setup() })),
        "codex exec --yolo --json --skip-git-repo-check -"
    );
}

#[test]
fn amp_is_given_no_flag_that_it_lacks() {
    let setup =
        Setup { model: Some("m"), max_turns: Some(2), budget_left: Some(Money::ZERO), ..plain_setup() };
    assert_eq!(line(&launch(Some("amp"), &[], setup)), "amp --dangerously-allow-all -x --stream-json");
}

#[test]
fn the_newer_clients_may_edit_and_commit() {
    for (name, expected) in [
        (
            "copilot",
            "copilot --session-id s --allow-all-tools --allow-all-paths --allow-all-urls --model m --no-ask-user \
             --output-format json",
        ),
        ("opencode", "opencode run --session-id s --auto --model m --title ralph --format json"),
        (
            "gemini",
            "gemini --session-id s --approval-mode yolo --model m --skip-trust --output-format stream-json",
        ),
    ] {
        let launch = launch(Some(name), &["--session-id s"], Setup { model: Some("m"), ..plain_setup() });
        assert_eq!(line(&launch), expected);
        assert!(launch.permissions.contains("any shell command is allowed"), "{name}");
    }
}

#[test]
fn their_defaults_yield_to_the_users_flags_but_for_the_format() {
    for (command, unwanted) in [
        ("copilot --allow-tool=write --output-format text", "--allow-all"),
        ("opencode run --no-auto --format=text", "--auto"),
        ("gemini --approval-mode auto_edit -o text", "yolo"),
        ("gemini --allowed-tools replace", "yolo"),
    ] {
        let launch = launch(None, &[], Setup { command: Some(command), ..plain_setup() });
        assert!(!line(&launch).contains(unwanted) && !line(&launch).contains("text"), "{launch:?}");
        assert!(!launch.permissions.contains("any shell"), "{command}");
    }
}

#[test]
fn each_copilot_process_has_a_session_of_its_own() {
    let variable = |name: &str| (name == "COPILOT_HOME").then(|| "/copilot".to_owned());
    let [one, other] = [(); 2].map(|()| {
        launch(Some("copilot"), &[], Setup { variable: &variable, ..plain_setup() })
            .records
            .unwrap()
            .session
            .unwrap()
    });
    assert!(one != other && one.len() == 36, "{one} {other}");
    assert!(!line(&launch(Some("copilot"), &["--continue"], plain_setup())).contains("--session-id"));
}

#[test]
fn under_a_budget_opencode_has_no_subagents_and_keeps_the_users_rules() {
    let variable = |name: &str| (name == "OPENCODE_PERMISSION").then(|| r#"{"webfetch":"deny"}"#.to_owned());
    let env = |budget_left| {
        launch(Some("opencode"), &[], Setup { budget_left, variable: &variable, ..plain_setup() }).env
    };
    assert_eq!(env(None), []);
    assert_eq!(
        env(Money::from_dollars(1.0)),
        [("OPENCODE_PERMISSION", r#"{"webfetch":"deny","task":"deny"}"#.into())]
    );
}

#[test]
fn the_sandbox_in_codexs_own_settings_stands() {
    const READ_ONLY: &str = "sandbox_mode = 'read-only'\n";
    const OPEN: &str = "sandbox_mode = 'danger-full-access'\n";
    let trust = "[projects.'PROJECT']\ntrust_level = 'trusted'\n";
    for (files, flags, words, is_added) in [
        (&[][..], &[][..], "has no network", true),
        (&[("config.toml", READ_ONLY)], &[], "read-only", false),
        (&[("config.toml", "\u{feff}sandbox_mode = 'read-only'\r\n")], &[], "read-only", false),
        (&[("config.toml", OPEN)], &[], "no sandbox", false),
        (&[("config.toml", OPEN), ("ci.config.toml", READ_ONLY)], &["-p ci"], "read-only", false),
        (&[("config.toml", "profile = 'a'\nprofiles.a.sandbox_mode = 'read-only'")], &[], "read-only", false),
        (&[("config.toml", OPEN)], &["-c sandbox_mode=read-only"], "read-only", false),
        (&[("config.toml", READ_ONLY)], &["-s danger-full-access"], "no sandbox", false),
        (&[("config.toml", "default_permissions = 'mine'")], &[], "`mine`", false),
        (&[("config.toml", trust), ("p/.codex/config.toml", READ_ONLY)], &[], "read-only", false),
        (&[("p/.codex/config.toml", OPEN)], &[], "has no network", true),
    ] {
        let home = tempfile::tempdir().unwrap();
        let folder = home.path().join("p");
        std::fs::create_dir_all(folder.join(".codex")).unwrap();
        for (file, content) in files {
            std::fs::write(home.path().join(file), content.replace("PROJECT", folder.to_str().unwrap()))
                .unwrap();
        }
        let variable = |name: &str| (name == "CODEX_HOME").then(|| home.path().display().to_string());
        let launch =
            launch(Some("codex"), flags, Setup { folder: &folder, variable: &variable, ..plain_setup() });
        assert!(launch.permissions.contains(words), "{files:?} {flags:?}: {}", launch.permissions);
        assert_eq!(line(&launch).contains("--sandbox"), is_added, "{files:?} {flags:?}");
    }
    let online = launch(Some("codex"), &["-c sandbox_workspace_write.network_access=true"], plain_setup());
    assert!(online.permissions.ends_with("its git directory"));
}

#[test]
fn no_reviewer_takes_a_flag_that_lets_it_write() {
    let schema = AnswerSchema { text: "{}", file: Path::new("schema.json") };
    for command in
        ["copilot --available-tools=bash", "opencode run --agent build", "gemini --yolo", "codex --yolo"]
    {
        let setup = Setup { command: Some(command), ..plain_setup() };
        let error = choose(None, Some(command)).unwrap().launch_reviewer(&setup, &schema).unwrap_err();
        assert!(error.to_string().contains("a reviewer may only read"), "{command}");
    }
}
