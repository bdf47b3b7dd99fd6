//! `sim new --from`, on evidence that is made from known numbers.

use serde_json::{Value, json};
use threadpool_sim::Time;

use crate::compare::words;
use crate::log_formats::fault;
use crate::support::{Sandbox, repo};

const START: f64 = 1_741_944_600.0;
const PERSONAL: [&str; 7] = ["alice", "bob", "secret", "192.0.2", "example.com", "4711", "Mozilla"];

/// The text of the draft, and the scenario in full.
fn draft(evidence: impl AsRef<[u8]>) -> (String, Value) {
    draft_with(evidence, "")
}

fn draft_with(evidence: impl AsRef<[u8]>, flags: &str) -> (String, Value) {
    draft_of(&[("evidence", evidence.as_ref())], flags)
}

pub fn draft_of(files: &[(&str, &[u8])], flags: &str) -> (String, Value) {
    let sandbox = Sandbox::new();
    files.iter().for_each(|(name, content)| sandbox.write(name, content));
    let from: String = files.iter().map(|(name, _)| format!("--from {name} ")).collect();
    sandbox.ok(&words(format!("new {from}--out s.toml {flags}").trim()));
    sandbox.ok(&words("run s.toml --set unknown={} --no-charts --out o"));
    let text = sandbox.read("s.toml");
    assert!(PERSONAL.iter().all(|word| !text.contains(word)), "{text}");
    (text, sandbox.json("o/summary.json")["scenario"].take())
}

#[track_caller]
fn assert_near(value: &Value, expected: f64) {
    let found = value
        .as_f64()
        .unwrap_or_else(|| value.as_str().unwrap().parse::<Time>().unwrap().as_secs_f64());
    assert!((found / expected - 1.0).abs() < 0.1, "{value} for {expected}");
}

/// Evenly spread over 0..1, in no order.
fn share(number: u32) -> f64 {
    (f64::from(number) * 0.618_033_988_749_895 + 0.5).fract()
}

#[test]
fn a_log_gives_routes_their_rates_and_their_calm_durations() {
    let mut log = String::new();
    let mut request = |at: f64, path: &str, status: u32, seconds: f64| {
        log += &format!(
            "192.0.2.7 - alice {:.3} \"GET {path} HTTP/1.1\" {status} 12 \"-\" \"Mozilla\" {seconds:.3}\n",
            START + at + seconds
        );
    };
    // 10 a second for a minute, and then 40 a second that queue for 5 s or fail at once.
    for number in 0..3000 {
        let is_calm = number < 600;
        let at =
            if is_calm { f64::from(number) / 10.0 } else { 60.0 + f64::from(number - 600) / 40.0 };
        let seconds = -0.2 * (1.0 - share(number)).ln() + if is_calm { 0.0 } else { 5.0 };
        let (status, seconds) = if number > 2800 { (503, 0.001) } else { (200, seconds) };
        request(at, &format!("/orders/4711{number}?token=secret"), status, seconds);
    }
    for number in 0..240 {
        request(
            f64::from(number) / 2.0,
            ["/users/alice/cart", "/users/bob@example.com/cart"][number as usize % 2],
            200,
            0.05,
        );
    }
    (0..20).for_each(|number| {
        request(f64::from(number), &format!("/rare{}", "e".repeat(number as usize)), 200, 0.01)
    });

    let (text, scenario) = draft(&log);
    let [orders, carts, other] = [0, 1, 2].map(|place| &scenario["workload"][place]);
    assert_eq!(
        [&orders["name"], &carts["name"], &other["name"]],
        ["get-orders-id", "get-users-id", "other"]
    );
    let (arrivals, change) = (&orders["arrivals"], &orders["arrivals"]["changes"][0]);
    assert_near(&arrivals["rate"], 10.0);
    assert_near(&change["at"], 60.0);
    assert_near(&change["rate"], 40.0);
    // No file says why they queued, so the draft supposes that it was for connections.
    assert!(text.contains("\"resources.db.capacity\" = "), "{text}");
    assert_near(&orders["steps"][1]["steps"][0]["block"]["mean"], 0.2);
    assert_near(&carts["arrivals"]["rate"], 2.0);
    assert_near(&carts["steps"][1]["steps"][0]["block"], 0.05);
    assert!(text.contains("calm part") && text.contains("GUESS: it blocks its thread"), "{text}");
}

