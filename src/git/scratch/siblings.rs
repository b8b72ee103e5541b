//! Gives a copy the packages that its manifests take from folders beside the project, as in `path = "../shared"`.

use std::fs;

use super::layout::{Layout, small_text};
use super::name_of;
use super::redirect::{Redirects, destination};
use crate::os::files;
use crate::toolchain::pattern::{Pattern, re};

/// A `package.json` needs nothing, since its `node_modules` has a link to the package.
static MANIFEST: Pattern = re(r"\A(?:Cargo\.toml|go\.(?:mod|work)|Gemfile)\z");
static PATH_UPWARDS: Pattern = re(r#"(?:\bpath *[=:] *["']|=> +|^(?:use)?\s+)(\.\./[\w./-]+)"#);

/// Links each such folder into the folder above the copy. One that lies further away stays out of reach.
pub fn link(layout: &Layout, redirects: &Redirects) {
    let live_root = redirects.live_root();
    let (Some(live_parent), Some(copy_parent)) = (live_root.parent(), redirects.copy_root().parent()) else {
        return;
    };
    for manifest in layout.files.keys().filter(|path| MANIFEST.matches(name_of(path))) {
        let text = small_text(&redirects.copy_root().join(manifest)).unwrap_or_default();
        for path in PATH_UPWARDS.found(&text) {
            let package = destination(&live_root.join(manifest), path.as_ref());
            let sibling = package.strip_prefix(live_parent).ok().and_then(|inside| inside.iter().next());
            if let Some(sibling) = sibling
                && fs::symlink_metadata(copy_parent.join(sibling)).is_err()
            {
                // Without the link the tests fail in the copy, which is then not believed.
                let _ = files::symlink(&live_parent.join(sibling), &copy_parent.join(sibling));
            }
        }
    }
}
