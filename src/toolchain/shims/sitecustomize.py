"""Records each test that pytest or unittest runs, for ralph to read.

Python imports this file at start-up because its folder is on PYTHONPATH. It
hands over to the sitecustomize that it hides, and waits for a runner to be
imported. While tests run, the environment is the user's own again. No error in
here may reach the tests.
"""

from __future__ import annotations

import os
import sys

# Importing typing would slow down every start of Python.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from importlib.machinery import ModuleSpec
    from typing import Any

FOLDER = os.path.dirname(os.path.abspath(__file__))
# A runner that finds this variable set to FOLDER was started by a test.
INSIDE = "_RALPH_RECORDING"


class Recording:
    """The record of one run of a runner."""

    is_open = False
    count = 0

    def __init__(self, runner: str) -> None:
        from json import dumps

        Recording.count += 1
        self.dumps = dumps
        self.pid = os.getpid()
        self.getpid = os.getpid
        path = os.path.join(FOLDER, f"{self.pid:010}-{Recording.count}.jsonl")
        # It is opened once, since tests may replace open() or the file system.
        self.file = open(path, "ab", buffering=0)  # noqa: SIM115
        self.saved = {name: os.environ.get(name) for name in (INSIDE, "PYTHONPATH")}
        paths = os.environ.get("PYTHONPATH", "").split(os.pathsep)
        set_variable("PYTHONPATH", os.pathsep.join(p for p in paths if p != FOLDER))
        set_variable(INSIDE, FOLDER)
        Recording.is_open = True
        self.write(event="start", runner=runner, folder=os.getcwd())

    def write(self, **record: object) -> None:
        try:
            # A test may fork, and its child then runs on into the runner.
            if self.getpid() == self.pid:
                self.file.write(self.dumps(record).encode() + b"\n")
        except Exception:  # noqa: BLE001, S110
            pass

    def close(self, is_complete: bool) -> None:
        self.write(event="end", is_complete=is_complete)
        self.file.close()
        Recording.is_open = False
        for name, value in self.saved.items():
            set_variable(name, value)


def set_variable(name: str, value: str | None) -> None:
    if value:
        os.environ[name] = value
    else:
        os.environ.pop(name, None)


def never_raising(function: Callable[..., Any], *args: object) -> Any:
    try:
        return function(*args)
    except Exception:  # noqa: BLE001
        return None


def start(runner: str) -> Recording | None:
    if Recording.is_open or os.environ.get(INSIDE) == FOLDER:
        return None
    recording: Recording | None = never_raising(Recording, runner)
    return recording


class PytestPlugin:
    """With xdist, the first process gets the reports of all the others."""

    def __init__(self) -> None:
        self.recording: Recording | None = None
        self.root = ""
        self.finished = 0
        self.is_complete = False

    def pytest_configure(self, config: Any) -> None:
        self.root = str(getattr(config, "rootpath", None) or config.rootdir)
        self.recording = start("pytest")

    def pytest_collectreport(self, report: Any) -> None:
        if self.recording and report.failed:
            file = os.path.join(self.root, report.nodeid.partition("::")[0])
            self.recording.write(event="load_error", file=file)

    def pytest_runtest_logreport(self, report: Any) -> None:
        never_raising(self.record, report)

    def record(self, report: Any) -> None:
        self.finished += report.when == "teardown"
        is_outcome = report.failed or report.skipped
        if self.recording and (is_outcome or (report.passed and report.when == "call")):
            file, _, title = report.nodeid.partition("::")
            self.recording.write(
                event="step",
                file=os.path.join(self.root, file),
                title=title or os.path.basename(file),
                name=title.partition("[")[0].rpartition("::")[2],
                status=report.outcome,
            )

    def pytest_sessionfinish(self, session: Any, exitstatus: int) -> None:
        # These statuses stand for passed, failed, and no tests.
        has_ended = exitstatus in (0, 1, 5)
        self.is_complete = has_ended and self.finished >= session.testscollected

    def pytest_unconfigure(self) -> None:
        if self.recording:
            never_raising(self.recording.close, self.is_complete)