#[test]
fn traces_give_the_steps_and_the_services() {
    let export = |number: u32| {
        let span = |id: u32,
                    parent: u32,
                    kind: u32,
                    [from, to]: [f64; 2],
                    attributes: &[(&str, &str)]| {
            let nanos = |ms: f64| {
                (START as u64 * 1_000_000_000 + (1e6 * (100.0 * f64::from(number) + ms)) as u64)
                    .to_string()
            };
            let attributes: Value = attributes
                .iter()
                .map(|(key, text)| json!({ "key": key, "value": { "stringValue": text } }))
                .collect();
            let parent = if parent == 0 { String::new() } else { format!("{parent:016x}") };
            json!({
                "traceId": format!("{number:032x}"), "spanId": format!("{id:016x}"), "parentSpanId": parent, "name": "alice 4711",
                "kind": kind, "startTimeUnixNano": nanos(from), "endTimeUnixNano": nanos(to), "attributes": attributes,
            })
        };
        let resource = |name: &str, spans: Vec<Value>| {
            let attributes = [("service.name", name), ("telemetry.sdk.language", "java")];
            let attributes = attributes
                .map(|(key, text)| json!({ "key": key, "value": { "stringValue": text } }));
            json!({ "resource": { "attributes": attributes }, "scopeSpans": [{ "spans": spans }] })
        };
        // 4 ms of its own, a query of 20 to 60 ms, and then two calls at once that take 30 ms together.
        let query = 22.0 + 40.0 * share(number);
        let call = [("http.request.method", "GET"), ("url.full", "https://example.com/?secret")];
        let shop = vec![
            span(
                1,
                0,
                2,
                [0.0, query + 32.0],
                &[
                    ("http.request.method", "POST"),
                    ("http.route", "/pay/{id}"),
                    ("client.address", "192.0.2.7"),
                ],
            ),
            span(2, 1, 1, [1.0, query], &[]),
            span(
                3,
                2,
                3,
                [2.0, query],
                &[("db.system", "postgresql"), ("db.statement", "select 'secret'")],
            ),
            span(4, 1, 3, [query + 1.0, query + 21.0], &call),
            span(5, 1, 3, [query + 2.0, query + 31.0], &call),
        ];
        json!({ "resourceSpans": [resource("shop", shop), resource("stock", vec![span(6, 5, 2, [query + 2.0, query + 31.0], &[])])] }).to_string()
    };
    let (text, scenario) = draft((0..300).map(export).collect::<Vec<_>>().join("\n"));
    let (workloads, steps) =
        (scenario["workload"].as_array().unwrap(), &scenario["workload"][0]["steps"]);
    assert_eq!(
        (workloads.len(), &workloads[0]["name"], &scenario["server"]["kind"]),
        (1, &"post-pay-id".into(), &"tomcat".into())
    );
    assert_near(&workloads[0]["arrivals"]["rate"], 10.0);
    assert_near(&steps[0]["cpu"], 0.004);
    assert_eq!(
        (&steps[1]["hold"], &scenario["resources"]["db"]["capacity"]),
        (&"db".into(), &10.into())
    );
    assert_near(&steps[1]["steps"][0]["block"]["min"], 0.02);
    assert_near(&steps[1]["steps"][0]["block"]["max"], 0.06);
    assert_eq!((&steps[2]["join"], &steps[3]["call"]), (&"none".into(), &"stock".into()));
    assert_near(&steps[2]["steps"][0]["block"], 0.02);
    assert_near(&steps[3]["steps"][1]["block"], 0.029);
    assert_eq!(scenario["services"]["stock"]["server"]["kind"], "tomcat");
    assert!(text.contains("Waits for a database. GUESS"), "{text}");
}

#[test]
fn many_words_in_one_place_are_names() {
    let row =
        |number: u32| format!("{number},/hello/alice{},5\n", "e".repeat(number as usize % 12));
    let (_, scenario) =
        draft(format!("time,path,duration_ms\n{}", (0..240).map(row).collect::<String>()));
    assert_eq!(scenario["workload"][0]["name"], "hello-id");
}

