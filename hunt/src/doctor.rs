//! Tries each thing that a hunt needs.

use browser::Browser;
use supervise::Cancel;
use traffic::Proxy;
use url::Url;

use crate::app::{App, check_address};
use crate::python::Python;
use crate::{Error, Options};

/// The result of trying one thing.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Check {
    /// What was tried.
    pub name: &'static str,
    /// What was found, or what is wrong and what to do.
    pub outcome: Result<String, String>,
}

/// Starts the browser and Python, and with an address or a pid in `options` probes the JVM.
pub fn doctor(options: &Options, cancel: &Cancel) -> Vec<Check> {
    let check = |name, outcome: Result<String, Error>| Check {
        name,
        outcome: outcome.map_err(|e| e.to_string()),
    };
    let python = Python::find(options.python.as_deref(), "selenium", cancel).map(|python| {
        format!("{} with selenium {}", python.program.display(), python.library_version)
    });
    let mut checks = vec![check("browser", try_browser(options, cancel)), check("python", python)];
    match (&options.url, options.pid.and_then(jvm_probe::Pid::new)) {
        (Some(url), _) => {
            let app =
                check_address(url, options).and_then(|()| App::reach(url, options, None, cancel));
            checks.push(check("jvm", app.and_then(|app| try_app(&app, options))));
        }
        (None, Some(pid)) => {
            let jvm = jvm_probe::Jvm::attach(pid, cancel).map_err(Error::from);
            checks.push(check("jvm", jvm.and_then(|jvm| try_jvm(&jvm, options))));
        }
        (None, None) => {}
    }
    checks
}

fn try_browser(options: &Options, cancel: &Cancel) -> Result<String, Error> {
    let programs = options.programs()?;
    // No page is opened, so the origin only has to be one that leads nowhere.
    let nowhere =
        Url::parse("http://leakhound.invalid").map_err(|error| Error::Use(error.to_string()))?;
    let proxy = Proxy::start(&nowhere, &[])?;
    Browser::start(&programs, proxy.address(), &[nowhere], cancel)?;
    if let Some(grid) = &programs.webdriver {
        return Ok(format!("Chrome starts at {}", grid.origin().ascii_serialization()));
    }
    Ok(format!(
        "{} starts through {}",
        programs.chromium.display(),
        programs.chromedriver.display()
    ))
}

fn try_app(app: &App, options: &Options) -> Result<String, Error> {
    if let Some(jvm) = app.attached() {
        return try_jvm(jvm, options);
    }
    let dump = app.probe().dump_heap()?;
    let census = heap::Census::of_file(dump.path(), &Default::default());
    let census = census.map_err(|error| Error::Use(format!("the remote dump: {error}")))?;
    Ok(format!("a remote dump has {} MB of live objects", census.live_bytes() / 1_000_000))
}

fn try_jvm(jvm: &jvm_probe::Jvm, options: &Options) -> Result<String, Error> {
    let counters = match jvm
        .start_counters(&options.packages)
        .and_then(|mut counters| counters.read())
    {
        Ok(counts) => format!("{} of the app's classes can be counted in", counts.counting_classes),
        Err(error) => {
            format!("{error}, so a hunt cannot check that repeated requests run the browser's code")
        }
    };
    let sampler = match jvm.sampler().and_then(|sampler| sampler.read()) {
        Ok(_) => "allocations can be traced".into(),
        Err(error) => format!("{error}, so a hunt is slower and its findings have no line"),
    };
    Ok(format!("attached to {} (Java {}); {counters}; {sampler}", jvm.pid(), jvm.java_version()))
}
