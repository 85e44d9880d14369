//! The manual's commands that need outside programs.

#[test]
fn each_command_prints_what_its_page_shows() {
    crate::common::manual::check(true);
}