/// An nginx log that is cut at 120 s. Each request has its arrival, its status and its duration.
fn cut_log(path: &str, requests: impl Iterator<Item = (f64, u32, f64)>) -> String {
    let line = |(at, status, seconds): (f64, u32, f64)| {
        let end = START + at + seconds;
        format!("- - - {end:.3} \"GET {path} HTTP/1.1\" {status} 12 \"-\" \"-\" {seconds:.3}\n")
    };
    requests.filter(|(at, _, seconds)| (0.0..120.0).contains(&(at + seconds))).map(line).collect()
}

#[test]
fn the_edges_of_a_file_are_no_lull_in_the_traffic() {
    let request = |number| (f64::from(number) / 30.0 - 10.0, 200, 6.0 * share(number));
    let (text, scenario) = draft(cut_log("/orders/by-name/alice", (0..4500).map(request)));
    assert_near(&scenario["workload"][0]["arrivals"]["rate"], 30.0);
    assert!(!text.contains("changes") && !text.contains("slow = "), "{text}");
}

#[test]
fn timeouts_without_a_surge_get_a_slow_spell_of_unknown_size() {
    let request = |number| match f64::from(number) / 30.0 {
        at @ 40.0..70.0 => (at, 504, 30.0),
        at => (at, 200, 0.2),
    };
    let (text, scenario) = draft(cut_log("/reset/secret", (0..3600).map(request)));
    assert_near(&scenario["workload"][0]["steps"][1]["block"], 0.2);
    let (workload, slow) = (&scenario["workload"][0], &scenario["workload"][0]["steps"][1]["slow"]);
    assert_near(&workload["timeout"], 30.0);
    assert_near(&slow["start"], 40.0);
    assert_near(&slow["until"], 70.0);
    assert!(text.contains("steps.1.slow.factor\" = \"1..300\""), "{text}");
}

#[test]
fn a_stall_does_not_change_steady_traffic() {
    for (name, flags, rate) in [
        ("serilog-stall.json.gz", "", 5.0),
        ("apache.log.gz", "--duration-unit us", 10.0),
        ("apache.log.gz", "--format apache --duration-unit us", 10.0),
        ("appinsights.csv", "", 50.0),
        ("otlp-three-pods.json.gz", "", 15.0),
    ] {
        let (text, scenario) = draft_with(fault(name), flags);
        assert_near(&scenario["workload"][0]["arrivals"]["rate"], rate);
        assert!(!text.contains("changes"), "{name}: {text}");
        assert_eq!(scenario["fleet"]["replicas"] == 3, name.contains("three-pods"), "{text}");
    }
}

#[test]
fn a_draft_asks_for_the_moment_only_if_it_matters() {
    // Ten arrive each second. In a stall, those of 20 s all end together.
    let log = |stall: std::ops::Range<f64>| {
        let row = |number: u32| {
            let at = f64::from(number) / 10.0;
            let end = if stall.contains(&at) { stall.end } else { at + 0.05 };
            format!("{{\"ts\":{:.3},\"took_ms\":{:.0}}}\n", START + end, (end - at) * 1e3)
        };
        (0..900).map(row).collect::<String>()
    };
    let sandbox = Sandbox::new();
    sandbox.write("log", log(30.0..50.0));
    sandbox.refused(&words("new --from log --duration-column took_ms"), &["--time-is"]);
    for (stall, flags) in [(30.0..50.0, "--time-is end"), (0.0..0.0, "")] {
        let (text, scenario) =
            draft_with(log(stall), &format!("--duration-column took_ms {flags}"));
        assert_near(&scenario["workload"][0]["arrivals"]["rate"], 10.0);
        assert!(!text.contains("changes"), "{text}");
    }
}

#[test]
fn the_failures_in_springs_traces_are_no_service_times() {
    let (_, scenario) = draft(fault("otlp-spring.json.gz"));
    assert_eq!(scenario["workload"][0]["name"], "get-orders");
    assert_near(&scenario["workload"][0]["steps"][1]["block"], 0.2);
}

