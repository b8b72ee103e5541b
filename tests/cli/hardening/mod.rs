//! Kills, disks that refuse, and files as people save them. docs/figures.md has the results.

mod disks;
mod kills;
mod saved_files;
