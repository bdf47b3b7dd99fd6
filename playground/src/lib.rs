//! The engine's door to JavaScript. A request and its answer are JSON, and take turns in one buffer.
//! The bytes of a request's files follow its JSON.

mod sliders;
mod text;

use std::cell::RefCell;

use serde::Deserialize;
use serde_json::{Value, json};
use sliders::Slider;
use threadpool_sim::web;

/// As HTML, by `build.rs`.
const MANUAL: &str = include_str!(concat!(env!("OUT_DIR"), "/manual.html"));

thread_local! {
    static BUFFER: RefCell<Vec<u8>> = RefCell::default();
}

#[link(wasm_import_module = "page")]
unsafe extern "C" {
    /// So many runs have ended, of about so many.
    safe fn progress(done: f64, expected: f64);
}

#[derive(Deserialize)]
#[serde(tag = "ask", rename_all = "lowercase")]
enum Request {
    Menu,
    Manual,
    Data {
        text: String,
    },
    Controls {
        file: String,
        text: String,
    },
    Slide {
        text: String,
        slider: Slider,
        value: f64,
    },
    Set {
        text: String,
        sets: Vec<(String, String)>,
    },
    Run {
        file: String,
        text: String,
        policy: Option<String>,
        advises: bool,
    },
    Tune {
        file: String,
        text: String,
        targets: Vec<String>,
        vary: Vec<String>,
    },
    /// The name and the length of each file.
    Draft {
        form: web::Form,
        files: Vec<(String, usize)>,
    },
}

/// Gives the buffer this length, and returns where it lies.
#[unsafe(no_mangle)]
pub extern "C" fn buffer(length: usize) -> *mut u8 {
    BUFFER.with_borrow_mut(|buffer| {
        buffer.resize(length, 0);
        buffer.as_mut_ptr()
    })
}

/// Replaces the request, whose JSON has this length, with its answer. Returns the length of that.
#[unsafe(no_mangle)]
pub extern "C" fn answer(length: usize) -> usize {
    BUFFER.with_borrow_mut(|buffer| {
        let (request, bytes) = buffer.split_at(length);
        let request = serde_json::from_slice(request).expect("the page sends whole requests");
        *buffer = respond(&request, bytes).to_string().into_bytes();
        buffer.len()
    })
}

fn respond(request: &Request, mut bytes: &[u8]) -> Value {
    let (answer, text) = match request {
        Request::Menu => return web::menu(),
        Request::Manual => return json!(MANUAL),
        Request::Data { text } => return web::data(text),
        Request::Slide { text, slider, value } => {
            return json!(text::set(text, &slider.sets(*value)));
        }
        Request::Set { text, sets } => return json!(text::set(text, sets)),
        Request::Controls { file, text } => {
            let controls =
                |all: Value| json!({ "sliders": sliders::find(&all), "tuning": all["tuning"] });
            (web::settings(file, text).map(controls), text.as_str())
        }
        Request::Run { file, text, policy, advises } => {
            (web::run(file, text, policy.as_deref(), *advises), text.as_str())
        }
        Request::Tune { file, text, targets, vary } => {
            let tell = |done, expected| progress(done as f64, expected as f64);
            (web::tune(file, text, targets, vary, tell), "")
        }
        Request::Draft { form, files } => {
            let file = |(name, length): &(String, usize)| {
                (name.clone(), bytes.split_off(..*length).expect("the page sends whole files"))
            };
            (web::draft(form, &files.iter().map(file).collect::<Vec<_>>()), "")
        }
    };
    answer.unwrap_or_else(|diagnostic| web::failure(&diagnostic, text))
}