#[test]
fn a_path_is_kept_whole_only_if_it_is_known_to_be_fixed() {
    let (text, _) = draft(fault("routes.csv"));
    for word in ["horse", "apple", "first", "kQz", "kqz", "patients", "a-b", "ABCDEF", "~name"] {
        assert!(!text.contains(word), "{word}: {text}");
    }
    let name = |column: &str, clients: u32| {
        let row = |number: u32| {
            format!("{}.5,/shop/basket,10.0.0.{}:{number},5\n", number * number, number % clients)
        };
        let rows: String = (0..20).map(row).collect();
        draft(format!("time,{column},client_ip,duration_ms\n{rows}")).1["workload"][0]["name"]
            .take()
    };
    assert_eq!(
        [name("path", 2), name("path", 10), name("http.route", 1)],
        ["shop", "shop-basket", "shop-basket"]
    );
}

fn in_drafts(name: &str) -> String {
    repo(&format!("tests/data/faults/drafts/{name}")).display().to_string()
}

#[test]
fn durations_keep_their_percentiles_whatever_their_shape() {
    for (name, metric, logged) in
        [("rare-tail.csv.gz", "latency_p99_s", 0.06), ("two-humps.csv.gz", "latency_p50_s", 0.935)]
    {
        let sandbox = Sandbox::new();
        let told = sandbox.ok(&["new", "--from", &in_drafts(name), "--server", "tomcat"]);
        assert!(told.contains("The draft repeats"), "{told}");
        sandbox.ok(&words("run scenario.toml --runs 5 --no-charts --out o"));
        assert_near(&sandbox.json("o/summary.json")[metric], logged);
    }
}

#[test]
fn a_traced_query_needs_one_of_hikaris_ten_connections() {
    let sandbox = Sandbox::new();
    sandbox.ok(&["new", "--from", &in_drafts("otlp-database.json.gz"), "--cores", "2"]);
    sandbox.ok(&words(
        "capacity scenario.toml --set duration=60s --target latency_p99<2s --runs 5 --out o",
    ));
    let found = sandbox.json("o/capacity.json");
    // Ten connections that are held for half a second serve 20 a second, and 15 came.
    assert!((17.0..21.0).contains(&(15.0 * found["load"].as_f64().unwrap())), "{found}");
    assert_eq!(found["undetermined"], json!(["resources.db.capacity"]));
}

#[test]
fn a_wait_flag_names_a_route_by_its_path() {
    let request = |number| (f64::from(number) / 10.0, 200, 0.1 + 0.1 * share(number));
    let log = cut_log("/orders/4711", (0..600).map(request));
    let (_, scenario) = draft_with(&log, "--server kestrel --wait /orders/*=sync_wait");
    let step = &scenario["workload"][0]["steps"][1];
    assert!(step["sync_wait"].is_object() && step["via"] == "socket", "{step}");
    let sandbox = Sandbox::new();
    sandbox.write("log", log);
    sandbox.refused(
        &words("new --from log --wait /order/*=await"),
        &["no request has this route", "GET /orders/*"],
    );
    sandbox.refused(&words("new --from log --from ./log"), &["twice"]);
}

#[test]
fn a_pool_too_small_for_a_logged_wait_is_held_for_an_unknown_part_of_it() {
    let line = |number: u32| {
        format!(
            "192.0.2.7 - - {:.3} \"GET /cart HTTP/1.1\" 200 12 \"-\" \"-\" 0.200\n",
            START + f64::from(number) / 50.0
        )
    };
    let log: String = (0..1500).map(line).collect();
    let settings = b"spring.datasource.hikari.maximum-pool-size=5";
    let (text, _) = draft_of(&[("log", log.as_bytes()), ("a.properties", settings)], "--cores 2");
    // At 50 a second, five connections are four fifths full if each request holds one for 80 ms.
    let unknown = &toml::from_str::<toml::Table>(&text).unwrap()["unknown"];
    let range = unknown["workload.get-cart.steps.2.steps.0.block"].as_str().unwrap();
    assert_near(&json!(range.strip_prefix("1ms..").unwrap()), 0.08);
}
