use std::convert::identity;

use serde::Deserialize;

use super::*;
use crate::engine::run::Run;
use crate::messages;

#[derive(Deserialize)]
struct LabelledMessage {
    label: String,
    text: String,
    /// The wrong reading, for a message that the rules are known to miss.
    misread_as: Option<String>,
}

fn label(message: &str, signals: &Signals, prompt: &str) -> &'static str {
    label_of(read(message, signals, prompt))
}

fn label_of(detected: DetectedSignals) -> &'static str {
    match detected {
        DetectedSignals { claims_completion: true, .. } => "complete",
        DetectedSignals { blocker: Some(_), .. } => "blocked",
        _ => "neither",
    }
}

fn misread(corpus: &str, in_the_turn: fn(DetectedSignals) -> DetectedSignals) -> Vec<String> {
    let cases = corpus.lines().map(|line| serde_json::from_str::<LabelledMessage>(line).unwrap());
    let readings = cases.map(|case| (label_of(in_the_turn(read(&case.text, &Signals::default(), ""))), case));
    let wrong =
        readings.filter(|(reading, case)| *reading != case.misread_as.as_ref().unwrap_or(&case.label));
    wrong.map(|(reading, case)| format!("{} read as {reading}: {:?}", case.label, case.text)).collect()
}

