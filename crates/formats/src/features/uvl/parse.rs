//! The sections of one UVL file, as they are written.

use kindred_products::{Formula, GroupKind};
use kindred_source::{Diagnostic, FileId, Span};

use crate::features::expression::{COMPARISONS, Expr, Kind, Meaning, Number, Operator, PRODUCTS, Parser, SUMS, Syntax};

const SYNTAX: Syntax = Syntax {
    levels: &[
        &[("<=>", Operator::Iff)],
        &[("=>", Operator::Implies)],
        &[("|", Operator::Or)],
        &[("&", Operator::And)],
        COMPARISONS,
        SUMS,
        PRODUCTS,
    ],
    not_spans_comparisons: true,
    has_lines: true,
    name_marks: "_#§%?\\';",
    ..Syntax::COMMON
};

pub const GROUPS: [(&str, GroupKind); 4] = [
    ("mandatory", GroupKind::Mandatory),
    ("optional", GroupKind::Optional),
    ("or", GroupKind::Or),
    ("alternative", GroupKind::Alternative),
];
const TYPES: [(&str, Type); 4] =
    [("Boolean", Type::Boolean), ("Integer", Type::Integer), ("Real", Type::Real), ("String", Type::String)];
const TAB_WIDTH: usize = 8;

#[derive(Default)]
pub struct File {
    pub imports: Vec<Import>,
    pub root: Option<Feature>,
    /// Those in attributes too.
    pub constraints: Vec<Expr>,
}

