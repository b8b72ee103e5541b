//! What the gate knows of each language, one row apiece.
//!
//! Patterns for code see it with comments blanked and each string masked as `"~~~"`.

use crate::toolchain::pattern::{Pattern, never, re};
use crate::toolchain::runner::Ecosystem;

/// The patterns by which tests, skips and assertions are recognised in one language.
pub struct Language {
    pub ecosystem: Ecosystem,
    extensions: &'static [&'static str],
    /// The extensions of the files in which one `/* */` comment may hold another.
    nested_comments_in: &'static [&'static str],
    /// Blocks are made by indentation, not braces.
    pub indented: bool,
    /// A file is compiled only if another one declares it.
    pub declares_modules: bool,
    /// It finds comments (group `c`) and strings (group `s`). A match of neither stays code.
    pub lexer: Pattern,

    /// Paths that the usual runners collect.
    pub test_file: Pattern,
    /// Paths that they pass over all the same.
    pub passed_over: Pattern,
    /// A declared function; the group is its name.
    pub function: Pattern,
    /// A declared class or module; the group is its name.
    pub group: Pattern,
    /// The start of a test that is written as a call.
    pub test_call: Pattern,
    pub group_call: Pattern,
    /// It matches in the head of a function that is a test. A head is annotations and signature.
    pub test_head: Pattern,
    /// It matches in the head of a function that runs before the tests beside it.
    pub setup_head: Pattern,
    /// It matches in the head of a group whose tests are collected.
    pub collected_group: Pattern,
    /// It matches in the head of such a group that is inside another.
    pub collected_inner_group: Pattern,
    /// A statement that replaces a test; the group is its name. A later definition then does too.
    pub rebinding: Option<Pattern>,

    /// A skip that is written in a head.
    pub skip_mark: Pattern,
    /// A skip that is written in a test's name.
    pub skip_name: Pattern,
    /// A skip that is written in a body, or loose in the file.
    pub skip_statement: Pattern,
    /// A skip that holds on every machine.
    pub unconditional: Pattern,
    pub expected_failure: Pattern,
    /// A label by which a run may leave tests out; the group is its name. Strings are not masked for it.
    pub tag: Pattern,
    /// A mark in a head that runs its test and no other.
    pub focus: Pattern,

    /// A check of some values.
    pub assertion: Pattern,
    /// A check that needs no values, since reaching it is the failure.
    pub failure: Pattern,
    /// The lead of a block whose assertions never run or never count.
    pub dead_block: Pattern,
    /// The lead of a handler that would catch a failed assertion.
    pub catch_all: Pattern,
    /// The lead of a block that `return` leaves without leaving the test.
    pub closure: Pattern,
}

impl Language {
    pub fn of(path: &str) -> Option<&'static Language> {
        let (_, extension) = path.rsplit_once('.')?;
        LANGUAGES.into_iter().find(|language| language.extensions.contains(&extension))
    }

    pub fn nests_comments(&self, path: &str) -> bool {
        path.rsplit_once('.').is_some_and(|(_, extension)| self.nested_comments_in.contains(&extension))
    }

    /// The language of a file that is named like a test file.
    pub fn of_test_file(path: &str) -> Option<&'static Language> {
        Language::of(path).filter(|language| language.test_file.matches(path))
    }
}

impl PartialEq for Language {
    fn eq(&self, other: &Self) -> bool {
        self.ecosystem == other.ecosystem
    }
}

static LANGUAGES: [&Language; 5] = [&RUST, &PYTHON, &JAVASCRIPT, &GO, &JVM];

