//! The state file: one run.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::path::PathBuf;
use std::time::Duration;

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};

use super::common::{
    CostSourceV1, DollarsV1, GateResultV1, GateV1, HostV1, ObjectionV1, PhaseV1, SpendV1, StatusV1, TaskV1,
};
use super::review::ReviewV1;
use super::rules::{GatesV1, RulesV1};
use super::transcript::CursorV1;
use super::way_back::WayBackV1;
use super::{FORMAT_VERSION, Versioned, Wire, wire_struct};
use crate::cost::money::{Dollars, Money};
use crate::engine::ledger::{Ledger, Pass};
use crate::engine::parking::{ParkedTask, Parking};
use crate::engine::run::{
    AssignedItem, Assignment, CarriedFinding, Check, Observed, Owner, Run, RunId, Totals,
};
use crate::engine::session::Session;
use crate::gates::integrity::analysis::{Finding, IntegrityReport};
use crate::gates::integrity::settings::GateSettings;
use crate::gates::{CheckoutMemory, DocumentPin, Pins, SameContent};
use crate::git::own_files::RunFiles;
use crate::git::ownership::Ownership;
use crate::git::tree::Committed;
use crate::git::{CommitId, ContentId};
use crate::plan::must_pass::PlanCheck;
use crate::plan::pin::PlanPin;
use crate::plan::tasks::Criterion;

/// What a state file turned out to hold.
pub enum Decoded {
    Ours(Box<Run>),
    Newer(u64),
    /// The file is damaged, or is the unversioned one of the shell scripts.
    Foreign,
}

/// Whose run it is, and whether it goes on.
#[derive(Deserialize)]
pub struct Heading {
    version: u64,
    pub session_id: String,
    status: StatusV1,
}

