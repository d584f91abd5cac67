//! What a text says of the fields of the handshake and of the metadata documents.

use serde_json::Value;

use super::Prose;
pub use super::labels::{Field, Source};
use super::labels::{Label, Shape, label};
use super::mood::{ADVICE, Mood, is_negation};
use super::statement::{Distance, Form, Statement, columns};
use super::token::{Kind, Quoting, Token, Tokens};
pub use super::values::Said;
use super::values::{PRESENT, from_json, is_member, members, said};

/// No value is longer, and reading on would cost each label the rest of its statement.
const MOST_VALUE_TOKENS: usize = 200;

pub struct Claim {
    pub field: &'static Field,
    /// None if the field is given as a label, and what follows cannot be read.
    pub said: Option<Said>,
    /// The label is the field's own key.
    pub is_exact: bool,
    /// The issuer that the same object or row names, or the URL that it stands under.
    pub issuer: Option<String>,
    pub statement: usize,
}

pub fn claims(prose: &Prose) -> Vec<Claim> {
    let mut claims = Vec::new();
    for (number, statement) in prose.reported() {
        let first = claims.len();
        let mut add = |label: &Label, said, issuer| {
            claims.push(Claim {
                field: label.field,
                said,
                is_exact: label.is_exact,
                issuer,
                statement: number,
            });
        };
        let is_header =
            (prose.statements.get(number + 1)).is_some_and(|it| it.header == Some(number));
        if is_header {
            continue;
        }
        if statement.ends_in("?") {
            answer(prose, number, &mut add);
            continue;
        }
        let columns = columns(&prose.statements, statement);
        for (column, (cell, name)) in columns.iter().enumerate() {
            let tokens = &statement.tokens[cell.clone()];
            if is_advice(name) {
                continue;
            }
            if let Some(label) = whole_label(name).filter(|it| it.field.source != Source::Handshake)
            {
                add(&label, said(&label, tokens), None);
            } else if let Some(label) =
                whole_label(tokens).filter(|_| column + 1 < columns.len() && column <= 1)
            {
                for cell in value_cells(&columns[column + 1..]) {
                    let said = said(&label, &statement.tokens[cell]);
                    // A log's row may start with `initialize`, and is then read as an entry.
                    if said.is_some() || label.field.shape != Shape::Status {
                        add(&label, said, None);
                    }
                }
            } else if let (0, Some(_), Some((next, name))) = (column, label(tokens), columns.get(1))
                && !is_advice(name)
            {
                // A question in the first cell has its answer in the second.
                let both = &statement.tokens[cell.start..next.end];
                in_running_text(prose, number, both, &mut add);
            } else {
                in_running_text(prose, number, tokens, &mut add);
            }
        }
        let issuer = issuer_of(prose, statement, &claims[first..]);
        let unnamed = claims[first..].iter_mut().filter(|it| it.issuer.is_none());
        unnamed.for_each(|claim| claim.issuer.clone_from(&issuer));
    }
    claims
}

type Add<'f> = dyn FnMut(&Label, Option<Said>, Option<String>) + 'f;

fn is_advice(column: &[Token]) -> bool {
    column.has_any(ADVICE) || column.has_any("required requirement spec want needed")
}

/// The label that fills a cell, but for a word or a remark after it.
fn whole_label(tokens: &[Token]) -> Option<Label> {
    let tokens = &tokens[tokens.run(|it| it.is_punctuation())..];
    let label = label(tokens)?;
    let mut rest = tokens[label.length..]
        .iter()
        .take_while(|it| it.text != "(");
    // `PKCE (S256)` asks about one member, so that a `no` does not deny the list.
    let asks_for_a_member = tokens[label.length..].has(is_member);
    (!asks_for_a_member && rest.all(|it| it.is_punctuation() || it.is(PRESENT) || it.is("support")))
        .then_some(label)
}

/// Of the cells after a label, those that hold what was served.
fn value_cells(columns: &[(std::ops::Range<usize>, &[Token])]) -> Vec<std::ops::Range<usize>> {
    let named = |fits: &dyn Fn(&[Token]) -> bool| -> Vec<_> {
        let cells = columns
            .iter()
            .filter(|(_, name)| !is_advice(name) && fits(name));
        cells.map(|(cell, _)| cell.clone()).collect()
    };
    let mut cells = named(&|name| {
        name.has_any("value served actual observed found got") || name.iter().any(Token::is_place)
    });
    if cells.is_empty() {
        cells = named(&|name| !name.has_any("ok pass verdict source document"));
        cells.truncate(1);
    }
    cells
}