pub struct Import {
    pub path: Vec<String>,
    pub alias: String,
    pub span: Span,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Type {
    Boolean,
    Integer,
    Real,
    String,
}

pub struct Feature {
    pub path: Vec<String>,
    pub span: Span,
    pub value_type: Type,
    pub clones: Option<[usize; 2]>,
    /// A nested attribute has a dotted key. Lists are left out.
    pub attributes: Vec<(String, Meaning)>,
    pub groups: Vec<Group>,
}

pub struct Group {
    pub kind: GroupKind,
    pub span: Span,
    pub children: Vec<Feature>,
}

pub fn file(id: FileId, text: &str) -> Result<File, Diagnostic> {
    let parser = &mut Parser::new(&SYNTAX, id, text);
    let mut file = File::default();
    lines(parser, None, &mut |parser, indent| {
        let indent = Some(indent);
        if parser.eat("namespace") {
            parser.path().map(drop)
        } else if parser.eat("include") {
            lines(parser, indent, &mut |parser, _| {
                while matches!(parser.token.kind, Kind::Word | Kind::Symbol) {
                    parser.advance();
                }
                Ok(())
            })
        } else if parser.eat("imports") {
            lines(parser, indent, &mut |parser, _| {
                let (path, span) = parser.path()?;
                let alias = if parser.eat("as") { parser.path()?.0.join(".") } else { path.join(".") };
                file.imports.push(Import { path, alias, span });
                Ok(())
            })
        } else if parser.eat("features") {
            lines(parser, indent, &mut |parser, indent| {
                let root = feature(parser, indent, &mut file.constraints)?;
                let span = root.span;
                file.root.replace(root).map_or(Ok(()), |first| {
                    Err(Diagnostic::error("a model has one root")
                        .label(span, "a second root")
                        .label(first.span, "the first")
                        .help("indent it under a group of the first"))
                })
            })
        } else if parser.eat("constraints") {
            lines(parser, indent, &mut |parser, _| parser.expression().map(|expr| file.constraints.push(expr)))
        } else {
            Err(parser
                .expected("`features`, `constraints`, `imports`, `include` or `namespace`")
                .help("the lines of a section are indented below its keyword"))
        }
    })?;
    Ok(file)
}

/// The indentation of the line that starts next, if any does.
fn indentation(parser: &Parser) -> Result<Option<usize>, Diagnostic> {
    let advance = |width: usize, blank| if blank == '\t' { (width + 1).next_multiple_of(TAB_WIDTH) } else { width + 1 };
    match parser.token.kind {
        Kind::Line => Ok(Some(parser.token.text.chars().fold(0, advance))),
        Kind::End => Ok(None),
        _ => Err(parser.expected("the end of the line").help("a name with blanks or marks needs double quotes")),
    }
}

type LineParser<'a> = dyn FnMut(&mut Parser, usize) -> Result<(), Diagnostic> + 'a;

/// Parses the lines that are indented further than `outer`.
fn lines(parser: &mut Parser, outer: Option<usize>, line: &mut LineParser) -> Result<(), Diagnostic> {
    let mut first = None;
    while let Some(indent) = indentation(parser)?.filter(|&indent| Some(indent) > outer) {
        parser.advance();
        if *first.get_or_insert(indent) != indent {
            return Err(Diagnostic::error("this line is indented like none above it")
                .label(parser.token.span, "it belongs to no level")
                .help("line it up with its siblings, and do not mix tabs and spaces"));
        }
        parser.nested(|parser| line(parser, indent))?;
    }
    Ok(())
}

fn feature(parser: &mut Parser, indent: usize, constraints: &mut Vec<Expr>) -> Result<Feature, Diagnostic> {
    if parser.is("[") || GROUPS.iter().any(|(word, _)| parser.is(word)) {
        return Err(parser.expected("a feature").help("indent a group further than the feature that it belongs to"));
    }
    let typed = TYPES.into_iter().find(|(word, _)| {
        parser.is(word) && matches!(parser.peek().kind, Kind::Word | Kind::Quoted) && parser.eat(word)
    });
    let value_type = typed.map_or(Type::Boolean, |(_, value_type)| value_type);
    let (path, span) = parser.path()?;
    let mut feature = Feature { path, span, value_type, clones: None, attributes: Vec::new(), groups: Vec::new() };
    if parser.eat("cardinality") {
        let [Some(min), Some(max)] = parser.cardinality()? else {
            return Err(Diagnostic::error(format!("`{}` has an unbounded number of clones", feature.path.join(".")))
                .label(span.to(parser.previous), "`*` is no bound")
                .help("write the largest number that is needed"));
        };
        feature.clones = Some([min, max]).filter(|&bounds| bounds != [1, 1]);
    }
    if parser.eat("{") {
        attributes(parser, "", &mut feature.attributes, constraints)?;
    }
    lines(parser, Some(indent), &mut |parser, indent| {
        group(parser, indent, constraints).map(|group| feature.groups.push(group))
    })?;
    Ok(feature)
}

fn group(parser: &mut Parser, indent: usize, constraints: &mut Vec<Expr>) -> Result<Group, Diagnostic> {
    let start = parser.token.span;
    let kind = if parser.is("[") {
        let [min, max] = parser.cardinality()?;
        GroupKind::Cardinality { min: min.unwrap_or(0), max: max.unwrap_or(usize::MAX) }
    } else if let Some((_, kind)) = GROUPS.into_iter().find(|(word, _)| parser.eat(word)) {
        kind
    } else {
        return Err(parser
            .expected("a group")
            .help("put `mandatory`, `optional`, `or`, `alternative` or `[a..b]` above the children")
            .suggest(parser.token.text, GROUPS.map(|(word, _)| word)));
    };
    let mut group = Group { kind, span: start.to(parser.previous), children: Vec::new() };
    lines(parser, Some(indent), &mut |parser, indent| {
        feature(parser, indent, constraints).map(|child| group.children.push(child))
    })?;
    if group.children.is_empty() {
        let error = Diagnostic::error("this group has no feature").label(group.span, "nothing is indented below it");
        return Err(error.help("indent its features further, or remove it"));
    }
    Ok(group)
}

fn attributes(
    parser: &mut Parser,
    prefix: &str,
    found: &mut Vec<(String, Meaning)>,
    constraints: &mut Vec<Expr>,
) -> Result<(), Diagnostic> {
    let attribute = |parser: &mut Parser| {
        if parser.eat("constraint") {
            constraints.push(parser.expression()?);
        } else if parser.eat("constraints") {
            parser.expect("[")?;
            constraints.extend(parser.list("]", Parser::expression)?);
        } else {
            let key = format!("{prefix}{}", parser.name()?);
            value(parser, key, found, constraints)?;
        }
        Ok(())
    };
    parser.list("}", attribute).map(drop)
}

fn value(
    parser: &mut Parser,
    key: String,
    found: &mut Vec<(String, Meaning)>,
    constraints: &mut Vec<Expr>,
) -> Result<(), Diagnostic> {
    if parser.eat("{") {
        return attributes(parser, &format!("{key}."), found, constraints);
    }
    if parser.eat("[") {
        return parser.list("]", |parser| value(parser, String::new(), &mut Vec::new(), constraints)).map(drop);
    }
    let is_negative = parser.eat("-");
    let meaning = match parser.token.kind {
        _ if is_negative => Meaning::Number(Number::constant(-parser.number()?)),
        Kind::Number => Meaning::Number(Number::constant(parser.number()?)),
        Kind::Text | Kind::Quoted => Meaning::text(parser.advance().text),
        _ => Meaning::Truth(Formula::Constant(parser.eat("true") || !parser.eat("false"))),
    };
    found.push((key, meaning));
    Ok(())
}