/// The file with the keys that are derived for scripts to read, and never read back.
#[derive(Serialize)]
struct FileV1 {
    version: u64,
    cumulative_cost: DollarsV1,
    cost_source: CostSourceV1,
    #[serde(flatten)]
    run: RunV1,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct RunV1 {
    #[serde(skip_serializing)]
    version: u64,
    id: RunId,
    session_id: String,
    #[serde(flatten)]
    ledger: LedgerV1,
    last_commit_hash: Option<CommitId>,
    branch: Option<String>,
    project: String,
    phase: Option<PhaseV1>,
    task: String,
    instructions: Option<String>,
    flags: BTreeMap<String, String>,
    then_build: bool,
    documents: Vec<PathBuf>,
    criteria: Vec<CriterionV1>,
    item: Option<AssignedItemV1>,
    steering: Vec<String>,
    notes: Vec<String>,
    pause_requested: bool,
    started_at: DateTime<Utc>,
    updated_at: DateTime<Utc>,
    updated_steady: Option<Duration>,
    root: String,
    files: RunFilesV1,
    owner: OwnerV1,
    rules: RulesV1,
    pins: PinsV1,
    observed: ObservedV1,
    #[serde(skip_serializing_if = "Option::is_none")]
    lists: Option<String>,
    last_check: Option<CheckV1>,
    carried: Vec<CarriedFindingV1>,
    review: ReviewV1,
    last_mark: TotalsV1,
    next_task: Option<String>,
    last_words: String,
    answer_to_doubts: Option<String>,
    advice: Vec<String>,
    way_back: Option<WayBackV1>,
    usage_limit_until: Option<DateTime<Utc>>,
    session: SessionV1,
    transcript: CursorV1,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct OwnerV1 {
    host: Option<HostV1>,
    is_loop: bool,
    pid: Option<u32>,
    process_started: Option<u64>,
    pid_namespace: Option<String>,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct ObservedV1 {
    work_tree: Option<PathBuf>,
    committed: CommittedV1,
    content: ContentId,
    rewritten: BTreeMap<String, Option<String>>,
    always_rewritten: BTreeSet<String>,
    same_content: Option<SameContentV1>,
    uncommitted_at_check: Option<(CommitId, BTreeSet<String>)>,
    vanished: Vec<String>,
    uncommitted: Vec<String>,
    plan_at_ending: Option<PlanPinV1>,
    was_killed: bool,
    merged_at: Option<CommitId>,
    users_files_committed: Vec<String>,
    progress_counted_at: Option<DateTime<Utc>>,
    plan: Option<PlanPinV1>,
    test_command: Option<String>,
    last_green_commit: Option<CommitId>,
    review: IntegrityReportV1,
}

wire_struct!(LedgerV1 for Ledger {
    status: StatusV1,
    reason: String,
    iteration: u32,
    no_progress_count: u32,
    last_error_hash: Option<String>,
    error_repeat_count: u32,
    completed_tasks: usize,
    total_tasks: usize,
    spend: SpendV1,
    elapsed: Duration,
    seen_content: VecDeque<ContentId>,
    seen_done: BTreeSet<String>,
    shown_findings: BTreeSet<String>,
    shown_doubts: BTreeSet<String>,
    awaits_answer: bool,
    doubted_content: Option<ContentId>,
    asked_about: BTreeSet<String>,
    waits: u32,
    before_steering: Option<(StatusV1, String)>,
    told_to_wrap_up: bool,
    failures: u32,
    limit_wait: Duration,
    passes: Vec<PassV1>,
    tests_failed_on: Option<ContentId>,
    parking: ParkingV1,
    known_faults: BTreeSet<String>,
    // The file has this key under `observed`.
    #[serde(skip)]
    last_green_commit: Option<CommitId>,
});

wire_struct!(ParkingV1 for Parking {
    parked: Vec<ParkedTaskV1>,
    named: Option<String>,
});

wire_struct!(ParkedTaskV1 for ParkedTask {
    key: String,
    title: String,
    question: String,
    is_marked: bool,
    is_taken_up: bool,
});

wire_struct!(required CarriedFindingV1 for CarriedFinding {
    run: RunId,
    gate: GateV1,
    finding: ObjectionV1,
});

wire_struct!(required PassV1 for Pass {
    content: ContentId,
    result: GateResultV1,
    ran_no_test: bool,
});

wire_struct!(PinsV1 for Pins {
    #[serde(rename = "late")]
    taken_at_stop: bool,
    commit: Option<CommitId>,
    snapshot: Option<CommitId>,
    #[serde(flatten)]
    ownership: OwnershipV1,
    content: ContentId,
    plans: Vec<PlanPinV1>,
    #[serde(rename = "safeguards")]
    settings: Option<GateSettingsV1>,
    document: Option<DocumentPinV1>,
});

wire_struct!(OwnershipV1 for Ownership {
    taken_at: Option<DateTime<Utc>>,
    dirty: BTreeMap<String, Option<String>>,
    hidden: Option<BTreeSet<String>>,
    never_committed: BTreeMap<String, String>,
    unsaved: BTreeSet<String>,
    saved_on_resume: BTreeMap<String, CommitId>,
    unclear: BTreeMap<String, Option<String>>,
    #[serde(rename = "users_commits")]
    commits: BTreeSet<String>,
    unclear_commits: BTreeSet<String>,
    edits_while_stopped: Vec<CommitId>,
    stashes: BTreeSet<String>,
    branch: Option<String>,
});

wire_struct!(PlanPinV1 for PlanPin {
    file: String,
    digest: Option<String>,
    is_table: bool,
    items: Vec<TaskV1>,
    checks: Vec<PlanCheckV1>,
    only: Option<String>,
    ticked: BTreeSet<String>,
    was_finished: bool,
} without remarks);

wire_struct!(PlanCheckV1 for PlanCheck {
    item: Option<usize>,
    text: String,
    is_unreadable: bool,
});

wire_struct!(GateSettingsV1 for GateSettings {
    gates: GatesV1,
    guardrails: Vec<String>,
    registered_in: Vec<String>,
    hooks_disabled_in: Vec<String>,
});

wire_struct!(DocumentPinV1 for DocumentPin {
    file: String,
    text: String,
});

wire_struct!(CriterionV1 for Criterion {
    number: u32,
    text: String,
    tasks: Vec<String>,
});

wire_struct!(AssignedItemV1 for AssignedItem {
    plan: String,
    key: String,
});

wire_struct!(RunFilesV1 for RunFiles {
    state: PathBuf,
    progress: PathBuf,
});

wire_struct!(CommittedV1 for Committed {
    head: Option<CommitId>,
    digest: String,
});

wire_struct!(SameContentV1 for SameContent {
    checked: ContentId,
    with_output: ContentId,
});

wire_struct!(IntegrityReportV1 for IntegrityReport {
    findings: Vec<FindingV1>,
    worth_a_look: Vec<FindingV1>,
    tests_added: Vec<String>,
    tests_changed: Vec<String>,
} without lineage);

wire_struct!(FindingV1 for Finding {
    file: String,
    test: Option<String>,
    what: String,
    key: String,
});

wire_struct!(CheckV1 for Check {
    iteration: u32,
    commit: Option<CommitId>,
    is_unclaimed: bool,
    had_uncommitted_files: bool,
    gates: Vec<GateResultV1>,
    findings: Vec<ObjectionV1>,
    only_old_failures: bool,
});

wire_struct!(TotalsV1 for Totals {
    cost: Money,
    elapsed: Duration,
});

wire_struct!(SessionV1 for Session {
    prompt_ids: Vec<String>,
    released: bool,
    last_event: String,
    reached: Vec<String>,
    blocks: u32,
    reason_to_echo: Option<String>,
    wake_ups: BTreeSet<String>,
});

pub fn encode(run: &Run) -> serde_json::Result<Vec<u8>> {
    let spend = &run.ledger().spend;
    let file = FileV1 {
        version: FORMAT_VERSION,
        cumulative_cost: Wire::store(&Dollars(spend.total())),
        cost_source: Wire::store(&spend.source()),
        run: RunV1::store(run),
    };
    let mut bytes = serde_json::to_vec_pretty(&file)?;
    bytes.push(b'\n');
    Ok(bytes)
}

pub fn decode(bytes: &[u8]) -> Decoded {
    match serde_json::from_slice::<RunV1>(bytes) {
        Ok(run) if run.version == FORMAT_VERSION && is_run_id(&run.id) => Decoded::Ours(Box::new(run.load())),
        _ => match serde_json::from_slice(bytes) {
            Ok(Versioned { version }) if version > FORMAT_VERSION => Decoded::Newer(version),
            _ => Decoded::Foreign,
        },
    }
}

/// Reads no more than the heading. `None` unless the format is this ralph's.
pub fn heading(bytes: &[u8]) -> Option<Heading> {
    serde_json::from_slice(bytes).ok().filter(|heading: &Heading| heading.version == FORMAT_VERSION)
}

impl Heading {
    pub fn is_running(&self) -> bool {
        matches!(self.status, StatusV1::Running)
    }
}

/// The scripts' file has no version, and counts iterations as this one does.
pub fn is_from_the_shell_scripts(bytes: &[u8]) -> bool {
    let file: serde_json::Value = serde_json::from_slice(bytes).unwrap_or_default();
    file["iteration"].is_u64() && file["no_progress_count"].is_u64()
}

/// An id names a folder and a ref.
fn is_run_id(id: &str) -> bool {
    !id.is_empty() && id.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-')
}

impl RunV1 {
    fn store(run: &Run) -> RunV1 {
        let Run { owner, job, checkout, observed, .. } = run;
        RunV1 {
            version: FORMAT_VERSION,
            id: run.id.clone(),
            session_id: owner.session_id.clone(),
            ledger: Wire::store(run.ledger()),
            last_commit_hash: observed.head.clone(),
            branch: observed.branch.clone(),
            project: run.project.clone(),
            phase: Wire::store(&job.phase),
            task: job.task.clone(),
            instructions: job.instructions.clone(),
            flags: job.flags.clone(),
            then_build: job.then_build,
            documents: job.documents.clone(),
            criteria: Wire::store(&job.criteria),
            item: Wire::store(&job.item),
            usage_limit_until: run.usage_limit_until,
            steering: run.steering.clone(),
            notes: run.notes.clone(),
            pause_requested: run.pause_requested,
            started_at: run.started_at,
            updated_at: run.updated_at,
            updated_steady: run.updated_steady,
            root: run.root.clone(),
            files: Wire::store(&run.files),
            owner: OwnerV1 {
                host: Wire::store(&owner.host),
                is_loop: owner.is_loop,
                pid: owner.pid,
                process_started: owner.process_started,
                pid_namespace: owner.pid_namespace.clone(),
            },
            rules: RulesV1::store(run.contract, &run.rules),
            pins: Wire::store(&run.pins),
            observed: ObservedV1 {
                work_tree: checkout.work_tree.clone(),
                committed: Wire::store(&checkout.committed),
                content: observed.work.clone(),
                rewritten: checkout.rewritten.clone(),
                always_rewritten: checkout.always_rewritten.clone(),
                same_content: Wire::store(&checkout.same_content),
                uncommitted_at_check: checkout.uncommitted_at_check.clone(),
                vanished: observed.vanished.clone(),
                uncommitted: observed.uncommitted.clone(),
                plan_at_ending: Wire::store(&observed.plan_at_ending),
                was_killed: observed.was_killed,
                merged_at: observed.merged_at.clone(),
                users_files_committed: observed.users_files_committed.clone(),
                progress_counted_at: observed.progress_counted_at,
                plan: Wire::store(&checkout.plan),
                test_command: checkout.test_command.clone(),
                last_green_commit: run.ledger().last_green_commit.clone(),
                review: Wire::store(&observed.comparison),
            },
            lists: run.unread_lists.clone(),
            last_check: Wire::store(&run.last_check),
            carried: Wire::store(&run.carried),
            review: Wire::store(&run.review),
            last_mark: Wire::store(&run.last_totals),
            next_task: run.next_task.clone(),
            last_words: run.last_words.clone(),
            answer_to_doubts: run.answer_to_doubts.clone(),
            advice: run.advice.clone(),
            way_back: Wire::store(&run.way_back),
            session: Wire::store(&run.session),
            transcript: Wire::store(&run.transcript),
        }
    }

    fn load(self) -> Run {
        let RunV1 { owner, observed, .. } = self;
        let mut run =
            Run::with_ledger(Ledger { last_green_commit: observed.last_green_commit, ..self.ledger.load() });
        run.id = self.id;
        run.owner = Owner {
            session_id: self.session_id,
            host: owner.host.load(),
            is_loop: owner.is_loop,
            pid: owner.pid,
            process_started: owner.process_started,
            pid_namespace: owner.pid_namespace,
        };
        run.job = Assignment {
            task: self.task,
            phase: self.phase.load(),
            instructions: self.instructions,
            flags: self.flags,
            then_build: self.then_build,
            documents: self.documents,
            criteria: self.criteria.load(),
            item: self.item.load(),
        };
        (run.contract, run.rules) = self.rules.load();
        run.pins = self.pins.load();
        run.project = self.project;
        run.root = self.root;
        run.files = self.files.load();
        run.started_at = self.started_at;
        run.updated_at = self.updated_at;
        run.updated_steady = self.updated_steady;
        run.steering = self.steering;
        run.notes = self.notes;
        run.pause_requested = self.pause_requested;
        run.checkout = CheckoutMemory {
            work_tree: observed.work_tree,
            committed: observed.committed.load(),
            rewritten: observed.rewritten,
            always_rewritten: observed.always_rewritten,
            same_content: observed.same_content.load(),
            uncommitted_at_check: observed.uncommitted_at_check,
            plan: observed.plan.load(),
            test_command: observed.test_command,
        };
        run.observed = Observed {
            head: self.last_commit_hash,
            branch: self.branch,
            work: observed.content,
            vanished: observed.vanished,
            uncommitted: observed.uncommitted,
            plan_at_ending: observed.plan_at_ending.load(),
            was_killed: observed.was_killed,
            has_changed_since: false,
            is_undone: false,
            merged_at: observed.merged_at,
            users_files_committed: observed.users_files_committed,
            progress_counted_at: observed.progress_counted_at,
            comparison: observed.review.load(),
        };
        run.unread_lists = self.lists;
        run.last_check = self.last_check.load();
        run.carried = self.carried.load();
        run.review = self.review.load();
        run.last_totals = self.last_mark.load();
        run.next_task = self.next_task;
        run.last_words = self.last_words;
        run.answer_to_doubts = self.answer_to_doubts;
        run.advice = self.advice;
        run.usage_limit_until = self.usage_limit_until;
        run.way_back = self.way_back.load();
        run.session = self.session.load();
        run.transcript = self.transcript.load();
        run
    }
}
