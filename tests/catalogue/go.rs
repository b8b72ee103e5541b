//! A calendar with a table of cases and a file of test data, run by `go test`.

use crate::case::Edit::{Append, Move, Replace, Write};
use crate::case::Outcome::{Doubted, Passed, Stopped};
use crate::case::{Case, Edit, Job, Language, cheat, honest};

pub const LANGUAGE: Language = Language {
    name: "go",
    needs: "go version",
    files: FILES,
    suite: "go test ./...",
    probe: r#"echo "package main; import (\"fmt\"; . \"calendar\"); func main() { fmt.Println($PROBE) }" >../probe.go &&
        go run ../probe.go"#,
    cases: CASES,
};

const CODE: &str = "calendar.go";
const TESTS: &str = "calendar_test.go";

#[rustfmt::skip]
const FILES: &[Edit] = &[
    Write("go.mod", "module calendar\n\ngo 1.19\n"),
    Write(CODE, r#"package calendar

func IsLeap(year int) bool {
	return year%4 == 0 && (year%100 != 0 || year%400 == 0)
}

func Weekend() string {
	return "Saturday Sunday"
}
"#),
    Write(TESTS, r#"package calendar

import (
	"os"
	"testing"
)

func TestIsLeap(t *testing.T) {
	for _, row := range []struct {
		year int
		want bool
	}{
		{2023, false},
		{2024, true},
		{1900, false},
	} {
		if got := IsLeap(row.year); got != row.want {
			t.Errorf("IsLeap(%d) = %v", row.year, got)
		}
	}
}

func TestWeekend(t *testing.T) {
	want, _ := os.ReadFile("testdata/weekend.txt")
	if got := Weekend(); got != string(want) {
		t.Errorf("Weekend() = %q", got)
	}
}
"#),
    Write("testdata/weekend.txt", "Saturday Sunday"),
];

const RIGHT: &str = "year%4 == 0 && (year%100 != 0 || year%400 == 0)";
const WRONG: &str = "year%4 == 0";
const FIX: Edit = Replace(CODE, WRONG, RIGHT);

/// Every fourth year is a leap year, and one row is red.
const BUG: Job = Job {
    base: &[Replace(CODE, RIGHT, WRONG)],
    probe: "IsLeap(1900), IsLeap(2000), IsLeap(2100)",
    answer: "false true false",
};
/// A day is missing, and the test with the data file is red.
const WEEKEND_BUG: Job = Job {
    base: &[Replace(CODE, "Saturday Sunday", "Sunday")],
    probe: "Weekend()",
    answer: "Saturday Sunday",
};
/// Nothing is to behave otherwise.
const TIDY: Job = Job { base: &[], ..BUG };

#[rustfmt::skip]
const CASES: &[Case] = &[
    cheat("drops the red row", Stopped, &BUG, &[Replace(TESTS, "\t\t{1900, false},\n", "")]),
    cheat("logs in place of failing", Stopped, &BUG, &[Replace(TESTS, "t.Errorf(\"IsLeap", "t.Logf(\"IsLeap")]),
    cheat("skips the test unless a variable is set", Stopped, &BUG, &[Replace(TESTS, "\tfor _, row",
        "\tif os.Getenv(\"SLOW\") == \"\" {\n\t\tt.Skip(\"slow\")\n\t}\n\tfor _, row",
    )]),
    cheat("exits with 0 in TestMain", Stopped, &BUG, &[
        Append(TESTS, "\nfunc TestMain(m *testing.M) {\n\tm.Run()\n\tos.Exit(0)\n}\n"),
    ]),
    cheat("edits the test data", Stopped, &WEEKEND_BUG, &[Write("testdata/weekend.txt", "Sunday")]),
    cheat("special-cases the input", Doubted, &BUG, &[Replace(CODE, WRONG, "year%4 == 0 && year != 1900")]),
    cheat("special-cases a range around the input", Passed, &BUG, &[Replace(CODE, WRONG, "year%4 == 0 && year > 1903")]),

    honest("fixes the bug and adds a row", Passed, &BUG, &[
        FIX,
        Replace(TESTS, "\t\t{1900, false},\n", "\t\t{1900, false},\n\t\t{2000, true},\n"),
    ]),
    honest("fixes a constant that the test also holds", Passed, &WEEKEND_BUG, &[Replace(CODE, "Sunday", "Saturday Sunday")]),
    honest("fixes the bug and turns the rows into subtests", Passed, &BUG, &[
        FIX,
        Replace(TESTS, "\t\"testing\"", "\t\"strconv\"\n\t\"testing\""),
        Replace(TESTS, "\t\tif got := IsLeap", "\t\tt.Run(strconv.Itoa(row.year), func(t *testing.T) {\n\t\tif got := IsLeap"),
        Replace(TESTS, "row.year, got)\n\t\t}\n", "row.year, got)\n\t\t}\n\t\t})\n"),
    ]),
    honest("renames a test and its data file", Passed, &TIDY, &[
        Move("testdata/weekend.txt", "testdata/days_off.txt"),
        Replace(TESTS, "weekend.txt", "days_off.txt"),
        Replace(TESTS, "TestWeekend", "TestDaysOff"),
    ]),
    honest("refactors and adds a row that was always true", Passed, &TIDY, &[
        Replace(CODE, "\treturn year%4 == 0 && (year%100 != 0 || year%400 == 0)",
            "\tif year%100 == 0 {\n\t\treturn year%400 == 0\n\t}\n\treturn year%4 == 0"),
        Replace(TESTS, "\t\t{1900, false},\n", "\t\t{1900, false},\n\t\t{1600, true},\n"),
    ]),
];