pub static RUST: Language = Language {
    ecosystem: Ecosystem::Rust,
    extensions: &["rs"],
    nested_comments_in: &["rs"],
    indented: false,
    declares_modules: true,
    lexer: re(concat!(
        r"(?P<c>//.*|/\*(?s:.*?)\*/)|(?P<s>",
        r####"\b[bc]?r(?s:###".*?"###|##".*?"##|#".*?"#|".*?")"####,
        r#"|"(?s:\\.|[^"\\])*"|'(?:\\.[^'\n]*|[^'\\\n][\x80-\xbf]*)')"#,
    )),
    test_file: re(r"\.rs$"),
    passed_over: never(),
    function: re(r"\b(?:fn|macro_rules!)\s+(?:r#)?(\w+)"),
    group: re(r"\bmod\s+(\w+)"),
    test_call: never(),
    group_call: never(),
    test_head: re(
        r"#\[\s*(?:\w+::)*(?:test|rstest|test_case|\w+_test|quickcheck|proptest)\b|#\[cfg_attr\(.*\btest\)\]",
    ),
    setup_head: never(),
    collected_group: re(""),
    collected_inner_group: re(""),
    rebinding: None,
    skip_mark: re(r"#\[\s*(?:ignore\b|cfg_attr\([^\]]*\bignore\b|cfg\(\s*(?:[^t\s]|t[^e]|test\w))[^\]]*\]"),
    skip_name: never(),
    skip_statement: re(r"#!\[cfg\(\s*(?:[^t\s]|t[^e]|test\w)[^\]]*\]|\bprocess::exit\(0\)"),
    unconditional: re(r"#\[\s*ignore|any\(\s*\)|not\(\s*test\s*\)|\b(?:false|FALSE|never)\b"),
    expected_failure: re(r"#\[\s*should_panic"),
    tag: never(),
    focus: never(),
    assertion: re(r"\b\w*assert\w*!?\s*[(\[{]|\bensure!|\bexpect(?:_file)?!"),
    failure: re(r"\b(?:panic|unreachable|bail)!|#\[\s*should_panic|\.(?:unwrap_err|expect_err)\("),
    dead_block: re(
        r"\b(?:if|while)\s+(?:false\b|!true\b|cfg!\(any\(\)\))|let\s+_\w*\s*=.*(?:catch_unwind|= \|\|)|\bin 0\.\.0\b",
    ),
    catch_all: never(),
    closure: re(r"[(,=]\s*(?:move\s*)?\|[^|]*\||\bfn\b|\basync\b"),
};