/// The one issuer that a row names, or the one URL that a line stands under.
fn issuer_of(prose: &Prose, statement: &Statement, own: &[Claim]) -> Option<String> {
    let is_a_row = statement.form == Form::Row;
    let in_the_row = own.iter().filter_map(|claim| match &claim.said {
        Some(Said::Is(url)) if is_a_row && claim.field.key == "issuer" => url.as_str(),
        _ => None,
    });
    let parent = prose
        .parent(statement)
        .filter(|_| !is_a_row && !statement.is_sentence);
    let above = parent.into_iter().flat_map(|it| it.tokens.onwards(0, 16));
    let mut urls = in_the_row.chain(above.filter(|it| it.kind == Kind::Url).map(|it| it.text));
    urls.next()
        .filter(|_| urls.next().is_none())
        .map(str::to_owned)
}

/// `CIMD supported? No.`
fn answer(prose: &Prose, number: usize, add: &mut Add) -> Option<()> {
    let question = prose.statements[number].tokens.onwards(0, 16);
    let verb = question
        .iter()
        .take_while(|it| it.is("supports offers advertises has is does a the"));
    let question = &question[verb.count()..];
    let label = label(question)?;
    let next = prose.statements.get(number + 1)?;
    let answer = next.tokens.onwards(0, MOST_VALUE_TOKENS);
    let said = said(&label, &[&question[label.length..], answer].concat())?;
    add(&label, Some(said), None);
    Some(())
}

fn in_running_text(prose: &Prose, number: usize, tokens: &[Token], add: &mut Add) {
    let mut place = 0;
    while let Some(token) = tokens.get(place) {
        let here = place;
        place += 1;
        if token.mood == Mood::Supposed {
            continue;
        }
        if token.kind == Kind::Json {
            in_json(&token.json(), add);
        } else if token.quoting == Quoting::Speech {
            continue;
        } else if let Some(label) = label(&tokens[here..]) {
            place = here + label.length;
            let after = tokens.onwards(place, MOST_VALUE_TOKENS);
            let is_labelled = after.first().is_some_and(Token::is_separator);
            if token.mood == Mood::Denied && !(here > 0 && is_labelled && label.is_exact) {
                if is_denied_outright(tokens, here, after)
                    && label.field.source != Source::Handshake
                {
                    add(&label, Some(Said::No), None);
                }
            } else if here == 0
                && after
                    .iter()
                    .all(|it| it.is_separator() || it.is("[") || it.is(PRESENT))
                && after.last().is_none_or(Token::is_punctuation)
            {
                let below = value_below(&prose.statements, number, &label);
                if below.is_some() {
                    add(&label, below, None);
                }
            } else if let Some(said) =
                said(&label, after).filter(|_| is_about_the_server(&label, tokens, here))
            {
                add(&label, Some(said), None);
            } else if is_offered(&label, tokens, here, after) {
                add(&label, Some(Said::Yes), None);
            } else if is_labelled && label.is_exact && label.field.source != Source::Handshake {
                add(&label, None, None);
            }
        } else if let Some((key, said)) = implied(tokens, here).filter(|_| token.is_asserted()) {
            Label::of(key, false).inspect(|label| add(label, Some(said), None));
        }
    }
}

/// A value that needs no label: `server: acme 1.2.3`, or `supports authorization_code`.
fn implied(tokens: &[Token], place: usize) -> Option<(&'static str, Said)> {
    let after = tokens.onwards(place + 1, 16);
    if place == 0 && tokens[0].is("server serverinfo") && after.first()?.is_separator() {
        let version = after.iter().take(7).find(|it| it.version_parts() == 3)?;
        return Some(("server_version", Said::Is(version.text.into())));
    }
    tokens[place]
        .is("supports offers advertises lists allows accepts")
        .then_some(())?;
    let list = &after[after.iter().take(4).position(is_member)?..];
    let (mut members, length, _) = members(list);
    let is_of_grants = members.iter().any(|it| it == "authorization_code");
    members.retain(|it| (it.starts_with('S') || it == "plain") != is_of_grants);
    let key = if is_of_grants {
        "grant_types_supported"
    } else {
        "code_challenge_methods_supported"
    };
    let is_served =
        !members.is_empty() && list[0].is_asserted() && !list.onwards(length, 3).has(is_negation);
    is_served.then_some((key, Said::Members(members, false)))
}

