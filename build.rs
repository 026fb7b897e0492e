//! Embeds the user-agent patterns, which the `ua-parser` crate ships as a file but does not export.

use std::error::Error;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

// Only its features matter: see `same-dependencies` in Cargo.toml.
#[cfg(feature = "same-dependencies")]
use syn as _;

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=Cargo.lock");
    // One function needs them, so a build that cannot ask Cargo where they are still goes on.
    let patterns = user_agent_patterns().unwrap_or_else(|error| {
        println!("cargo::warning=parse_user_agent will be refused: its patterns were not found ({error})");
        Vec::new()
    });
    Ok(fs::write(PathBuf::from(env::var("OUT_DIR")?).join("user_agents.yaml"), patterns)?)
}

fn user_agent_patterns() -> Result<Vec<u8>, Box<dyn Error>> {
    let arguments = ["metadata", "--format-version=1", "--filter-platform", &env::var("TARGET")?];
    let output = Command::new(env::var("CARGO")?).args(arguments).output()?;
    let metadata: serde_json::Value = serde_json::from_slice(&output.stdout)?;
    let mut packages = metadata["packages"].as_array().into_iter().flatten();
    let manifest =
        packages.find(|package| package["name"] == "ua-parser").map(|package| &package["manifest_path"]);
    let manifest = manifest.and_then(|path| path.as_str()).ok_or("no package ua-parser")?;
    Ok(fs::read(Path::new(manifest).with_file_name("uap-core/regexes.yaml"))?)
}
