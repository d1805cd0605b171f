//! Each command, as a call into the libraries.

use std::io::Write;
use std::path::{Path, PathBuf};

use pgda::data::{Alpaca, Notation, Translator, print_lines, read_predictions, write_lines, write_text};
use pgda::graph::{Options, StoreBuilder};
use pgda::sexpr::{FREEBASE, SparqlConverter};
use pgda::{Answerer, Augmenter, Builder, Generator, GraphTranslator, Record, Settings, read_records};
use pgda_eval::{Linking, News, Plan};

use crate::args::{self, Command, Field, Layout};
use crate::output::{has_field, is_augmented, is_generated};
use crate::progress::{Meter, note};
use crate::{Result, input, output, print};

pub fn run(command: Command, out: &mut impl Write) -> Result {
    match command {
        Command::Build(args) => build(*args),
        Command::Update(args) => update(args, out),
        Command::Ask(args) => ask(args, out),
        Command::Eval(args) => eval(args, out),
        Command::Score(args) => score(args, out),
        Command::Index(args) => index(args),
        Command::Query(args) => query(args, out),
        Command::Convert(args) => convert(args, out),
        Command::Augment(args) => augment(args),
        Command::Glossary(args) => glossary(args),
        Command::Train(args) => train(args),
        Command::Generate(args) => generate(args, out),
        Command::Ablate(args) => ablate(args, out),
        Command::Completions { shell } => {
            // The generator panics if it cannot write.
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut <Command as clap::CommandFactory>::command(), "pgda", &mut script);
            Ok(out.write_all(&script)?)
        }
    }
}

fn read_questions(path: &Path) -> Result<Vec<Record>> {
    let records = read_records(path)?;
    if records.is_empty() { Err(format!("{}: it holds no questions", path.display()).into()) } else { Ok(records) }
}

/// The questions are read before `start` opens the graph, which may take long.
fn builder(train: &[PathBuf], settings: Settings, start: impl FnOnce() -> Result<Builder>) -> Result<Builder> {
    let (records, meter) =
        (train.iter().map(|path| read_questions(path)).collect::<Result<Vec<_>>>()?, Meter::default());
    Ok(start()?.examples(records.concat()).settings(settings).progress(move |event| meter.event(event)))
}

fn build(args: args::Build) -> Result {
    let mut builder = builder(&args.train, args.settings.settings()?, || args.graph.open().map(Builder::shared))?;
    if let Some(table) = args.surface_forms {
        builder = builder.surface_forms(table);
    }
    builder.build(&args.out)?;
    finish(&args.out)
}

fn train(args: args::Train) -> Result {
    let start = || match &args.graph {
        Some(location) => args.read.open(location).map(Builder::shared),
        None => Ok(Builder::without_graph(args.read.base.as_deref().unwrap_or(FREEBASE))),
    };
    builder(&args.train, args.settings.settings(None)?, start)?.train(&args.out)?;
    finish(&args.out)
}

fn finish(folder: &Path) -> Result {
    pgda_eval::plot_training(folder)?;
    note(format_args!("built {}", folder.display()));
    Ok(())
}

fn update(args: args::Update, out: &mut impl Write) -> Result {
    let mut builder =
        builder(&[], args.writer.apply(args.recipe.settings(None)?), || args.graph.open().map(Builder::shared))?;
    if let Some(table) = args.surface_forms {
        builder = builder.surface_forms(table);
    }
    let changes = builder.update(&args.dir, args.train_on)?;
    note(format_args!("updated {}", args.dir.display()));
    if !args.train_on && !changes.new_relations.is_empty() {
        note("without --train-on, the parser may decline questions about the new relations");
    }
    Ok(if args.json { print::json(out, &changes) } else { print::changes(out, &changes) }?)
}

/// Unless the settings say where, the writer's replies are kept beside the output.
fn caching_beside(out: &Path, settings: Settings) -> Settings {
    Settings { replies: settings.replies.or_else(|| Some(out.with_added_extension("replies"))), ..settings }
}

/// The files that writing uses besides the records, which no output may replace.
fn files_of(graph: &args::GraphArgs, settings: &Settings) -> Vec<PathBuf> {
    let files = [Some(graph.graph.clone().into()), settings.augment.cold.glossary.clone(), settings.replies.clone()];
    files.into_iter().flatten().collect()
}

