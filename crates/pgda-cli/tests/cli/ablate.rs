//! A grid of builds.

use crate::pipeline::keep_few_questions;
use crate::{Desk, SMALL_MODEL, tiny};

#[test]
fn cells_share_their_work_and_a_second_run_does_none() {
    let desk = Desk::new();
    keep_few_questions(&desk, 4);
    let plan = format!(
        "graph = 'world.ttl'\ntrain = 'train.jsonl'\ntest = 'test.jsonl'\ntest_questions = 2\noracle = true\n\
        [settings]\nwriter = '{SMALL_MODEL}'\naugmenters = ['spqg']\ntrain = {{ epochs = 1, adapter.layers = 1 }}\nask.beam = {{ width = 1, max_tokens = 8 }}\n\
        [[cells]]\nname = 'narrow'\n[[cells]]\nname = '=wide|r'\nsettings.ask.beam.width = 2\n"
    );
    desk.write("grid.toml", &plan);
    let first = desk.run("ablate grid.toml --out results", &[]).success();
    assert_eq!((first.stdout.lines().count(), first.stderr.matches(" kept ").count()), (4, 3), "{}", first.stderr);
    let (page, table) = (desk.read("results/grid.md"), desk.read("results/grid.csv"));
    assert!(page.contains("## Test, oracle entities") && page.contains("| =wide\\|r | 0."), "{page}");
    assert!(table.lines().count() == 5 && table.contains("\n'=wide|r,Test,0,2,"), "{table}");
    assert!(
        desk.read("results/grid-counts.csv").contains("narrow,0,spqg,(JOIN")
            && desk.read("results/grid.svg").contains("narrow")
    );

    let stamps = || {
        std::fs::read_dir(desk.path("results/trials"))
            .unwrap()
            .map(|file| file.unwrap().metadata().unwrap().modified().unwrap())
            .max()
    };
    let before = stamps();
    assert_eq!(desk.run("ablate grid.toml --out results", &[]).success().stderr.matches(" kept ").count(), 6);
    assert_eq!((desk.read("results/grid.md"), stamps()), (page, before));
    desk.run("ablate grid.toml --out .", &[]).fails_with(&["left alone"]);
}

#[test]
fn only_the_folder_of_an_ablation_is_written_to_again() {
    let desk = tiny::desk();
    desk.write(
        "grid.toml",
        "graph = 'world.store'\ntest = 'test.jsonl'\ncounts_only = true\nsettings.augmenters = []\n[[cells]]\nname = 'bare'\n",
    );
    let ablate = |folder| desk.run("ablate grid.toml --out", &[folder]);
    std::fs::create_dir_all(desk.path("clinic/trials")).unwrap();
    desk.write("clinic/grid.md", "My notes");
    ablate("clinic").fails_with(&["clinic", "left alone"]);
    assert_eq!(desk.read("clinic/grid.md"), "My notes");

    ablate("results").success();
    ablate("results").success();
    std::fs::remove_dir(desk.path("results/work")).unwrap();
    desk.write("results/replies.jsonl", "");
    ablate("results").success();
}

#[test]
fn the_plans_in_the_examples_are_sound() {
    let plans = std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/../../examples/plans")).unwrap();
    let cells = plans.map(|plan| pgda_eval::Plan::read(&plan.unwrap().path(), None).unwrap().cells.len());
    assert!(cells.filter(|&cells| cells > 1).count() >= 6);
}
