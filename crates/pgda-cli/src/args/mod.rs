//! The commands and their arguments.

mod graph;
mod settings;

use std::path::PathBuf;

use clap::{Args, Parser, ValueEnum};
use pgda::Augmenter;

pub use self::graph::{GraphArgs, ReadArgs};
pub use self::settings::{AmountArgs, BeamArgs, BuildArgs, DeviceArgs, ParserArgs, RecipeArgs, WriterArgs};

/// Turns an RDF graph into a question answerer that shows its query.
#[derive(Parser)]
#[command(name = "pgda", version)]
pub enum Command {
    /// Indexes a graph, writes training questions and trains; the same command goes on after a stop
    #[command(after_help = "Example:\n  pgda build --graph world.ttl --train train.jsonl --out world.pgda")]
    Build(Box<Build>),
    /// Gives an answerer a changed graph, and keeps its parser
    #[command(after_help = "Example:\n  pgda update world.pgda --graph world.ttl")]
    Update(Update),
    /// Answers a question, or one for each line of standard input
    #[command(after_help = "Example:\n  pgda ask world.pgda \"Who commands the Dandelion?\"")]
    Ask(Ask),
    /// Answers test questions and scores the answers and the forms
    #[command(after_help = "Example:\n  pgda eval world.pgda --test test.jsonl --json")]
    Eval(Eval),
    /// Scores any system's predictions
    #[command(after_help = "Example:\n  pgda score --gold test.jsonl --predictions predictions.jsonl")]
    Score(Score),
    /// Builds a store, which opens at once, from RDF files or tables of triples
    #[command(after_help = "Example:\n  pgda index people.ttl places.nt.gz --out world.store")]
    Index(Index),
    /// Prints a form's answers, one a line
    #[command(after_help = "Example:\n  pgda query --graph world.ttl \"(JOIN (R captain) dandelion)\"")]
    Query(Query),
    /// Reads any dataset layout, and prints records with both a form and SPARQL
    #[command(after_help = "Example:\n  pgda convert WebQSP.train.json --from sparql")]
    Convert(Convert),
    /// Runs one augmenter
    #[command(after_help = "Example:\n  pgda augment arpe --graph world.ttl --train train.jsonl --out more.jsonl")]
    Augment(Augment),
    /// Writes the words for a graph's relations and classes, to edit and pass to build
    #[command(after_help = "Example:\n  pgda glossary --graph world.ttl --out glossary.toml")]
    Glossary(Glossary),
    /// Trains a parser on the given questions alone, with or without a graph
    #[command(
        after_help = "Example:\n  pgda train --train WebQSP_train.json --recipe paper --holdout 0.05 --out webqsp.pgda"
    )]
    Train(Train),
    /// Runs beam search alone, with no graph to steer it, and scores the forms
    #[command(after_help = "Example:\n  pgda generate webqsp.pgda --test WebQSP_test.json --out beams.jsonl")]
    Generate(Testing),
    /// Runs a grid of builds and evaluations into tables and plots; the same command goes on after a stop
    #[command(after_help = "Example:\n  pgda ablate examples/plans/table2.toml --data geo --out results")]
    Ablate(Ablate),
    /// Prints the script that completes pgda's commands in a shell
    #[command(after_help = "Example:\n  pgda completions bash > ~/.local/share/bash-completion/completions/pgda")]
    Completions {
        /// The shell
        shell: clap_complete::Shell,
    },
}

#[derive(Args)]
pub struct Build {
    #[command(flatten)]
    pub graph: GraphArgs,
    /// Training questions, best with their forms or SPARQL; with none, they are made from the graph
    #[arg(long, value_name = "FILE", num_args = 1..)]
    pub train: Vec<PathBuf>,
    /// The answerer's folder
    #[arg(long, value_name = "DIR")]
    pub out: PathBuf,
    /// Entities' names in FACC1's layout, in place of a scan of the graph's labels
    #[arg(long, value_name = "FILE")]
    pub surface_forms: Option<PathBuf>,
    #[command(flatten)]
    pub settings: BuildArgs,
}

#[derive(Args)]
pub struct Train {
    /// Training questions with their forms or SPARQL
    #[arg(long, value_name = "FILE", num_args = 1.., required = true)]
    pub train: Vec<PathBuf>,
    /// The graph; without one, labels come from the records, and the folder cannot answer
    #[arg(long, value_name = "G")]
    pub graph: Option<String>,
    /// The folder for the adapter and the log
    #[arg(long, value_name = "DIR")]
    pub out: PathBuf,
    #[command(flatten)]
    pub read: ReadArgs,
    #[command(flatten)]
    pub settings: ParserArgs,
}

#[derive(Args)]
pub struct Testing {
    /// The folder that build or train left
    pub dir: PathBuf,
    /// Questions with their answers and forms
    #[arg(long, value_name = "FILE")]
    pub test: PathBuf,
    /// Keeps a JSON line for each question
    #[arg(long, value_name = "FILE")]
    pub out: Option<PathBuf>,
    /// Prints one JSON object
    #[arg(long)]
    pub json: bool,
    #[command(flatten)]
    pub on: DeviceArgs,
    #[command(flatten)]
    pub beam: BeamArgs,
}

#[derive(Args)]
pub struct Ask {
    /// The answerer's folder
    pub dir: PathBuf,
    /// The question
    pub question: Option<String>,
    /// Prints one JSON line for each question
    #[arg(long)]
    pub json: bool,
    #[command(flatten)]
    pub on: DeviceArgs,
}

#[derive(Args)]
pub struct Eval {
    /// Takes each question's entities from its record
    #[arg(long)]
    pub oracle: bool,
    /// Never declines: gives the first reading that has answers
    #[arg(long)]
    pub always_answer: bool,
    #[command(flatten)]
    pub testing: Testing,
}

