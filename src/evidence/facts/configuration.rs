//! Spring's `application.properties` and `.yml`, .NET's `runtimeconfig.json` and `appsettings.json`, and a Kubernetes Deployment.

use std::io::read_to_string;
use std::path::Path;

use json_comments::StripComments;
use serde::Deserialize;
use serde_json::Value;

use super::{CAPACITY, CONNECTION_TIMEOUT, Facts, KIND, Standing};
use crate::diagnostic::Result;
use crate::evidence::stack::{DOTNET, JAVA, Stack};
use crate::scenario::quantity;
use crate::{Diagnostic, Time};

const MINIMUM: &str = "resources.db.min";
/// Each setting as [`bare`] has it, with its key here. An environment variable has the same bare name.
const SETTINGS: [(&str, &str, &Stack); 13] = [
    ("servertomcatthreadsmax", "pool.max_threads", &JAVA),
    ("servertomcatmaxthreads", "pool.max_threads", &JAVA),
    ("servertomcatthreadsminspare", "pool.min_threads", &JAVA),
    ("servertomcatminsparethreads", "pool.min_threads", &JAVA),
    ("servertomcatmaxconnections", "server.max_connections", &JAVA),
    ("servertomcatacceptcount", "server.backlog", &JAVA),
    ("springdatasourcehikarimaximumpoolsize", CAPACITY, &JAVA),
    ("springdatasourcehikariminimumidle", MINIMUM, &JAVA),
    ("springdatasourcehikariconnectiontimeout", CONNECTION_TIMEOUT, &JAVA),
    ("systemthreadingthreadpoolminthreads", "pool.min_threads", &DOTNET),
    ("systemthreadingthreadpoolmaxthreads", "pool.max_threads", &DOTNET),
    ("dotnetthreadpoolforceminworkerthreads", "pool.min_threads", &DOTNET),
    ("dotnetthreadpoolforcemaxworkerthreads", "pool.max_threads", &DOTNET),
];
const PROFILES: [&str; 2] = ["springconfigactivateonprofile", "springprofiles"];

/// Names as they are written, with their values, in order.
type Settings = Vec<(String, String)>;

pub fn is_one(name: &Path, text: &str) -> bool {
    let ending = name.extension().unwrap_or_default().to_ascii_lowercase();
    let begins = |line: &str| {
        ["spring.", "spring:", "server.tomcat.", "server:", "apiVersion:"]
            .iter()
            .any(|start| line.starts_with(start))
    };
    ["properties", "yml", "yaml"].iter().any(|known| ending == *known)
        || text.lines().any(begins)
        || is_json(text)
            && [
                "\"runtimeOptions\"",
                "\"configProperties\"",
                "\"ConnectionStrings\"",
                "\"apiVersion\": ",
            ]
            .iter()
            .any(|key| text.contains(key))
}

fn is_json(text: &str) -> bool {
    text.trim_start().starts_with(['{', '/'])
}

pub fn read(text: &str, facts: &mut Facts) -> Result<()> {
    facts.standing = Standing::File;
    let is_property = |line: &str| {
        line.split_once(['=', ':']).is_some_and(|(name, _)| line[name.len()..].starts_with('='))
    };
    let first =
        text.lines().map(str::trim).find(|line| !line.is_empty() && !line.starts_with(['#', '!']));
    if facts.source.ends_with(".properties") || first.is_some_and(is_property) {
        text.split("\n#---").for_each(|document| take(&properties(document), facts));
    } else {
        // .NET allows comments in its JSON.
        let plain = is_json(text).then(|| read_to_string(StripComments::new(text.as_bytes())).ok());
        let text = plain.as_ref().and_then(Option::as_deref).unwrap_or(text);
        for document in serde_norway::Deserializer::from_str(text) {
            let document = parse(document, &facts.source)?;
            document["items"]
                .as_array()
                .map_or(std::slice::from_ref(&document), Vec::as_slice)
                .iter()
                .for_each(|one| read_document(one, facts));
        }
    }
    let is_virtual = facts.keys.iter().any(|(key, _)| *key == "pool.policy");
    facts.keys.retain(|(key, _)| !(is_virtual && key.ends_with("_threads")));
    let taken = facts.keys.iter().map(|(key, value)| {
        format!(
            "{} = {value}",
            if *key == CONNECTION_TIMEOUT { "a connection's timeout" } else { key }
        )
    });
    facts.diagnosis.push(match facts.keys.is_empty() {
        true => "It sets nothing that is modelled, so the defaults apply.".to_owned(),
        false => format!(
            "It sets {}. Nothing else is taken from it.",
            taken.collect::<Vec<_>>().join(", ")
        ),
    });
    Ok(())
}