fn augment(args: args::Augment) -> Result {
    if args.paraphrase && args.augmenter != Augmenter::Spqr {
        return Err("--paraphrase goes with spqr".into());
    }
    let settings = caching_beside(&args.out, args.amounts.apply(args.writer.apply(args.recipe.settings(None)?)));
    let mut taken = [args.train.clone(), files_of(&args.graph, &settings)].concat();
    output::check(&args.out, is_augmented, &taken)?;
    taken.push(args.out.clone());
    args.report.as_ref().map(|path| output::check(path, has_field("rejects"), &taken)).transpose()?;
    let builder = builder(&args.train, settings, || args.graph.open().map(Builder::shared))?;
    let augmented = if args.paraphrase { builder.paraphrase() } else { builder.augment(args.augmenter) }?;
    write_lines(&args.out, &augmented.records)?;
    args.report.map(|path| write_lines(path, &[&augmented.report])).transpose()?;
    note(format_args!("{}: {}", args.augmenter, augmented.report));
    Ok(())
}

fn glossary(args: args::Glossary) -> Result {
    let settings = caching_beside(&args.out, args.writer.apply(args.recipe.settings(None)?));
    // An earlier glossary may hold the user's edits.
    output::check(&args.out, |_| false, &files_of(&args.graph, &settings))?;
    let (glossary, report) = builder(&[], settings, || args.graph.open().map(Builder::shared))?.glossary()?;
    write_text(&args.out, &glossary.to_string())?;
    note(format_args!(
        "words for {} relations and {} classes, {} tokens",
        glossary.relations.len(),
        glossary.classes.len(),
        report.tokens
    ));
    Ok(())
}

fn ask(args: args::Ask, out: &mut impl Write) -> Result {
    let answerer = Answerer::open_on(&args.dir, args.on.device)?;
    let mut answer = |question: &str| -> Result {
        let reply = answerer.ask(question.trim_start_matches('\u{feff}').trim())?;
        if args.json { print::json(out, &reply) } else { print::reply(out, &reply) }?;
        Ok(out.flush()?)
    };
    match args.question {
        Some(question) => answer(&question),
        None => input::lines().try_for_each(|line| answer(&line?)),
    }
}

fn eval(args::Eval { oracle, always_answer, testing: args }: args::Eval, out: &mut impl Write) -> Result {
    let records = read_questions(&args.test)?;
    args.out.as_ref().map(|path| output::check(path, has_field("in_beam"), &[&args.test])).transpose()?;
    let mut answerer = Answerer::open_on(&args.dir, args.on.device)?;
    args.beam.apply(&mut answerer.settings.beam);
    if always_answer {
        answerer.settings.never_decline();
    }
    let linking = if oracle { Linking::Oracle } else { Linking::Own };
    let evaluation = pgda_eval::evaluate(&answerer, &records, linking, &counter("eval"))?;
    if let Some(path) = &args.out {
        write_lines(path, &evaluation.trials)?;
    }
    for (id, error) in evaluation.trials.iter().filter_map(|trial| Some((&trial.id, trial.error.as_ref()?))) {
        note(print::one_line(&format!("failed, and counts as wrong: {id}: {error}")));
    }
    if let seen @ [first, ..] = &evaluation.report.seen_in_training[..] {
        note(format_args!(
            "warning: {} of the test questions, such as {first:?}, occur in the training data",
            seen.len()
        ));
    }
    Ok(if args.json { print::json(out, &evaluation.report) } else { print::report(out, &evaluation.report) }?)
}

fn generate(args: args::Testing, out: &mut impl Write) -> Result {
    let records = read_questions(&args.test)?;
    args.out.as_ref().map(|path| output::check(path, is_generated, &[&args.test])).transpose()?;
    let mut generator = Generator::open(&args.dir, args.on.device)?;
    args.beam.apply(&mut generator.settings.beam);
    if let formless @ 1.. = records.iter().filter(|record| record.sexpr.is_none()).count() {
        note(format_args!(
            "warning: {formless} of the test questions have no form, and count as wrong; `pgda convert` makes forms from SPARQL"
        ));
    }
    let generation = pgda_eval::generate(&generator, &records, &counter("generate"))?;
    if let Some(path) = &args.out {
        write_lines(path, &generation.beams)?;
    }
    Ok(if args.json { print::json(out, &generation.report) } else { print::generation(out, &generation.report) }?)
}