def watch_pytest(module: Any) -> None:
    get_config = module.get_config

    def get_config_with_plugin(*args: object, **kwargs: object) -> Any:
        config = get_config(*args, **kwargs)
        if not Recording.is_open:
            never_raising(config.pluginmanager.register, PytestPlugin(), "ralph")
        return config

    module.get_config = get_config_with_plugin
    # ralph asks for a report last of all, for a pytest that this file misses.
    own, added, rest = os.environ.get("PYTEST_ADDOPTS", "").rpartition("-o junit_f")
    if added and os.path.basename(FOLDER) in rest:
        set_variable("PYTEST_ADDOPTS", own.rstrip())


UNITTEST_STATUSES = {
    "addSuccess": "passed",
    "addFailure": "failed",
    "addError": "failed",
    "addSubTest": "failed",
    "addUnexpectedSuccess": "failed",
    "addSkip": "skipped",
    "addExpectedFailure": "skipped",
}


def record_unittest(recording: Recording, test: Any, status: str) -> None:
    # A subtest stands for its test.
    test = getattr(test, "test_case", test) if hasattr(test, "params") else test
    kind = type(test)
    if kind.__name__ == "_FailedTest":
        recording.write(event="load_error", file=module_file(test._testMethodName))
        return
    file = ""
    title = test.id()
    if title.startswith(kind.__module__ + "."):
        file = getattr(sys.modules.get(kind.__module__), "__file__", None) or ""
        title = title[len(kind.__module__) + 1 :].replace(".", "::", 1)
    recording.write(
        event="step",
        file=file and os.path.abspath(file),
        title=title,
        name=title.rpartition("::")[2],
        status=status,
    )


def module_file(name: str) -> str:
    paths = (os.path.join(folder, *name.split(".")) + ".py" for folder in sys.path)
    return next((os.path.abspath(p) for p in paths if os.path.isfile(p)), name)


def watch_result(recording: Recording, result: Any, method: str) -> None:
    add = getattr(result, method)

    def add_and_record(test: Any, *args: object, **kwargs: object) -> Any:
        is_passed_subtest = method == "addSubTest" and args[-1:] == (None,)
        if not is_passed_subtest:
            never_raising(record_unittest, recording, test, UNITTEST_STATUSES[method])
        return add(test, *args, **kwargs)

    setattr(result, method, add_and_record)


def watch_unittest(module: Any) -> None:
    run = module.TextTestRunner.run

    def run_and_record(runner: Any, *args: object, **kwargs: object) -> Any:
        recording = start("unittest")
        if not recording:
            return run(runner, *args, **kwargs)
        make_result = runner._makeResult

        def make_watched_result() -> Any:
            result = make_result()
            for method in UNITTEST_STATUSES:
                never_raising(watch_result, recording, result, method)
            return result

        runner._makeResult = make_watched_result
        is_complete = False
        try:
            result = run(runner, *args, **kwargs)
            is_complete = not getattr(result, "shouldStop", False)
            return result
        finally:
            vars(runner).pop("_makeResult", None)
            never_raising(recording.close, is_complete)

    module.TextTestRunner.run = run_and_record


class ImportWatcher:
    """Finds no module by itself, but sees a runner's once it has been loaded."""

    def __init__(self) -> None:
        self.waiting = {
            "_pytest.config": watch_pytest,
            "unittest.runner": watch_unittest,
        }

    def find_spec(self, name: str, *_: object, **__: object) -> ModuleSpec | None:
        watch = self.waiting.pop(name, None)
        if not watch:
            return None
        from importlib.util import find_spec

        spec: Any = never_raising(find_spec, name)
        load = getattr(spec and spec.loader, "exec_module", None)
        if not load:
            return None

        def load_and_watch(module: Any) -> None:
            load(module)
            if module.__name__ == name:
                never_raising(watch, module)

        never_raising(setattr, spec.loader, "exec_module", load_and_watch)
        found: ModuleSpec = spec
        return found


def hand_over() -> None:
    sys.path[:] = [path for path in sys.path if os.path.abspath(path) != FOLDER]
    own = sys.modules.pop("sitecustomize")
    try:
        __import__("sitecustomize")
    except ImportError as error:
        if error.name != "sitecustomize":
            raise
    finally:
        sys.modules.setdefault("sitecustomize", own)


if os.environ.get(INSIDE) != FOLDER:
    sys.meta_path.insert(0, ImportWatcher())
hand_over()