/// A text also names the revision that the client offered, and those of the specification.
fn is_about_the_server(label: &Label, tokens: &[Token], place: usize) -> bool {
    let near = tokens.before(place, 6);
    match label.field.shape {
        Shape::Revision => {
            let starts_a_field = place == 0 || tokens[place - 1].is_punctuation();
            (starts_a_field || near.has_any("negotiated agreed speaks chose on"))
                && !near.has_any("offered offering requested asked sent client spec latest")
        }
        Shape::Url if place > 0 && tokens[place - 1].is_punctuation() => true,
        Shape::Url => !near.has_any("protected listed certificate"),
        _ => !tokens.has_before(place, "required requested challenge other extra"),
    }
}

/// `no registration_endpoint`, but not `no registration endpoint was called`.
fn is_denied_outright(tokens: &[Token], place: usize, after: &[Token]) -> bool {
    let mut before = tokens.before(place, 5).iter().rev();
    let mut word = before.find(|it| !it.is("a an any the for"));
    let is_of_having =
        word.is_some_and(|it| it.is("advertise support have offer list include publish provide"));
    if is_of_having {
        word = before.next();
    }
    let is_of_the_visit = tokens
        .before(place, 12)
        .has_any("i we sign-in credentials login browser");
    let is_a_key = tokens[place].text.contains('_');
    let ends_there = after.first().is_none_or(|next| {
        next.is_punctuation() && !next.is_separator() && next.text != "("
            || next.is("field key support in and or")
    }) || after.has_at(0, "is are") && after.has_at(1, PRESENT);
    word.is_some_and(|it| {
        is_negation(it) && (is_of_having || !it.is("not skipped avoided without"))
    }) && ends_there
        && !is_of_the_visit
        && (is_of_having
            || is_a_key
            || tokens
                .before(place, 3)
                .has_any("has is offers advertises lacks")
            || after.has_any(PRESENT))
        && !tokens[place].is("resource issuer authorization scopes")
}

/// `It supports DCR and CIMD.`
fn is_offered(label: &Label, tokens: &[Token], place: usize, after: &[Token]) -> bool {
    let ends_there = (after.first()).is_none_or(|it| it.is_punctuation() || it.is("and"));
    tokens.has_before(place, "supports advertises offers")
        && !tokens.before(place, 4).has_any("that which client")
        && (label.field.source == Source::IssuerMetadata && !label.is_exact && ends_there)
}

/// The value of a label that ends its line: the next line, or the items under it.
fn value_below(statements: &[Statement], number: usize, label: &Label) -> Option<Said> {
    let (above, first) = (&statements[number], statements.get(number + 1)?);
    let is_under = first.indent > above.indent
        || above.form != Form::Item && first.distance != Distance::Heading;
    if !is_under || first.tokens[0].kind == Kind::Json && first.text.starts_with('{') {
        return None;
    }
    let goes_on = statements
        .get(number + 2)
        .is_some_and(|next| next.distance == Distance::Next && is_member(&next.tokens[0]));
    if label.field.shape != Shape::List
        || first.form != Form::Item && first.indent <= above.indent && !goes_on
    {
        return said(label, &first.tokens)
            .filter(|_| !first.is_sentence && label.field.source != Source::Handshake);
    }
    let below = statements[number + 1..].iter().take(MOST_VALUE_TOKENS);
    let items = below.take_while(|it| {
        it.indent >= first.indent
            && it.section == above.section
            && (it.indent > first.indent || it.form == first.form)
    });
    let (mut all, mut is_all) = (Vec::new(), true);
    for item in items.filter(|it| it.indent == first.indent) {
        let (mut members, _, _) = members(item.tokens.onwards(0, MOST_VALUE_TOKENS));
        if members.is_empty() || item.tokens.iter().take(8).any(is_negation) {
            is_all = false;
            break;
        }
        all.append(&mut members);
    }
    (!all.is_empty()).then_some(Said::Members(all, is_all))
}

fn in_json(json: &Value, add: &mut Add) {
    match json {
        Value::Array(items) => items.iter().for_each(|item| in_json(item, add)),
        Value::Object(fields) => {
            for (key, value) in fields {
                // A summary of the writer's own may nest whole documents under the same keys.
                let nests = value.is_object() || value[0].is_object();
                match Label::of(key, true).filter(|it| it.field.source != Source::Handshake) {
                    Some(label) if !nests => {
                        let issuer = json["issuer"].as_str().map(str::to_owned);
                        add(&label, Some(from_json(value.clone())), issuer);
                    }
                    _ => in_json(value, add),
                }
            }
        }
        _ => {}
    }
}