/// The parser's own message could quote a secret.
fn parse(document: serde_norway::Deserializer<'_>, file: &str) -> Result<Value> {
    let parsed = serde_norway::Value::deserialize(document)
        .and_then(|mut value| value.apply_merge().map(|()| value));
    let line = parsed
        .as_ref()
        .err()
        .and_then(serde_norway::Error::location)
        .map(|at| format!(", line {}", at.line()));
    parsed.ok().and_then(|value| serde_json::to_value(value).ok()).ok_or_else(|| {
        Diagnostic::input(
            format!("{file}{}: this is no valid YAML or JSON", line.unwrap_or_default()),
            "check that it is whole. For a template of Helm or of a build, give the file that is made from it",
        )
    })
}

fn read_document(document: &Value, facts: &mut Facts) {
    match document["kind"].as_str().filter(|_| document["apiVersion"].is_string()) {
        Some("Deployment" | "StatefulSet")
            if facts.keys.iter().any(|(key, _)| *key == "fleet.replicas") =>
        {
            facts.warnings.push("only its first Deployment is used.".to_owned());
        }
        Some("Deployment" | "StatefulSet") => deployment(document, facts),
        Some("HorizontalPodAutoscaler") => facts
            .warnings
            .push("its autoscaler is not read. Write it as fleet.autoscale.".to_owned()),
        Some(_) => {}
        None => {
            let options = document.get("runtimeOptions").unwrap_or(document);
            let version = options["tfm"]
                .as_str()
                .and_then(|tfm| tfm.strip_prefix("net")?.split('.').next()?.parse::<u32>().ok());
            version
                .filter(|version| (5..=11).contains(version))
                .inspect(|version| facts.set("pool.version", version));
            if document.get("runtimeOptions").is_some() {
                facts.stack = Some(&DOTNET);
            }
            let mut settings = Settings::new();
            flatten("", options.get("configProperties").unwrap_or(options), &mut settings);
            take(&settings, facts);
        }
    }
}

/// Upstream: the defaults of `DeploymentSpec` and `Probe` in Kubernetes' API reference.
fn deployment(document: &Value, facts: &mut Facts) {
    let (spec, pod) = (&document["spec"], &document["spec"]["template"]["spec"]);
    facts.mentions += &format!(" {}", text_of(&document["metadata"]["name"]));
    facts.set("fleet.replicas", 1);
    spec.get("replicas").inspect(|count| take_number("", "fleet.replicas", &text_of(count), facts));
    pod["terminationGracePeriodSeconds"]
        .as_u64()
        .inspect(|grace| facts.set_text("fleet.grace", &format!("{grace}s")));
    let containers = pod["containers"].as_array().map_or(&[][..], Vec::as_slice);
    let is_named = |container: &Value| container["name"] == document["metadata"]["name"];
    // A sidecar seldom has the service's name, a setting of its runtime, or the most processor time.
    let likeness = |(_, container): &(usize, &Value)| {
        let mut own = Facts::default();
        take(&variables(container), &mut own);
        (
            is_named(container),
            own.stack.is_some(),
            cpu_limit(container).unwrap_or(f64::MAX).to_bits(),
        )
    };
    let Some((place, container)) = containers.iter().enumerate().rev().max_by_key(likeness) else {
        return;
    };
    facts.warnings.extend((containers.len() > 1 && !is_named(container)).then(|| {
        format!("of its {} containers, number {} is taken for the service. If that is wrong, give it the Deployment's name.", containers.len(), place + 1)
    }));
    facts.standing = Standing::Environment;
    if let Some(limit) = cpu_limit(container) {
        facts.set("machine.cpu_limit", limit);
    }
    for (name, key) in [("readinessProbe", "fleet.readiness"), ("livenessProbe", "fleet.liveness")]
    {
        // Any other kind of probe is answered without a thread of the pool.
        if container[name].get("httpGet").or(container[name].get("grpc")).is_some() {
            let [every, timeout, failures] =
                [("periodSeconds", 10), ("timeoutSeconds", 1), ("failureThreshold", 3)].map(
                    |(field, default)| {
                        container[name][field]
                            .as_u64()
                            .filter(|value| *value > 0)
                            .unwrap_or(default)
                    },
                );
            facts.set(
                key,
                format!(
                    "{{ every = \"{every}s\", timeout = \"{timeout}s\", failures = {failures} }}"
                ),
            );
        }
    }
    take(&variables(container), facts);
}

fn cpu_limit(container: &Value) -> Option<f64> {
    quantity::cores(&text_of(&container["resources"]["limits"]["cpu"]))
}

fn variables(container: &Value) -> Settings {
    let all = container["env"].as_array().into_iter().flatten();
    all.map(|one| (text_of(&one["name"]), text_of(&one["value"]))).collect()
}

