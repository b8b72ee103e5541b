fn main() -> std::process::ExitCode {
    ralph_gate::ralph_planner()
}
