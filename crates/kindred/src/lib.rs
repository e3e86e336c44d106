//! Verify and test every variant of a configurable system at once.
//!
//! A [`Family`] is a behavioural model with its feature model. One check answers for all its products.
//!
//! ```
//! use kindred::{Budget, Family, Opening, Settings, Sources};
//!
//! let mut sources = Sources::default();
//! let file = sources.add("door.pml", "
//!     typedef features { bool Lock; bool Remote }
//!     features f;
//!     bool open;
//!     active proctype door() { do :: !f.Lock || f.Remote -> open = !open :: else od }
//! ");
//! let mut family = Family::parse(&mut sources, file, &Opening::default())?;
//! let property = family.ltl(&mut sources, "[] !open")?;
//!
//! let budget = Budget::default();
//! let findings = family.check(&[property], Settings::default(), &budget)?;
//! let violating = findings.space.describe(&findings.answers[0].violating, &budget);
//! assert_eq!(violating.count, Some(3u8.into()));
//! assert_eq!(violating.expression.as_deref(), Some("!Lock || Remote"));
//! # Ok::<(), kindred::Error>(())
//! ```
//!
//! A [`ProductLine`] is a feature model, perhaps narrowed to some of its products.
//!
//! ```
//! use kindred::{Budget, FeatureFormat, ProductLine, Sampling, Sources, Strength};
//!
//! let mut sources = Sources::default();
//! let file = sources.add("kettle.tvl", "root Kettle group allOf { opt Timer, opt Light, opt Whistle }");
//! let line = ProductLine::new(FeatureFormat::Tvl.parse(&mut sources, file)?, None)?;
//!
//! let budget = Budget::default();
//! assert_eq!(line.count(&budget)?, 8u8.into());
//! assert!(line.analyze(&budget)?.dead.is_empty());
//!
//! let pairwise = Sampling::Covering { strength: Strength::Pairs, leaves_only: false, effort: 1 };
//! assert_eq!(line.sample(pairwise, 0, &budget)?.products.len(), 4);
//! # Ok::<(), kindred::Error>(())
//! ```
//!
//! Readers recurse over the nesting of a text. Call them inside [`with_deep_stack`] for files you did not write.

mod behaviour;
mod family;
#[doc = include_str!("../GUIDE.md")]
pub mod guide {}
mod open;
mod product_line;

pub use dashu_int::UBig;
pub use family::{Family, Findings, Linted, Product, Purposes, Refinement, Variant, read_mutations};
pub use kindred_abstractness as abstractness;
pub use kindred_formats::fts::{FtsFormat, Listing, Transition};
pub use kindred_formats::suite::{self, Suite, SuiteFormat};
pub use kindred_formats::{FeatureFormat, read_feature_model, read_selection};
pub use kindred_live as live;
pub use kindred_markov::{Method, Sampling as Runs};
pub use kindred_model as model;
pub use kindred_model::{Property, Requirement};
pub use kindred_products::sample::Strength;
pub use kindred_products::{Analysis, Circuit, Configurator, FeatureModel, Formula, Zombies};
pub use kindred_products::{ProductSet, Space};
pub use kindred_report::design::DesignName;
pub use kindred_report::graph::GraphFormat;
pub use kindred_report::shard::Shard;
pub use kindred_report::stored::StoredTrace;
pub use kindred_source::{Budget, Diagnostic, Error, FileId, Limit, Sources, Span, with_deep_stack};
pub use kindred_testing as testing;
pub use kindred_verify::{Answer, Audience, Doubt, Ending, Explored, Settings, Simulation, Stop, Trace, Walked};
pub use kindred_verify::{Approach, Comparison, EdgeAt, Engine, Lints, Round, Side, Strategy};
pub use open::{FeatureSource, Format, Opening};
pub use product_line::{ProductLine, Sample, Sampling};