fn ablate(args: args::Ablate, out: &mut impl Write) -> Result {
    let (plan, meter) = (Plan::read(&args.plan, args.data.as_deref())?, Meter::default());
    let plan = Plan { graph: args.graph.unwrap_or(plan.graph), ..plan };
    let written = pgda_eval::ablate(&plan, &args.out, args.on.device, move |news| match news {
        News::Cell(name, seed) => meter.say(format_args!("{}, seed {seed}", print::one_line(name))),
        News::Build(event) => meter.event(event),
        News::Asked(done, all) => meter.count("eval", done as u64, all as u64),
    })?;
    Ok(written.iter().try_for_each(|path| writeln!(out, "{}", path.display()))?)
}

fn counter(name: &str) -> impl Fn(usize, usize) {
    let meter = Meter::default();
    move |done, total| meter.count(name, done as u64, total as u64)
}

fn score(args: args::Score, out: &mut impl Write) -> Result {
    let summary = pgda::data::score(&read_questions(&args.gold)?, &read_predictions(&args.predictions)?)?;
    if summary.missing == summary.questions {
        note("warning: no prediction has the id of a gold question");
    }
    Ok(if args.json { print::json(out, &summary) } else { print::summary(out, &summary) }?)
}

fn index(args: args::Index) -> Result {
    let meter = Meter::default();
    let store = StoreBuilder::new(&args.files)
        .options(&Options { base: args.base, ..Options::default() })
        .memory(args.memory.saturating_mul(1 << 20))
        .progress(&|done, total| meter.bytes("index", done, total))
        .write(&args.out)?;
    meter.say(format_args!("stored {} triples in {}", store.len(), args.out.display()));
    Ok(())
}

fn query(args: args::Query, out: &mut impl Write) -> Result {
    if let Some(path) = &args.records {
        let records = read_records(path)?;
        return Ok(print_lines(out, &pgda::query_records(&*args.graph.open()?, &records, args.exclude_topic)?)?);
    }
    let text = args.form.unwrap_or_default();
    let hint =
        if text.trim_start().starts_with('(') { "" } else { "; query takes an S-expression, not SPARQL or a question" };
    let form = text.parse().map_err(|cause| format!("the form is malformed: {cause}{hint}"))?;
    let answers = pgda::query(&*args.graph.open()?, &form, args.exclude_topic)?;
    Ok(answers.iter().try_for_each(|answer| writeln!(out, "{}", print::one_line(answer)))?)
}

fn convert(args: args::Convert, out: &mut impl Write) -> Result {
    let records = read_records(&args.file)?;
    let graph = args.graph.as_ref().map(|location| args.read.open(location)).transpose()?;
    let translator: Box<dyn Translator> = match &graph {
        Some(graph) => Box::new(GraphTranslator::new(&**graph)),
        None => Box::new(SparqlConverter::for_base(args.read.base.as_deref().unwrap_or(FREEBASE))),
    };
    let from = match args.from {
        Some(Field::Sexpr) => Notation::Sexpr,
        Some(Field::Sparql) => Notation::Sparql,
        None => Notation::of(&records),
    };
    let records: Vec<Record> = records.into_iter().map(|record| record.converted(from, &*translator)).collect();
    match args.to {
        Layout::Records => print_lines(out, &records)?,
        Layout::Alpaca => {
            let alpaca = Alpaca::of(&records);
            alpaca.left_out.iter().for_each(|reason| note(format_args!("skipped: {reason}")));
            if alpaca.unlabelled > 0 {
                note(format_args!(
                    "warning: {} of the examples spell an entity by its id, as it has no label; --graph supplies labels",
                    alpaca.unlabelled
                ));
            }
            alpaca.print(out)?;
        }
    }
    let converted = records.iter().filter(|record| record.error.is_none()).count();
    let has_errors = converted < records.len() && matches!(args.to, Layout::Records);
    let others = if has_errors { "; the others say why in `error`" } else { "" };
    note(format_args!("converted {converted} of {} records{others}", records.len()));
    Ok(())
}