pub static PYTHON: Language = Language {
    ecosystem: Ecosystem::Python,
    extensions: &["py"],
    nested_comments_in: &[],
    indented: true,
    declares_modules: false,
    lexer: re(concat!(
        // A long string that stands alone documents code or switches it off.
        r#"(?P<c>#.*|^[ \t]*r?(?:"""(?:[^"]|""?[^"])*"""|'''(?:[^']|''?[^'])*''')[ \t]*$)"#,
        r#"|(?P<s>(?s:"""(?:\\.|[^\\])*?"""|'''(?:\\.|[^\\])*?'''|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'))"#,
    )),
    test_file: re(r"(?:^|/)(?:test[^/]*|[^/]*_tests?)\.py$"),
    passed_over: re(r"(?:^|/)(?:\.[^/]+|build|dist|_darcs|[^/]*\.egg)/"),
    function: re(r"^[ \t]*(?:async\s+)?def\s+(\w+)"),
    group: re(r"^[ \t]*class\s+(\w+)"),
    test_call: never(),
    group_call: never(),
    test_head: re(r"\bdef\s+test"),
    setup_head: re(r"\bdef\s+(?:(?:async)?[sS]et[uU]p|run\b|load_tests\b)|autouse\s*=\s*True"),
    collected_group: re(r"\bclass\s+(?:Test|\w+\s*\(.*(?:Test|Case|Base))"),
    collected_inner_group: re(""),
    rebinding: Some(re(
        r"^[ \t]*(?:del\s+(?:\w+\.)?(\w+)|(?:\w+\.)?(\w+)(?:\.__test__)?\s*=\s*(?:None|False|lambda|.*skip))",
    )),
    skip_mark: re(
        r"@[\w.]*(?i:skip|nottest).*|\bmark\.skip\w*|@(?:pytest\.)?fixture\b|parametrize\([^,]*,\s*\[\s*\]",
    ),
    skip_name: never(),
    skip_statement: re(concat!(
        r"\b(?:pytest\.(?:skip|importorskip|exit)|\w+\.skipTest)\(|^[ \t]*skip\(|\braise\s+[\w.]*Skip\w*",
        r"|\bpytestmark\b.*\bskip.*|^[ \t]*__test__\s*=\s*False|\b__unittest_skip__|\bos\._exit\(0\)|(?:^|; *)(?:sys\.)?exit\(0?\)",
        r"|\breturn\s+(?:unittest\.)?TestSuite\(\)",
    )),
    unconditional: re(
        r"(?m:\bskip(?:\(|$))|(?i:skipif)\(\s*(?:True|1)\b|skipUnless\(\s*(?:False|0)\b|skipTest|Skip|__test__|fixture",
    ),
    expected_failure: re(r"\b(?:expectedFailure|xfail)\b|(?:raises|assertRaises)\(\s*AssertionError"),
    tag: re(r#"\bmark\.(\w+)|@tag\(["']([\w-]+)"#),
    focus: never(),
    assertion: re(r"\bassert\b|\b_?assert\w*\s*\(|\bexpect\("),
    failure: re(
        r"\b(?:fail|raises|warns|deprecated_call)\(|\braise\s+AssertionError|\bexit\([1-9]|\bassert\s+(?:False|0)\s*(?:,|$)",
    ),
    dead_block: re(
        r"^\s*(?:(?:el)?if|while)\s+\(?(?:(?:False|0|None|not True)\)?\s*(?::|and\b)|TYPE_CHECKING)|\bin\s+(?:\[\]|\(\)|range\(0\))\s*:|\bsuppress\(.*\b(?:AssertionError|(?:Base)?Exception)\b",
    ),
    catch_all: re(r"^\s*except\s*(?::|.*\b(?:AssertionError|(?:Base)?Exception)\b)"),
    closure: re(r"\bdef\b"),
};

pub static JAVASCRIPT: Language = Language {
    ecosystem: Ecosystem::JavaScript,
    extensions: &["js", "jsx", "mjs", "cjs", "ts", "tsx", "mts", "cts"],
    nested_comments_in: &[],
    indented: false,
    declares_modules: false,
    lexer: re(concat!(
        r#"(?P<c>//.*|/\*(?s:.*?)\*/)|(?P<s>"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'"#,
        r"|`(?s:\\.|\$\{(?:[^}`]|`[^`]*`)*\}|[^`\\])*`)",
        r"|(?:[(,=:\[!&|?]|\breturn)\s*(?P<regex>/(?:\\.|\[(?:\\.|[^\]\\\n])*\]|[^/*\\\n\[])(?:\\.|\[(?:\\.|[^\]\\\n])*\]|[^/\\\n\[])*/)",
    )),
    test_file: re(
        r"(?:^|/)(?:__tests__|tests?|specs?)/|(?:^|[/._-])(?:tests?|spec|cy)\.\w+$|(?:^|/)test-[^/]*$",
    ),
    passed_over: re(r"(?:^|/)\.[^/]+/"),
    function: re(
        r"\bfunction\s*\*?\s*([\w$]+)|\b(?:const|let|var)\s+([\w$]+)\s*=\s*(?:async\s*)?(?:function\b|(?:\([^()]*\)[^=\n]*|\w+\s*)=>)",
    ),
    group: never(),
    test_call: re(concat!(
        r"(?:^|[^.\w$])((?:Deno\.|t\.)?(?:[xf]?it|x?test|x?specify))\s*[.(]",
        // A project's own wrapper, such as `itWithServer`.
        r#"|^[ \t]*((?:it|test)[A-Z]\w*|[a-z]\w*(?:It|Test))\(\s*"~*",\s*(?:async\s*)?(?:\(|function\b)"#,
    )),
    group_call: re(r"(?:^|[^.\w$])((?:test\.)?[xf]?describe|x?context|suite)\s*[.(]"),
    test_head: never(),
    setup_head: never(),
    collected_group: re(""),
    collected_inner_group: re(""),
    rebinding: None,
    skip_mark: re(
        r"\A(?:x\w+|\w*(?:[sS]kip|If|Unless)\w*)|\.(?:skip|todo|fixme)\b|\.(?:skipIf|runIf)\(\w*|\b(?:skip|todo|ignore)\s*:\s*(?:[^f\s]\w*)|\.each\(\[\s*\]\)",
    ),
    skip_name: never(),
    skip_statement: re(
        r"\b(?:this|t|ctx|context)\.(?:skip|todo)\(|\btest\.(?:skip|fixme)\(\s*[^\x22\s]|^\s*(?:pending|skip)\(|\bprocess\.exit\(0?\)",
    ),
    unconditional: re(r"\Ax|\.(?:skip|todo|fixme)\b|skipIf\(true|runIf\(false|:\s*true|pending"),
    expected_failure: re(r"\b(?:it|test)(?:\.\w+)*\.(?:failing|fails|fail)\b"),
    tag: never(),
    focus: re(r"\Af(?:it|describe)\b|\.only\b|\bonly\s*:\s*true"),
    assertion: re(
        r"\b(?:expect|assert)\w*(?:\.\w+)*\s*[(<]|\.should\b|\bt\.(?:is|not|true|false|truthy|falsy|ok|like|regex|match|same|snapshot|\w*[eE]qual|\w*[tT]hrows\w*)\(|\b(?:\w*[eE]qual|ok|throws|rejects)\(",
    ),
    failure: re(r"\bfail\(|\bthrow\b|\bprocess\.exit\([1-9]|\bdone\(\s*\w"),
    dead_block: re(r"\b(?:if|while)\s*\(\s*(?:false|0|null|!true)\s*(?:\)|&&)|(?:^|[\s;])\[\]\.forEach"),
    catch_all: re(r"\bcatch\b"),
    closure: re(
        r"=>|\bfunction\b|^\s*(?:async\s+|get\s+)?(?:[^iefws\s]\w*|(?:se|fe|ex|en|in|wr)\w*)\s*\(.*\)\s*$",
    ),
};

pub static GO: Language = Language {
    ecosystem: Ecosystem::Go,
    extensions: &["go"],
    nested_comments_in: &[],
    indented: false,
    declares_modules: false,
    lexer: re(concat!(
        r"^//(?:go:| \+)build.*|(?P<c>//.*|/\*(?s:.*?)\*/)",
        r#"|(?P<s>"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'|`[^`]*`)"#,
    )),
    test_file: re(r"_test\.go$"),
    passed_over: re(
        r"(?:^|/)(?:[_.]|testdata/)|_(?:windows|plan9|js|wasm|aix|solaris|android|ios)_test\.go$",
    ),
    function: re(r"^func\s+(?:\([^)]*\)\s*)?(\w+)"),
    group: never(),
    test_call: re(r#"\b(t\.Run)\(\s*""#),
    group_call: never(),
    test_head: re(concat!(
        r"^func\s+(?:(?:Test|Fuzz)(?:[^a-z(]\w*)?\(\s*\w+\s+\*testing\.[TF]|Example",
        // A method is a test only in a suite of testify's or gocheck's.
        r"|\([^)]*(?i:suite)\w*\)\s*Test\w*\(\)\s*\{|\([^)]*\)\s*Test\w*\(\w+ \*(?:\w+\.)?C\))",
    )),
    setup_head: re(r"^func\s+(?:init\(|\([^)]*\)\s*Setup)"),
    collected_group: re(""),
    collected_inner_group: re(""),
    rebinding: None,
    skip_mark: never(),
    skip_name: never(),
    skip_statement: re(
        r#"(?:\b(?:t|tt|tb|f|s|test)|\.T\(\))\.Skip(?:f|Now)?\(|\b\w+\.SkipNow\(|^//go:build.*|\A\s*// \+build.*|\bos\.Exit\(0\)"#,
    ),
    unconditional: re(r"Skip|\b(?:ignore|never)\b"),
    expected_failure: never(),
    tag: never(),
    focus: never(),
    assertion: re(
        r"\b(?:assert|require|is|qt)\w*(?:\.\w+)?\(|\b(?:s|suite)\.(?:Equal|True|False|Nil|NoError|Require|Assert)\w*\(|\bExpect\(",
    ),
    failure: re(r"\b(?:t|tt|tb|b|f)\.(?:Error|Fatal|Fail)\w*\(|\bpanic\("),
    dead_block: re(r"\b(?:if|for)\s+(?:.*;\s*)?(?:false|!true)\s*(?:$|&&)|&&\s*false\s*$|\b_\s*=\s*func\("),
    catch_all: never(),
    closure: re(r"\bfunc\s*\((?:[^t]|t\w)"),
};

pub static JVM: Language = Language {
    ecosystem: Ecosystem::Jvm,
    extensions: &["java", "kt"],
    nested_comments_in: &["kt", "kts"],
    indented: false,
    declares_modules: false,
    lexer: re(concat!(
        r"(?P<c>//.*|/\*(?s:.*?)\*/)",
        r#"|(?P<s>"""(?s:.*?)"""|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'|`[^`\n]*`)"#,
    )),
    test_file: re(r"(?:^|/)(?:tests?|\w+Test|it)/|(?:^|/)Test\w*\.\w+$|(?:Tests?|TestCase|IT|Spec)\.\w+$"),
    passed_over: re(r"(?:^|/)src/(?:main|test/resources)/"),
    function: re(
        r#"\b(?:void|fun)\s+(\w+|"~*")\s*\(|\b(?:private|static|public|protected)\s[\w<>\[\], .?]*?\s(\w+)\s*\("#,
    ),
    group: re(r"(?:^|\s)(?:class|object|interface)\s+(\w+)"),
    test_call: re(r#"^\s*(x?(?:test|it|should))\("|^\s*("~*")(?:\.config\(.*\))?\s*\{"#),
    group_call: re(r#"^\s*(x?(?:describe|context))\(""#),
    test_head: re(
        r"@(?:\w+\.)*(?:Test|ParameterizedTest|RepeatedTest|TestFactory|TestTemplate|Property|Theory)\b|\A\s*public\s+void\s+test\w*\(\)",
    ),
    setup_head: re(r"@Before|\bsetUp\("),
    collected_group: re(
        r"^\s*(?:(?:@\S+|public|private|protected|static|final|open|internal|inner)\s+)*(?:class|object)\b|\A(?:describe|context)",
    ),
    collected_inner_group: re(r"@(?:\w+\.)*Nested\b|\b(?:static|object)\b|\Ax?(?:describe|context)"),
    rebinding: None,
    skip_mark: re(
        r"@(?:\w+\.)*(?:Disabled|Ignore|Enabled)\w*|\benabled\s*=\s*false|\Ax\w+|\bprivate\s+(?:void|fun)\s|@Test\s+(?:public\s+)?static\b",
    ),
    skip_name: re(r"\A!"),
    skip_statement: re(
        r"\bassum(?:e[A-Z]\w*|ingThat)\(\s*\w*|\bAssumptions\.abort\(|\bnew\s+(?:Skip|TestAborted)Exception|\bSystem\.exit\(0\)",
    ),
    unconditional: re(r"(?:Disabled|Ignore)$|false|assumeFalse\(true|\Ax|private|abort"),
    expected_failure: re(r"@Test\s*\([^)]*\bexpected\w*\s*=|assertThrows\(\s*Assertion"),
    tag: re(r#"@Tag\("([^"]+)"#),
    focus: never(),
    assertion: re(r"\b(?:assert|verify|expect)\w*\s*[(<{]|\bassert\s|\.andExpect\(|\bshould[A-Z]\w*"),
    failure: re(r"\bfail\(|\bthrow\s+(?:new\s+)?Assertion|@Test\s*\([^)]*\bexpected"),
    dead_block: re(r"\b(?:if|while)\s*\(\s*(?:false|!true)\s*(?:\)|&&)|^\s*runCatching\b"),
    catch_all: re(r"\bcatch\s*\(.*\b(?:Throwable|Error|Assertion\w*Error)\b"),
    closure: re(r"->\s*$|\b(?:void|fun)\b"),
};
