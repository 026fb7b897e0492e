//! `kqlite install`: puts the kernelspec and the JupyterLab extension where Jupyter finds them.

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::{env, fs};

use serde_json::Value;

use crate::error::{Error, Result, inert};

/// A file of the wheel's data directory, with its path under Jupyter's.
macro_rules! shipped {
    ($path:literal) => {
        ($path, include_bytes!(concat!("../../kernelspec/data/share/jupyter/", $path)))
    };
}

const SPEC: (&str, &[u8]) = shipped!("kernels/kql/kernel.json");
const OTHER_FILES: [(&str, &[u8]); 6] = [
    shipped!("kernels/kql/launch.py"),
    shipped!("kernels/kql/logo-32x32.png"),
    shipped!("kernels/kql/logo-64x64.png"),
    shipped!("kernels/kql/logo-svg.svg"),
    shipped!("labextensions/kqlite/package.json"),
    shipped!("labextensions/kqlite/extension.js"),
];

pub fn run(program: &Path) -> Result<()> {
    let root = jupyter_data_directory().ok_or_else(|| {
        Error::execution("cannot find your home directory")
            .hint("set JUPYTER_DATA_DIR to Jupyter's data directory")
    })?;
    let mut spec: Value = serde_json::from_slice(SPEC.1).map_err(Error::internal)?;
    spec["argv"] = kernel_command(program)?;
    let spec = format!("{spec:#}\n");

    for (name, bytes) in OTHER_FILES.into_iter().chain([(SPEC.0, spec.as_bytes())]) {
        let path = root.join(name);
        write(&path, bytes)
            .map_err(|error| Error::execution(format!("cannot write `{}`: {error}", path.display())))?;
    }
    let _ = writeln!(io::stdout(), "Installed the KQL kernel in {}", inert(&root.to_string_lossy()));
    Ok(())
}

/// With the program's full path, so that any Jupyter on this machine can start it.
fn kernel_command(program: &Path) -> Result<Value> {
    let is_python = program.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"python"));
    let (path, module) = match is_python {
        true => (std::path::absolute(program), &["-m", "kqlite"][..]),
        false => (env::current_exe(), &[][..]),
    };
    let path = path.map_err(|error| Error::execution(format!("cannot find this program's path: {error}")))?;
    let path = path.to_str().ok_or_else(|| Error::execution("this program's path is not valid Unicode"))?;
    Ok([&[path], module, &["kernel", "-f", "{connection_file}"]].concat().into())
}

fn write(path: &Path, bytes: &[u8]) -> io::Result<()> {
    path.parent().map_or(Ok(()), fs::create_dir_all)?;
    fs::write(path, bytes)
}

/// What `jupyter --data-dir` prints.
fn jupyter_data_directory() -> Option<PathBuf> {
    let variable = |name| env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from);
    variable("JUPYTER_DATA_DIR").or_else(|| {
        if cfg!(windows) {
            Some(variable("APPDATA")?.join("jupyter"))
        } else if cfg!(target_os = "macos") {
            Some(env::home_dir()?.join("Library/Jupyter"))
        } else {
            Some(
                variable("XDG_DATA_HOME")
                    .or_else(|| Some(env::home_dir()?.join(".local/share")))?
                    .join("jupyter"),
            )
        }
    })
}