#[derive(Args)]
pub struct Score {
    /// Questions with their answers
    #[arg(long, value_name = "FILE")]
    pub gold: PathBuf,
    /// Lines of {"id", "answers"}
    #[arg(long, value_name = "FILE")]
    pub predictions: PathBuf,
    /// Prints one JSON object
    #[arg(long)]
    pub json: bool,
}

#[derive(Args)]
pub struct Index {
    /// Turtle, N-Triples, N-Quads, TriG, RDF/XML, JSON-LD or tab-separated triples, plain or gzipped
    #[arg(value_name = "FILE", required = true)]
    pub files: Vec<PathBuf>,
    /// The store's file
    #[arg(long, value_name = "STORE")]
    pub out: PathBuf,
    /// The most terms and triples to hold in memory; the rest spills to disk
    #[arg(long, value_name = "MIB", default_value_t = pgda::graph::StoreBuilder::DEFAULT_MEMORY >> 20)]
    pub memory: usize,
    /// The namespace of relative IRIs and of the names in a table
    #[arg(long, value_name = "IRI")]
    pub base: Option<String>,
}

#[derive(Args)]
pub struct Query {
    #[command(flatten)]
    pub graph: GraphArgs,
    /// An S-expression
    #[arg(required_unless_present = "records", conflicts_with = "records")]
    pub form: Option<String>,
    /// Runs the form of each record, and prints lines of {"id", "answers"}
    #[arg(long, value_name = "FILE")]
    pub records: Option<PathBuf>,
    /// Removes the entities that a form names from its answers
    #[arg(long)]
    pub exclude_topic: bool,
}

#[derive(Args)]
pub struct Convert {
    /// Records, or WebQSP, ChatKBQA, CWQ, GrailQA or QALD questions, plain or gzipped
    pub file: PathBuf,
    /// The field that the other is made from [default: sexpr, or sparql if no record has a form]
    #[arg(long)]
    pub from: Option<Field>,
    /// What to print
    #[arg(long, default_value = "records")]
    pub to: Layout,
    /// The graph that names are looked up in; without one they are in --base, or else Freebase's namespace
    #[arg(long, value_name = "G")]
    pub graph: Option<String>,
    #[command(flatten)]
    pub read: ReadArgs,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum Field {
    Sexpr,
    Sparql,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum Layout {
    /// JSON lines
    Records,
    /// Tuning data for LLaMA-Factory and TRL, with the paper's prompt and spelling
    Alpaca,
}

#[derive(Args)]
pub struct Augment {
    /// spqg, spqr, arpe or cold
    pub augmenter: Augmenter,
    #[command(flatten)]
    pub graph: GraphArgs,
    /// Training questions; spqr and arpe start from them
    #[arg(long, value_name = "FILE", num_args = 1..)]
    pub train: Vec<PathBuf>,
    /// The new records
    #[arg(long, value_name = "FILE")]
    pub out: PathBuf,
    /// Keeps the counts by pattern and every dropped wording, as JSON
    #[arg(long, value_name = "FILE")]
    pub report: Option<PathBuf>,
    /// With spqr: writes the given records with their questions reworded, as a harder test set
    #[arg(long, requires = "train")]
    pub paraphrase: bool,
    #[command(flatten)]
    pub recipe: RecipeArgs,
    #[command(flatten)]
    pub writer: WriterArgs,
    #[command(flatten)]
    pub amounts: AmountArgs,
}

#[derive(Args)]
pub struct Glossary {
    #[command(flatten)]
    pub graph: GraphArgs,
    /// The new TOML file
    #[arg(long, value_name = "FILE")]
    pub out: PathBuf,
    #[command(flatten)]
    pub recipe: RecipeArgs,
    #[command(flatten)]
    pub writer: WriterArgs,
}

#[derive(Args)]
pub struct Update {
    /// The answerer's folder
    pub dir: PathBuf,
    #[command(flatten)]
    pub graph: GraphArgs,
    /// Entities' names in FACC1's layout, if the answerer was built with such a table
    #[arg(long, value_name = "FILE")]
    pub surface_forms: Option<PathBuf>,
    /// Also trains the parser on the new relations
    #[arg(long)]
    pub train_on: bool,
    /// Prints one JSON object
    #[arg(long)]
    pub json: bool,
    #[command(flatten)]
    pub recipe: RecipeArgs,
    #[command(flatten)]
    pub writer: WriterArgs,
}

#[derive(Args)]
pub struct Ablate {
    /// The settings, seeds and cells, as TOML
    pub plan: PathBuf,
    /// The folder for the work and the results; plans that share it share their work
    #[arg(long, value_name = "FOLDER")]
    pub out: PathBuf,
    /// The folder that the plan's files are in [default: the plan's own]
    #[arg(long, value_name = "FOLDER")]
    pub data: Option<PathBuf>,
    /// A graph in place of the plan's
    #[arg(long, value_name = "G")]
    pub graph: Option<String>,
    #[command(flatten)]
    pub on: DeviceArgs,
}

#[cfg(test)]
mod tests {
    use clap::CommandFactory;

    use super::*;

    #[test]
    fn each_commands_example_is_a_valid_use_of_it() {
        for command in Command::command().get_subcommands() {
            let help = command.get_after_help().unwrap().to_string();
            let line = help.strip_prefix("Example:\n").unwrap().split('>').next().unwrap();
            let parts = line.split('"').zip([false, true].into_iter().cycle());
            let words = parts
                .flat_map(|(part, is_quoted)| if is_quoted { vec![part] } else { part.split_whitespace().collect() });
            let matches = Command::command().try_get_matches_from(words).unwrap();
            assert_eq!(matches.subcommand_name(), Some(command.get_name()));
        }
    }
}
