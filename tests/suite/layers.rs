//! The order of `repair-core`'s folders, which `docs/architecture.md` gives.

use std::fs;
use std::path::Path;

/// Each may import only from those before it. `learn` is the module `eval`.
const ORDER: [&str; 10] =
    ["util", "model", "parse", "evidence", "client", "repair", "observe", "profile", "extract", "learn"];

fn imports_in(folder: &Path, found: &mut Vec<(String, String)>) {
    for path in fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
        if path.is_dir() {
            imports_in(&path, found);
        } else if path.extension().is_some_and(|ending| ending == "rs") {
            let text = fs::read_to_string(&path).unwrap();
            let modules = text.lines().filter_map(|line| line.strip_prefix("use crate::")?.split([':', ';']).next());
            found.extend(modules.map(|module| (module.replace("eval", "learn"), path.display().to_string())));
        }
    }
}

#[test]
fn a_folder_imports_only_from_those_before_it() {
    for (index, folder) in ORDER.iter().enumerate() {
        let mut imports = Vec::new();
        imports_in(&Path::new(env!("CARGO_MANIFEST_DIR")).join("../repair-core/src").join(folder), &mut imports);
        assert!(!imports.is_empty() || index == 0);
        imports.retain(|(module, _)| ORDER[index + 1..].contains(&module.as_str()));
        assert_eq!(imports, []);
    }
}
