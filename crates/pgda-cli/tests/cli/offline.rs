//! Models that are in the cache need no hub.

use std::fs;
use std::net::TcpListener;
use std::path::Path;

use crate::server::Server;
use crate::{Desk, Output, tiny};

fn cache(desk: &Desk, name: &str, write: fn(&Path, u32)) {
    let (repository, commit) = (desk.path(&format!("cache/models--tiny--{name}")), "0".repeat(40));
    write(&repository.join("snapshots").join(&commit), 0);
    fs::create_dir(repository.join("refs")).unwrap();
    fs::write(repository.join("refs/main"), commit).unwrap();
}

#[test]
fn cached_models_work_offline_and_cost_no_request() {
    let (desk, hub) = (tiny::desk(), Server::start(|_| String::new()));
    cache(&desk, "parser", tiny::parser);
    cache(&desk, "encoder", tiny::encoder);
    let closed = format!("http://{}", TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap());
    // The paper's recipe uses the encoder both to build and to answer.
    let build = format!("{} answerer --augment none --recipe paper", tiny::BUILD.replace("./", "tiny/"));
    for (offline, address) in [("1", &hub.url), ("0", &closed), ("0", &hub.url)] {
        for words in [&build, "ask answerer who", "update answerer --graph world.store"] {
            let mut command = desk.command(words, &[]);
            command.env("HF_HUB_CACHE", desk.path("cache")).env("HF_HUB_OFFLINE", offline).env("HF_ENDPOINT", address);
            Output::of(command.env("HF_HOME", desk.path("home")).env_remove("HF_TOKEN"), "").success();
        }
    }
    assert_eq!(hub.take_answered(), [""; 0]);
}