fn take(settings: &Settings, facts: &mut Facts) {
    let is_for_a_profile = settings.iter().any(|(name, _)| PROFILES.contains(&&*bare(name)));
    for (written, value) in settings {
        let name = bare(written);
        let setting = SETTINGS.iter().find(|(known, ..)| *known == name);
        if name.starts_with("spring") || name.starts_with("servertomcat") {
            facts.stack = Some(&JAVA);
        }
        match (&*name, setting) {
            (_, Some((_, key, _))) if is_for_a_profile => {
                facts.warnings.push(format!("a profile sets {key} too, and is not read. Write its value if that profile is active."));
            }
            _ if is_for_a_profile => {}
            ("springapplicationname", _) => facts.mentions += &format!(" {value}"),
            ("springthreadsvirtualenabled", _) if value == "true" => {
                facts.set_text("pool.policy", "virtual")
            }
            ("systemthreadingthreadpoolhillclimbingdisable", _) if value == "true" => {
                facts.set("pool.hill_climbing", false)
            }
            (_, Some((_, key, stack))) => {
                facts.stack = Some(stack);
                take_number(&name, key, value, facts);
            }
            _ if name.starts_with("connectionstrings") => take_connection_string(value, facts),
            _ => {}
        }
        if name.starts_with("springdatasource") {
            facts.set_text(KIND, "hikari");
        }
    }
}

fn take_connection_string(text: &str, facts: &mut Facts) {
    facts.stack = Some(&DOTNET);
    let pairs = || {
        text.split(';')
            .filter_map(|pair| pair.split_once('='))
            .map(|(name, value)| (bare(name), value))
    };
    let size = |names: [&str; 2]| pairs().find(|(name, _)| names.contains(&&**name));
    let sizes = [
        (CAPACITY, size(["maxpoolsize", "maximumpoolsize"])),
        (MINIMUM, size(["minpoolsize", "minimumpoolsize"])),
    ];
    if sizes.iter().all(|(_, size)| size.is_none()) {
        return;
    } else if facts.keys.iter().any(|(key, _)| *key == KIND) {
        return facts
            .warnings
            .push("only the first pool size of its connection strings is taken.".to_owned());
    }
    let is_postgres = pairs().any(|(name, _)| name == "host");
    facts.set_text(KIND, DOTNET.connections(is_postgres));
    for (key, size) in sizes {
        size.inspect(|(name, size)| take_number(name, key, size, facts));
    }
}

fn take_number(name: &str, key: &'static str, value: &str, facts: &mut Facts) {
    // The default of a placeholder, as in ${THREADS:50}, holds only if the environment has no other value.
    let default = value
        .strip_prefix("${")
        .and_then(|rest| rest.strip_suffix('}')?.split_once(':'))
        .map(|(_, default)| default);
    let digits = default.unwrap_or(value).trim();
    let number = match name.starts_with("dotnet") {
        true => u32::from_str_radix(digits.trim_start_matches("0x"), 16).ok(),
        false => digits.parse().ok(),
    };
    match (key, number) {
        (CONNECTION_TIMEOUT, Some(millis @ 1..)) => facts.set_text(key, &format!("{millis}ms")),
        (CONNECTION_TIMEOUT, None) if digits.parse::<Time>().is_ok() => facts.set_text(key, digits),
        (_, Some(number @ 1..)) | (MINIMUM, Some(number)) => facts.set(key, number),
        _ => return facts.warnings.push(format!("the value for {key} is no plain number above 0, so it is not taken. Write it into the draft.")),
    }
    facts.warnings.extend(default.map(|_| format!("{key} is the default of a placeholder. Check that the environment does not set another.")));
}

/// Spring takes `maximum-pool-size`, `maximumPoolSize` and `MAXIMUM_POOL_SIZE` for the same.
fn bare(name: &str) -> String {
    name.chars().filter(char::is_ascii_alphanumeric).map(|c| c.to_ascii_lowercase()).collect()
}

fn properties(text: &str) -> Settings {
    let lines =
        text.split(['\n', '\r']).map(str::trim).filter(|line| !line.starts_with(['#', '!']));
    let pairs = lines.filter_map(|line| line.split_once(['=', ':', ' ', '\t']));
    pairs
        .map(|(name, value)| {
            (name.to_owned(), value.trim_start_matches(['=', ':', ' ', '\t']).to_owned())
        })
        .collect()
}

fn flatten(name: &str, value: &Value, settings: &mut Settings) {
    match value {
        Value::Object(table) => {
            table.iter().for_each(|(key, inner)| flatten(&format!("{name}.{key}"), inner, settings))
        }
        _ => settings.push((name.to_owned(), text_of(value))),
    }
}

fn text_of(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), str::to_owned)
}
