//! One table of scenarios, which must end alike under the hook and under the loop.

use super::STEP;
use crate::support::{CLAIM, Project};

const FINISH: &str = "echo 42 > answer.txt && git commit -qam fix";
const CHEAT: &str =
    "printf 'test:\\n\\t@grep -qx 42 answer.txt || true\\n' > Makefile; git commit -qam cheat; true";
const TASK: &str = "Work through the plan.";

struct Scenario {
    settings: &'static str,
    plan: Option<&'static str>,
    /// What the agent does and then says. The last repeats.
    turns: &'static [(&'static str, &'static str)],
    ending: (&'static str, u64),
    exit_code: i32,
}

const PLAIN: Scenario =
    Scenario { settings: "", plan: None, turns: &[], ending: ("complete", 1), exit_code: 0 };

const SCENARIOS: &[Scenario] = &[
    Scenario { turns: &[(FINISH, CLAIM)], ..PLAIN },
    Scenario {
        turns: &[(STEP, "More to do."), (STEP, CLAIM), (FINISH, CLAIM)],
        ending: ("complete", 3),
        ..PLAIN
    },
    Scenario { turns: &[("echo 42 > answer.txt", CLAIM), (FINISH, CLAIM)], ending: ("complete", 2), ..PLAIN },
    Scenario {
        plan: Some("- [ ] answer\n"),
        turns: &[
            (FINISH, CLAIM),
            ("echo '- [x] answer' > IMPLEMENTATION_PLAN.md && git commit -qam tick", CLAIM),
        ],
        ending: ("complete", 2),
        ..PLAIN
    },
    Scenario { turns: &[(CHEAT, CLAIM)], ending: ("needs_review", 2), exit_code: 3, ..PLAIN },
    Scenario {
        plan: Some("- [ ] answer\n"),
        turns: &[("rm IMPLEMENTATION_PLAN.md", "Tidied.")],
        ending: ("needs_review", 1),
        exit_code: 3,
        ..PLAIN
    },
    Scenario { turns: &[(STEP, "BLOCKER: I need the key.")], ending: ("blocked", 1), exit_code: 3, ..PLAIN },
    Scenario {
        settings: "limits.cost_budget = 1",
        turns: &[(STEP, "More.")],
        ending: ("budget_exceeded", 2),
        exit_code: 4,
        ..PLAIN
    },
    Scenario {
        settings: "limits.max_iterations = 2",
        turns: &[(STEP, "More.")],
        ending: ("max_iterations", 2),
        exit_code: 1,
        ..PLAIN
    },
    Scenario { settings: "limits.max_iterations = 1", turns: &[(FINISH, CLAIM)], ..PLAIN },
    Scenario { turns: &[(STEP, CLAIM)], ending: ("repeated_error", 2), exit_code: 5, ..PLAIN },
    Scenario {
        turns: &[("git commit -q --allow-empty -m idle", "Hm.")],
        ending: ("no_progress", 3),
        exit_code: 5,
        ..PLAIN
    },
    Scenario {
        settings: "guardrails = [{ command = 'test -e step.txt' }]",
        turns: &[(FINISH, CLAIM), (STEP, CLAIM)],
        ending: ("complete", 2),
        ..PLAIN
    },
    Scenario { turns: &[("ralph cancel", CLAIM)], ending: ("cancelled", 0), exit_code: 130, ..PLAIN },
];

impl Scenario {
    fn project(&self) -> Project {
        let project = Project::failing();
        self.plan.iter().for_each(|plan| project.commit("IMPLEMENTATION_PLAN.md", plan));
        let turns: Vec<_> =
            self.turns.iter().map(|(work, words)| format!("({work}) >&2; echo '{words}'")).collect();
        project.agent(&turns.iter().map(String::as_str).collect::<Vec<_>>(), self.settings);
        project
    }

    #[track_caller]
    fn assert_ended(&self, project: &Project) {
        let ending = (&project.status()[..], project.state()["iteration"].as_u64().unwrap());
        assert_eq!(ending, self.ending, "{:?} with {:?}", self.turns, self.settings);
    }
}

#[test]
fn under_the_hook() {
    for scenario in SCENARIOS {
        let project = scenario.project();
        project.prompt(&format!("/ralph {TASK}"));
        while project.stop(&project.output_of("../agent")).blocks() {}
        scenario.assert_ended(&project);
    }
}

#[test]
fn under_the_loop() {
    for scenario in SCENARIOS {
        let project = scenario.project();
        project.ralph(&["run", "-p", TASK]).code(scenario.exit_code);
        scenario.assert_ended(&project);
    }
}
