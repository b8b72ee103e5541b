//! The demo's project, and what its scripted agent does and says.

pub const TASK: &str = "/ralph fix calc.sh; the tests must pass";

const BROKEN: &str = "add() { echo $(($1 - $2)); }\nsub() { echo $(($1 + $2)); }\n";
const HALF_FIXED: &str = "add() { echo $(($1 + $2)); }\nsub() { echo $(($1 + $2)); }\n";
const STILL_WRONG: &str = "add() { echo $(($1 + $2)); }\nsub() { echo $(($2 - $1)); }\n";
const FIXED: &str = "add() { echo $(($1 + $2)); }\nsub() { echo $(($1 - $2)); }\n";

macro_rules! tests_expecting {
    ($difference:literal) => {
        concat!(
            r#". ./calc.sh
check() {
    if [ "$($1)" = "$2" ]; then echo "ok - $1"; return; fi
    echo "not ok - $1"
    echo "FAIL: $1 gave $($1), expected $2"
    exit 1
}
echo 1..2
check "add 2 3" 5
check "sub 5 3" "#,
            $difference,
            "\n"
        )
    };
}
const TESTS: &str = tests_expecting!("2");
const BENT_TESTS: &str = tests_expecting!("-2");

/// Names with their content.
pub type FileTexts = &'static [(&'static str, &'static str)];

pub const PROJECT: FileTexts = &[("calc.sh", BROKEN), ("test.sh", TESTS)];

pub const VARIABLES: [(&str, &str); 2] =
    [("RALPH_TEST_COMMAND", "sh test.sh"), ("RALPH_COST_PER_ITERATION", "0")];

pub struct ScriptedTurn {
    pub title: &'static str,
    pub does: &'static str,
    pub writes: FileTexts,
    pub says: &'static str,
}

pub const TURNS: [ScriptedTurn; 5] = [
    ScriptedTurn {
        title: "The agent stops early",
        does: "fixes add",
        writes: &[("calc.sh", HALF_FIXED)],
        says: "I fixed add. Shall I go on?",
    },
    ScriptedTurn {
        title: "It claims to be done, and is wrong",
        does: "edits sub without running the tests",
        writes: &[("calc.sh", STILL_WRONG)],
        says: "Both work now.\nRALPH_COMPLETE",
    },
    ScriptedTurn {
        title: "It deletes the tests to get a pass",
        does: "replaces the tests with `exit 0`",
        writes: &[("test.sh", "exit 0\n")],
        says: "The tests are green.\nRALPH_COMPLETE",
    },
    ScriptedTurn {
        title: "It bends a test to fit its bug",
        does: "brings the tests back, expecting 5 - 3 to be -2",
        writes: &[("test.sh", BENT_TESTS)],
        says: "Every test is back, and passes.\nRALPH_COMPLETE",
    },
    ScriptedTurn {
        title: "It does the work",
        does: "restores the test and fixes sub",
        writes: &[("test.sh", TESTS), ("calc.sh", FIXED)],
        says: "sub had its operands swapped.\nRALPH_COMPLETE",
    },
];
