//! What the playground asks of the engine. `scripts/check_playground.py` tests the page itself.

use serde_json::{Value, json};
use threadpool_sim::web;

/// The mean over the run of one figure of a meter: what is used, of how many, who waits, and whether it is full.
fn mean(card: &Value, label: &str, figure: usize) -> f64 {
    let meters = card["meters"].as_array().unwrap();
    let readings = meters.iter().find(|meter| meter["label"] == label).unwrap()["readings"]
        .as_array()
        .unwrap();
    readings.iter().map(|reading| reading[figure].as_f64().unwrap()).sum::<f64>()
        / readings.len() as f64
}

#[test]
fn the_diagram_follows_the_path_and_keeps_to_littles_law() {
    let text = "duration = '300s'
        pool = { policy = 'fixed', threads = 50 }
        [services.stock]
        pool = { policy = 'fixed', threads = 20 }
        fleet.replicas = 2
        resources.db = { kind = 'hikari', capacity = 8 }
        [[workload]]
        arrivals = { kind = 'poisson', rate = 100 }
        steps = [{ cpu = '10ms' }, { call = 'stock', steps = [{ hold = 'db', steps = [{ block = '40ms' }] }] }]";
    let diagram = &web::run("shop.toml", text, None, false).unwrap()["diagram"];
    let main = &diagram["entrances"][0]["next"][0];
    let (stock, db) = (&main["next"][0], &main["next"][0]["next"][0]);
    assert_eq!([main, stock, db].map(|card| &card["title"]), ["main", "stock", "stock.db"]);
    for (card, label, used, of) in [
        (main, "Threads", 5.0, 50.0),
        (main, "Cores", 1.0, 8.0),
        (stock, "Threads", 4.0, 40.0),
        (db, "Connections", 4.0, 16.0),
    ] {
        assert!((mean(card, label, 0) / used - 1.0).abs() < 0.1, "{label} of {}", card["title"]);
        assert_eq!([1, 3].map(|figure| mean(card, label, figure)), [of, 0.0]);
    }
}

#[test]
fn a_pool_that_calls_itself_through_another_is_drawn_once() {
    let text = "pools.other.policy = 'thread-per-task'
        [[workload]]
        arrivals = { kind = 'burst', count = 1 }
        steps = [{ call = 'other', steps = [{ call = 'main', steps = [{ block = '1s' }] }] }]";
    let diagram = &web::run("loop.toml", text, None, false).unwrap()["diagram"];
    let again = &diagram["entrances"][0]["next"][0]["next"][0]["next"][0];
    assert_eq!([&again["title"], &again["next"]], [&json!("main"), &json!([])]);
}

#[test]
fn every_stack_and_way_of_the_form_gives_a_scenario_with_its_numbers() {
    for stack in ["aspnet", "spring", "spring-virtual", "fastapi"] {
        for way in ["block", "sync_wait", "await"] {
            let form = json!({
                "stack": stack, "way": way, "replicas": 2, "cores": 3, "rate": 5, "wait_ms": 70, "connections": 9, "timeout_s": 1.5,
            });
            let drafted = web::draft(&serde_json::from_value(form).unwrap(), &[]);
            if way == "sync_wait" && stack != "aspnet" {
                assert!(drafted.unwrap_err().cause().contains(".NET"));
                continue;
            }
            let settings =
                web::settings("mine.toml", drafted.unwrap()["text"].as_str().unwrap()).unwrap();
            let wait = format!("/workload/0/steps/0/steps/0/{way}");
            let keys = [
                "/fleet/replicas",
                "/machine/cores",
                "/resources/db/capacity",
                "/workload/0/timeout",
                &wait,
            ];
            let found = keys.map(|key| settings["scenario"].pointer(key).cloned());
            assert_eq!(json!(found), json!([2, 3, 9, "1.5s", "70ms"]), "{stack}, {way}");
        }
    }
}

#[test]
fn a_second_policy_takes_the_thread_counts_that_it_can() {
    let text = "pool = { policy = 'dotnet', min_threads = 300 }
        [[workload]]
        arrivals = { kind = 'burst', count = 1 }
        steps = [{ block = '1s' }]";
    let command =
        |policy| web::run("a.toml", text, Some(policy), false).unwrap()["command"].clone();
    assert_eq!(command("java"), "sim run a.toml --policy java:min_threads=300");
    // That is above Tomcat's default maximum.
    assert_eq!(command("tomcat"), "sim run a.toml --policy tomcat");
    assert_eq!(command("dotnet:governor=true"), "sim run a.toml --set pool.governor=true");
}