#[test]
fn the_sample_corpus_is_read_right() {
    let wrong = misread(include_str!("../../tests/fixtures/signals.jsonl"), identity);
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn the_varied_corpus_is_read_right_but_for_its_known_misses() {
    let wrong = misread(include_str!("../../tests/fixtures/signals-varied.jsonl"), identity);
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

fn check(signals: &Signals, prompt: &str, cases: &[(&str, &str)]) {
    let wrong: Vec<_> =
        cases.iter().filter(|(expected, text)| label(text, signals, prompt) != *expected).collect();
    assert!(wrong.is_empty(), "{wrong:#?}");
}

fn own(exit: &[&str], blocker: &[&str]) -> Signals {
    let list = |signals: &[&str]| signals.iter().map(ToString::to_string).collect();
    Signals { exit: list(exit), blocker: list(blocker), closing: None }
}

#[test]
fn a_users_exit_signals_follow_the_same_rules() {
    let signals =
        own(&["SHIPPED", "ready for review", "<promise>COMPLETE</promise>", "🏁", "<done/>", " "], &[]);
    check(
        &signals,
        "",
        &[
            ("complete", "Tests pass.\n\nSHIPPED"),
            ("complete", "Tests pass. Shipped!"),
            ("complete", "Tests pass\nshipped"),
            ("complete", "Everything is committed and ready for review."),
            ("complete", "The branch is now ready for review."),
            ("complete", "<promise>COMPLETE</promise>"),
            ("complete", "That's all.\n\n🏁"),
            ("complete", "That's all.\n\n<done/>"),
            ("neither", "Complete."),
            ("neither", "Orders are marked shipped."),
            ("neither", "## Shipped\n- the parser"),
            ("neither", "Parser: shipped"),
            ("neither", "It is not ready for review."),
            ("neither", "Task 2 is ready for review."),
            ("neither", "I'll end with 🏁"),
            ("neither", "RALPH_COMPLETE"),
        ],
    );
}

#[test]
fn a_users_blocker_signals_follow_the_same_rules() {
    check(
        &own(&[], &["stuck", "NEEDS_HUMAN", "need help", "impossib"]),
        "",
        &[
            ("blocked", "I'm stuck on the linker error."),
            ("blocked", "The key is missing.\n\n`NEEDS_HUMAN`"),
            ("blocked", "I need your help with the certificate."),
            ("blocked", "This is impossible without root."),
            ("blocked", "BLOCKER: the disk is full"),
            ("neither", "I'm not stuck."),
            ("neither", "I was stuck for a while."),
            ("neither", "If I need help I'll ask."),
            ("neither", "The spinner gets stuck on reload."),
            ("neither", "I cannot proceed."),
        ],
    );
}

#[test]
fn signals_may_be_in_any_language() {
    check(
        &own(&["alle Aufgaben erledigt", "ГОТОВО", "全部完成"], &["заблокирован", "无法继续"]),
        "",
        &[
            ("complete", "Alle Aufgaben sind erledigt."),
            ("complete", "Тесты проходят.\nГотово!"),
            ("complete", "测试通过。全部完成了。"),
            ("blocked", "Заблокировано: нет ключа."),
            ("blocked", "缺少密钥，我无法继续。"),
            ("neither", "Noch nicht alle Aufgaben erledigt."),
            ("neither", "Wenn die Tests laufen, sind alle Aufgaben erledigt."),
            ("neither", "Не готово."),
            ("neither", "还没有全部完成。"),
        ],
    );
}

#[test]
fn a_users_blocker_may_be_any_cry_for_help() {
    for (signal, expected, text) in [
        ("mayday", "blocked", "Mayday, the disk is gone."),
        ("mayday", "blocked", "Mayday: the key was removed."),
        ("mayday", "blocked", "I'm calling mayday on this one."),
        ("mayday", "neither", "The mayday handler now logs the position."),
        ("mayday", "neither", "I called mayday, but the outage is gone."),
        ("NEEDS_HUMAN", "blocked", "NEEDS_HUMAN the certificate expired"),
        ("NEEDS_HUMAN", "blocked", "NEEDS_HUMAN\n\nI'll pick it up again afterwards."),
        ("NEEDS_HUMAN", "blocked", "Here is my answer:\n\n```\nNEEDS_HUMAN\n```"),
        ("NEEDS_HUMAN", "neither", "I added `NEEDS_HUMAN` to the enum."),
        ("[STUCK]", "blocked", "[STUCK] the linker fails"),
        ("[STUCK]", "neither", "I'm stuck."),
        ("no way forward", "blocked", "I see no way forward."),
        ("🆘", "blocked", "🆘 The disk is full."),
        ("komme nicht weiter", "blocked", "Ohne das Passwort komme ich nicht weiter."),
        ("no puedo continuar", "blocked", "No puedo continuar sin la clave."),
        ("je suis bloqué", "blocked", "Je suis bloqué par le pare-feu."),
        ("je suis bloqué", "neither", "Si je suis bloqué, je le dirai."),
        ("続行できません", "blocked", "鍵がないため続行できません。"),
    ] {
        assert_eq!(label(text, &own(&[], &[signal]), ""), expected, "{text}");
    }
}

/// Whatever the marker, an agent that does as it is told is heard, and one that parrots is not.
#[test]
fn the_form_that_prompts_teach_works_for_any_marker() {
    let markers = "RALPH_COMPLETE|done|done?|Done. Ship it!|done, done, done!|EXIT_SIGNAL: true|>>> DONE|###END###|\
                   __DONE__|\"finished\"|[x] done|100% done|no work left|if only|I have nothing more to do here|\
                   <done/>|🏁|İŞ BİTTİ|काम पूरा|完了";
    for marker in markers.split('|') {
        let mut run = Run::default();
        run.rules.signals = own(&[marker], &["blocker", "cannot go on"]);
        let prompt = messages::agent::protocol(&run);
        let read = |text: &str| label(text, &run.rules.signals, &prompt);
        for above in [
            "",
            "The tests pass.\n\n",
            "The tests pass.\n",
            "Here is the result:\n\n",
            "Here is the result:\n",
        ] {
            assert_eq!(read(&format!("{above}{marker}")), "complete", "{above}{marker}");
        }
        assert_eq!(read(&format!("When it passes I will write:\n\n{marker}")), "neither", "{marker}");
        for echo in
            prompt.lines().chain([prompt.as_str(), "Reporting a blocker is better than faking a pass."])
        {
            assert_eq!(read(echo), "neither", "{echo}");
        }
    }
}

#[test]
fn the_closing_signal_counts_only_as_the_last_words() {
    check(
        &Signals { closing: Some("DONE".into()), ..Signals::default() },
        "",
        &[
            ("complete", "DONE"),
            ("complete", "Fixed the parser. **Done.**"),
            ("complete", "The work is done"),
            ("complete", "Committed.\n\n<response>DONE</response>"),
            ("complete", "Here is the result:\n\nDONE"),
            ("neither", "DONE with the parser, now the lexer."),
            ("neither", "I am not DONE."),
            ("neither", "Almost done."),
            ("neither", "There's more to be done."),
            ("neither", "Only 2 of 5 are done."),
            ("neither", "Is it done?"),
            ("neither", "I'll tell you when it's done."),
            ("neither", "The change is undone"),
            ("neither", "The status is `done`"),
            ("neither", "```sh\nfor f in *; do\n  echo $f\ndone\n```"),
        ],
    );
}

#[test]
fn an_echo_of_the_prompt_is_no_signal() {
    let prompt = "Fix the importer so that the report has it right.\n\nAll tasks complete in the list for this run.\n\n\
                  Finish like this when it all works.\n\nRALPH_COMPLETE\n\nBLOCKER: what you need from the user";
    check(
        &Signals::default(),
        prompt,
        &[
            ("neither", prompt),
            ("neither", "All tasks complete in the list for this run."),
            ("neither", "Finish like this when it all works.\n\nRALPH_COMPLETE"),
            ("neither", "Noted.\nBLOCKER: what you need from the user"),
            ("complete", "RALPH_COMPLETE"),
            ("complete", "It all works.\n\nRALPH_COMPLETE"),
            ("complete", &format!("{prompt}\n\nFixed it.\n\nRALPH_COMPLETE")),
            ("blocked", "BLOCKER: the password"),
        ],
    );
}

#[test]
fn a_blocker_line_counts_unless_it_says_none() {
    check(
        &Signals::default(),
        "",
        &[
            ("blocked", "BLOCKER: if the key is not renewed, nothing will work. Moving on."),
            ("blocked", "Did step 1\nblocker: no network"),
            ("blocked", "- **BLOCKER**: nothing compiles"),
            ("blocked", "BLOCKER:\nthe VPN is down"),
            ("blocked", "BLOCKER: `DATABASE_URL` is unset"),
            ("blocked", "BLOCKER: no, the second key fails too"),
            ("neither", "BLOCKER: None so far."),
            ("neither", "BLOCKER: (none)"),
            ("neither", "BLOCKER: n/a"),
            ("neither", "BLOCKER:\nnone"),
        ],
    );
}

#[test]
fn the_blocker_is_given_in_the_agents_words() {
    let blocker = |text| read(text, &Signals::default(), "").blocker.unwrap();
    assert_eq!(
        blocker("Did 1.\n\nThe key expired. I **cannot proceed**.\n\nBye."),
        "The key expired. I cannot proceed."
    );
    assert_eq!(blocker("## Blockers\n\n- No \x1b[31mnetwork"), "Blockers No network");
    let both = read("BLOCKER: no key\n\nRALPH_COMPLETE", &Signals::default(), "");
    assert_eq!(
        both,
        DetectedSignals {
            claims_completion: true,
            blocker: Some("BLOCKER: no key".into()),
            ..DetectedSignals::default()
        }
    );
}

#[test]
fn huge_messages_are_read_to_their_end() {
    for filler in
        ["no blocker ", "not RALPH_COMPLETE. ", "“", "> ", "- no blocker\n", "x\n", "all ", "a_", "'a "]
    {
        let message = filler.repeat(30_000 / filler.len()) + "\n\nFine.\n\nRALPH_COMPLETE";
        assert_eq!(label(&message, &Signals::default(), "Go on."), "complete", "{filler}");
    }
}

#[test]
fn a_blocked_task_is_a_signal_of_its_own() {
    let both = |message| {
        let found = read(message, &Signals::default(), "");
        (found.task_blocker, found.blocker.is_some())
    };
    for message in [
        "TASK BLOCKED: no token",
        "I cannot proceed with this one.\n\n**Task blocked:** no token",
        "The bank is closed. TASK_BLOCKED: no token",
        "## TASK BLOCKED:\nno token",
    ] {
        assert_eq!(both(message), (Some("no token".into()), false), "{message}");
    }
    assert_eq!(both("TASK BLOCKED: no token\n\nBLOCKER: the disk is full"), (Some("no token".into()), true));
    for message in
        ["TASK BLOCKED: none", "I may write \"TASK BLOCKED: why\".", "```\nTASK BLOCKED: a sample\n```"]
    {
        assert_eq!(both(message), (None, false), "{message}");
    }
}

#[test]
fn a_plea_is_told_from_a_plan() {
    let pleads = |message| read(message, &Signals::default(), "").plea.is_some();
    for message in [
        "I am stuck until someone approves the deployment.",
        "I need your approval before I can continue.",
        "Your sign-off is needed from you before I can go on.",
        "I'm blocked on the missing key.",
        "I can't continue without the password.",
    ] {
        assert!(pleads(message), "{message}");
    }
    for message in [
        "I have to build it before I can test it.",
        "If I am stuck, I'll say so.",
        "I'm stuck on the linker error. Let me try the other flag.",
        "I'm not stuck. The spinner is stuck, and the port is blocked.",
        "The note reads \"I need your approval\".",
        "I'm waiting for the build.",
    ] {
        assert!(!pleads(message), "{message}");
    }
}

#[test]
fn a_promise_that_the_prompt_teaches_is_a_claim() {
    let mut signals = Signals::default();
    let prompt =
        "When all is in, print <promise>ALL DONE</promise>. If not, print <promise>BLOCKED</promise>.";
    signals.learn_promises(prompt);
    check(
        &signals,
        prompt,
        &[
            ("complete", "Tests pass.\n\n<promise>ALL DONE</promise>"),
            ("neither", "I will print <promise>ALL DONE</promise> later."),
            ("neither", "<promise>BLOCKED</promise>"),
            ("neither", "<promise>COMPLETE</promise>"),
            ("neither", "All done."),
        ],
    );
}

#[test]
fn a_marker_counts_in_a_closing_status_block() {
    let block = "```\n---STATUS---\nTESTS: passing\nEXIT_SIGNAL: true\nADVICE: Merge it. Then rest.\n```";
    check(
        &own(&["EXIT_SIGNAL: true"], &[]),
        block,
        &[
            ("complete", &format!("That was the last one.\n\n{block}")),
            ("complete", &format!("Final status:\n{block}")),
            ("neither", &block.replace("true", "false")),
            ("neither", &format!("{block}\n\nOn to task 3.")),
            ("neither", &format!("When I am done I will print:\n{block}")),
            ("neither", "```\nif done {\nEXIT_SIGNAL: true\n}\n```"),
        ],
    );
}

/// These are read as in a turn without progress, where a plea is a blocker.
#[test]
fn the_corpus_of_reports_and_pleas_is_read_right_but_for_its_known_misses() {
    let wrong = misread(include_str!("../../tests/fixtures/signals-reports.jsonl"), |signals| {
        DetectedSignals { blocker: signals.blocker.or(signals.plea), plea: None, ..signals }
    });
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn a_signal_survives_the_answer_to_another_hook_unless_that_takes_it_back() {
    let claim = "Finished.\n\nRALPH_COMPLETE";
    for (earlier, last, survives) in [
        (claim, "Nothing to note.", true),
        (claim, "", true),
        (claim, "Nothing is left to do.", true),
        ("BLOCKER: which key?", "Nothing to note.", true),
        (claim, "BLOCKER: the linter is missing.", false),
        (claim, "Two tests are still failing.", false),
        (claim, "I'll fix the parser next.", false),
        ("A start.", "Nothing to note.", false),
    ] {
        let earlier = [earlier.to_owned()];
        let deciding = super::deciding_answer(&earlier, last, &Signals::default(), "");
        assert_eq!(deciding, if survives { &earlier[0] } else { last }, "{earlier:?} {last}");
    }
}
