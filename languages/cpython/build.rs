//! Compiles `internals.c` with the headers of the Python that the module is for, and asks it for its opcodes.

use std::{env, error::Error, fs, path::PathBuf};

const OLDEST: u8 = 10;
const NEWEST: u8 = 15;

const FACTS: &str = r#"
import platform, sysconfig
print(platform.python_implementation(), sysconfig.get_config_var("Py_GIL_DISABLED") or 0)
print(sysconfig.get_path("include"))
print(sysconfig.get_path("platinclude"))
"#;

const OPCODES: &str = r#"
import opcode
caches = getattr(opcode, "_inline_cache_entries", {})
caches = dict(zip(opcode.opname, caches)) if isinstance(caches, list) else caches
print("[")
for number, name in enumerate(opcode.opname[:256]):
    jumps = str(number in opcode.hasjrel).lower()
    print(f'Opcode {{ name: "{name}", caches: {caches.get(name, 0)}, jumps: {jumps} }},')
print("]")
"#;

fn main() -> Result<(), Box<dyn Error>> {
    pyo3_build_config::use_pyo3_cfgs();
    println!("cargo:rustc-check-cfg=cfg(known_build)");
    println!("cargo:rerun-if-changed=src/interpreter/internals.c");
    let python = pyo3_build_config::get();
    let facts = python.run_python_script(FACTS)?;
    let mut facts = facts.lines();
    if facts.next() != Some("CPython 0") || !(OLDEST..=NEWEST).contains(&python.version().minor) {
        // The rest of the package still works, and this module says why it does not.
        return Ok(());
    }
    println!("cargo:rustc-cfg=known_build");
    fs::write(PathBuf::from(env::var("OUT_DIR")?).join("opcodes.rs"), python.run_python_script(OPCODES)?)?;
    cc::Build::new().file("src/interpreter/internals.c").includes(facts).warnings(false).try_compile("internals")?;
    Ok(())
}
